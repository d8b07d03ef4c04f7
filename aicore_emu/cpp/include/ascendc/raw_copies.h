// The compiler's own copies between GM and UB, on raw pointers.
#pragma once

#include "aicore/refusals.h"
#include "aicore/types.h"

namespace aicore {

template <typename T>
inline Operand Pointee(const __gm__ void* pointer)
{
    return OperandAt(Memory::GM, reinterpret_cast<uint64_t>(pointer), DTypeOf<T>());
}

template <typename T>
inline Operand Pointee(const __ubuf__ void* pointer)
{
    return OperandAt(Memory::UB, reinterpret_cast<uint64_t>(pointer), DTypeOf<T>());
}

}  // namespace aicore

// The length and the gaps count blocks, as in DataCopyParams.
#define AICORE_COPY_BLOCKS(name, to, from)                                                   \
    inline void name(to void* dst, const from void* src, int64_t /*sid*/, int64_t bursts,    \
                     int64_t length, int64_t srcGap, int64_t dstGap)                         \
    {                                                                                        \
        aicore::isa::data_copy(aicore::Pointee<uint8_t>(dst), aicore::Pointee<uint8_t>(src), \
                               aicore::isa::DataCopyParams(bursts, length, srcGap, dstGap)); \
    }
AICORE_COPY_BLOCKS(copy_gm_to_ubuf, __ubuf__, __gm__)
AICORE_COPY_BLOCKS(copy_ubuf_to_gm, __gm__, __ubuf__)
AICORE_COPY_BLOCKS(copy_ubuf_to_ubuf, __ubuf__, __ubuf__)
#undef AICORE_COPY_BLOCKS

// The units are those of DataCopyExtParams, and the padding is that of SetPadValue.
#define AICORE_COPY_BYTES(name, T, to, from)                                                      \
    inline void name(to void* dst, const from void* src, int64_t /*sid*/, int64_t bursts,         \
                     int64_t bytes, int64_t left, int64_t right, int64_t srcGap, int64_t dstGap)  \
    {                                                                                             \
        aicore::isa::data_copy_pad(aicore::Pointee<T>(dst), aicore::Pointee<T>(src),              \
                                   aicore::isa::DataCopyExtParams(bursts, bytes, srcGap, dstGap), \
                                   {false, left, right});                                         \
    }
AICORE_COPY_BYTES(copy_gm_to_ubuf_align_b8, uint8_t, __ubuf__, __gm__)
AICORE_COPY_BYTES(copy_gm_to_ubuf_align_b16, uint16_t, __ubuf__, __gm__)
AICORE_COPY_BYTES(copy_gm_to_ubuf_align_b32, uint32_t, __ubuf__, __gm__)
AICORE_COPY_BYTES(copy_ubuf_to_gm_align_b8, uint8_t, __gm__, __ubuf__)
AICORE_COPY_BYTES(copy_ubuf_to_gm_align_b16, uint16_t, __gm__, __ubuf__)
AICORE_COPY_BYTES(copy_ubuf_to_gm_align_b32, uint32_t, __gm__, __ubuf__)
#undef AICORE_COPY_BYTES
