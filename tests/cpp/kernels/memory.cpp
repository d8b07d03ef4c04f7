// Tensors, queues, pools, pointers and scalars. test_memory.py finds a line by its last comment.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int COUNT = 64;

template <HardEvent event>
__aicore__ inline void Handover()
{
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

// y = x + x, a tile at a time, each at an address of its own.
extern "C" __global__ __aicore__ void placed(__gm__ float* x, __gm__ float* y, int tiles)
{
    InitSocState();
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(x);
    yGm.SetGlobalBuffer(y);
    LocalMemAllocator<> allocator;
    LocalTensor<float> sum = allocator.Alloc<float, COUNT>();
    for (int tile = 0; tile < tiles; tile++) {
        LocalTensor<float> moving(TPosition::VECIN, allocator.GetCurAddr() + 256 * tile, COUNT);
        DataCopy(moving, xGm[tile * COUNT], COUNT);
        set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
        wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
        Add(sum, moving, moving, COUNT);
        Handover<HardEvent::V_MTE3>();
        DataCopy(yGm[tile * COUNT], sum, COUNT);
        TQueSync<PIPE_MTE3, PIPE_V> stored;
        stored.SetFlag(0);
        stored.WaitFlag(0);
    }
}

// y = x, through a queue of depth 0 that each turn takes anew from one of two pools.
extern "C" __global__ __aicore__ void pooled(__gm__ float* x, __gm__ float* y, int tiles)
{
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(x);
    yGm.SetGlobalBuffer(y);
    TPipe pipe;
    TBufPool<TPosition::VECCALC> pools[2];
    pipe.InitBufPool(pools[0], 512);
    GetTPipePtr()->InitBufPool(pools[1], 256, pools[0]);
    for (int tile = 0; tile < tiles; tile++) {
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 0> through;
        pools[tile % 2].InitBuffer(through, 1, COUNT * sizeof(float));
        LocalTensor<float> in, out;
        through.AllocTensor(in);
        DataCopy(in, xGm[tile * COUNT], COUNT);
        through.EnQue(in);
        through.DeQue(out);
        DataCopy(yGm[tile * COUNT], out, COUNT);
        through.FreeTensor(out);
        pools[tile % 2].Reset();
    }
}

extern "C" __global__ __aicore__ void facts(__gm__ int32_t* y, GM_ADDR workspace)
{
    TPipe pipe;
    TBuf<> plain;
    TQue<QuePosition::VECOUT, 1> queue;
    pipe.InitBuffer(plain, 96);
    pipe.InitBuffer(queue, 2, 64);
    auto put = [&](auto... values) { ((*y++ = static_cast<int32_t>(values)), ...); };
    auto ask = [&] {
        put(queue.GetTensorCountInQue(), queue.HasTensorInQue(), queue.VacantInQue(),
            queue.HasIdleBuffer());
    };

    ask();
    auto first = queue.AllocTensor<half>(), second = queue.AllocTensor<half>();
    second.SetUserTag(7);
    queue.EnQue(second);
    ask();
    auto again = queue.DeQue<half>();
    put(again.GetUserTag(), again.GetPhyAddr(), again[16].GetPhyAddr(1), again[8].GetSize(),
        again.ReinterpretCast<int4b_t>().GetSize(), again.GetLength(), again.GetPosition());
    queue.FreeTensor(first);
    queue.FreeTensor(again);

    auto words = plain.AllocTensor<int32_t>();
    words.SetSize(2);
    words(5) = 40;
    words(5) += 2;
    LocalTensor<float> rest;
    PopStackBuffer<float, TPosition::LCM>(rest);
    put(words.GetSize(), words.GetValue(5), rest.GetPhyAddr());

    GlobalTensor<TensorTrait<int16_t>> gm;
    gm.SetGlobalBuffer(reinterpret_cast<__gm__ int16_t*>(GetUserWorkspace(workspace)), 10);
    const uint32_t sizes[] = {2, 5};
    gm.SetShapeInfo(ShapeInfo(2, sizes));
    gm(3) = 9;
    put(gm[4].GetSize(), gm[1].GetValue(2), gm.GetPhyAddr(3) - gm.GetPhyAddr(),
        GetShapeSize(gm.GetShapeInfo()), GetSysWorkSpacePtr() == workspace);
    const auto layout = MakeLayout(MakeShape(4, 2), MakeStride(2, 1));
    put(layout(MakeCoord(3, 1)), layout(5), block_idx, block_num, g_coreType);
    DataCacheCleanAndInvalid<int16_t, CacheLine::ENTIRE_DATA_CACHE>(gm);
}

extern "C" __global__ __aicore__ void scalars(__gm__ float* y, float value, uint64_t bits)
{
    auto put = [&](auto... values) { ((*y++ = static_cast<float>(values)), ...); };
    put(ScalarCast<float, int32_t, RoundMode::CAST_ROUND>(value),
        ScalarCast<float, int32_t, RoundMode::CAST_RINT>(value),
        ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(value),
        Cast<float, int32_t, RoundMode::CAST_CEIL>(value),
        ScalarCast<float, half, RoundMode::CAST_ODD>(2048.5F), ToFloat(ToBfloat16(259.0F)),
        Cast(static_cast<fp8_e4m3fn_t>(0x3C)));
    put(GetBitCount<0>(bits), GetSFFValue<1>(bits), CountLeadingZero(bits),
        CountBitsCntSameAsSignBit(bits), CeilDivision(7, 2), AlignUp(33, 32), Std::max(3, 4U));
}

extern "C" __global__ __aicore__ void barrier_in_gm(__gm__ int32_t* counts, __gm__ int32_t* y)
{
    GlobalTensor<int32_t> countsGm, yGm;
    countsGm.SetGlobalBuffer(counts);
    yGm.SetGlobalBuffer(y);
    LocalMemAllocator<Hardware::UB> allocator;
    auto work = allocator.Alloc<int32_t>(32), own = allocator.Alloc<int32_t>(8);
    Duplicate(own, static_cast<int32_t>(GetBlockIdx()), 8);
    Handover<HardEvent::V_MTE3>();
    DataCopy(yGm[8 * GetBlockIdx()], own, 8);
    SyncAll(countsGm, work);
    DataCopy(own, yGm[8 * ((GetBlockIdx() + 1) % 4)], 8);
    Handover<HardEvent::MTE2_MTE3>();
    DataCopy(yGm[32 + 8 * GetBlockIdx()], own, 8);
}

extern "C" __global__ __aicore__ void mistakes(__gm__ float* x, int which)
{
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer(x);
    if (which < 5) {
        LocalTensor<float> low(TPosition::VECCALC, 0, COUNT);
        auto across = LocalTensor<float>(TPosition::VECCALC, 128, COUNT);
        switch (which) {
            case 0:
                Duplicate(low, 1.0F, COUNT + 8);  // 0
                break;
            case 1:
                LocalTensor<float>(TPosition::VECIN, 196608 - 32, 16);  // 1
                break;
            case 2:
                LocalTensor<float>(TPosition::VECIN, 48, 8);  // 2
                break;
            case 3:
                DataCopy(xGm, across, COUNT);  // 3
                break;
            default:
                DataCopy(low, xGm, COUNT);
                Duplicate(across, 1.0F, COUNT);  // 4
        }
        return;
    }
    TPipe pipe;
    TBuf<> front, back;
    TQue<TPosition::VECIN, 1> queue;
    TBufPool<TPosition::VECCALC> pool;
    pipe.InitBuffer(front, 32);
    pipe.InitBuffer(queue, 1, 32);
    pipe.InitBufPool(pool, 64);
    auto held = queue.AllocTensor<float>();
    auto* inFront = reinterpret_cast<__ubuf__ float*>(front.Get<float>().GetPhyAddr());
    auto* inQueue = reinterpret_cast<__ubuf__ float*>(held.GetPhyAddr());
    inQueue[7] = (inFront + 8)[-1] = 1;
    switch (which) {
        case 5:
            inFront[8] = 1;  // 5
            break;
        case 6:
            front.Get<float>()(8) = 1;  // 6
            break;
        case 7:
            x[0] = xGm.GetSize();  // 7
            break;
        case 8:
            pool.InitBuffer(back, 65);  // 8
            break;
        default:
            break;
    }
    queue.FreeTensor(held);
    if (which == 9) {
        *inQueue = 1;  // 9
    }
}
