// Aligned stores.
#pragma once

#include "ascendc/registers/loads.h"

namespace AscendC::Reg {

using aicore::reg::StoreDist;

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
inline void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, const MaskReg& mask)
{
    aicore::reg::store_align(aicore::InUb(dstAddr), srcReg, mask, dist);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
inline void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, AddrReg offset, const MaskReg& mask)
{
    aicore::reg::store_align(aicore::InUb(dstAddr, offset.bytes), srcReg, mask, dist);
}

template <typename T = DefaultType, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM,
          typename U>
inline void StoreAlign(__ubuf__ T*& dstAddr, const U& srcReg, int32_t stride, const MaskReg& mask)
{
    aicore::reg::store_align(aicore::Stepping<postMode>(dstAddr, stride * sizeof(T)), srcReg, mask,
                             dist);
}

template <typename T = DefaultType, StoreDist dist, typename U>
inline void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg0, const U& srcReg1, const MaskReg& mask)
{
    aicore::reg::store_align(aicore::InUb(dstAddr), srcReg0, srcReg1, mask, dist);
}

template <typename T = DefaultType, StoreDist dist, typename U>
inline void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg0, const U& srcReg1, AddrReg offset,
                       const MaskReg& mask)
{
    aicore::reg::store_align(aicore::InUb(dstAddr, offset.bytes), srcReg0, srcReg1, mask, dist);
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
inline void StoreAlign(__ubuf__ T* dstAddr, const MaskReg& mask, AddrReg offset = {})
{
    aicore::reg::store_align(aicore::InUb(dstAddr, offset.bytes), mask, dist);
}

template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
inline void StoreAlign(__ubuf__ T*& dstAddr, const MaskReg& mask, int32_t bytes)
{
    aicore::reg::store_align(aicore::Stepping<postMode>(dstAddr, bytes), mask, dist);
}

}  // namespace AscendC::Reg
