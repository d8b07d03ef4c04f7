// Element-wise arithmetic on registers.
#pragma once

#include "ascendc/registers/types.h"

namespace AscendC::Reg {

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
inline void Add(U& dstReg, const U& srcReg0, const U& srcReg1, const MaskReg& mask)
{
    aicore::reg::add(dstReg, srcReg0, srcReg1, mask, mode);
}

}  // namespace AscendC::Reg
