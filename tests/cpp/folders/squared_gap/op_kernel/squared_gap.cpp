// lint: -DDTYPE_A=half
// As in any project of this style, nothing here declares SquaredGapTiling or DTYPE_A: the build
// supplies both.
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
class GapWorker {
public:
    __aicore__ inline GapWorker(GM_ADDR a, GM_ADDR b, GM_ADDR gap, uint32_t step, uint8_t buffers)
    {
        aGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(a));
        bGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(b));
        gapGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(gap));
        pipe.InitBuffer(aQueue, buffers, step * sizeof(T));
        pipe.InitBuffer(bQueue, buffers, step * sizeof(T));
        pipe.InitBuffer(gapQueue, buffers, step * sizeof(T));
    }

    __aicore__ inline void Step(uint64_t start, uint32_t count)
    {
        const DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        const DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
        LocalTensor<T> a = aQueue.AllocTensor<T>();
        LocalTensor<T> b = bQueue.AllocTensor<T>();
        DataCopyPad(a, aGm[start], burst, noPadding);
        DataCopyPad(b, bGm[start], burst, noPadding);
        aQueue.EnQue(a);
        bQueue.EnQue(b);

        a = aQueue.DeQue<T>();
        b = bQueue.DeQue<T>();
        LocalTensor<T> gap = gapQueue.AllocTensor<T>();
        Sub(gap, a, b, count);
        PipeBarrier<PIPE_V>();
        Mul(gap, gap, gap, count);
        aQueue.FreeTensor(a);
        bQueue.FreeTensor(b);
        gapQueue.EnQue(gap);

        gap = gapQueue.DeQue<T>();
        DataCopyPad(gapGm[start], gap, burst);
        gapQueue.FreeTensor(gap);
    }

private:
    TPipe pipe;
    TQue<TPosition::VECIN, 1> aQueue, bQueue;
    TQue<TPosition::VECOUT, 1> gapQueue;
    GlobalTensor<T> aGm, bGm, gapGm;
};

extern "C" __global__ __aicore__ void squared_gap(GM_ADDR a, GM_ADDR b, GM_ADDR gap,
                                                  GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    GapWorker<DTYPE_A> worker(a, b, gap, plan.step, plan.buffers);
    const uint64_t first = GetBlockIdx() * plan.share;
    const uint64_t end = first + plan.share < plan.total ? first + plan.share : plan.total;
    for (uint64_t start = first; start < end; start += plan.step) {
        worker.Step(start, end - start < plan.step ? end - start : plan.step);
    }
}
