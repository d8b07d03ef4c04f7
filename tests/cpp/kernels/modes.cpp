// Masks, modes, limits and flags between cores. test_modes_and_cores.py has the Python twins.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void modes(__gm__ half* y, __gm__ int32_t* flags)
{
    GlobalTensor<half> yGm;
    yGm.SetGlobalBuffer(y);
    yGm.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    LocalTensor<half> data(TPosition::VECCALC, 0, 128);
    const auto addOne = [&] {
        Adds<half, false>(data, data, 1, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
    };
    Duplicate<half>(data, 0, 128);
    SetVectorMask<half>(5);
    addOne();
    SetVectorMask<half>(1, 0b110);
    addOne();
    SetMaskCount();
    SetVectorMask<half, MaskMode::COUNTER>(100);
    addOne();
    SetMaskNorm();
    ResetMask();
    PipeBarrier<PIPE_ALL>();
    SetAtomicMax<half>();
    DataCopy(yGm, data, 128);
    SetAtomicMin<half>();
    DataCopy(yGm[128], data, 128);
    SetAtomicAdd<float>();
    SetAtomicType<half>();
    DataCopy(yGm[256], data, 128);
    DisableDmaAtomic();
    DataSyncBarrier<MemDsbT::ALL>();

    const int64_t before = GetCtrlSpr<48, 48>();
    SetSaturationFlag<SaturationMode::FLOAT>(true);
    flags[0] = GetSaturationFlag<SaturationMode::FLOAT>();
    SetCtrlSpr<48, 48>(before);
    flags[1] = GetSaturationFlag<SaturationMode::FLOAT>();
}

// The cube core writes a number, and each vector core of its block adds its own place to it.
extern "C" __global__ __mix__(1, 2) void relay(__gm__ int32_t* mail, __gm__ int32_t* y)
{
    GlobalTensor<int32_t> box;
    box.SetGlobalBuffer(mail + 16 * get_block_idx());
    if ASCEND_IS_AIC {
        box.SetValue(0, 1000 * (GetBlockIdx() + 1));
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(box);
        CrossCoreSetFlag<2, PIPE_FIX>(3);
    }
    if ASCEND_IS_AIV {
        CrossCoreWaitFlag(3);
        y[16 * GetBlockIdx()] =
            box(0) + 100 * GetSubBlockNum() + 10 * GetTaskRatio() + GetSubBlockIdx();
    }
    SyncAll<false>();
}

template <typename T>
__aicore__ inline void PutLimits(GM_ADDR y)
{
    using Limits = NumericLimits<T>;
    GlobalTensor<T> yGm;
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    yGm(0) = Limits::Max();
    yGm(1) = Limits::Min();
    yGm(2) = Limits::Lowest();
    LocalTensor<T> filled(TPosition::VECCALC, 0, 1);
    if constexpr (Std::is_floating_point_v<T>) {
        Limits::NegativeInfinity(filled, 1);
    } else {
        Limits::Lowest(filled, 1);
    }
    PipeBarrier<PIPE_ALL>();
    yGm(3) = filled(0);
    PipeBarrier<PIPE_ALL>();
}

extern "C" __global__ __aicore__ void limits(GM_ADDR halves, GM_ADDR brains, GM_ADDR floats,
                                             GM_ADDR ints, GM_ADDR shorts)
{
    static_assert(sizeof(half) == 2 && sizeof(bfloat16_t) == 2 && sizeof(int4b_t) == 1);
    PutLimits<half>(halves);
    PutLimits<bfloat16_t>(brains);
    PutLimits<float>(floats);
    PutLimits<int32_t>(ints);
    PutLimits<uint16_t>(shorts);
}
