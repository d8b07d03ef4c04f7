// Aligned loads.
#pragma once

#include "ascendc/registers/types.h"

namespace AscendC::Reg {

using aicore::reg::LoadDist;
using aicore::reg::MaskDist;

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U,
          typename = aicore::IfVector<U>>
inline void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, AddrReg offset = {})
{
    aicore::reg::load_align(dstReg, aicore::InUb(srcAddr, offset.bytes), dist);
}

template <typename T = DefaultType, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM,
          typename U, typename = aicore::IfVector<U>>
inline void LoadAlign(U& dstReg, __ubuf__ T*& srcAddr, int32_t stride)
{
    aicore::reg::load_align(dstReg, aicore::Stepping<postMode>(srcAddr, stride * sizeof(T)), dist);
}

template <typename T = DefaultType, LoadDist dist, typename U>
inline void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T* srcAddr, AddrReg offset = {})
{
    aicore::reg::load_align(dstReg0, dstReg1, aicore::InUb(srcAddr, offset.bytes), dist);
}

template <typename T = DefaultType, PostLiteral postMode, LoadDist dist, typename U>
inline void LoadAlign(U& dstReg0, U& dstReg1, __ubuf__ T*& srcAddr, int32_t stride)
{
    aicore::reg::load_align(dstReg0, dstReg1,
                            aicore::Stepping<postMode>(srcAddr, stride * sizeof(T)), dist);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
inline void LoadAlign(MaskReg& mask, __ubuf__ T* srcAddr, AddrReg offset = {})
{
    aicore::reg::load_align(mask, aicore::InUb(srcAddr, offset.bytes), dist);
}

template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
inline void LoadAlign(MaskReg& mask, __ubuf__ T*& srcAddr, int32_t bytes)
{
    aicore::reg::load_align(mask, aicore::Stepping<postMode>(srcAddr, bytes), dist);
}

}  // namespace AscendC::Reg
