// Broadcast: one row repeated down a matrix, or one column repeated across it.
#pragma once

#include "aicore/vector_arguments.h"

namespace aicore {

template <int32_t dim>
inline isa::Shape ShapeOf(const uint32_t* sizes)
{
    if constexpr (dim > 2) {
        NotEmulated("Broadcast in more than two dimensions");
    }
    return {dim, dim > 1 ? sizes[0] : 1, sizes[dim - 1]};
}

}  // namespace aicore

namespace AscendC {

template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape)
{
    aicore::isa::broadcast(dst, src, aicore::ShapeOf<dim>(dstShape), aicore::ShapeOf<dim>(srcShape),
                           axis);
}

template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const LocalTensor<uint8_t>& sharedTmpBuffer)
{
    aicore::isa::broadcast(dst, src, aicore::ShapeOf<dim>(dstShape), aicore::ShapeOf<dim>(srcShape),
                           sharedTmpBuffer, axis);
}

// The older spelling.
template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false, typename... Scratch>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const Scratch&... sharedTmpBuffer)
{
    Broadcast<T, dim, axis, isReuseSource>(dst, src, dstShape, srcShape, sharedTmpBuffer...);
}

struct BroadcastTiling {};

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t /*rank*/, const uint32_t* /*dstShape*/,
                            const uint32_t* /*srcShape*/, bool /*srcInnerPad*/,
                            BroadcastTiling& /*tiling*/)
{
    aicore::NotEmulated("GetBroadcastTilingInfo");
}

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr, bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/,
               const uint32_t* /*dstShape*/, const uint32_t* /*srcShape*/,
               BroadcastTiling* /*tiling*/)
{
    aicore::NotEmulated("Broadcast with a BroadcastTiling");
}

}  // namespace AscendC
