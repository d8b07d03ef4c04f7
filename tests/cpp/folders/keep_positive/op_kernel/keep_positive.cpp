#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void keep_positive(GM_ADDR x, GM_ADDR y, GM_ADDR shapeOut,
                                                    GM_ADDR /*workspace*/, GM_ADDR tiling)
{
    GlobalTensor<float> source, kept;
    GlobalTensor<uint64_t> shape;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    kept.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    shape.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(shapeOut));
    uint64_t count = 0;
    for (int64_t index = 0; index < *reinterpret_cast<__gm__ int64_t*>(tiling); index++) {
        if (const float value = source.GetValue(index); value > 0) {
            kept.SetValue(count++, value);
        }
    }
    shape.SetValue(0, 1);
    shape.SetValue(1, count);
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(kept);
}
