#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void count_call(GM_ADDR counter, GM_ADDR step,
                                                 GM_ADDR /*workspace*/, GM_ADDR /*tiling*/)
{
    GlobalTensor<int32_t> total;
    total.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(counter));
    total.SetValue(0, total.GetValue(0) + *reinterpret_cast<__gm__ int32_t*>(step));
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(total);
}
