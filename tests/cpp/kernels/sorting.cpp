// Three ways to sort 96 scores.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int COUNT = 96;

extern "C" __global__ __aicore__ void sorting(GM_ADDR scores, GM_ADDR values, GM_ADDR indices,
                                              int way)
{
    GlobalTensor<float> scoresGm, valuesGm;
    GlobalTensor<int32_t> indicesGm;
    scoresGm.SetGlobalBuffer((__gm__ float*)scores);
    valuesGm.SetGlobalBuffer((__gm__ float*)values);
    indicesGm.SetGlobalBuffer((__gm__ int32_t*)indices);
    TPipe pipe;
    TBuf<> buffers[6];
    for (auto& buffer : buffers) {
        pipe.InitBuffer(buffer, GetSortLen<float>(COUNT) * sizeof(float));
    }
    auto src = buffers[0].Get<float>(), best = buffers[1].Get<float>();
    auto sorted = buffers[2].Get<float>(), tmp = buffers[3].Get<float>();
    auto given = buffers[4].Get<int32_t>(), found = buffers[5].Get<int32_t>();
    DataCopy(src, scoresGm, COUNT);
    CreateVecIndex(given, 0, COUNT);
    PipeBarrier<PIPE_ALL>();
    if (way == 0) {
        LocalTensor<float> concat;
        Concat(concat, src, tmp, COUNT / 16);
        Sort<float, true>(sorted, concat, given.ReinterpretCast<uint32_t>(), tmp, COUNT / 32);
    } else if (way == 1) {
        Sort32(tmp, src, given.ReinterpretCast<uint32_t>(), COUNT / 32);
        const uint32_t step = GetSortOffset<float>(32);
        const MrgSortSrcList<float> lists(tmp, tmp[step], tmp[2 * step], {});
        const uint16_t lengths[4] = {32, 32, 32, 0};
        uint32_t taken[4];
        MrgSort<float, true>(sorted, lists, lengths, taken, 0b111, 1);
        ascendc_assert(taken[0] == 32 || taken[1] == 32 || taken[2] == 32);
        MrgSort(sorted, lists, {lengths, false, 0b111, 1});
    }
    if (way == 2) {
        TopK<float, true>(best, found, src, given, {}, COUNT, TopkTiling(), {1, COUNT, COUNT});
    } else {
        Extract(best, found.ReinterpretCast<uint32_t>(), sorted, COUNT / 32);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(valuesGm, best, COUNT);
    DataCopy(indicesGm, found, COUNT);
}
