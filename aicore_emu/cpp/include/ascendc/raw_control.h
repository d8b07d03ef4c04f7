// The compiler's own spellings for flags between cores, the scalar cache, atomics and padding.
#pragma once

#include "ascendc/raw_copies.h"
#include "ascendc/sync.h"

// The word holds the mode from bit 4 on, and the flag's id from bit 8 on.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t config)
{
    aicore::isa::cross_core_set_flag(static_cast<int64_t>(config >> 8),
                                     static_cast<int64_t>(config >> 4 & 3), pipe);
}

inline void wait_flag_dev(int64_t flagId) { aicore::isa::cross_core_wait_flag(flagId); }

inline void wait_flag_dev(pipe_t pipe, int64_t flagId)
{
    aicore::isa::cross_core_wait_flag(flagId, 0, pipe);
}

// The emulated flags need no memory.
inline void set_ffts_base_addr(uint64_t /*address*/) {}

enum cache_line_t : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t : uint8_t { DSB_ALL, DSB_DDR, DSB_UB };

inline void dcci(const __gm__ void* address, uint64_t lines, uint64_t where = CACHELINE_OUT)
{
    if (where == CACHELINE_UB || where == CACHELINE_ATOMIC) {
        aicore::NotEmulated("dcci with CACHELINE_UB or CACHELINE_ATOMIC");
    }
    aicore::isa::data_cache_clean_and_invalid(aicore::Pointee<uint8_t>(address),
                                              static_cast<aicore::isa::CacheLine>(lines != 0));
}

inline void dsb(mem_dsb_t /*memory*/) { aicore::isa::data_sync_barrier(); }

// Each sets either the type or the operation, and keeps the other.
#define AICORE_RAW_ATOMIC_TYPE(suffix, dtype) \
    inline void set_atomic_##suffix() { aicore::isa::set_atomic_type(aicore::DType::dtype); }
AICORE_RAW_ATOMIC_TYPE(bf16, bfloat16)
AICORE_RAW_ATOMIC_TYPE(f16, float16)
AICORE_RAW_ATOMIC_TYPE(f32, float32)
AICORE_RAW_ATOMIC_TYPE(s8, int8)
AICORE_RAW_ATOMIC_TYPE(s16, int16)
AICORE_RAW_ATOMIC_TYPE(s32, int32)
#undef AICORE_RAW_ATOMIC_TYPE

namespace aicore {

inline DType AtomicDType()
{
    return static_cast<DType>(isa::read_register(isa::RegisterID::ATOMIC_DTYPE));
}

}  // namespace aicore

inline void set_atomic_add() { aicore::isa::set_atomic_add(aicore::AtomicDType()); }
inline void set_atomic_max() { aicore::isa::set_atomic_max(aicore::AtomicDType()); }
inline void set_atomic_min() { aicore::isa::set_atomic_min(aicore::AtomicDType()); }

// A copy pads with as many of the low bits as its elements have.
inline void set_mov_pad_val(uint64_t bits)
{
    aicore::isa::set_pad_value(aicore::NumberOf(static_cast<uint32_t>(bits)),
                               aicore::DType::uint32);
}
