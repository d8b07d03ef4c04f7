// The 950's DataCopy in up to five dimensions. The machine copies three of them at a time.
#pragma once

#include "ascendc/copies.h"

namespace AscendC {

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig;

// Innermost first. All count elements, and strides run from start to start.
template <uint8_t dim>
struct NdDmaLoopInfo {
    static_assert(dim >= 1 && dim <= 5, "a copy has from 1 to 5 dimensions");
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {};
    uint32_t loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {};
    uint8_t loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

}  // namespace AscendC

namespace aicore {

struct CopyAxis {
    int64_t size = 1;
    int64_t dstStride = 0;
    int64_t srcStride = 0;
};

// A part of a copy that is all data, or all padding.
struct CopyRegion {
    static constexpr int AXES = 5;
    CopyAxis axes[AXES];
    int64_t dstStart = 0;
    int64_t srcStart = 0;
    bool isConstant = false;
};

template <typename T>
inline void CopyRegionOf(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src,
                         const CopyRegion& region, T constant)
{
    // The first axis holds adjacent elements. An axis that continues the one before joins it.
    CopyAxis axes[CopyRegion::AXES + 1] = {{1, 1, 1}};
    int last = 0;
    for (const CopyAxis& axis : region.axes) {
        CopyAxis& inner = axes[last];
        if (axis.size == 0) {
            return;
        }
        if (axis.dstStride == inner.size * inner.dstStride &&
            axis.srcStride == inner.size * inner.srcStride) {
            inner.size *= axis.size;
        } else if (axis.size > 1) {
            axes[++last] = axis;
        }
    }
    const isa::Box box = {axes[0].size,      axes[1].size,      axes[2].size,     axes[1].dstStride,
                          axes[2].dstStride, axes[1].srcStride, axes[2].srcStride};
    for (int64_t index = 0; index < axes[3].size * axes[4].size * axes[5].size; ++index) {
        int64_t to = region.dstStart;
        int64_t from = region.srcStart;
        for (int64_t outer = 3, rest = index; outer <= last; rest /= axes[outer++].size) {
            to += rest % axes[outer].size * axes[outer].dstStride;
            from += rest % axes[outer].size * axes[outer].srcStride;
        }
        if (region.isConstant) {
            isa::copy_box(dst[to], RawBits(constant), box);
        } else {
            isa::copy_box(dst[to], src[from], box);
        }
    }
}

template <uint8_t dim>
inline Array<int64_t, 3> PaddedParts(const AscendC::NdDmaLoopInfo<dim>& info,
                                     const AscendC::NdDmaConfig& config, int axis)
{
    return {{config.loopLpSize == config.unsetPad ? info.loopLpSize[axis] : config.loopLpSize,
             info.loopSize[axis],
             config.loopRpSize == config.unsetPad ? info.loopRpSize[axis] : config.loopRpSize}};
}

template <uint8_t dim>
inline void BeginNdDma(const AscendC::NdDmaLoopInfo<dim>& info, const AscendC::NdDmaConfig& config)
{
    Array<int64_t, CopyRegion::AXES> sizes = {{1, 1, 1, 1, 1}};
    Array<int64_t, CopyRegion::AXES> strides = {};
    for (int axis = 0; axis < dim; ++axis) {
        const auto [parts] = PaddedParts(info, config, axis);
        sizes.items[axis] = parts[1] == 0 ? 0 : parts[0] + parts[1] + parts[2];
        strides.items[axis] = info.loopDstStride[axis];
    }
    isa::begin_nd_dma(sizes, strides);
}

// Cuts each dimension from `axis` on into its left padding, its data and its right padding.
template <typename T, uint8_t dim>
inline void CopyPaddedAxes(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src,
                           const AscendC::NdDmaParams<T, dim>& params,
                           const AscendC::NdDmaConfig& config, const CopyRegion& region, int axis)
{
    if (axis == dim) {
        CopyRegionOf(dst, src, region, params.constantValue);
        return;
    }
    const auto& info = params.loopInfo;
    const int64_t size = info.loopSize[axis];
    const int64_t dstStride = info.loopDstStride[axis];
    const auto srcStride = static_cast<int64_t>(info.loopSrcStride[axis]);
    const auto [sizes] = PaddedParts(info, config, axis);
    int64_t done = 0;
    for (int part = 0; part < 3 && size > 0; done += sizes[part++]) {
        if (sizes[part] > 0) {
            CopyRegion piece = region;
            piece.axes[axis] = {sizes[part], dstStride, part == 1 ? srcStride : 0};
            piece.dstStart += done * dstStride;
            piece.srcStart += part == 2 ? (size - 1) * srcStride : 0;
            piece.isConstant |= part != 1 && !config.isNearestValueMode;
            CopyPaddedAxes(dst, src, params, config, piece, axis + 1);
        }
    }
}

}  // namespace aicore

namespace AscendC {

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
inline void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                     const NdDmaParams<T, dim>& params)
{
    aicore::BeginNdDma(params.loopInfo, config);
    aicore::CopyPaddedAxes(dst, src, params, config, {}, 0);
}

inline void NdDmaDci() { aicore::isa::drop_nd_dma_cache(); }

}  // namespace AscendC
