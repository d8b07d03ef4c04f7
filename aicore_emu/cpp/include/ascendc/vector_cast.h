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

// The factor of a Cast from int32_t to half, and of AddDeqRelu.
inline void SetDeqScale(half scale) { aicore::isa::set_deq_scale(static_cast<double>(scale)); }

// The other overloads serve only CastDequant.
inline void SetDeqScale(float /*scale*/, int16_t /*offset*/, bool /*signMode*/)
{
    aicore::NotEmulated("SetDeqScale with an offset");
}

struct VdeqInfo {
    VdeqInfo(const float* /*vdeqScale*/, const int16_t* /*vdeqOffset*/,
             const bool* /*vdeqSignMode*/)
    {
    }
};

template <typename T>
void SetDeqScale(const LocalTensor<T>& /*vdeq*/, const VdeqInfo& /*vdeqInfo*/)
{
    aicore::NotEmulated("SetDeqScale with a VdeqInfo");
}

}  // namespace AscendC
