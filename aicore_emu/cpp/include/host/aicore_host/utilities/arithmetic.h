// Division and alignment of integers. Dividing by 0 gives the dividend, and aligning to 0 gives 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace aicore {

template <typename T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, T>;

}  // namespace aicore

namespace Ops::Base {

// Despite its name, it rounds a negative quotient towards zero.
template <typename T>
aicore::IfInteger<T> FloorDiv(T dividend, T divisor)
{
    return divisor != 0 ? dividend / divisor : dividend;
}

template <typename T>
aicore::IfInteger<T> CeilDiv(T dividend, T divisor)
{
    if (divisor == 0) {
        return dividend;
    }
    const bool wasRoundedDown = dividend % divisor != 0 && (dividend < 0) == (divisor < 0);
    return dividend / divisor + wasRoundedDown;
}

template <typename T>
aicore::IfInteger<T> FloorAlign(T value, T unit)
{
    return FloorDiv(value, unit) * unit;
}

template <typename T>
aicore::IfInteger<T> CeilAlign(T value, T unit)
{
    T aligned = 0;
    const bool overflows = __builtin_mul_overflow(CeilDiv(value, unit), unit, &aligned);
    return overflows ? std::numeric_limits<T>::max() : aligned;
}

template <typename T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T first, T second)
{
    return first == second || std::abs(first - second) <= std::numeric_limits<T>::epsilon();
}

}  // namespace Ops::Base
