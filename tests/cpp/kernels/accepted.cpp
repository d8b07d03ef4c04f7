// y = x, twice through a copy that lacks its flag. With a count of 128 it also overruns.
#include "kernel_operator.h"

using namespace AscendC;

__aicore__ inline void Move(GM_ADDR x, GM_ADDR y, const LocalTensor<float>& tile, int count)
{
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x);
    to.SetGlobalBuffer((__gm__ float*)y);
    DataCopy(tile, from, count);
    DataCopy(to, tile, count);
    PipeBarrier<PIPE_ALL>();
}

extern "C" __global__ __aicore__ void accepted(GM_ADDR x, GM_ADDR y, int count)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 512);
    Move(x, y, buffer.Get<float>(), 64);     // first
    Move(x, y, buffer.Get<float>(), count);  // second
}
