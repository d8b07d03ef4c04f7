// The fields of parameter structs. Each has its documented type, as a kernel's own templates
// expect, yet keeps all 64 bits of what it is given, so that the machine meets a value that does
// not fit.
#pragma once

#include <stdint.h>

#include <type_traits>

namespace aicore {

// The low bytes of a word. A signed field is only a value, since a store would miss the sign.
template <typename T>
using LowBytes = std::conditional_t<std::is_unsigned_v<T>, T&, T>;

template <typename T>
LowBytes<T> LowBytesOf(int64_t& word)
{
    return *reinterpret_cast<T*>(&word);
}

}  // namespace aicore

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and new names
#define AICORE_FIELD_AT(Type, name, word)                                                \
    constexpr Type Get_##name() const { return static_cast<Type>(word); }                \
    aicore::LowBytes<Type> Get_##name() { return aicore::LowBytesOf<Type>(word); }       \
    constexpr Type Set_##name(int64_t value) { return static_cast<Type>(word = value); } \
    __declspec(property(get = Get_##name, put = Set_##name)) Type name

// A field of our own. Our code reads the whole word, whose name ends in an underscore.
#define AICORE_FIELD(Type, name)          \
    AICORE_FIELD_AT(Type, name, name##_); \
    int64_t name##_

// A field of the generated struct that this one derives from, and names `Bound`.
#define AICORE_BOUND_FIELD(Type, name) AICORE_FIELD_AT(Type, name, Bound::name)
// NOLINTEND(bugprone-macro-parentheses)
