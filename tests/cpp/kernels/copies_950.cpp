// The 950's copies and mutexes. x holds 0, 1, 2 and so on, and y gets the first 256 words of UB.
// lint: -U__NPU_ARCH__ -D__NPU_ARCH__=3510
#include "kernel_operator.h"

using namespace AscendC;

constexpr int COUNT = 256;
constexpr NdDmaConfig NEAREST = {true};
using Local = LocalTensor<int32_t>;
using Global = GlobalTensor<int32_t>;

void CopyIn(int which, const Local& ub, const Global& x)
{
    const NdDmaParams<int32_t, 2> padded = {{{1, 10}, {1, 6}, {3, 2}, {1, 2}, {2, 1}}, -7};
    if (which == 0) {
        DataCopy(ub, x, padded);
    } else if (which == 1) {
        DataCopy<int32_t, 2, NEAREST>(ub, x, padded);
    } else if (which == 2) {  // reverses the axes of (2, 3, 2, 3, 2)
        DataCopy(
            ub, x,
            MultiCopyParams<int32_t, 5>{{{36, 12, 6, 2, 1}, {1, 2, 6, 12, 36}, {2, 3, 2, 3, 2}}});
    } else if (which == 3) {
        DataCopy(ub, x, NdDmaParams<int32_t, 3>{{{0, 1, 0}, {1, 5, 15}, {5, 3, 2}}});
    } else if (which == 4) {
        DataCopy(ub, x, NdDmaParams<int32_t, 2>{{{1, 255}, {1, 2}, {2, 2}}});
    } else if (which == 5 || which == 6) {
        DataCopyPad<int32_t, PaddingMode::Compact>(ub, x, {3, 12, 8, 0, 0}, {which == 5, 0, 0, -7});
    } else if (which == 7) {
        SetLoopModePara({2, 3, 40, 32, 400, 96}, DataCopyMVType::OUT_TO_UB);
        DataCopy(ub, x, 8);
        ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
        DataCopy(ub[16], x, 8);
    } else {
        DataCopy(ub, x, COUNT);
    }
}

extern "C" __global__ __aicore__ void copies(GM_ADDR xGm, GM_ADDR yGm, int which)
{
    Global x;
    Global y;
    x.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(xGm));
    y.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(yGm));
    const Local ub(TPosition::VECCALC, 0, COUNT);
    const MutexID id = AllocMutexID();
    Mutex::Lock<PIPE_V>(id);
    Duplicate(ub, 0, COUNT);
    Mutex::Unlock<PIPE_V>(id);

    Mutex::Lock<PIPE_MTE2>(id);
    if (which == 9) {  // too early
        Mutex::Unlock<PIPE_MTE2>(id);
    }
    CopyIn(which, ub, x);
    if (which != 9 && which != 10) {
        Mutex::Unlock<PIPE_MTE2>(id);
    }

    Mutex::Lock<PIPE_MTE3>(id);
    if (which == 8) {
        SetLoopModePara({2, 1, 64, 100, 0, 0}, DataCopyMVType::UB_TO_OUT);
        DataCopyPad<int32_t, PaddingMode::Compact>(y, ub, {3, 12, 0, 4, 0});
        ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
    } else {
        DataCopy(y, ub, COUNT);
    }
    if (which == 11) {
        Mutex::Unlock<PIPE_V>(id);
    } else if (which != 12) {
        Mutex::Unlock<PIPE_MTE3>(id);
    }
    ReleaseMutexID(id);
}
