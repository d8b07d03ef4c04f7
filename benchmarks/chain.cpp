// The twin of `chain` in test_fusion.py: y = int8(relu(3 * x + 0.5) * x), by way of float32.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 8192;

extern "C" __global__ __aicore__ void chain(GM_ADDR x, GM_ADDR y, int64_t tiles)
{
    GlobalTensor<half> xGm;
    GlobalTensor<int8_t> yGm;
    xGm.SetGlobalBuffer((__gm__ half*)x + GetBlockIdx() * tiles * TILE);
    yGm.SetGlobalBuffer((__gm__ int8_t*)y + GetBlockIdx() * tiles * TILE);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> xQueue;
    TQue<TPosition::VECOUT, 2> yQueue;
    TBuf<TPosition::VECCALC> scratch;
    pipe.InitBuffer(xQueue, 2, 2 * TILE);
    pipe.InitBuffer(yQueue, 2, TILE);
    pipe.InitBuffer(scratch, 8 * TILE);
    LocalTensor<float> wide = scratch.Get<float>();
    LocalTensor<float> gate = wide[TILE];

    for (int64_t tile = 0; tile < tiles; ++tile) {
        LocalTensor<half> halves = xQueue.AllocTensor<half>();
        DataCopy(halves, xGm[tile * TILE], TILE);
        xQueue.EnQue(halves);
        halves = xQueue.DeQue<half>();
        LocalTensor<int8_t> bytes = yQueue.AllocTensor<int8_t>();
        Cast(wide, halves, RoundMode::CAST_NONE, TILE);
        Muls(gate, wide, 3.0F, TILE);
        Adds(gate, gate, 0.5F, TILE);
        Relu(gate, gate, TILE);
        Mul(gate, gate, wide, TILE);
        Cast(halves, gate, RoundMode::CAST_RINT, TILE);
        Cast(bytes, halves, RoundMode::CAST_RINT, TILE);
        xQueue.FreeTensor(halves);
        yQueue.EnQue(bytes);
        bytes = yQueue.DeQue<int8_t>();
        DataCopy(yGm[tile * TILE], bytes, TILE);
        yQueue.FreeTensor(bytes);
    }
}
