// y = x < 0 ? alpha * x : x for any length: a class template, a tiling struct and DataCopyPad.
//
// Entry:      leaky_relu_tail(x, y, workspace, tiling), with -DDTYPE_X=float (or half)
// Arguments:  x: DTYPE_X[10007], input. y: the same, output. workspace: unused.
//             tiling: {uint32 total = 10007, perCore = 2502, tile = 1024; float alpha = 0.25}
// Block dim:  4, vector cores, Ascend910B, auto-sync on.
// Expected:   y == where(x < 0, x / 4, x), bit for bit, and no fault.
// With BUG:   every tile is stored with DataCopy, rounded up to whole blocks. The last core runs
//             past the end of y (gm-tail-overrun), and the others into the next share (core-race).
#include "kernel_operator.h"

using namespace AscendC;

#ifndef DTYPE_X
#define DTYPE_X float
#endif

struct LeakyReluTiling {
    uint32_t total;
    uint32_t perCore;
    uint32_t tile;
    float alpha;
};

template <typename T>
class LeakyReluTail {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const LeakyReluTiling& t, TPipe* pipe)
    {
        uint32_t first = t.perCore * GetBlockIdx();
        uint32_t left = first < t.total ? t.total - first : 0;
        share_ = left < t.perCore ? left : t.perCore;
        tile_ = t.tile;
        alpha_ = static_cast<T>(t.alpha);
        xGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + first, share_);
        yGm_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + first, share_);
        pipe->InitBuffer(in_, 2, tile_ * sizeof(T));
        pipe->InitBuffer(out_, 2, tile_ * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        for (uint32_t at = 0; at < share_; at += tile_) {
            uint32_t count = share_ - at < tile_ ? share_ - at : tile_;
            CopyIn(at, count);
            Compute(count);
            CopyOut(at, count);
        }
    }

private:
    __aicore__ inline void CopyIn(uint32_t at, uint32_t count)
    {
        LocalTensor<T> x = in_.template AllocTensor<T>();
        DataCopyExtParams params{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        DataCopyPadExtParams<T> noPadding{false, 0, 0, 0};
        DataCopyPad(x, xGm_[at], params, noPadding);
        in_.EnQue(x);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<T> x = in_.template DeQue<T>();
        LocalTensor<T> y = out_.template AllocTensor<T>();
        LeakyRelu(y, x, alpha_, count);
        out_.EnQue(y);
        in_.FreeTensor(x);
    }

    __aicore__ inline void CopyOut(uint32_t at, uint32_t count)
    {
        LocalTensor<T> y = out_.template DeQue<T>();
#ifdef BUG
        constexpr uint32_t perBlock = 32 / sizeof(T);
        DataCopy(yGm_[at], y, (count + perBlock - 1) / perBlock * perBlock);  // here
#else
        DataCopyExtParams params{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        DataCopyPad(yGm_[at], y, params);
#endif
        out_.FreeTensor(y);
    }

    TQue<QuePosition::VECIN, 1> in_;
    TQue<QuePosition::VECOUT, 1> out_;
    GlobalTensor<T> xGm_, yGm_;
    uint32_t share_, tile_;
    T alpha_;
};

extern "C" __global__ __aicore__ void leaky_relu_tail(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                      GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(LeakyReluTiling);
    GET_TILING_DATA(data, tiling);
    TPipe pipe;
    LeakyReluTail<DTYPE_X> op;
    op.Init(x, y, data, &pipe);
    op.Process();
}
