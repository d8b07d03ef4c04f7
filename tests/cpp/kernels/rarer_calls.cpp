// Raw instructions, globals in GM, a pool of the kernel's own, and signals between cores.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int COUNT = 128;
constexpr __gm__ float SQUARES[8] = {0, 1, 4, 9, 16, 25, 36, 49};
volatile __gm__ int32_t turns[8] = {40};

// It lays the buffers of a queue out backwards.
class Backwards {
public:
    Backwards() { Init(); }

    template <typename Queue>
    void InitBuffer(Queue& queue, uint8_t num, uint32_t len)
    {
        const auto handle = GetBufHandle(GetCurBufSize());
        queue.InitStartBufHandle(handle, num, len);
        for (uint32_t i = 0; i < num; i++) {
            queue.InitBufHandle(this, i, handle, GetCurAddr() + (num - 1 - i) * len, len);
        }
        SetCurAddr(GetCurAddr() + num * len);
        SetCurBufSize(GetCurBufSize() + num);
    }

    EXTERN_IMPL_BUFPOOL(Backwards, TPosition::VECCALC, 4);
};

template <typename T = float>
__ubuf__ T* Raw(const LocalTensor<float>& tensor)
{
    return reinterpret_cast<__ubuf__ T*>(tensor.GetPhyAddr());
}

// x is given, t is scratch, and y is the result, which starts as zeros.
void OnOneCore(int which, LocalTensor<float> x, LocalTensor<float> t, LocalTensor<float> y)
{
    set_vector_mask(0, ~0ULL);
    if (which == 0) {
        vconv_f322s32f(Raw<int32_t>(t), Raw(x), 2, 1, 1, 8, 8);
        vconv_s322f32(Raw(y), Raw<int32_t>(t), 2, 1, 1, 8, 8);
    } else if (which == 1) {
        vcadd(Raw(t), Raw(x), 2, 1, 1, 8, false);
        vcgmax(Raw(t[8]), Raw(x), 1, 1, 1, 8);
        vbrcb(Raw<uint32_t>(y), Raw<uint32_t>(t[8]), 1, 8, 1);
        Adds(y[64], t, 0.0F, 2);
    } else if (which == 2) {  // the larger of x and 0, by bits in the last 8 KiB of UB
        auto* const bits = reinterpret_cast<__ubuf__ uint8_t*>(TMP_UB_OFFSET);
        vcmpvs_gt(bits, Raw(x), 0.0F, 2, 1, 1, 8, 8);
        vector_dup(Raw<uint32_t>(t), TMP_UB_OFFSET, 1, 1, 1, 8, 8);
        set_cmpmask(Raw(t));
        vsel(Raw(y), Raw(x), Raw(y), 2, 1, 1, 1, 8, 8, 8, 2);
    } else if (which == 3) {  // the odd ones of the first 10, and the mask is still that count
        set_mask_count();
        set_vector_mask(0, 10);
        vreducev2(Raw<uint32_t>(y), Raw<uint32_t>(x), Raw<uint32_t>(x), 1, 1, 2, 8, 0);
        vector_dup(Raw(y[64]), get_rsvd_cnt(), 1, 1, 1, 8, 8);
        set_mask_norm();
    } else if (which == 4) {
        CreateVecIndex(t.ReinterpretCast<int32_t>(), 0, 64);
        vshl(Raw<int32_t>(t), Raw<int32_t>(t), 2, 1, 1, 1, 8, 8);
        set_vector_mask(0, 0xFF);
        vgather(Raw<uint32_t>(y), Raw<uint32_t>(t), x.GetPhyAddr() + 3 * sizeof(float), 8, 1);
    } else if (which == 5) {
        GlobalTensor<float> squares;
        squares.SetGlobalBuffer(const_cast<__gm__ float*>(SQUARES));
        DataCopy(y, squares, 8);
        y.SetValue(8, SQUARES[which]);
        turns[0] += 2;
        y.SetValue(9, turns[0]);
    } else if (which == 6) {
        float value, index;
        WholeReduceMin(t, x, 64, 2, 1, 1, 8);
        GetReduceMaxMinCount(value, index);
        y.SetValue(0, value);
        y.SetValue(1, __builtin_bit_cast(uint32_t, index));
        y.SetValue(2, CeilDiv(33, 16));
        y.SetValue(3, x.GetPhyAddr() - t.GetPhyAddr());
    } else if (which == 7) {
        const float scales[16] = {1, 2, 3};
        const int16_t offsets[16] = {0, 0, 0, 7};
        const bool signs[16] = {};
        SetDeqScale(t[64].ReinterpretCast<uint64_t>(), VdeqInfo(scales, offsets, signs));
        Duplicate<int16_t>(t.ReinterpretCast<int16_t>(), 100, 16);
        CastDeq<uint8_t, int16_t, true, false>(x.ReinterpretCast<uint8_t>(),
                                               t.ReinterpretCast<int16_t>(), 4);
        for (int i = 0; i < 4; i++) {
            y.SetValue(i, x.ReinterpretCast<uint8_t>().GetValue(i));
        }
    } else {
        GlobalTensor<float> squares;
        squares.SetGlobalBuffer(const_cast<__gm__ float*>(SQUARES));
        DataCopy(y, squares[8], 8);
    }
    ResetMask();
}

