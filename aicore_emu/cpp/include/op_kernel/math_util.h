// The operator library's division and alignment of integers, for kernels.
#pragma once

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
