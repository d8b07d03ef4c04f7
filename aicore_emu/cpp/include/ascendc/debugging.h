// printf, DumpTensor, assertions and Trap. machine/printing.py makes their text.
#pragma once

#include <type_traits>

#include "ascendc/tensors.h"

namespace aicore {

#if defined(ASCENDC_DUMP) && ASCENDC_DUMP == 0
constexpr bool PRINTS = false;
#else
constexpr bool PRINTS = true;
#endif

struct PrintedValue {
    enum : int64_t { SIGNED, UNSIGNED, FLOAT, TEXT } type;
    int64_t size;
    int64_t bits;
};

template <typename T>
inline PrintedValue Printable(T value)
{
    if constexpr (std::is_enum_v<T>) {
        return Printable(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (__is_floating_point(T)) {
        return {PrintedValue::FLOAT, sizeof(T), ToWord(static_cast<double>(value))};
    } else if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>) {
        // Read here first, so that a bad pointer is the kernel's fault and not the host's.
        for (const volatile char* next = value; next != nullptr && *next != 0; ++next) {
        }
        return {PrintedValue::TEXT, sizeof(T), reinterpret_cast<int64_t>(value)};
    } else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
        return {PrintedValue::UNSIGNED, sizeof(T), reinterpret_cast<int64_t>(value)};
    } else {
        return {std::is_signed_v<T> ? PrintedValue::SIGNED : PrintedValue::UNSIGNED, sizeof(T),
                static_cast<int64_t>(value)};
    }
}

template <int64_t count>
inline isa::Message MessageOf(const char* format, const PrintedValue (&valuesAndEnd)[count])
{
    return {Printable(format).bits, reinterpret_cast<int64_t>(valuesAndEnd), count - 1};
}

template <typename... Values>
inline int Print(const char* format, Values... values)
{
    if constexpr (PRINTS) {
        isa::print_text(MessageOf(format, {Printable(values)..., PrintedValue{}}));
    }
    return 0;
}

template <typename... Values>
[[noreturn]] inline void FailAssertion(const char* condition, const char* format = "",
                                       Values... values)
{
    isa::fail_assertion(MessageOf(format, {Printable(values)..., PrintedValue{}}),
                        ToWord(condition));
    __builtin_unreachable();
}

inline void Dump(const Operand& tensor, int64_t label, int64_t count,
                 const int64_t* shape = nullptr, int64_t rank = 0)
{
    if constexpr (PRINTS) {
        isa::dump_tensor({tensor, label, count, reinterpret_cast<int64_t>(shape), rank});
    }
}

// These are a better match than the C library's printf, which a kernel may have included too.
namespace printing {

template <typename First, typename... Rest>
inline int printf(const char* format, First first, Rest... rest)
{
    return Print(format, first, rest...);
}

inline int printf(const char* format) __attribute__((enable_if(true, ""))) { return Print(format); }

template <typename... Values>
inline void PRINTF(const char* format, Values... values)
{
    Print(format, values...);
}

}  // namespace printing
}  // namespace aicore

// The host's side of a program keeps the C library's printf and assert.
#ifdef AICORE_HOST
#include <assert.h>
#include <stdio.h>
#else
using aicore::printing::printf;
#endif
using aicore::printing::PRINTF;

namespace AscendC {

using ::PRINTF;
using ::printf;

template <typename T>
inline void DumpTensor(const aicore::View<T>& tensor, int64_t desc, int64_t dumpSize)
{
    aicore::Dump(tensor, desc, dumpSize);
}

template <typename T, typename Shape>
inline void DumpTensor(const aicore::View<T>& tensor, int64_t desc, int64_t dumpSize,
                       const Shape& shapeInfo)
{
    constexpr int64_t MOST_AXES = std::extent_v<decltype(shapeInfo.shape)>;
    int64_t shape[MOST_AXES];
    int64_t rank = 0;
    for (; rank < shapeInfo.shapeDim && rank < MOST_AXES; ++rank) {
        shape[rank] = shapeInfo.shape[rank];
    }
    aicore::Dump(tensor, desc, dumpSize, shape, rank);
}

template <typename Tensor>
inline void DumpAccChkPoint(const Tensor& tensor, int64_t index, int64_t countOff, int64_t dumpSize)
{
    DumpTensor(tensor[countOff], index, dumpSize);
}

[[noreturn]] inline void Trap() { aicore_fail("the kernel calls Trap"); }

}  // namespace AscendC

// The same, from a raw pointer.
#define AICORE_DUMP_POINTER(name, space, memory)                                       \
    template <typename T>                                                              \
    void name(space T* input, int64_t desc, int64_t dumpSize)                          \
    {                                                                                  \
        const auto address = reinterpret_cast<uint64_t>(input);                        \
        const aicore::View<T> tensor(                                                  \
            aicore::OperandAt(aicore::Memory::memory, address, aicore::DTypeOf<T>())); \
        AscendC::DumpTensor(tensor, desc, dumpSize);                                   \
    }                                                                                  \
    template <typename T>                                                              \
    void asc_dump(space T* input, int64_t desc, int64_t dumpSize)                      \
    {                                                                                  \
        name(input, desc, dumpSize);                                                   \
    }
AICORE_DUMP_POINTER(asc_dump_gm, __gm__, GM)
AICORE_DUMP_POINTER(asc_dump_ubuf, __ubuf__, UB)
AICORE_DUMP_POINTER(asc_dump_l1buf, __cbuf__, L1)
AICORE_DUMP_POINTER(asc_dump_cbuf, __cc__, L0C)
#undef AICORE_DUMP_POINTER

#ifdef NDEBUG
#define ascendc_assert(...) static_cast<void>(0)
#else
#define ascendc_assert(condition, ...) \
    ((condition) ? static_cast<void>(0) : aicore::FailAssertion(#condition, ##__VA_ARGS__))
#endif

#ifndef AICORE_HOST
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)

// Where <cassert> comes after this header, its assert leads here.
extern "C" inline void __assert_fail(const char* condition, const char* /*file*/, unsigned /*line*/,
                                     const char* /*function*/) noexcept
{
    aicore::FailAssertion(condition);
}
#elif !defined(NDEBUG)
#undef assert
#define assert(condition, ...) \
    ((condition) ? static_cast<void>(0) : __assert_fail(#condition, __FILE__, __LINE__, __func__))
#endif

// What follows the condition only writes to the log of the vendor's CPU build.
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#define ASCENDC_DEBUG_ASSERT(condition, ...) ascendc_assert(condition)
#define ASSERT_MSG(...) ascendc_assert(__VA_ARGS__)
#define KERNEL_LOG(...) static_cast<void>(0)
