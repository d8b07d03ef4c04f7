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
    } else if (which == 13) {  // the padding takes each row into the next
        DataCopy(ub, x, NdDmaParams<int32_t, 2>{{{1, 3}, {1, 3}, {3, 2}, {0, 0}, {1, 0}}, 0});
    } else if (which == 14 || which == 15) {  // the rows interleave, and in 15 they meet
        DataCopy(ub, x, NdDmaParams<int32_t, 2>{{{1, 3}, {which == 14 ? 3U : 4U, 2}, {3, 3}}});
    } else if (which >= 16 && which <= 20) {
        SetLoopModePara({2, 1, 32, which == 20 ? 1 << 21 : 32, 0, 0}, DataCopyMVType::OUT_TO_UB);
        DataCopy(ub, x, 8);
        if (which != 16) {
            DataCopy(ub[which == 19 ? COUNT - 8 : 16], x, 8);  // the later copy
        }
        if (which == 18) {
            SetLoopModePara({2, 1, 32, 32, 0, 0}, DataCopyMVType::OUT_TO_UB);
            InitSocState();
        }
    } else {
        DataCopy(ub, x, COUNT);
    }
}

// The last core writes y, and then core 0 reads it in several dimensions.
void Reread(bool readsBefore, bool drops, const Local& ub, const Global& x, const Global& y)
{
    const NdDmaParams<int32_t, 2> box = {{{1, 16}, {1, 8}, {8, 2}}};
    if (GetBlockIdx() == 0 && readsBefore) {
        DataCopy(ub, y, box);
    }
    SyncAll();
    if (GetBlockIdx() == GetBlockNum() - 1) {
        DataCopy(ub, x, 8);
        PipeBarrier<PIPE_ALL>();
        DataCopy(y[16], ub, 8);  // the write
    }
    SyncAll();
    if (GetBlockIdx() == 0) {
        if (drops) {
            NdDmaDci();
        }
        DataCopy(ub, y, box);  // the second read
    }
}

void Update(__gm__ int32_t* y)
{
    const auto core = static_cast<int32_t>(GetBlockIdx());
    auto* words = reinterpret_cast<__gm__ uint32_t*>(y);
    WriteGmByPassDCache(y + 16 + AtomicAdd(y, 1), core + 1);
    AtomicMax(y + 1, core - 1);
    AtomicMin(y + 2, -core);
    AtomicAdd(reinterpret_cast<__gm__ float*>(y + 3), 0.5F);
    AtomicAdd(reinterpret_cast<__gm__ int64_t*>(y + 4), int64_t{1} << 31);
    AtomicCas(words + 6, 0U, 0xF0000000U + core);
    WriteGmByPassDCache(words + 24 + core, AtomicExch(words + 7, core + 7U));
    AtomicMax(words + 8, core == 1 ? 0x80000000U : 1U);
}

extern "C" __global__ __aicore__ void copies(GM_ADDR xGm, GM_ADDR yGm, int which)
{
    Global x;
    Global y;
    x.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(xGm));
    y.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(yGm));
    const Local ub(TPosition::VECCALC, 0, COUNT);
    if (which == 30) {
        Update(reinterpret_cast<__gm__ int32_t*>(yGm));
        return;
    }
    if (which == 29) {
        DataCopy(ub, y, 8);
        AtomicAdd(reinterpret_cast<__gm__ int32_t*>(yGm), 1);
        return;
    }
    if (which > 30) {
        Reread(which != 33, which == 32, ub, x, y);
        return;
    }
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
