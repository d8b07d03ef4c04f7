// Entries that say in each way on which cores they run.
#include "kernel_operator.h"

using namespace AscendC;

#define CUBE_KEY 7UL

__global__ __aicore__ void by_key()
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    KERNEL_TASK_TYPE(CUBE_KEY, KERNEL_TYPE_AIC_ONLY);
    KERNEL_TASK_TYPE(8, KERNEL_TYPE_MIX_AIV_1_0);
    KERNEL_TASK_TYPE(9, KERNEL_TYPE_MIX_VECTOR_CORE);
}

__global__ __cube__ void by_qualifier() {}

__global__ __aicore__ void by_calls()
{
    if (TILING_KEY_VAR == 1) {
        Mmad(LocalTensor<float>(), LocalTensor<half>(), LocalTensor<half>(), {});
    }
    TBuf<TPosition::VECCALC> buffer;
}

// Each cube core hands a number to its one vector core.
__global__ __mix__(1, 1) void pairs(__gm__ int32_t* x)
{
    GlobalTensor<int32_t> line;
    line.SetGlobalBuffer(x + 16 * GetBlockIdx());
#ifdef __DAV_C220_CUBE__
    line.SetValue(0, 10 + GetBlockIdx());
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(line);
    CrossCoreSetFlag<2, PIPE_FIX>(3);
    CrossCoreWaitFlag(4);
#else
    CrossCoreWaitFlag(3);
    line.SetValue(1, line.GetValue(0) + GetTaskRation());
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(line);
    CrossCoreSetFlag<2, PIPE_MTE3>(4);
#endif
}
