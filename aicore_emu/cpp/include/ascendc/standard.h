// `Std::`, the part of the standard library that kernels have, and the older type tests.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "aicore/types.h"

namespace AscendC::Std {

using std::add_const, std::add_const_t;
using std::add_cv, std::add_cv_t;
using std::add_lvalue_reference, std::add_lvalue_reference_t;
using std::add_pointer, std::add_pointer_t;
using std::add_rvalue_reference, std::add_rvalue_reference_t;
using std::add_volatile, std::add_volatile_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::conditional, std::conditional_t;
using std::decay, std::decay_t;
using std::declval, std::forward, std::move;
using std::enable_if, std::enable_if_t;
using std::index_sequence, std::index_sequence_for, std::make_index_sequence;
using std::integer_sequence, std::make_integer_sequence;
using std::is_array, std::is_array_v;
using std::is_base_of, std::is_base_of_v;
using std::is_const, std::is_const_v;
using std::is_convertible, std::is_convertible_v;
using std::is_integral, std::is_integral_v;
using std::is_pointer, std::is_pointer_v;
using std::is_reference, std::is_reference_v;
using std::is_same, std::is_same_v;
using std::is_void, std::is_void_v;
using std::remove_const, std::remove_const_t;
using std::remove_cv, std::remove_cv_t;
using std::remove_pointer, std::remove_pointer_t;
using std::remove_reference, std::remove_reference_t;
using std::remove_volatile, std::remove_volatile_t;

template <typename T, typename U>
using IsSame = is_same<T, U>;
template <typename T>
constexpr bool is_floating_point_v = __is_floating_point(T);
template <typename T>
using is_floating_point = bool_constant<is_floating_point_v<T>>;
template <typename T, typename... Others>
constexpr bool is_one_of_v = (is_same_v<T, Others> || ...);
template <typename...>
constexpr bool always_false_v = false;
template <size_t value>
using Int = integral_constant<size_t, value>;

template <typename T, typename U>
constexpr std::common_type_t<T, U> min(T a, U b)
{
    return b < a ? b : a;
}

template <typename T, typename U>
constexpr std::common_type_t<T, U> max(T a, U b)
{
    return a < b ? b : a;
}

template <typename T>
constexpr T abs(T value)
{
    if constexpr (is_floating_point_v<T>) {
        return static_cast<T>(__builtin_fabs(static_cast<double>(value)));
    } else {
        return value < 0 ? -value : value;
    }
}

template <typename T>
T sqrt(T value)
{
    return static_cast<T>(__builtin_sqrt(static_cast<double>(value)));
}

// Our own, since <tuple> would slow every build.
template <typename... Items>
struct tuple {};

template <typename First, typename... Rest>
struct tuple<First, Rest...> {
    constexpr tuple() = default;
    constexpr tuple(const First& head, const Rest&... tail) : first(head), rest(tail...) {}

    First first{};
    tuple<Rest...> rest;
};

template <typename... Items>
constexpr tuple<Items...> make_tuple(Items... items)
{
    return {items...};
}

template <size_t index, typename Tuple>
constexpr auto& get(Tuple&& items)
{
    if constexpr (index == 0) {
        return items.first;
    } else {
        return get<index - 1>(items.rest);
    }
}

template <typename T>
struct is_tuple : false_type {};
template <typename... Items>
struct is_tuple<tuple<Items...>> : true_type {};
template <typename T>
constexpr bool is_tuple_v = is_tuple<decay_t<T>>::value;

template <typename T>
struct tuple_size;
template <typename... Items>
struct tuple_size<tuple<Items...>> : Int<sizeof...(Items)> {};
template <typename T>
constexpr size_t tuple_size_v = tuple_size<decay_t<T>>::value;

}  // namespace AscendC::Std

namespace AscendC {

template <typename T, typename U>
struct IsSameType : Std::is_same<T, U> {};

template <bool condition, typename T, typename U>
struct Conditional : Std::conditional<condition, T, U> {};

template <typename T, typename... Supported>
constexpr bool SupportType()
{
    return Std::is_one_of_v<T, Supported...>;
}

}  // namespace AscendC
