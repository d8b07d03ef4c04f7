// Calls on registers whose result has another element type.
#pragma once

#include "ascendc/registers/arithmetic.h"
#include "ascendc/vector_cast.h"

namespace aicore {

template <typename T>
constexpr reg::ByteFormat BYTE_FORMAT =
    std::is_same_v<T, fp4x2_e2m1_t>   ? reg::ByteFormat::FP4X2_E2M1
    : std::is_same_v<T, fp4x2_e1m2_t> ? reg::ByteFormat::FP4X2_E1M2
    : std::is_same_v<T, fp8_e8m0_t>   ? reg::ByteFormat::FP8_E8M0
                                      : reg::ByteFormat::NONE;

template <typename U>
inline reg::VectorRegister ForCast(const U& vector)
{
    using T = typename U::ActualT;
    if constexpr (std::is_same_v<T, int4x2_t>) {
        return {vector.reg[0].Address(), DType::int4, false};
    } else if constexpr (BYTE_FORMAT<T> != reg::ByteFormat::NONE) {
        return vector;
    } else {
        return Numbers(vector);
    }
}

}  // namespace aicore

namespace AscendC::Reg {

using aicore::reg::RegLayout;
using aicore::reg::SatMode;

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait;

template <typename T = DefaultType, typename U = DefaultType, const CastTrait& trait = castTrait,
          typename S, typename V>
inline void Cast(S& dstReg, const V& srcReg, const MaskReg& mask)
{
    constexpr auto from = aicore::BYTE_FORMAT<typename V::ActualT>;
    constexpr auto to = aicore::BYTE_FORMAT<typename S::ActualT>;
    aicore::reg::cast(aicore::ForCast(dstReg), aicore::ForCast(srcReg), mask, trait.roundMode,
                      trait.layoutMode, trait.satMode, trait.mrgMode,
                      from == aicore::reg::ByteFormat::NONE ? to : from);
}

template <typename T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
inline void Truncate(S& dstReg, const S& srcReg, const MaskReg& mask)
{
    aicore::reg::truncate(dstReg, srcReg, mask, roundMode, mode);
}

#define AICORE_REG_EXP_SUB(Name)                                                               \
    template <typename T = DefaultType, typename U = DefaultType,                              \
              RegLayout layout = RegLayout::ZERO, MaskMergeMode mode = MaskMergeMode::ZEROING, \
              typename S, typename V>                                                          \
    inline void Name(S& dstReg, const V& srcReg0, const V& srcReg1, const MaskReg& mask)       \
    {                                                                                          \
        aicore::reg::exp_sub(dstReg, srcReg0, srcReg1, mask, layout, mode);                    \
    }
AICORE_REG_EXP_SUB(ExpSub)
AICORE_REG_EXP_SUB(FusedExpSub)
#undef AICORE_REG_EXP_SUB

#define AICORE_REG_MULS_CAST(Name)                                                               \
    template <typename T = DefaultType, typename U = DefaultType, typename Scalar,               \
              RegLayout layout = RegLayout::ZERO, typename S, typename V>                        \
    inline void Name(S& dstReg, const V& srcReg, Scalar scalarValue, const MaskReg& mask)        \
    {                                                                                            \
        aicore::reg::muls_cast(dstReg, srcReg, aicore::NumberFor<V>(scalarValue), mask, layout); \
    }
AICORE_REG_MULS_CAST(MulsCast)
AICORE_REG_MULS_CAST(FusedMulsCast)
#undef AICORE_REG_MULS_CAST

}  // namespace AscendC::Reg
