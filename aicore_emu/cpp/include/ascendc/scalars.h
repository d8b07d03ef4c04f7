// Casts, rounding and bit counts on the scalar unit.
#pragma once

#include "aicore/types.h"
#include "ascendc/standard.h"
#include "ascendc/tensors.h"

namespace AscendC {

using aicore::isa::RoundMode;

template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T valueIn)
{
    int64_t bits = 0;
    __builtin_memcpy(&bits, &valueIn, sizeof(T));
    bits = aicore::isa::scalar_cast(bits, aicore::DTypeOf<T>(), aicore::DTypeOf<U>(), roundMode);
    U valueOut;
    __builtin_memcpy(&valueOut, &bits, sizeof(U));
    return valueOut;
}

template <typename T>
float ToFloat(T value)
{
    static_assert(aicore::IS_EMULATED<T>, "a cast from fp4 or fp8_e8m0 is not emulated");
    if constexpr (std::is_enum_v<T>) {
        return ScalarCast<T, float, RoundMode::CAST_NONE>(value);
    } else {
        return static_cast<float>(value);
    }
}

inline bfloat16_t ToBfloat16(float value) { return static_cast<bfloat16_t>(value); }

// The later name of all three.
template <typename T, typename U, RoundMode roundMode>
U Cast(T valueIn)
{
    return ScalarCast<T, U, roundMode>(valueIn);
}

template <typename T, typename U = float>
auto Cast(T value)
{
    if constexpr (std::is_same_v<T, float>) {
        return ToBfloat16(value);
    } else {
        static_assert(!std::is_integral_v<T>, "Cast takes no integer");
        return ToFloat(value);
    }
}

constexpr int32_t CeilDivision(int32_t num1, int32_t num2)
{
    return num2 == 0 ? 0 : (num1 + num2 - 1) / num2;
}

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }

// Of integers it is a division. Of tensors it is a call of the library.
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }

template <int countValue>
int64_t GetBitCount(uint64_t valueIn)
{
    static_assert(countValue == 0 || countValue == 1, "a bit is 0 or 1");
    return __builtin_popcountll(countValue == 1 ? valueIn : ~valueIn);
}

template <int countValue>
int64_t GetSFFValue(uint64_t valueIn)
{
    static_assert(countValue == 0 || countValue == 1, "a bit is 0 or 1");
    return __builtin_ffsll(static_cast<int64_t>(countValue == 1 ? valueIn : ~valueIn)) - 1;
}

inline int64_t CountLeadingZero(uint64_t valueIn)
{
    return valueIn == 0 ? 64 : __builtin_clzll(valueIn);
}

inline int64_t CountBitsCntSameAsSignBit(int64_t valueIn)
{
    return valueIn == 0 || valueIn == -1 ? -1 : __builtin_clrsbll(valueIn);
}

// Their earlier names.
template <int countValue>
int64_t ScalarGetCountOfValue(uint64_t valueIn)
{
    return GetBitCount<countValue>(valueIn);
}

template <int countValue>
int64_t ScalarGetSFFValue(uint64_t valueIn)
{
    return GetSFFValue<countValue>(valueIn);
}

inline int64_t ScalarCountLeadingZero(uint64_t valueIn) { return CountLeadingZero(valueIn); }

}  // namespace AscendC
