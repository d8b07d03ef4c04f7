// The macros by which a kernel reads its tiling. The vendor's build puts them ahead of the source.
#pragma once

#include "aicore/entry.h"
#include "kernel_tiling/kernel_tiling.h"

namespace aicore {

// The source is a part of a tiling, or a pointer to one.
template <typename Target, typename Source>
inline void CopyTiling(Target& target, const Source& source)
{
    if constexpr (std::is_pointer_v<Source>) {
        __builtin_memcpy(static_cast<void*>(&target), source, sizeof(Target));
    } else {
        __builtin_memcpy(static_cast<void*>(&target), &source, sizeof(Target));
    }
}

}  // namespace aicore

// The text of the arguments, with their own macros expanded.
#define AICORE_TEXT(...) AICORE_PLAIN_TEXT(__VA_ARGS__)
#define AICORE_PLAIN_TEXT(...) #__VA_ARGS__

// A build is for one key, so TILING_KEY_VAR is a constant.
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

// cpp/tiling.py finds this mark, and puts the name in place of AicoreDefaultTilingStruct.
#define REGISTER_TILING_DEFAULT(...) \
    static_assert(true, "aicore default tiling " AICORE_TEXT(__VA_ARGS__));
// These only tell the vendor's build how long a tiling is. Here its bytes say that.
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_TILINGDATA_SIZE(...)
#define REGISTER_NONE_TILING

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and new names
#define GET_TILING_DATA(name, tiling) \
    GET_TILING_DATA_WITH_STRUCT(AicoreDefaultTilingStruct, name, tiling)

#define GET_TILING_DATA_WITH_STRUCT(Struct, name, tiling) \
    Struct name;                                          \
    aicore::ReadTiling(name, (uint64_t)(tiling));

#define GET_TILING_DATA_MEMBER(Struct, member, name, tiling) \
    decltype(static_cast<Struct*>(nullptr)->member) name;    \
    aicore::ReadTiling(name, (uint64_t)(tiling) + __builtin_offsetof(Struct, member));

// The pointer leads to a copy, as in the vendor's builds for static shapes.
#define __tiling_data_ptr__
#define GET_TILING_DATA_PTR_WITH_STRUCT(Struct, pointer, tiling)  \
    GET_TILING_DATA_WITH_STRUCT(Struct, pointer##OwnCopy, tiling) \
    Struct* pointer = &pointer##OwnCopy;

#define COPY_TILING_WITH_STRUCT(Struct, source, pointer) \
    Struct pointer##OwnCopy;                             \
    aicore::CopyTiling(pointer##OwnCopy, source);        \
    Struct* pointer = &pointer##OwnCopy;

#define COPY_TILING_WITH_ARRAY(Element, count, source, pointer) \
    Element pointer##OwnCopy[count];                            \
    aicore::CopyTiling(pointer##OwnCopy, source);               \
    auto* pointer = &pointer##OwnCopy;
// NOLINTEND(bugprone-macro-parentheses)

// The compiler's way to make a constant of a tiling's bytes.
template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes)
{
    aicore::Array<uint8_t, sizeof(T)> copy = {};
    for (size_t index = 0; index < sizeof(T); index++) {
        copy.items[index] = bytes[index];
    }
    return __builtin_bit_cast(T, copy);
}
