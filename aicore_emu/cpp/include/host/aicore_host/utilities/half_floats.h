// The host's two floats of 16 bits. They compute as `float`, and round to the nearest when stored.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace Ops::Base {

struct fp16_t {
    fp16_t() = default;
    // This one type is taken as the bits, and not as a number.
    fp16_t(uint16_t bits) : val(bits) {}
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    fp16_t(Number number) : val(__builtin_bit_cast(uint16_t, static_cast<_Float16>(number)))
    {
    }

    operator float() const { return __builtin_bit_cast(_Float16, val); }
    float toFloat() const { return *this; }
    double toDouble() const { return toFloat(); }

    uint16_t val = 0;
};

struct bfloat16 {
    bfloat16() = default;
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    bfloat16(Number number)
        : value(__builtin_bit_cast(uint16_t, static_cast<__bf16>(static_cast<float>(number))))
    {
    }

    operator float() const { return __builtin_bit_cast(float, uint32_t{value} << 16); }

    uint16_t value = 0;
};

}  // namespace Ops::Base
