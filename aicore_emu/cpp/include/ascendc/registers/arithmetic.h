// Element-wise arithmetic on registers.
#pragma once

#include "ascendc/registers/types.h"
#include "ascendc/vector_precision.h"

namespace AscendC {

enum class LogAlgo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log2Algo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class Log10Algo : uint8_t { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };

}  // namespace AscendC

namespace aicore {

// The machine takes an element type that it lacks as unsigned bits, which would add up wrongly.
template <typename U>
inline reg::VectorRegister Numbers(const U& vector)
{
    using T = typename U::ActualT;
    static_assert(std::is_integral_v<T> || DTypeOf<T>() != UnsignedDType<T>(),
                  "arithmetic on registers of complex numbers or doubles is not emulated");
    return vector;
}

template <typename Algo>
struct SpecificMode {
    reg::MaskMergeMode mrgMode = reg::MaskMergeMode::ZEROING;
    Algo algo = Algo::INTRINSIC;
};

template <typename Algo>
struct PreciseMode {
    reg::MaskMergeMode mrgMode = reg::MaskMergeMode::ZEROING;
    bool precisionMode = false;
    Algo algo = Algo::INTRINSIC;
};

// `mode` is a MaskMergeMode, or a pointer to one of the structs above.
template <typename Mode>
constexpr reg::MaskMergeMode MergeModeOf(Mode mode)
{
    if constexpr (std::is_pointer_v<Mode>) {
        return mode->mrgMode;
    } else {
        return mode;
    }
}

// Every algorithm is emulated as correctly rounded, so they differ only in this.
template <typename T, typename Mode>
constexpr bool KeepsSubnormals(Mode mode)
{
    if constexpr (std::is_pointer_v<Mode>) {
        using Algo = decltype(mode->algo);
        if constexpr (std::is_same_v<Algo, AscendC::SqrtAlgo>) {
            return !IsPlainInstruction(*mode) || (mode->precisionMode && std::is_same_v<T, float>);
        } else if constexpr (std::is_same_v<Algo, AscendC::DivAlgo>) {
            return mode->algo == Algo::PRECISION_0ULP_FTZ_FALSE ||
                   mode->algo == Algo::PRECISION_1ULP_FTZ_FALSE;
        } else {
            return !IsPlainInstruction(*mode);
        }
    } else {
        return false;
    }
}

}  // namespace aicore

