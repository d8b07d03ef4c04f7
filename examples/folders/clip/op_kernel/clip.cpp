// Nothing here declares ClipTiling or DTYPE_X: the build supplies both.
// lint: -DDTYPE_X=half
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
class Clipper {
public:
    __aicore__ inline Clipper(GM_ADDR x, GM_ADDR y, uint32_t tileLength)
    {
        xGm.SetGlobalBuffer((__gm__ T*)x);
        yGm.SetGlobalBuffer((__gm__ T*)y);
        pipe.InitBuffer(xQueue, 2, tileLength * sizeof(T));
        pipe.InitBuffer(yQueue, 2, tileLength * sizeof(T));
    }

    __aicore__ inline void ClipTile(uint64_t start, uint32_t count, float low, float high)
    {
        const DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        LocalTensor<T> x = xQueue.AllocTensor<T>();
        DataCopyPad(x, xGm[start], burst, DataCopyPadExtParams<T>{false, 0, 0, 0});
        xQueue.EnQue(x);

        x = xQueue.DeQue<T>();
        LocalTensor<T> y = yQueue.AllocTensor<T>();
        Maxs(y, x, static_cast<T>(low), count);
        PipeBarrier<PIPE_V>();
        Mins(y, y, static_cast<T>(high), count);
        xQueue.FreeTensor(x);
        yQueue.EnQue(y);

        y = yQueue.DeQue<T>();
        DataCopyPad(yGm[start], y, burst);
        yQueue.FreeTensor(y);
    }

private:
    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue;
    TQue<TPosition::VECOUT, 1> yQueue;
    GlobalTensor<T> xGm, yGm;
};

extern "C" __global__ __aicore__ void clip(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    const uint64_t first = GetBlockIdx() * plan.coreLength;
    uint64_t stop = first + plan.coreLength;
    stop = stop < plan.totalLength ? stop : plan.totalLength;

    Clipper<DTYPE_X> clipper(x, y, plan.tileLength);
    for (uint64_t start = first; start < stop; start += plan.tileLength) {
        const uint64_t left = stop - start;
        const uint32_t count = left < plan.tileLength ? left : plan.tileLength;
        clipper.ClipTile(start, count, plan.low, plan.high);
    }
}
