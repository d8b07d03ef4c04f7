// Broadcast: a tensor repeated along the axes on which its size is 1.
#pragma once

#include "aicore/vector_arguments.h"

namespace aicore {

constexpr int64_t MOST_AXES = 9;

inline isa::Extents ExtentsOf(int64_t rank, const uint32_t* sizes)
{
    isa::Extents extents(rank);
    for (int64_t axis = 0; axis < rank && axis < MOST_AXES; axis++) {
        extents.sizes.items[axis] = sizes[axis];
    }
    return extents;
}

}  // namespace aicore

namespace AscendC {

template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false, typename... Scratch>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const Scratch&... sharedTmpBuffer)
{
    if constexpr (dim > 2) {
        aicore::isa::adv::broadcast_to(dst, src, aicore::ExtentsOf(dim, dstShape),
                                       aicore::ExtentsOf(dim, srcShape));
    } else {
        aicore::isa::broadcast(dst, src, {dim, dim > 1 ? dstShape[0] : 1, dstShape[dim - 1]},
                               {dim, dim > 1 ? srcShape[0] : 1, srcShape[dim - 1]},
                               aicore::Sized(sharedTmpBuffer)..., axis);
    }
}

// The older spelling.
template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false, typename... Scratch>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const Scratch&... sharedTmpBuffer)
{
    Broadcast<T, dim, axis, isReuseSource>(dst, src, dstShape, srcShape, sharedTmpBuffer...);
}

// The 950's form for shapes of any rank.
struct BroadcastTiling {
    uint32_t rank = 0;
};

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/,
                            const uint32_t* /*srcShape*/, bool srcInnerPad, BroadcastTiling& tiling)
{
    if (srcInnerPad) {
        aicore::NotEmulated("GetBroadcastTilingInfo with srcInnerPad");
    }
    tiling.rank = rank;
}

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr, bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, BroadcastTiling* tiling)
{
    aicore::isa::adv::broadcast_to(dst, src, aicore::ExtentsOf(tiling->rank, dstShape),
                                   aicore::ExtentsOf(tiling->rank, srcShape));
}

}  // namespace AscendC
