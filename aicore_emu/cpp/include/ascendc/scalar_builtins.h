// The scalar functions that the vendor's compiler knows with no header.
#pragma once

#include "ascendc/scalars.h"
#include "ascendc/standard.h"

namespace aicore {

// A parameter that needs a conversion, so that its function yields to any of the kernel's own.
struct LastChoice {
    constexpr LastChoice(uint16_t value) : value(value) {}  // NOLINT(google-explicit-constructor)
    uint16_t value;
};

}  // namespace aicore

// The empty packs make each yield to a function of the same name that the kernel defines.
namespace aicore::builtins {

template <typename T, typename... None>
using IfNumber =
    std::enable_if_t<(std::is_integral_v<T> || __is_floating_point(T)) && sizeof...(None) == 0, T>;

template <typename T, typename... None>
constexpr IfNumber<T, None...> min(T a, T b, None... /*none*/)
{
    return AscendC::Std::min(a, b);
}

template <typename T, typename... None>
constexpr IfNumber<T, None...> max(T a, T b, None... /*none*/)
{
    return AscendC::Std::max(a, b);
}

template <typename T, typename... None>
constexpr IfNumber<T, None...> abs(T value, None... /*none*/)
{
    return AscendC::Std::abs(value);
}

template <typename T, typename... None>
IfNumber<T, None...> sqrt(T value, None... /*none*/)
{
    return AscendC::Std::sqrt(value);
}

template <typename T, typename... None>
IfNumber<T, None...> clz(T value, None... /*none*/)
{
    return AscendC::CountLeadingZero(value);
}

template <typename T, typename... None>
IfNumber<T, None...> bcnt1(T value, None... /*none*/)
{
    return AscendC::GetBitCount<1>(value);
}

// It comes with the vendor's Matmul.
constexpr uint16_t CeilDiv(LastChoice dividend, LastChoice divisor)
{
    return divisor.value == 0 ? 0 : (dividend.value + divisor.value - 1) / divisor.value;
}

}  // namespace aicore::builtins

using namespace aicore::builtins;  // NOLINT(google-build-using-namespace)
