// The chip's element types, and the dtype that the machine knows each by.
#pragma once

#include <type_traits>

#include "aicore/operands.h"

// Built-in types, since a class cannot be copied through an address space.
using half = _Float16;
using bfloat16_t = __bf16;
enum int4b_t : uint8_t {};
enum hifloat8_t : uint8_t {};
enum fp8_e4m3fn_t : uint8_t {};
enum fp8_e5m2_t : uint8_t {};
using float16_t = half;
using float32_t = float;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;

// The machine lacks these. Code may name them, and a tensor of one is refused.
enum int4x2_t : uint8_t {};
enum fp8_e8m0_t : uint8_t {};
enum fp4x2_e2m1_t : uint8_t {};
enum fp4x2_e1m2_t : uint8_t {};
#if __NPU_ARCH__ == 3510
struct complex32 {
    half real;
    half imag;
};
struct complex64 {
    float real;
    float imag;
};
#endif

namespace aicore {

template <typename T>
constexpr bool IS_EMULATED = !std::is_same_v<T, int4x2_t> && !std::is_same_v<T, fp8_e8m0_t> &&
                             !std::is_same_v<T, fp4x2_e2m1_t> && !std::is_same_v<T, fp4x2_e1m2_t>;
#if __NPU_ARCH__ == 3510
template <>
inline constexpr bool IS_EMULATED<complex32> = false;
template <>
inline constexpr bool IS_EMULATED<complex64> = false;
#endif

template <typename T>
constexpr DType UnsignedDType()
{
    static_assert(sizeof(T) <= 8, "a tensor of this type is not emulated");
    return sizeof(T) == 8   ? DType::uint64
           : sizeof(T) == 4 ? DType::uint32
           : sizeof(T) == 2 ? DType::uint16
                            : DType::uint8;
}

template <typename T>
constexpr DType DTypeOf()
{
    using Plain = std::remove_cv_t<T>;
    if constexpr (std::is_same_v<Plain, half>) {
        return DType::float16;
    } else if constexpr (std::is_same_v<Plain, bfloat16_t>) {
        return DType::bfloat16;
    } else if constexpr (std::is_same_v<Plain, float>) {
        return DType::float32;
    } else if constexpr (std::is_same_v<Plain, int4b_t>) {
        return DType::int4;
    } else if constexpr (std::is_same_v<Plain, hifloat8_t>) {
        return DType::hifloat8;
    } else if constexpr (std::is_same_v<Plain, fp8_e4m3fn_t>) {
        return DType::float8_e4m3fn;
    } else if constexpr (std::is_same_v<Plain, fp8_e5m2_t>) {
        return DType::float8_e5m2;
    } else if constexpr (std::is_integral_v<Plain> && std::is_signed_v<Plain>) {
        return sizeof(T) == 8   ? DType::int64
               : sizeof(T) == 4 ? DType::int32
               : sizeof(T) == 2 ? DType::int16
                                : DType::int8;
    } else {
        return UnsignedDType<T>();  // bool, double and the like can only be moved
    }
}

template <typename T>
constexpr int64_t BITS = std::is_same_v<std::remove_cv_t<T>, int4b_t> ? 4 : 8 * sizeof(T);

// A scalar operand, which already has the type of its instruction.
template <typename T>
inline isa::Number NumberOf(T value)
{
    if constexpr (__is_floating_point(T)) {
        return {static_cast<double>(value), 0};
    } else {
        return {static_cast<double>(value), static_cast<int64_t>(value)};
    }
}

template <typename T>
inline int64_t RawBits(T value)
{
    int64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

inline isa::Mask MaskOf(uint64_t lanes) { return {static_cast<int64_t>(lanes), 0, 0}; }

// A repeat of 64 lanes or fewer may come with only one word.
template <typename T>
inline isa::Mask MaskOf(const uint64_t bits[])
{
    return {static_cast<int64_t>(bits[0]), sizeof(T) < 4 ? static_cast<int64_t>(bits[1]) : 0, 1};
}

}  // namespace aicore
