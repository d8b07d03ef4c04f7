// The scalar functions that the vendor's compiler knows with no header.
#pragma once

#include "ascendc/standard.h"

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

}  // namespace aicore::builtins

using namespace aicore::builtins;  // NOLINT(google-build-using-namespace)
