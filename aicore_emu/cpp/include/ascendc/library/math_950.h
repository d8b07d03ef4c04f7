// The math calls that only the 950 has.
#pragma once

#include "aicore/elementwise.h"

namespace aicore {

// An operand that is a tensor, or else a number of the type T.
template <typename T, typename Given>
isa::Value TensorOrNumber(const Given& given)
{
    if constexpr (std::is_class_v<Given>) {
        return {given};
    } else {
        return ValueOf(static_cast<T>(given));
    }
}

// What LogicalAnds and LogicalOrs make of one of their operands.
template <typename Given, typename Other>
isa::Value TruthOperand(const Given& given, const Other& /*other*/)
{
    constexpr bool IS_TENSOR = std::is_class_v<Given>;
    if constexpr (IS_TENSOR && std::is_class_v<Other>) {
        NotEmulated("a tensor's element as the scalar of a logical call", "use GetValue");
    } else if constexpr (IS_TENSOR) {
        return {given};
    } else {
        return ValueOf(given != Given() ? 1 : 0);
    }
}

}  // namespace aicore

// Each call has a config of its own, which changes nothing, and takes it first.
#define AICORE_CONFIG(Name, NAME)     \
    struct Name##Config {             \
        bool isReuseSource = false;   \
        int8_t scalarTensorIndex = 1; \
    };                                \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;

// `parameters` and `operands` are in parentheses.
#define AICORE_CALL(Name, NAME, call, parameters, operands)                                     \
    AICORE_CONFIG(Name, NAME)                                                                   \
    template <const Name##Config& config = DEFAULT_##NAME##_CONFIG, typename T, typename U = T, \
              typename S = U>                                                                   \
    void Name(AICORE_ALL parameters, uint32_t count)                                            \
    {                                                                                           \
        aicore::isa::adv::call(AICORE_ALL operands, count);                                     \
    }                                                                                           \
    template <const Name##Config& config = DEFAULT_##NAME##_CONFIG, typename T, typename U = T, \
              typename S = U>                                                                   \
    void Name(AICORE_ALL parameters, const aicore::Scratch& tmp, uint32_t count)                \
    {                                                                                           \
        aicore::isa::adv::call(AICORE_ALL operands, count, aicore::Sized(tmp));                 \
    }

#define AICORE_OF_ONE(Name, NAME, call)                                                   \
    AICORE_CALL(Name, NAME, call, (const LocalTensor<T>& dst, const LocalTensor<U>& src), \
                ({dst}, {src}))

#define AICORE_OF_TWO(Name, NAME, call)                                                      \
    AICORE_CALL(                                                                             \
        Name, NAME, call,                                                                    \
        (const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1), \
        ({dst}, {src0}, {src1}))

#define AICORE_OF_A_SCALAR(Name, NAME, call)                                                 \
    AICORE_CALL(Name, NAME, call, (const LocalTensor<T>& dst, const U& src0, const S& src1), \
                ({dst}, aicore::TruthOperand(src0, src1), aicore::TruthOperand(src1, src0)))

namespace AscendC {

AICORE_OF_ONE(BitwiseNot, BITWISE_NOT, bitwise_not)
AICORE_OF_ONE(IsInf, IS_INF, is_inf)
AICORE_OF_ONE(IsNan, IS_NAN, is_nan)
AICORE_OF_ONE(LogicalNot, LOGICAL_NOT, logical_not)
AICORE_OF_ONE(Rint, RINT, rint)

AICORE_OF_TWO(BitwiseAnd, BITWISE_AND, bitwise_and)
AICORE_OF_TWO(BitwiseOr, BITWISE_OR, bitwise_or)
AICORE_OF_TWO(BitwiseXor, BITWISE_XOR, bitwise_xor)
AICORE_OF_TWO(LogicalAnd, LOGICAL_AND, logical_and)
AICORE_OF_TWO(LogicalOr, LOGICAL_OR, logical_or)
AICORE_OF_TWO(LogicalXor, LOGICAL_XOR, logical_xor)

AICORE_OF_A_SCALAR(LogicalAnds, LOGICAL_ANDS, logical_and)
AICORE_OF_A_SCALAR(LogicalOrs, LOGICAL_ORS, logical_or)

AICORE_OF_TWO_TENSORS(Hypot, hypot)

AICORE_CALL(Clamp, CLAMP, clamp,
            (const LocalTensor<T>& dst, const LocalTensor<T>& src, const U& min, const S& max),
            ({dst}, {src}, aicore::TensorOrNumber<T>(min), aicore::TensorOrNumber<T>(max)))
AICORE_CALL(Fma, FMA, fma,
            (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             const LocalTensor<T>& src2),
            ({dst}, {src0}, {src1}, {src2}))
AICORE_CALL(SinCos, SINCOS, sin_cos,
            (const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src),
            (dst0, dst1, src))

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count)
{
    aicore::isa::adv::is_finite({dst}, {src}, count);
}

template <typename T, typename U, typename S, typename V>
void Where(const LocalTensor<T>& dst, const U& src0, const S& src1, const LocalTensor<V>& condition,
           uint32_t count)
{
    aicore::isa::adv::where({dst}, aicore::TensorOrNumber<T>(src0), aicore::TensorOrNumber<T>(src1),
                            {condition}, count);
}

}  // namespace AscendC

#undef AICORE_CALL
#undef AICORE_CONFIG
#undef AICORE_OF_A_SCALAR
#undef AICORE_OF_ONE
#undef AICORE_OF_TWO
