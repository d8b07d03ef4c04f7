// Filling a register with one value, and making masks.
#pragma once

#include "ascendc/registers/types.h"

namespace AscendC::Reg {

using aicore::reg::MaskPattern;

template <typename T, MaskPattern mode = MaskPattern::ALL,
          const RegTrait& regTrait = RegTraitNumOne>
inline MaskReg CreateMask()
{
    [[clang::uninitialized]] MaskReg mask{aicore::Blank{}};
    aicore::reg::create_mask(mask, aicore::DTypeOf<T>(), mode, regTrait.REG_NUM == 2);
    return mask;
}

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
inline MaskReg UpdateMask(uint32_t& scalarValue)
{
    [[clang::uninitialized]] MaskReg mask{aicore::Blank{}};
    scalarValue =
        aicore::reg::update_mask(mask, aicore::DTypeOf<T>(), scalarValue, regTrait.REG_NUM == 2);
    return mask;
}

template <typename T = DefaultType, typename U, typename S>
inline void Duplicate(S& dstReg, U scalarValue)
{
    aicore::reg::duplicate(dstReg, aicore::NumberFor<S>(scalarValue));
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U,
          typename S, typename = std::enable_if_t<!std::is_same_v<U, S>>>
inline void Duplicate(S& dstReg, U scalarValue, const MaskReg& mask)
{
    aicore::reg::duplicate(dstReg, aicore::NumberFor<S>(scalarValue), mask, mode);
}

template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
inline void Duplicate(S& dstReg, const S& srcReg, const MaskReg& mask)
{
    aicore::reg::duplicate(dstReg, srcReg, mask, mode, pos);
}

}  // namespace AscendC::Reg
