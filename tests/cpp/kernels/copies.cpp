// Every overload of the copies between GM and UB. test_copies_and_cube.py has the Python twins.
#include "kernel_operator.h"

using namespace AscendC;

__global__ __aicore__ void copies(GM_ADDR xAddress, GM_ADDR yAddress, int32_t which)
{
    GlobalTensor<half> x, y;
    x.SetGlobalBuffer((__gm__ half*)xAddress);
    y.SetGlobalBuffer((__gm__ half*)yAddress);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 2048);
    LocalTensor<half> ub = buffer.Get<half>();
    auto* raw = (__ubuf__ half*)ub.GetPhyAddr();
    DataCopy(ub, x, 1024);
    PipeBarrier<PIPE_ALL>();

    DataCopyParams gaps;
    gaps.blockCount = 3;
    gaps.blockLen = 2;
    gaps.srcGap = 1;
    gaps.dstGap = 2;
    SliceInfo sparse[] = {{16, 70, 23, 1, 87}, {0, 2, 1, 1, 3}};
    SliceInfo dense[] = {{0, 31, 0, 1, 32}, {0, 1, 0, 1, 2}};
    switch (which) {
        case 0:
            DataCopy(ub, x[5], gaps);
            break;
        case 1:
            DataCopy(y[1024], ub, {3, 2, 1, 2});
            break;
        case 2:
            DataCopy(ub[512], ub, gaps, DataCopyEnhancedParams());
            break;
        case 3:
            DataCopyPad(ub, x[5], {2, 22, 6, 1, 0}, {true, 1, 4, 2.5});
            break;
        case 4:
            DataCopyPad(ub, x[5], {2, 22, 6, 1}, {true, 1, 4, 0x4100});
            break;
        case 5:
            DataCopyPad(y[1024], ub, {2, 22, 1, 6, 0});
            break;
        case 6:
            DataCopyPad(y[1024], ub, {2, 22, 1, 6});
            break;
        case 7:
            SetPadValue(half(2.5));
            DataCopyPad(ub, x[5], {2, 22, 6, 1, 0}, {false, 1, 4, 0});
            break;
        case 8:
            DataCopy(y[1024], ub, Nz2NdParamsFull(2, 4, 32, 1, 4, 160, 48));
            break;
        case 9:
            DataCopy(ub, x, dense, sparse, 2);
            break;
        case 10:
            DataCopy(y[1024], ub, sparse, dense, 2);
            break;
        case 11:
            copy_gm_to_ubuf(raw, (__gm__ half*)xAddress + 5, 0, 3, 2, 1, 2);
            break;
        case 12:
            copy_ubuf_to_gm((__gm__ half*)yAddress + 1024, raw, 0, 3, 2, 1, 2);
            break;
        case 13:
            copy_ubuf_to_ubuf(raw + 512, raw, 0, 3, 2, 1, 2);
            break;
        case 14:
            SetPadValue(half(2.5));
            copy_gm_to_ubuf_align_b16(raw, (__gm__ half*)xAddress + 5, 0, 2, 22, 1, 4, 6, 1);
            break;
        case 15:
            copy_ubuf_to_gm_align_b16((__gm__ half*)yAddress + 1024, raw, 0, 2, 22, 0, 0, 1, 6);
            break;
        case 16:
            DataCopy(ub, x, {1, 1, 65536, 0});
            break;
        default:
            DataCopyPad<half, PaddingMode::Compact>(ub, x, {1, 2, 0, 0, 0}, {});
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, ub, 1024);
}
