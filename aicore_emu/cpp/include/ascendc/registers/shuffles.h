// Moving elements within and between registers, and bits within and between masks.
#pragma once

#include "ascendc/registers/types.h"

namespace AscendC::Reg {

#define AICORE_REG_MOVE(Name, OnMasks)                                                           \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U> \
    inline void Name(U& dstReg, const U& srcReg, const MaskReg& mask)                            \
    {                                                                                            \
        aicore::reg::move(dstReg, srcReg, mask, mode);                                           \
    }                                                                                            \
    template <typename T = DefaultType, typename U>                                              \
    inline void Name(U& dstReg, const U& srcReg)                                                 \
    {                                                                                            \
        aicore::reg::move(dstReg, srcReg);                                                       \
    }                                                                                            \
    inline void OnMasks(MaskReg& dst, const MaskReg& src, const MaskReg& mask)                   \
    {                                                                                            \
        aicore::reg::move(dst, src, mask);                                                       \
    }                                                                                            \
    inline void OnMasks(MaskReg& dst, const MaskReg& src) { aicore::reg::move(dst, src); }
AICORE_REG_MOVE(Move, Move)
AICORE_REG_MOVE(Copy, MaskMov)
#undef AICORE_REG_MOVE

#define AICORE_REG_REPACK(Name, name)                                         \
    template <typename T = DefaultType, typename U = DefaultType,             \
              HighLowPart part = HighLowPart::LOWEST, typename S, typename V, \
              typename = aicore::IfVector<S>>                                 \
    inline void Name(S& dstReg, const V& srcReg)                              \
    {                                                                         \
        aicore::reg::name(dstReg, srcReg, part);                              \
    }                                                                         \
    template <HighLowPart part = HighLowPart::LOWEST>                         \
    inline void Name(MaskReg& dst, const MaskReg& src)                        \
    {                                                                         \
        aicore::reg::name(dst, src, part);                                    \
    }                                                                         \
    template <HighLowPart part = HighLowPart::LOWEST>                         \
    inline void Mask##Name(MaskReg& dst, const MaskReg& src)                  \
    {                                                                         \
        aicore::reg::name(dst, src, part);                                    \
    }
AICORE_REG_REPACK(Pack, pack)
AICORE_REG_REPACK(UnPack, unpack)
#undef AICORE_REG_REPACK

#define AICORE_REG_TWO_TO_TWO(Name, name)                                                          \
    template <typename T = DefaultType, typename U, typename = aicore::IfVector<U>>                \
    inline void Name(U& dstReg0, U& dstReg1, const U& srcReg0, const U& srcReg1)                   \
    {                                                                                              \
        aicore::reg::name(dstReg0, dstReg1, srcReg0, srcReg1);                                     \
    }                                                                                              \
    template <typename T>                                                                          \
    inline void Name(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1)       \
    {                                                                                              \
        aicore::reg::name(dst0, dst1, src0, src1, aicore::DTypeOf<T>());                           \
    }                                                                                              \
    template <typename T>                                                                          \
    inline void Mask##Name(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1) \
    {                                                                                              \
        Name<T>(dst0, dst1, src0, src1);                                                           \
    }
AICORE_REG_TWO_TO_TWO(Interleave, interleave)
AICORE_REG_TWO_TO_TWO(DeInterleave, de_interleave)
#undef AICORE_REG_TWO_TO_TWO

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V,
          typename = aicore::IfVector<S>>
inline void Gather(S& dstReg, const S& srcReg, const V& indexReg)
{
    aicore::reg::permute(dstReg, srcReg, indexReg);
}

template <typename T = DefaultType, int16_t offset, typename U>
inline void MaskGenWithRegTensor(MaskReg& dst, const U& srcReg)
{
    aicore::reg::mask_gen_with_reg_tensor(dst, srcReg, offset);
}

template <typename T>
inline MaskReg MoveMask()
{
    MaskReg mask{aicore::Blank{}};
    aicore::reg::move_mask(mask, aicore::DTypeOf<T>());
    return mask;
}

}  // namespace AscendC::Reg