namespace AscendC::Reg {

using ExpSpecificMode = aicore::SpecificMode<ExpAlgo>;
using LnSpecificMode = aicore::SpecificMode<LnAlgo>;
using LogSpecificMode = aicore::SpecificMode<LogAlgo>;
using Log2SpecificMode = aicore::SpecificMode<Log2Algo>;
using Log10SpecificMode = aicore::SpecificMode<Log10Algo>;
using DivSpecificMode = aicore::PreciseMode<DivAlgo>;
using SqrtSpecificMode = aicore::PreciseMode<SqrtAlgo>;

#define AICORE_REG_UNARY(Name, name)                                                             \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
    inline void Name(U& dstReg, const U& srcReg, const MaskReg& mask)                            \
    {                                                                                            \
        aicore::reg::name(aicore::Numbers(dstReg), srcReg, mask, mode);                          \
    }
AICORE_REG_UNARY(Abs, abs)
AICORE_REG_UNARY(Neg, neg)
AICORE_REG_UNARY(Relu, relu)
#undef AICORE_REG_UNARY

#define AICORE_REG_FUNCTION(Name, name)                                                 \
    template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U> \
    inline void Name(U& dstReg, const U& srcReg, const MaskReg& mask)                   \
    {                                                                                   \
        aicore::reg::name(dstReg, srcReg, mask, aicore::MergeModeOf(mode),              \
                          aicore::KeepsSubnormals<typename U::ActualT>(mode));          \
    }
AICORE_REG_FUNCTION(Exp, exp)
AICORE_REG_FUNCTION(Sqrt, sqrt)
AICORE_REG_FUNCTION(Ln, ln)
AICORE_REG_FUNCTION(Log, ln)
AICORE_REG_FUNCTION(Log2, log2)
AICORE_REG_FUNCTION(Log10, log10)
#undef AICORE_REG_FUNCTION

#define AICORE_REG_BINARY(Name, name)                                                            \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
    inline void Name(U& dstReg, const U& srcReg0, const U& srcReg1, const MaskReg& mask)         \
    {                                                                                            \
        aicore::reg::name(aicore::Numbers(dstReg), srcReg0, srcReg1, mask, mode);                \
    }
AICORE_REG_BINARY(Add, add)
AICORE_REG_BINARY(Sub, sub)
AICORE_REG_BINARY(Mul, mul)
AICORE_REG_BINARY(Max, max)
AICORE_REG_BINARY(Min, min)
AICORE_REG_BINARY(Prelu, prelu)
AICORE_REG_BINARY(AbsSub, abs_sub)
AICORE_REG_BINARY(FusedAbsSub, abs_sub)
AICORE_REG_BINARY(MulAddDst, mul_add_dst)
AICORE_REG_BINARY(Mula, mul_add_dst)
AICORE_REG_BINARY(MulDstAdd, mul_dst_add)
AICORE_REG_BINARY(FusedMulDstAdd, mul_dst_add)
#undef AICORE_REG_BINARY

template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U>
inline void Div(U& dstReg, const U& srcReg0, const U& srcReg1, const MaskReg& mask)
{
    aicore::reg::div(aicore::Numbers(dstReg), srcReg0, srcReg1, mask, aicore::MergeModeOf(mode),
                     aicore::KeepsSubnormals<typename U::ActualT>(mode));
}

#define AICORE_REG_WITH_SCALAR(Name, name)                                                       \
    template <typename T = DefaultType, typename U, MaskMergeMode mode = MaskMergeMode::ZEROING, \
              typename S>                                                                        \
    inline void Name(S& dstReg, const S& srcReg, U scalarValue, const MaskReg& mask)             \
    {                                                                                            \
        aicore::reg::name(aicore::Numbers(dstReg), srcReg, aicore::NumberFor<S>(scalarValue),    \
                          mask, mode);                                                           \
    }
AICORE_REG_WITH_SCALAR(Adds, adds)
AICORE_REG_WITH_SCALAR(Muls, muls)
AICORE_REG_WITH_SCALAR(Maxs, maxs)
AICORE_REG_WITH_SCALAR(Mins, mins)
AICORE_REG_WITH_SCALAR(LeakyRelu, leaky_relu)
AICORE_REG_WITH_SCALAR(Axpy, axpy)
#undef AICORE_REG_WITH_SCALAR

template <typename T = DefaultType, typename U>
inline void Mull(U& dstReg0, U& dstReg1, const U& srcReg0, const U& srcReg1, const MaskReg& mask)
{
    aicore::reg::mull(dstReg0, dstReg1, srcReg0, srcReg1, mask);
}

// The masks are an optional carry in, and then the one that enables elements.
#define AICORE_REG_CARRYING(Name, name)                                             \
    template <typename T = DefaultType, typename U, typename... Masks>              \
    inline void Name(MaskReg& carry, U& dstReg, const U& srcReg0, const U& srcReg1, \
                     const MaskReg& mask, const Masks&... more)                     \
    {                                                                               \
        aicore::reg::name(carry, dstReg, srcReg0, srcReg1, mask, more...);          \
    }
AICORE_REG_CARRYING(Add, add_c)
AICORE_REG_CARRYING(AddC, add_c)
AICORE_REG_CARRYING(AddCarryOut, add_c)
AICORE_REG_CARRYING(AddCarryOuts, add_c)
AICORE_REG_CARRYING(Sub, sub_c)
AICORE_REG_CARRYING(SubC, sub_c)
AICORE_REG_CARRYING(SubCarryOut, sub_c)
AICORE_REG_CARRYING(SubCarryOuts, sub_c)
#undef AICORE_REG_CARRYING

using aicore::reg::IndexOrder;

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U,
          typename S>
inline void Arange(S& dstReg, U scalarValue)
{
    aicore::reg::arange(dstReg, aicore::NumberFor<S>(scalarValue), order);
}

}  // namespace AscendC::Reg
