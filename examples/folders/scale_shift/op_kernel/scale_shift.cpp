// Each core takes a strip of columns at a time, so that it loads each part of the bias once.
// lint: -DDTYPE_X=half
#include "kernel_operator.h"
#include "scale_shift_tiling_data.h"
#include "scale_shift_tiling_key.h"

using namespace AscendC;

template <typename T, bool HAS_BIAS>
class ScaleShifter {
public:
    __aicore__ inline ScaleShifter(GM_ADDR x, GM_ADDR bias, GM_ADDR y, const ScaleShiftTiling& plan)
        : plan(plan)
    {
        xGm.SetGlobalBuffer((__gm__ T*)x);
        yGm.SetGlobalBuffer((__gm__ T*)y);
        pipe.InitBuffer(xQueue, 2, plan.tileColumns * sizeof(T));
        pipe.InitBuffer(yQueue, 2, plan.tileColumns * sizeof(T));
        if constexpr (HAS_BIAS) {
            biasGm.SetGlobalBuffer((__gm__ T*)bias);
            pipe.InitBuffer(biasQueue, 1, plan.tileColumns * sizeof(T));
        }
    }

    __aicore__ inline void Run()
    {
        const uint64_t firstRow = GetBlockIdx() * plan.coreRows;
        const uint64_t endRow = Smaller(firstRow + plan.coreRows, plan.rows);
        for (uint64_t column = 0; column < plan.columns; column += plan.tileColumns) {
            const uint32_t count = Smaller(plan.tileColumns, plan.columns - column);
            LocalTensor<T> bias;
            if constexpr (HAS_BIAS) {
                bias = Load(biasQueue, biasGm[column], count);
            }
            for (uint64_t row = firstRow; row < endRow; ++row) {
                RunTile(row * plan.columns + column, count, bias);
            }
            if constexpr (HAS_BIAS) {
                biasQueue.FreeTensor(bias);
            }
        }
    }

private:
    using InQueue = TQue<TPosition::VECIN, 1>;

    __aicore__ inline void RunTile(uint64_t start, uint32_t count, const LocalTensor<T>& bias)
    {
        LocalTensor<T> x = Load(xQueue, xGm[start], count);
        LocalTensor<T> y = yQueue.AllocTensor<T>();
        Muls(y, x, static_cast<T>(plan.scale), count);
        if constexpr (HAS_BIAS) {
            PipeBarrier<PIPE_V>();
            Add(y, y, bias, count);
        }
        xQueue.FreeTensor(x);
        yQueue.EnQue(y);

        y = yQueue.DeQue<T>();
        DataCopyPad(yGm[start], y, Burst(count));
        yQueue.FreeTensor(y);
    }

    __aicore__ inline LocalTensor<T> Load(InQueue& queue, const GlobalTensor<T>& source,
                                          uint32_t count)
    {
        LocalTensor<T> tile = queue.AllocTensor<T>();
        DataCopyPad(tile, source, Burst(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
        queue.EnQue(tile);
        return queue.DeQue<T>();
    }

    __aicore__ static inline DataCopyExtParams Burst(uint32_t count)
    {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ static inline uint64_t Smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

    const ScaleShiftTiling& plan;
    TPipe pipe;
    InQueue xQueue, biasQueue;
    TQue<TPosition::VECOUT, 1> yQueue;
    GlobalTensor<T> xGm, biasGm, yGm;
};

template <bool HAS_BIAS>
__global__ __aicore__ void scale_shift(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                       GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaleShiftTiling);
    GET_TILING_DATA(plan, tiling);
    ScaleShifter<DTYPE_X, HAS_BIAS>(x, bias, y, plan).Run();
}