extern "C" __global__ __aicore__ void one_core(GM_ADDR x, GM_ADDR y, int which)
{
    TPipe pipe;
    Backwards pool;
    TQue<TPosition::VECIN, 3> queue;
    pipe.InitBufPool(pool, 3 * COUNT * sizeof(float));
    pool.InitBuffer(queue, 3, COUNT * sizeof(float));
    LocalTensor<float> local[3];
    for (auto& tensor : local) {
        tensor = queue.AllocTensor<float>();
    }
    copy_gm_to_ubuf(Raw(local[0]), x, 0, 1, COUNT / 8, 0, 0);
    Duplicate(local[2], 0.0F, COUNT);
    pipe_barrier(PIPE_ALL);
    OnOneCore(which, local[0], local[1], local[2]);
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(y, Raw(local[2]), 0, 1, COUNT / 8, 0, 0);
    for (auto& tensor : local) {
        queue.FreeTensor(tensor);
    }
}

// Core 1 writes a word, and core 0 waits for that in one of four ways and doubles it.
extern "C" __global__ __aicore__ void two_cores(GM_ADDR words, GM_ADDR signals, int way)
{
    auto* const shared = reinterpret_cast<__gm__ int32_t*>(words);
    GlobalTensor<int32_t> slots;
    slots.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(signals));
    const LocalTensor<int32_t> local(TPosition::VECCALC, 0, 16);
    GroupBarrier<PipeMode::MTE3_MODE> barrier(signals, 1, 1);
    if (GetBlockIdx() == 1) {
        shared[0] = 21;
        dcci(shared, SINGLE_CACHE_LINE, CACHELINE_OUT);
        if (way == 0) {
            IBSet(slots, local, 1, 0);
        } else if (way == 1) {
            barrier.Arrive(0);
        }
    } else if (way == 0) {
        IBWait(slots, local, 1, 0);
    } else if (way == 1) {
        barrier.Wait(0);
    }
    if (way == 2) {
        ffts_cross_core_sync(PIPE_MTE3, GetffstMsg(0, 3));
        wait_flag_dev(3);
    }
    if (way == 3 && GetBlockIdx() < 2) {
        SyncAll(slots, local, 2);
    }
    if (GetBlockIdx() == 0) {
        WriteGmByPassDCache(shared + 1, 2 * ReadGmByPassDCache(shared));
    }
}

// The last core goes first. Each waits for its turn, though not for ever.
extern "C" __global__ __aicore__ void in_turns(GM_ADDR order)
{
    const int32_t mine = 40 + GetBlockNum() - 1 - GetBlockIdx();
    for (int32_t tries = 0; tries < INT32_MAX; tries++) {
        if (turns[0] == mine) {
            break;
        }
    }
    WriteGmByPassDCache<int32_t>(reinterpret_cast<__gm__ int32_t*>(order) + turns[0] - 40,
                                 GetBlockIdx());
    turns[0] = mine + 1;
}

// Each core adds its number to the total as one more digit.
extern "C" __global__ __aicore__ void in_core_order(GM_ADDR digits, GM_ADDR signals)
{
    auto* const total = reinterpret_cast<__gm__ int32_t*>(digits);
    GlobalTensor<int32_t> slots;
    slots.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(signals));
    const LocalTensor<int32_t> local(TPosition::VECCALC, 0, 32);
    InitDetermineComputeWorkspace(slots, local);
    WaitPreBlock(slots, local);
    WriteGmByPassDCache<int32_t>(total, 10 * ReadGmByPassDCache(total) + GetBlockIdx() + 1);
    NotifyNextBlock(slots, local);
}
