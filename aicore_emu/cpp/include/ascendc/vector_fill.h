// Calls that fill a tensor: with one value, a sequence, or copies of another tensor's parts.
#pragma once

#include "aicore/fields.h"
#include "aicore/on_registers.h"
#include "aicore/vector_arguments.h"

namespace aicore {

// The small floats are enums in C++, and so hold bits, not values.
template <typename T>
using FilledAs = std::conditional_t<std::is_enum_v<T> && BITS<T> == 8, uint8_t, T>;

inline constexpr auto KEEP = [](auto& result, const auto& source, const auto& /*mask*/) {
    result = source;
};

}  // namespace aicore

namespace AscendC {

struct BrcbRepeatParams : aicore::isa::BrcbRepeatParams {
    using Bound = aicore::isa::BrcbRepeatParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, dstBlkStride);
    AICORE_BOUND_FIELD(uint16_t, dstRepStride);
};

struct CopyRepeatParams : aicore::isa::CopyRepeatParams {
    using Bound = aicore::isa::CopyRepeatParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, dstStride);
    AICORE_BOUND_FIELD(uint16_t, srcStride);
    AICORE_BOUND_FIELD(uint16_t, dstRepeatSize);
    AICORE_BOUND_FIELD(uint16_t, srcRepeatSize);
};

template <typename T>
void Duplicate(const LocalTensor<T>& dst, aicore::ScalarFor<T> scalarValue, int64_t count)
{
    aicore::isa::duplicate(dst.template ReinterpretCast<aicore::FilledAs<T>>(),
                           aicore::NumberOf(scalarValue), count);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, aicore::ScalarFor<T> scalarValue, aicore::MaskFor<T> mask,
               int64_t repeatTime, int64_t dstBlockStride, int64_t dstRepeatStride)
{
    aicore::isa::duplicate(dst.template ReinterpretCast<aicore::FilledAs<T>>(),
                           aicore::NumberOf(scalarValue), mask, repeatTime, dstBlockStride,
                           dstRepeatStride, isSetMask);
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count)
{
    aicore::OnRegisters(dst, count, aicore::KEEP, aicore::FirstOf<T>{src});
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, aicore::ScalarFor<T> firstValue, int64_t count)
{
    aicore::isa::create_vec_index(dst, aicore::NumberOf(firstValue), count);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, aicore::ScalarFor<T> firstValue,
                    aicore::MaskFor<T> mask, int64_t repeatTime, int64_t dstBlkStride,
                    int64_t dstRepStride)
{
    aicore::isa::create_vec_index(dst, aicore::NumberOf(firstValue), mask, repeatTime, dstBlkStride,
                                  dstRepStride);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,
          const BrcbRepeatParams& repeatParams)
{
    aicore::isa::brcb(dst, src, repeatTime, repeatParams);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::MaskFor<T> mask,
          int64_t repeatTime, const CopyRepeatParams& repeatParams)
{
    aicore::isa::copy(dst, src, mask, repeatTime, repeatParams, isSetMask);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count)
{
    aicore::OnRegisters(dst, count, aicore::KEEP, src);
}

}  // namespace AscendC
