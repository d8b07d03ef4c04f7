// Sums of segments on the scalar unit, with data and tiling behind raw __gm__ pointers.
//
// Entry:      segment_sum_raw(values, ends, sums, tiling)
// Arguments:  values: int32[200], input. ends: int32[32], input, rising from 0 or more to 200.
//             sums: int32[32], output. tiling: {uint32 segments = 32, perCore = 16}
// Block dim:  2, vector cores, Ascend910B, auto-sync on. Each core writes one whole cache line.
// Expected:   sums[s] == values[ends[s - 1] : ends[s]].sum(), the first from 0, and no fault.
// With BUG:   the first segment reads ends[-1]: gm-overrun, 4 B before ends.
#include "kernel_operator.h"

struct SegmentTiling {
    uint32_t segments;
    uint32_t perCore;
};

__aicore__ inline int32_t SumOf(const __gm__ int32_t* from, const __gm__ int32_t* to)
{
    int32_t sum = 0;
    while (from < to) {
        sum += *from++;
    }
    return sum;
}

extern "C" __global__ __aicore__ void segment_sum_raw(GM_ADDR values, GM_ADDR ends, GM_ADDR sums,
                                                      GM_ADDR tiling)
{
    auto plan = reinterpret_cast<__gm__ SegmentTiling*>(tiling);
    auto data = reinterpret_cast<__gm__ int32_t*>(values);
    auto stops = reinterpret_cast<__gm__ int32_t*>(ends);
    auto out = reinterpret_cast<__gm__ int32_t*>(sums);

    int32_t first = AscendC::GetBlockIdx() * plan->perCore;
    int32_t last = first + plan->perCore;
    if (last > static_cast<int32_t>(plan->segments)) {
        last = plan->segments;
    }
    for (int32_t s = first; s < last; s++) {
#ifdef BUG
        int32_t start = stops[s - 1];  // here
#else
        int32_t start = s == 0 ? 0 : stops[s - 1];
#endif
        out[s] = SumOf(data + start, data + stops[s]);
    }

    AscendC::GlobalTensor<int32_t> written;
    written.SetGlobalBuffer(out);
    AscendC::DataCacheCleanAndInvalid<int32_t, AscendC::CacheLine::ENTIRE_DATA_CACHE>(written);
}
