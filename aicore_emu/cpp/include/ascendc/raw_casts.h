// The compiler's own casts, on raw pointers. The last letter of a name says how it rounds.
#pragma once

#include "aicore/vector_arguments.h"
#include "ascendc/raw_copies.h"

// A template only so that it is not compiled unless it is used.
#define AICORE_RAW_CAST(name, From, To, mode)                                                   \
    template <typename Dst = To, typename Src = From>                                           \
    void vconv_##name(__ubuf__ void* dst, const __ubuf__ void* src, int64_t repeats,            \
                      int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat) \
    {                                                                                           \
        aicore::isa::cast(aicore::Pointee<Dst>(dst), aicore::Pointee<Src>(src),                 \
                          aicore::isa::RoundMode::mode, aicore::MaskOf(0), repeats,             \
                          {dstBlock, srcBlock, dstRepeat, srcRepeat}, false);                   \
    }

#define AICORE_RAW_ROUNDINGS(name, From, To)       \
    AICORE_RAW_CAST(name##r, From, To, CAST_RINT)  \
    AICORE_RAW_CAST(name##f, From, To, CAST_FLOOR) \
    AICORE_RAW_CAST(name##c, From, To, CAST_CEIL)  \
    AICORE_RAW_CAST(name##a, From, To, CAST_ROUND) \
    AICORE_RAW_CAST(name##z, From, To, CAST_TRUNC)

AICORE_RAW_CAST(bf162f32, bfloat16_t, float, CAST_NONE)
AICORE_RAW_CAST(deq, int32_t, half, CAST_NONE)
AICORE_RAW_CAST(f162f32, half, float, CAST_NONE)
AICORE_RAW_CAST(f162s4, half, int4b_t, CAST_NONE)
AICORE_RAW_CAST(f162s8, half, int8_t, CAST_NONE)
AICORE_RAW_CAST(f162u8, half, uint8_t, CAST_NONE)
AICORE_RAW_CAST(f322f16, float, half, CAST_NONE)
AICORE_RAW_CAST(f322f16o, float, half, CAST_ODD)
AICORE_RAW_CAST(s162f16, int16_t, half, CAST_NONE)
AICORE_RAW_CAST(s162f32, int16_t, float, CAST_NONE)
AICORE_RAW_CAST(s322f32, int32_t, float, CAST_NONE)
AICORE_RAW_CAST(s322s16, int32_t, int16_t, CAST_NONE)
AICORE_RAW_CAST(s322s64, int32_t, int64_t, CAST_NONE)
AICORE_RAW_CAST(s42f16, int4b_t, half, CAST_NONE)
AICORE_RAW_CAST(s642s32, int64_t, int32_t, CAST_NONE)
AICORE_RAW_CAST(s82f16, int8_t, half, CAST_NONE)
AICORE_RAW_CAST(u82f16, uint8_t, half, CAST_NONE)

AICORE_RAW_ROUNDINGS(bf162s32, bfloat16_t, int32_t)
AICORE_RAW_ROUNDINGS(f162s16, half, int16_t)
AICORE_RAW_ROUNDINGS(f162s32, half, int32_t)
AICORE_RAW_ROUNDINGS(f162s4, half, int4b_t)
AICORE_RAW_ROUNDINGS(f162s8, half, int8_t)
AICORE_RAW_ROUNDINGS(f162u8, half, uint8_t)
AICORE_RAW_ROUNDINGS(f322bf16, float, bfloat16_t)
AICORE_RAW_ROUNDINGS(f322f16, float, half)
AICORE_RAW_ROUNDINGS(f322f32, float, float)
AICORE_RAW_ROUNDINGS(f322s16, float, int16_t)
AICORE_RAW_ROUNDINGS(f322s32, float, int32_t)
AICORE_RAW_ROUNDINGS(f322s64, float, int64_t)
AICORE_RAW_ROUNDINGS(s162f16, int16_t, half)
AICORE_RAW_ROUNDINGS(s322f32, int32_t, float)
AICORE_RAW_ROUNDINGS(s642f32, int64_t, float)

#undef AICORE_RAW_ROUNDINGS
#undef AICORE_RAW_CAST

inline void set_deqscale(half scale) { aicore::isa::set_deq_scale(static_cast<double>(scale)); }
