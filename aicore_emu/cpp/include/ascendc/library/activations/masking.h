// The library's Select, and DropOut.
#pragma once

#include "aicore/elementwise.h"
#include "aicore/fields.h"

namespace AscendC {

struct SelectWithBytesMaskShapeInfo : aicore::isa::MaskShapeInfo {
    using Bound = aicore::isa::MaskShapeInfo;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, firstAxis);
    AICORE_BOUND_FIELD(uint32_t, srcLastAxis);
    AICORE_BOUND_FIELD(uint32_t, maskLastAxis);
};

struct DropOutShapeInfo : aicore::isa::MaskShapeInfo {
    using Bound = aicore::isa::MaskShapeInfo;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, firstAxis);
    AICORE_BOUND_FIELD(uint32_t, srcLastAxis);
    AICORE_BOUND_FIELD(uint32_t, maskLastAxis);
};

#define AICORE_SELECT(Name)                                                                    \
    template <typename T, typename U, bool isReuseMask = true>                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, T src1,                   \
              const LocalTensor<U>& mask, const aicore::Scratch& tmp,                          \
              const SelectWithBytesMaskShapeInfo& info)                                        \
    {                                                                                          \
        aicore::isa::adv::select(dst, {src0}, aicore::ValueOf(src1), mask, aicore::Sized(tmp), \
                                 info, isReuseMask);                                           \
    }                                                                                          \
    template <typename T, typename U, bool isReuseMask = true>                                 \
    void Name(const LocalTensor<T>& dst, T src0, const LocalTensor<T>& src1,                   \
              const LocalTensor<U>& mask, const aicore::Scratch& tmp,                          \
              const SelectWithBytesMaskShapeInfo& info)                                        \
    {                                                                                          \
        aicore::isa::adv::select(dst, aicore::ValueOf(src0), {src1}, mask, aicore::Sized(tmp), \
                                 info, isReuseMask);                                           \
    }

AICORE_SELECT(Select)
AICORE_SELECT(SelectWithBytesMask)

#undef AICORE_SELECT

template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             const aicore::Scratch& tmp, float keepProb, const DropOutShapeInfo& info)
{
    aicore::isa::adv::drop_out(dst, src, mask, keepProb, info, aicore::Sized(tmp), dropOutMode);
}

template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             float keepProb, const DropOutShapeInfo& info)
{
    aicore::isa::adv::drop_out(dst, src, mask, keepProb, info, aicore::isa::SPARE_UB, dropOutMode);
}

}  // namespace AscendC
