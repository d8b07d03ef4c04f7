// Loads and stores whose pieces lie apart: by indices, or in blocks with a stride.
#pragma once

#include "ascendc/registers/types.h"

namespace AscendC::Reg {

enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY };

template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3,
          typename T4>
inline void Gather(T3& dstReg, __ubuf__ T1* baseAddr, const T4& index, const MaskReg& mask)
{
    aicore::reg::gather_from(dstReg, aicore::InUb(baseAddr), index, mask);
}

template <typename T = DefaultType, typename U, typename S>
inline void GatherB(U& dstReg, __ubuf__ T* baseAddr, const S& index, const MaskReg& mask)
{
    aicore::reg::gather_blocks(dstReg, aicore::InUb(baseAddr), index, mask);
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
inline void Scatter(__ubuf__ T* baseAddr, const S& srcReg, const V& index, const MaskReg& mask)
{
    aicore::reg::scatter(aicore::InUb(baseAddr), srcReg, index, mask);
}

template <typename T = DefaultType, DataCopyMode dataMode, typename U>
inline void LoadAlign(U& dstReg, __ubuf__ T* srcAddr, uint32_t dataBlockStride, const MaskReg& mask)
{
    aicore::reg::load_blocks(dstReg, aicore::InUb(srcAddr), dataBlockStride, mask);
}

template <typename T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, typename U>
inline void LoadAlign(U& dstReg, __ubuf__ T*& srcAddr, uint32_t dataBlockStride,
                      int32_t repeatStride, const MaskReg& mask)
{
    aicore::reg::load_blocks(dstReg, aicore::Stepping<postMode>(srcAddr, repeatStride * 32L),
                             dataBlockStride, mask);
}

template <typename T = DefaultType, DataCopyMode dataMode, typename U>
inline void StoreAlign(__ubuf__ T* dstAddr, const U& srcReg, uint32_t dataBlockStride,
                       const MaskReg& mask)
{
    aicore::reg::store_blocks(aicore::InUb(dstAddr), srcReg, dataBlockStride, mask);
}

template <typename T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, typename U>
inline void StoreAlign(__ubuf__ T*& dstAddr, const U& srcReg, uint32_t dataBlockStride,
                       int32_t repeatStride, const MaskReg& mask)
{
    aicore::reg::store_blocks(aicore::Stepping<postMode>(dstAddr, repeatStride * 32L), srcReg,
                              dataBlockStride, mask);
}

}  // namespace AscendC::Reg
