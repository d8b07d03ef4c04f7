// Element-wise calls whose sources are tensors. Each takes a count, or a mask and repeats.
#pragma once

#include "aicore/on_registers.h"
#include "aicore/vector_arguments.h"
#include "ascendc/vector_precision.h"

#define AICORE_REQUIRE_PLAIN(Name)                                                           \
    if constexpr (!aicore::IsPlainInstruction(config)) {                                     \
        aicore::NotEmulated(#Name " with a mask, and an algo that keeps subnormal numbers"); \
    }

#define AICORE_BY_ALGO(instruction, ...)                       \
    if constexpr (aicore::IsPlainInstruction(config)) {        \
        aicore::isa::instruction(dst, __VA_ARGS__, count);     \
    } else {                                                   \
        const auto compute = [](auto&&... operands) {          \
            KeepingSubnormals(config.algo, operands...);       \
        };                                                     \
        aicore::OnRegisters(dst, count, compute, __VA_ARGS__); \
    }

#define AICORE_UNARY(Name, instruction)                                                          \
    template <typename T, const auto& config = aicore::PLAIN_INSTRUCTION>                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count)               \
    {                                                                                            \
        AICORE_BY_ALGO(instruction, src)                                                         \
    }                                                                                            \
    template <typename T, bool isSetMask = true, const auto& config = aicore::PLAIN_INSTRUCTION> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::MaskFor<T> mask,     \
              int64_t repeatTime, const UnaryRepeatParams& repeatParams)                         \
    {                                                                                            \
        AICORE_REQUIRE_PLAIN(Name)                                                               \
        aicore::isa::instruction(dst, src, mask, repeatTime, repeatParams, isSetMask);           \
    }

#define AICORE_BINARY_REPEATS(Name, instruction)                                                   \
    template <typename T, bool isSetMask = true, const auto& config = aicore::PLAIN_INSTRUCTION>   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,   \
              aicore::MaskFor<T> mask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) \
    {                                                                                              \
        AICORE_REQUIRE_PLAIN(Name)                                                                 \
        aicore::isa::instruction(dst, src0, src1, mask, repeatTime, repeatParams, isSetMask);      \
    }

#define AICORE_BINARY(Name, instruction)                                                         \
    AICORE_BINARY_REPEATS(Name, instruction)                                                     \
    template <typename T, const auto& config = aicore::PLAIN_INSTRUCTION>                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              int64_t count)                                                                     \
    {                                                                                            \
        AICORE_BY_ALGO(instruction, src0, src1)                                                  \
    }

// On the A2 the count is one of 16-bit lanes, whatever integers the tensors hold.
#define AICORE_BITWISE(Name, instruction)                                                        \
    template <typename T>                                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              int64_t count)                                                                     \
    {                                                                                            \
        if constexpr (__NPU_ARCH__ == 2201 && std::is_integral_v<T> && sizeof(T) != 2) {         \
            aicore::isa::instruction(dst.template ReinterpretCast<uint16_t>(),                   \
                                     src0.template ReinterpretCast<uint16_t>(),                  \
                                     src1.template ReinterpretCast<uint16_t>(), count);          \
        } else {                                                                                 \
            aicore::isa::instruction(dst, src0, src1, count);                                    \
        }                                                                                        \
    }                                                                                            \
    AICORE_BINARY_REPEATS(Name, instruction)

// dst may have another type than the sources.
#define AICORE_MIXED_BINARY(Name, instruction)                                                   \
    template <typename T, typename U>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              int64_t count)                                                                     \
    {                                                                                            \
        aicore::isa::instruction(dst, src0, src1, count);                                        \
    }                                                                                            \
    template <typename T, typename U, bool isSetMask = true>                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              aicore::MaskFor<T, U> mask, int64_t repeatTime,                                    \
              const BinaryRepeatParams& repeatParams)                                            \
    {                                                                                            \
        aicore::isa::instruction(dst, src0, src1, mask, repeatTime, repeatParams, isSetMask);    \
    }

namespace AscendC {

AICORE_UNARY(Abs, abs)
AICORE_UNARY(Exp, exp)
AICORE_UNARY(Ln, ln)
AICORE_UNARY(Not, bitwise_not)
AICORE_UNARY(Reciprocal, reciprocal)
AICORE_UNARY(Relu, relu)
AICORE_UNARY(Rsqrt, rsqrt)
AICORE_UNARY(Sqrt, sqrt)

AICORE_BINARY(Add, add)
AICORE_BINARY(AddRelu, add_relu)
AICORE_BINARY(Div, div)
AICORE_BINARY(FusedMulAdd, fused_mul_add)
AICORE_BINARY(FusedMulAddRelu, fused_mul_add_relu)
AICORE_BINARY(Max, max)
AICORE_BINARY(Min, min)
AICORE_BINARY(Mul, mul)
AICORE_BINARY(MulAddRelu, fused_mul_add_relu)
AICORE_BINARY(Sub, sub)
AICORE_BINARY(SubRelu, sub_relu)

AICORE_BITWISE(And, bitwise_and)
AICORE_BITWISE(Or, bitwise_or)

AICORE_MIXED_BINARY(AddDeqRelu, add_deq_relu)
AICORE_MIXED_BINARY(AddReluCast, add_relu_cast)
AICORE_MIXED_BINARY(MulAddDst, mul_add_dst)
AICORE_MIXED_BINARY(MulCast, mul_cast)
AICORE_MIXED_BINARY(SubReluCast, sub_relu_cast)

template <bool isSetMask>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                const LocalTensor<int32_t>& src1, aicore::MaskFor<int32_t> mask, int64_t repeatTime,
                const BinaryRepeatParams& repeatParams)
{
    aicore::isa::add_deq_relu(dst, src0, src1, mask, repeatTime, repeatParams, isSetMask);
}

}  // namespace AscendC

#undef AICORE_REQUIRE_PLAIN
#undef AICORE_BY_ALGO
#undef AICORE_UNARY
#undef AICORE_BINARY
#undef AICORE_MIXED_BINARY
