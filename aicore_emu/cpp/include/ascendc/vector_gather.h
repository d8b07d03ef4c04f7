// Calls that pick elements: Gather and Gatherb by their offsets, and GatherMask by a pattern of
// bits.
#pragma once

#include "aicore/fields.h"
#include "aicore/vector_arguments.h"
#include "ascendc/modes.h"

namespace AscendC {

struct GatherMaskParams : aicore::isa::GatherMaskParams {
    using Bound = aicore::isa::GatherMaskParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint8_t, src0BlockStride);
    AICORE_BOUND_FIELD(uint16_t, repeatTimes);
    AICORE_BOUND_FIELD(uint16_t, src0RepeatStride);
    AICORE_BOUND_FIELD(uint8_t, src1RepeatStride);
};

struct GatherRepeatParams : aicore::isa::GatherRepeatParams {
    using Bound = aicore::isa::GatherRepeatParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint8_t, dstBlkStride);
    AICORE_BOUND_FIELD(uint16_t, dstRepStride);
};

// Each chip has one version, which the machine follows.
enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
inline constexpr GatherMaskMode defaultGatherMaskMode =
    __NPU_ARCH__ == 2201 ? GatherMaskMode::VERSION_V2 : GatherMaskMode::VERSION_V1;

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, int64_t srcBaseAddr, int64_t count)
{
    aicore::isa::gather(dst, src, srcOffset, srcBaseAddr, count);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, int64_t srcBaseAddr, aicore::MaskFor<T> mask,
            int64_t repeatTime, int64_t dstRepStride)
{
    aicore::isa::gather(dst, src, srcOffset, srcBaseAddr, mask, repeatTime, dstRepStride);
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offset, int64_t repeatTime,
             const GatherRepeatParams& repeatParams)
{
    aicore::isa::gatherb(dst, src, offset, repeatTime, repeatParams);
}

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                const LocalTensor<U>& src1Pattern, bool reduceMode, int64_t mask,
                const GatherMaskParams& params, uint64_t& rsvdCnt)
{
    if constexpr (mode != defaultGatherMaskMode) {
        aicore::NotEmulated("GatherMask with another mode than the chip's default");
    }
    rsvdCnt = aicore::keptByReduce =
        aicore::isa::gather_mask(dst, src0, src1Pattern, reduceMode, mask, params);
}

template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, int64_t src1Pattern,
                bool reduceMode, int64_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt)
{
    if constexpr (mode != defaultGatherMaskMode) {
        aicore::NotEmulated("GatherMask with another mode than the chip's default");
    }
    rsvdCnt = aicore::keptByReduce =
        aicore::isa::gather_mask(dst, src0, src1Pattern, reduceMode, mask, params);
}

}  // namespace AscendC
