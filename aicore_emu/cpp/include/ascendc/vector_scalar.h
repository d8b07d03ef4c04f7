// Element-wise calls on a tensor and a scalar. Each takes a count, or a mask and repeats.
#pragma once

#include "aicore/on_registers.h"
#include "aicore/vector_arguments.h"

namespace aicore {

template <typename T>
inline int64_t ShiftOf(T bits)
{
    return static_cast<int64_t>(bits);
}

// A first source, as the scalar of the call with its sources swapped.
template <typename T, bool commutes, typename First>
inline ScalarFor<T> MovedLast(const First& first, const char* inTensor, const char* scalarFirst)
{
    if constexpr (std::is_class_v<First>) {
        NotEmulated(inTensor);
    } else if constexpr (!commutes) {
        NotEmulated(scalarFirst);
    } else {
        return static_cast<ScalarFor<T>>(first);
    }
}

}  // namespace aicore

// The template arguments are <T, isSetMask>, the 950's <T, isSetMask, config>, or <T, U,
// isSetMask>.
#define AICORE_WITH_SCALAR(Name, instruction, Convert)                                           \
    template <typename = BinaryDefaultType, bool isSetMask = true,                               \
              const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T>                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::ScalarFor<T> scalar, \
              int64_t count)                                                                     \
    {                                                                                            \
        aicore::isa::instruction(dst, src, aicore::Convert(scalar), count, isSetMask);           \
    }                                                                                            \
    template <typename T, typename U, bool isSetMask = true>                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::ScalarFor<U> scalar, \
              int64_t count)                                                                     \
    {                                                                                            \
        Name<T, isSetMask>(dst, src, scalar, count);                                             \
    }

#define AICORE_REPEATS_WITH_SCALAR(Name, instruction, Convert)                                    \
    template <typename = BinaryDefaultType, bool isSetMask = true,                                \
              const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T>                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::ScalarFor<T> scalar,  \
              aicore::MaskFor<T> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams) \
    {                                                                                             \
        aicore::isa::instruction(dst, src, aicore::Convert(scalar), mask, repeatTime,             \
                                 repeatParams, isSetMask);                                        \
    }                                                                                             \
    template <typename T, typename U, bool isSetMask = true>                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::ScalarFor<U> scalar,  \
              aicore::MaskFor<T> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams) \
    {                                                                                             \
        Name<T, isSetMask>(dst, src, scalar, mask, repeatTime, repeatParams);                     \
    }

// The 950 also takes the scalar first, or from a tensor.
#define AICORE_TENSOR_LAST(Name, OnLanes, commutes)                                                \
    template <typename = BinaryDefaultType, bool isSetMask = true,                                 \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename First>      \
    void Name(const LocalTensor<T>& dst, const First& src0, const LocalTensor<T>& src1,            \
              int64_t count)                                                                       \
    {                                                                                              \
        if constexpr ((commutes) && !std::is_class_v<First>) {                                     \
            Name<T, isSetMask>(dst, src1, src0, count);                                            \
        } else {                                                                                   \
            aicore::WithOneScalar<config>(dst, count, AICORE_REG_CALL(OnLanes), src0, src1);       \
        }                                                                                          \
    }                                                                                              \
    template <typename = BinaryDefaultType, bool isSetMask = true,                                 \
              const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename First>             \
    void Name(const LocalTensor<T>& dst, const First& src0, const LocalTensor<T>& src1,            \
              aicore::MaskFor<T> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams)  \
    {                                                                                              \
        Name<T, isSetMask>(dst, src1, aicore::MovedLast<T, commutes>(src0, AICORE_REFUSALS(Name)), \
                           mask, repeatTime, repeatParams);                                        \
    }

#define AICORE_REFUSALS(Name) \
    #Name " with a mask, and its scalar in a tensor", #Name " with a mask, and the scalar first"

#define AICORE_ARITHMETIC(Name, instruction, OnLanes, commutes) \
    AICORE_WITH_SCALAR(Name, instruction, NumberOf)             \
    AICORE_REPEATS_WITH_SCALAR(Name, instruction, NumberOf)     \
    AICORE_TENSOR_LAST(Name, OnLanes, commutes)

namespace AscendC {

AICORE_ARITHMETIC(Adds, adds, Add, true)
AICORE_ARITHMETIC(Divs, divs, Div, false)
AICORE_ARITHMETIC(Maxs, maxs, Max, true)
AICORE_ARITHMETIC(Mins, mins, Min, true)
AICORE_ARITHMETIC(Muls, muls, Mul, true)
AICORE_ARITHMETIC(Subs, subs, Sub, false)

AICORE_WITH_SCALAR(LeakyRelu, leaky_relu, NumberOf)
AICORE_REPEATS_WITH_SCALAR(LeakyRelu, leaky_relu, NumberOf)
AICORE_WITH_SCALAR(ShiftLeft, shift_left, ShiftOf)
AICORE_REPEATS_WITH_SCALAR(ShiftLeft, shift_left, ShiftOf)
AICORE_WITH_SCALAR(ShiftRight, shift_right, ShiftOf)

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::ScalarFor<T> scalar,
                aicore::MaskFor<T> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams,
                bool roundEn = false)
{
    aicore::isa::shift_right(dst, src, aicore::ShiftOf(scalar), mask, repeatTime, repeatParams,
                             roundEn, isSetMask);
}

template <typename T, typename U, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::ScalarFor<U> scalar,
                aicore::MaskFor<T> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams,
                bool roundEn = false)
{
    ShiftRight<T, isSetMask>(dst, src, scalar, mask, repeatTime, repeatParams, roundEn);
}

template <typename T, typename U>
void ShiftLeft(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1,
               int64_t count)
{
    aicore::OnRegisters(dst, count, AICORE_REG_CALL(ShiftLeft), src0, src1);
}

template <typename T, typename U>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1,
                int64_t count)
{
    aicore::OnRegisters(dst, count, AICORE_REG_CALL(ShiftRight), src0, src1);
}

template <typename T, typename U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::ScalarFor<U> scalar,
          int64_t count)
{
    aicore::isa::axpy(dst, src, aicore::NumberOf(scalar), count);
}

template <typename T, typename U, bool isSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::ScalarFor<U> scalar,
          aicore::MaskFor<T, U> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams)
{
    aicore::isa::axpy(dst, src, aicore::NumberOf(scalar), mask, repeatTime, repeatParams,
                      isSetMask);
}

}  // namespace AscendC

#undef AICORE_WITH_SCALAR
#undef AICORE_REPEATS_WITH_SCALAR
#undef AICORE_TENSOR_LAST
#undef AICORE_ARITHMETIC
#undef AICORE_REFUSALS
