// z = x + y in Ascend C, with double buffering. It is the twin of the kernel in add.py, and
// add_cpp.py makes an operator of it.
// lint: -DDTYPE_X=half
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFERS = 2;

struct AddTiling {
    uint64_t totalLength;
    uint64_t coreLength;  // the last core takes what is left
    uint32_t tileLength;
};

template <typename T>
class Adder {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tileLength)
    {
        xGm.SetGlobalBuffer((__gm__ T*)x);
        yGm.SetGlobalBuffer((__gm__ T*)y);
        zGm.SetGlobalBuffer((__gm__ T*)z);
        pipe.InitBuffer(xQueue, BUFFERS, tileLength * sizeof(T));
        pipe.InitBuffer(yQueue, BUFFERS, tileLength * sizeof(T));
        pipe.InitBuffer(zQueue, BUFFERS, tileLength * sizeof(T));
    }

    __aicore__ inline void AddTile(uint64_t start, uint32_t count)
    {
        CopyIn(xQueue, xGm[start], count);
        CopyIn(yQueue, yGm[start], count);

        LocalTensor<T> x = xQueue.DeQue<T>();
        LocalTensor<T> y = yQueue.DeQue<T>();
        LocalTensor<T> z = zQueue.AllocTensor<T>();
        Add(z, x, y, count);
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);

        CopyOut(zGm[start], count);
    }

private:
    using InQueue = TQue<TPosition::VECIN, BUFFERS>;

    __aicore__ inline void CopyIn(InQueue& queue, const GlobalTensor<T>& source, uint32_t count)
    {
        LocalTensor<T> tile = queue.AllocTensor<T>();
        DataCopyPad(tile, source, Burst(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
        queue.EnQue(tile);
    }

    __aicore__ inline void CopyOut(const GlobalTensor<T>& target, uint32_t count)
    {
        LocalTensor<T> tile = zQueue.DeQue<T>();
        DataCopyPad(target, tile, Burst(count));
        zQueue.FreeTensor(tile);
    }

    __aicore__ inline DataCopyExtParams Burst(uint32_t count)
    {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    TPipe pipe;
    InQueue xQueue, yQueue;
    TQue<TPosition::VECOUT, BUFFERS> zQueue;
    GlobalTensor<T> xGm, yGm, zGm;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                          GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(AddTiling);
    GET_TILING_DATA(split, tiling);
    uint64_t first = GetBlockIdx() * split.coreLength;
    uint64_t stop = first + split.coreLength;
    stop = stop < split.totalLength ? stop : split.totalLength;

    Adder<DTYPE_X> adder;
    adder.Init(x, y, z, split.tileLength);
    for (uint64_t start = first; start < stop; start += split.tileLength) {
        uint64_t left = stop - start;
        adder.AddTile(start, left < split.tileLength ? left : split.tileLength);
    }
}
