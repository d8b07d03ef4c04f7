// The conversions of half and bfloat16_t that clang leaves to a library. libgcc may lack them.
#include "runtime.h"

namespace {

constexpr int DOUBLE_FRACTION = 52;
constexpr int DOUBLE_BIAS = 1023;

// The bits of the nearest 16-bit float with so many bits of fraction, ties to even.
uint16_t Narrow(double value, int fraction)
{
    const auto bits = __builtin_bit_cast(uint64_t, value);
    const uint64_t sign = bits >> 63 << 15;
    const uint64_t infinity = 0x7FFF >> fraction << fraction;
    const uint64_t significand = bits & ((uint64_t{1} << DOUBLE_FRACTION) - 1);
    if (value != value) {
        return sign | infinity | 1 << (fraction - 1) | significand >> (DOUBLE_FRACTION - fraction);
    }
    const int bias = (1 << (14 - fraction)) - 1;
    const int exponent = static_cast<int>(bits >> DOUBLE_FRACTION & 0x7FF) - DOUBLE_BIAS + bias;
    const int dropped = DOUBLE_FRACTION - fraction + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > DOUBLE_FRACTION + 1) {
        return sign;
    }
    const uint64_t whole = significand | uint64_t{1} << DOUBLE_FRACTION;
    const uint64_t half = uint64_t{1} << (dropped - 1);
    const uint64_t rounded = (whole + half - 1 + (whole >> dropped & 1)) >> dropped;
    // The leading bit, and any carry out of it, add to the exponent.
    const uint64_t magnitude = rounded + (uint64_t(exponent < 1 ? 0 : exponent - 1) << fraction);
    return sign | (magnitude < infinity ? magnitude : infinity);
}

constexpr int HALF_FRACTION = 10;
constexpr int BFLOAT_FRACTION = 7;

}  // namespace

AICORE_EXPORT _Float16 __truncdfhf2(double value)
{
    return __builtin_bit_cast(_Float16, Narrow(value, HALF_FRACTION));
}

AICORE_EXPORT _Float16 __truncsfhf2(float value) { return __truncdfhf2(value); }

AICORE_EXPORT __bf16 __truncdfbf2(double value)
{
    return __builtin_bit_cast(__bf16, Narrow(value, BFLOAT_FRACTION));
}

AICORE_EXPORT __bf16 __truncsfbf2(float value) { return __truncdfbf2(value); }

AICORE_EXPORT float __extendhfsf2(_Float16 value)
{
    const uint32_t bits = __builtin_bit_cast(uint16_t, value);
    const uint32_t shifted = (bits & 0x7FFF) << 13;
    // As a float these bits are 2^112 times too small, subnormal or not.
    const float scaled = __builtin_bit_cast(float, shifted) * 0x1p112F;
    const uint32_t magnitude =
        (bits & 0x7C00) == 0x7C00 ? shifted | 0x7F800000 : __builtin_bit_cast(uint32_t, scaled);
    return __builtin_bit_cast(float, magnitude | (bits & 0x8000) << 16);
}

AICORE_EXPORT double __extendhfdf2(_Float16 value) { return __extendhfsf2(value); }
