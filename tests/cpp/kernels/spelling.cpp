// Adds to a tile without waiting for its copy, unless it is told to wait.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void spelling(GM_ADDR x, bool waits, int repeat_time)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> tile_buffer;
    pipe.InitBuffer(tile_buffer, 256);
    GlobalTensor<float> global;
    global.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    LocalTensor<float> tile = tile_buffer.Get<float>();
    DataCopy(tile, global, 64);
    if (waits) {
        PipeBarrier<PIPE_ALL>();
    }
    Add(tile, tile, tile, 64, repeat_time, BinaryRepeatParams());
}
