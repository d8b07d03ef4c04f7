// Cast, which converts a tensor to another type.
#pragma once

#include "aicore/vector_arguments.h"

namespace AscendC {

using aicore::isa::RoundMode;

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, int64_t count)
{
    aicore::isa::cast(dst, src, roundMode, count);
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode,
          aicore::MaskFor<T, U> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams)
{
    aicore::isa::cast(dst, src, roundMode, mask, repeatTime, repeatParams, isSetMask);
}

}  // namespace AscendC
