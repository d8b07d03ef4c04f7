// The operator library's division and alignment of integers, for kernels.
#pragma once

// A header that is shared with the host side gets the host's own.
#if !defined(__CCE_AICORE__) && !defined(AICORE_HOST)
#include "util/math_util.h"
#else
#include "kernel_operator.h"

namespace Ops::Base {

template <typename T>
constexpr T FloorDiv(T dividend, T divisor)
{
    return dividend / divisor;
}

template <typename T>
constexpr T CeilDiv(T dividend, T divisor)
{
    return dividend / divisor + (dividend % divisor > 0);
}

template <typename T>
constexpr T FloorAlign(T value, T unit)
{
    return FloorDiv(value, unit) * unit;
}

template <typename T>
constexpr T CeilAlign(T value, T unit)
{
    return CeilDiv(value, unit) * unit;
}

}  // namespace Ops::Base
#endif
