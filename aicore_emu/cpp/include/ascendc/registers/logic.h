// Logic, shifts, comparisons and selection, on vector registers and on masks.
#pragma once

#include "ascendc/registers/arithmetic.h"
#include "ascendc/vector_compare.h"

namespace AscendC::Reg {

#define AICORE_REG_ON_MASKS(Name, name)                                                           \
    inline void Name(MaskReg& dst, const MaskReg& src0, const MaskReg& src1, const MaskReg& mask) \
    {                                                                                             \
        aicore::reg::name(dst, src0, src1, mask);                                                 \
    }
AICORE_REG_ON_MASKS(And, bitwise_and)
AICORE_REG_ON_MASKS(MaskAnd, bitwise_and)
AICORE_REG_ON_MASKS(Or, bitwise_or)
AICORE_REG_ON_MASKS(MaskOr, bitwise_or)
AICORE_REG_ON_MASKS(Xor, bitwise_xor)
AICORE_REG_ON_MASKS(MaskXor, bitwise_xor)
AICORE_REG_ON_MASKS(Select, select)
AICORE_REG_ON_MASKS(MaskSel, select)
#undef AICORE_REG_ON_MASKS

#define AICORE_REG_BITWISE(Name, name)                                                           \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
    inline void Name(U& dstReg, const U& srcReg0, const U& srcReg1, const MaskReg& mask)         \
    {                                                                                            \
        aicore::reg::name(dstReg, srcReg0, srcReg1, mask, mode);                                 \
    }
AICORE_REG_BITWISE(And, bitwise_and)
AICORE_REG_BITWISE(Or, bitwise_or)
AICORE_REG_BITWISE(Xor, bitwise_xor)
#undef AICORE_REG_BITWISE

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
inline void Not(U& dstReg, const U& srcReg, const MaskReg& mask)
{
    aicore::reg::bitwise_not(dstReg, srcReg, mask, mode);
}

inline void Not(MaskReg& dst, const MaskReg& src, const MaskReg& mask)
{
    aicore::reg::bitwise_not(dst, src, mask);
}

inline void MaskNot(MaskReg& dst, const MaskReg& src, const MaskReg& mask) { Not(dst, src, mask); }

#define AICORE_REG_SHIFT(Name, name)                                                             \
    template <typename T = DefaultType, typename U = DefaultType,                                \
              MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>               \
    inline void Name(S& dstReg, const S& srcReg0, const V& srcReg1, const MaskReg& mask)         \
    {                                                                                            \
        aicore::reg::name(dstReg, srcReg0, srcReg1, mask, mode);                                 \
    }                                                                                            \
    template <typename T = DefaultType, typename U, MaskMergeMode mode = MaskMergeMode::ZEROING, \
              typename S>                                                                        \
    inline void Name##s(S& dstReg, const S& srcReg, U scalarValue, const MaskReg& mask)          \
    {                                                                                            \
        aicore::reg::name##s(dstReg, srcReg, static_cast<int16_t>(scalarValue), mask, mode);     \
    }
AICORE_REG_SHIFT(ShiftLeft, shift_left)
AICORE_REG_SHIFT(ShiftRight, shift_right)
#undef AICORE_REG_SHIFT

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
inline void Compare(MaskReg& dst, const U& srcReg0, const U& srcReg1, const MaskReg& mask)
{
    aicore::reg::compare(dst, aicore::Numbers(srcReg0), srcReg1, mask, mode);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
inline void Compares(MaskReg& dst, const U& srcReg, S scalarValue, const MaskReg& mask)
{
    aicore::reg::compares(dst, aicore::Numbers(srcReg), aicore::NumberFor<U>(scalarValue), mask,
                          mode);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
inline void CompareScalar(MaskReg& dst, const U& srcReg, S scalarValue, const MaskReg& mask)
{
    Compares<T, mode>(dst, srcReg, scalarValue, mask);
}

template <typename T = DefaultType, typename U>
inline void Select(U& dstReg, const U& srcReg0, const U& srcReg1, const MaskReg& mask)
{
    aicore::reg::select(dstReg, srcReg0, srcReg1, mask);
}

}  // namespace AscendC::Reg
