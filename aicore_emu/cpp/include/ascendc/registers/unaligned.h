// Loads and stores at any element, Squeeze, and the register AR.
#pragma once

#include "ascendc/registers/types.h"

namespace AscendC {

enum class SpecialPurposeReg : uint8_t { AR };

template <SpecialPurposeReg spr>
inline void ClearSpr()
{
    aicore::reg::clear_spr();
}

template <SpecialPurposeReg spr>
inline int64_t GetSpr()
{
    return aicore::reg::get_spr();
}

namespace Reg {

using aicore::reg::GatherMaskMode;
using AscendC::ClearSpr;
using AscendC::GetSpr;

template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
inline void Squeeze(U& dstReg, const U& srcReg, const MaskReg& mask)
{
    aicore::reg::squeeze(dstReg, srcReg, mask, store);
}

template <typename T = DefaultType, typename U>
inline void Load(U& dstReg, __ubuf__ T* srcAddr)
{
    aicore::reg::load(dstReg, aicore::InUb(srcAddr));
}

template <typename T>
inline void LoadUnAlignPre(UnalignReg& ureg, __ubuf__ T* srcAddr, AddrReg offset = {})
{
    aicore::reg::load_unalign_pre(ureg, aicore::InUb(srcAddr, offset.bytes));
}

template <typename T = DefaultType, typename U>
inline void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T* srcAddr)
{
    aicore::reg::load_unalign(dstReg, ureg, aicore::InUb(srcAddr));
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U>
inline void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T*& srcAddr, uint32_t stride)
{
    aicore::reg::load_unalign(dstReg, ureg, aicore::InUb(srcAddr), stride);
    aicore::PostUpdate<postMode>(srcAddr, stride * sizeof(T));
}

template <typename T = DefaultType, typename U>
inline void LoadUnAlign(U& dstReg, UnalignReg& ureg, __ubuf__ T* srcAddr, AddrReg offset, uint32_t)
{
    aicore::reg::load_unalign(dstReg, ureg, aicore::InUb(srcAddr, offset.bytes),
                              offset.step / int64_t{sizeof(T)});
}

template <typename T = DefaultType, typename U>
inline void Store(__ubuf__ T* dstAddr, const U& srcReg)
{
    aicore::reg::store(aicore::InUb(dstAddr), srcReg);
}

template <typename T = DefaultType, typename U>
inline void Store(__ubuf__ T* dstAddr, const U& srcReg, uint32_t count)
{
    aicore::reg::store(aicore::InUb(dstAddr), srcReg, count);
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U>
inline void StoreUnAlign(__ubuf__ T*& dstAddr, const U& srcReg, UnalignReg& ureg, uint32_t count)
{
    aicore::reg::store_unalign(aicore::InUb(dstAddr), srcReg, ureg, int64_t{count});
    aicore::PostUpdate<postMode>(dstAddr, count * sizeof(T));
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U>
inline void StoreUnAlign(__ubuf__ T* dstAddr, const U& srcReg, UnalignReg& ureg, AddrReg offset)
{
    aicore::reg::store_unalign(aicore::InUb(dstAddr, offset.bytes), srcReg, ureg,
                               offset.step / int64_t{sizeof(T)});
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U, typename = aicore::IfVector<U>>
inline void StoreUnAlign(__ubuf__ T* dstAddr, const U& srcReg, UnalignReg& ureg)
{
    aicore::reg::store_unalign(aicore::InUb(dstAddr), srcReg, ureg,
                               postMode == PostLiteral::POST_MODE_UPDATE);
}

template <typename T>
inline void StoreUnAlign(__ubuf__ T*& dstAddr, const MaskReg& mask, UnalignReg& ureg)
{
    aicore::reg::store_unalign(aicore::InUb(dstAddr), mask, ureg);
    aicore::PostUpdate<PostLiteral::POST_MODE_UPDATE>(dstAddr, aicore::reg::WIDTH / 8 / sizeof(T));
}

template <typename T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE>
inline void StoreUnAlignPost(__ubuf__ T*& dstAddr, UnalignReg& ureg, int32_t stride)
{
    aicore::reg::store_unalign_post(aicore::Stepping<postMode>(dstAddr, stride * sizeof(T)), ureg);
}

template <typename T>
inline void StoreUnAlignPost(__ubuf__ T* dstAddr, UnalignReg& ureg, AddrReg offset)
{
    aicore::reg::store_unalign_post(aicore::InUb(dstAddr, offset.bytes + offset.step), ureg);
}

template <typename T>
inline void StoreUnAlignPost(__ubuf__ T* dstAddr, UnalignReg& ureg)
{
    aicore::reg::store_unalign_post(aicore::InUb(dstAddr), ureg, true);
}

}  // namespace Reg
}  // namespace AscendC
