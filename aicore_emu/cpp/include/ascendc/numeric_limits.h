// NumericLimits: each limit as a scalar, or filled into a tensor.
#pragma once

#include "ascendc/tensors.h"

namespace AscendC {

template <typename T>
class NumericLimits {
    static constexpr bool IS_FLOAT = __is_floating_point(T);
    static constexpr int FRACTION_BITS = std::is_same_v<T, half> ? 10 : 8 * sizeof(T) - 9;
    static constexpr uint64_t SIGN = uint64_t{1} << (8 * sizeof(T) - 1);
    static_assert(std::is_integral_v<T> || (IS_FLOAT && sizeof(T) <= 4), "this type has no limits");

    // The lowest bit of a float's exponent, and all of them.
    static constexpr uint64_t UNIT = uint64_t{1} << (IS_FLOAT ? FRACTION_BITS : 0);
    static constexpr uint64_t EXPONENT = SIGN - UNIT;

    static constexpr T Of(uint64_t bits)
    {
        if constexpr (IS_FLOAT) {
            using Word = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
            return __builtin_bit_cast(T, static_cast<Word>(bits));
        } else {
            return static_cast<T>(bits);
        }
    }

    static constexpr T OfFloat(uint64_t bits)
    {
        static_assert(IS_FLOAT, "only a float has this limit");
        return Of(bits);
    }

    static constexpr uint64_t LOWEST_INTEGER = std::is_signed_v<T> ? SIGN : 0;

public:
    static constexpr T Max() { return Of(IS_FLOAT ? EXPONENT - 1 : ~LOWEST_INTEGER); }
    static constexpr T Min() { return Of(IS_FLOAT ? UNIT : LOWEST_INTEGER); }
    static constexpr T Lowest() { return Of(IS_FLOAT ? SIGN | (EXPONENT - 1) : LOWEST_INTEGER); }
    static constexpr T Infinity() { return OfFloat(EXPONENT); }
    static constexpr T NegativeInfinity() { return OfFloat(SIGN | EXPONENT); }
    static constexpr T QuietNaN() { return OfFloat(EXPONENT | UNIT >> 1); }
    static constexpr T SignalingNaN() { return OfFloat(EXPONENT | UNIT >> 2); }
    static constexpr T DeNormMin() { return OfFloat(1); }

#define AICORE_FILL_WITH(Limit) \
    static void Limit(const LocalTensor<T>& dst, int64_t count) { Fill(dst, Limit(), count); }
    AICORE_FILL_WITH(Max)
    AICORE_FILL_WITH(Min)
    AICORE_FILL_WITH(Lowest)
    AICORE_FILL_WITH(Infinity)
    AICORE_FILL_WITH(NegativeInfinity)
    AICORE_FILL_WITH(QuietNaN)
    AICORE_FILL_WITH(SignalingNaN)
    AICORE_FILL_WITH(DeNormMin)
#undef AICORE_FILL_WITH

private:
    // Floats go as bits, which keeps a NaN as it is.
    static void Fill(const LocalTensor<T>& dst, T value, int64_t count)
    {
        using Word = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
        using Plain = std::conditional_t<IS_FLOAT, Word, T>;
        aicore::isa::duplicate(dst.template ReinterpretCast<Plain>(),
                               aicore::NumberOf(__builtin_bit_cast(Plain, value)), count);
    }
};

}  // namespace AscendC
