// The compiler's own spellings for masks and barriers, which published kernels mix with the API.
#pragma once

#include "ascendc/registers/fills.h"
#include "ascendc/registers/functions.h"

namespace aicore {

struct PostUpdateTag {};

struct MemoryBarrier {
    reg::MemType src;
    reg::MemType dst;
};

}  // namespace aicore

constexpr aicore::PostUpdateTag POST_UPDATE;

#define AICORE_RAW_PATTERN(name) constexpr auto PAT_##name = aicore::reg::MaskPattern::name;
AICORE_RAW_PATTERN(ALL)
AICORE_RAW_PATTERN(ALLF)
AICORE_RAW_PATTERN(VL1)
AICORE_RAW_PATTERN(VL2)
AICORE_RAW_PATTERN(VL3)
AICORE_RAW_PATTERN(VL4)
AICORE_RAW_PATTERN(VL8)
AICORE_RAW_PATTERN(VL16)
AICORE_RAW_PATTERN(VL32)
AICORE_RAW_PATTERN(VL64)
AICORE_RAW_PATTERN(VL128)
AICORE_RAW_PATTERN(M3)
AICORE_RAW_PATTERN(M4)
AICORE_RAW_PATTERN(H)
AICORE_RAW_PATTERN(Q)
#undef AICORE_RAW_PATTERN

#define AICORE_RAW_MASKS(bits)                                                     \
    inline vector_bool plt_b##bits(uint32_t& count, aicore::PostUpdateTag)         \
    {                                                                              \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count);                    \
    }                                                                              \
    inline vector_bool pset_b##bits(aicore::reg::MaskPattern pattern)              \
    {                                                                              \
        vector_bool mask;                                                          \
        aicore::reg::create_mask(mask, aicore::DType::uint##bits, pattern, false); \
        return mask;                                                               \
    }
AICORE_RAW_MASKS(8)
AICORE_RAW_MASKS(16)
AICORE_RAW_MASKS(32)
#undef AICORE_RAW_MASKS

#define AICORE_RAW_BARRIER(name, src, dst) \
    constexpr aicore::MemoryBarrier name = {aicore::reg::MemType::src, aicore::reg::MemType::dst};
AICORE_RAW_BARRIER(VV_ALL, VEC_ALL, VEC_ALL)
AICORE_RAW_BARRIER(VST_VLD, VEC_STORE, VEC_LOAD)
AICORE_RAW_BARRIER(VLD_VST, VEC_LOAD, VEC_STORE)
AICORE_RAW_BARRIER(VST_VST, VEC_STORE, VEC_STORE)
#undef AICORE_RAW_BARRIER

inline void mem_bar(aicore::MemoryBarrier kinds)
{
    aicore::reg::local_mem_bar(kinds.src, kinds.dst);
}
