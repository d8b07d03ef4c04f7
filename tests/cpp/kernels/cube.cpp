// A product of two 32 by 32 matrices, through each overload of the loads, Mmad and Fixpipe.
// It declares no kind of core, which is inferred.
#include "kernel_operator.h"

using namespace AscendC;

template <typename T, TPosition position>
__aicore__ inline LocalTensor<T> Take(TPipe& pipe, uint32_t count)
{
    TBuf<position> buffer;
    pipe.InitBuffer(buffer, count * sizeof(T));
    return buffer.template Get<T>();
}

__global__ __aicore__ void product(GM_ADDR aAddress, GM_ADDR bAddress, GM_ADDR biasAddress,
                                   GM_ADDR wordsAddress, GM_ADDR cAddress, int32_t load,
                                   int32_t multiply, int32_t store)
{
    GlobalTensor<half> a, b;
    GlobalTensor<float> bias, c;
    GlobalTensor<uint64_t> words;
    GlobalTensor<int8_t> bytes;
    a.SetGlobalBuffer((__gm__ half*)aAddress);
    b.SetGlobalBuffer((__gm__ half*)bAddress);
    bias.SetGlobalBuffer((__gm__ float*)biasAddress);
    words.SetGlobalBuffer((__gm__ uint64_t*)wordsAddress);
    c.SetGlobalBuffer((__gm__ float*)cAddress);
    bytes.SetGlobalBuffer((__gm__ int8_t*)cAddress);
    TPipe pipe;
    auto a1 = Take<half, TPosition::A1>(pipe, 1024);
    auto b1 = Take<half, TPosition::B1>(pipe, 1024);
    auto bias1 = Take<float, TPosition::C1>(pipe, 32);
    auto words1 = Take<uint64_t, TPosition::C1>(pipe, 32);
    auto a2 = Take<half, TPosition::A2>(pipe, 1024);
    auto b2 = Take<half, TPosition::B2>(pipe, 1024);
    auto bias2 = Take<float, TPosition::C2>(pipe, 32);
    auto words2 = Take<uint64_t, TPosition::C2PIPE2GM>(pipe, 32);
    auto sums = Take<float, TPosition::CO1>(pipe, 1024);

    DataCopy(a1, a, Nd2NzParams(1, 32, 32, 0, 32, 32, 1, 0));
    DataCopy(b1, b, {1, 32, 32, 0, 32, 32, 1, 0});
    DataCopy(bias1, bias, 32);
    DataCopy(words1, words, 32);
    PipeBarrier<PIPE_ALL>();
    DataCopy(bias2, bias1, {1, 2, 0, 0});
    DataCopy(words2, words1, 32);

    LoadData3DParamsV2<half> whole;
    whole.l1H = 1;
    whole.l1W = whole.channelSize = whole.kExtension = whole.mExtension = 32;
    if (load == 4) {
        LoadData(a2, a1, LoadData2DParamsV2(0, 0, 2, 2, 2, 2, false, 0));
        LoadData(b2, b1, LoadData2DParamsV2(0, 0, 2, 2, 2, 2, true, 0));
    } else if (load == 0) {
        for (int row = 0; row < 2; ++row) {
            LoadData(a2[512 * row], a1, {row, 2, 2, 0, 0, false, false});
            LoadDataWithTranspose(b2[512 * row], b1, {row, 2, 2, 0, 0});
        }
    } else if (load == 1) {
        LoadData(a2, a1, whole);
        LoadData(b2, b1, whole);
    } else if (load == 2) {
        LoadData3DParamsV2Pro packed;
        packed.channelSize = 32;
        packed.extConfig = 32 << 16 | 32;
        SetFmatrix(1, 32, whole.padList, FmatrixMode::FMATRIX_LEFT);
        LoadData(a2, a1, packed);
        LoadData<half>(b2, b1, packed);
    } else {
        Fill(a2, {2, 2, 0, 2.0});
        InitConstValue(b2, InitConstValueParams<half>(1, 4, 0, 0.5));
    }
    PipeBarrier<PIPE_ALL>();

    SetHF32Mode(multiply == 3);
    if (multiply == 0) {
        Mmad(sums, a2, b2, {32, 32, 32, 0, false, true});
    } else if (multiply == 1) {
        Mmad(sums, a2, b2, bias2, {32, 32, 32, 0, false, false});
    } else if (multiply == 4) {  // unit flags in place of a barrier
        Mmad(sums, a2, b2, {32, 32, 32, 3, false, true});
        FixpipeParamsV220 rows(32, 32, 32, 32, false);
        rows.unitFlag = 3;
        Fixpipe(c, sums, rows);
        return;
    } else {
        Mmad(sums, a2, b2, {32, 32, 32, false, 0, false, false, false});
        PipeBarrier<PIPE_M>();
        Mmad(sums, a2, b2, {32, 32, 32, true, 0, false, false, false});
    }
    PipeBarrier<PIPE_ALL>();

#if __NPU_ARCH__ == 3510
    FixpipeParamsArch3510<> ownRows(32, 32, 32, 32);
    FixpipeParamsC310<CO2Layout::NZ> ownStrips(32, 32, 32, 512);
#else
    FixpipeParams<float> ownRows{2, 64, 0, 32}, ownStrips{2, 64, 0, 0};
    ownRows.nz2ndParams = {true, 1, 0, 0, 32};
#endif
    SetFixpipeNz2ndFlag(1, 0, 0);
    SetFixpipePreQuantFlag(words.GetValue(0));
    SetFixPipeConfig(words2);
    switch (store) {
        case 0:
            Fixpipe(c, sums, {32, 32, 32, 32, false});
            break;
        case 1:
            Fixpipe(c, sums, ownRows);
            break;
        case 2:
            DataCopy(c, sums, DataCopyCO12DstParams(32, 32, 32, 32, NoQuant, 0, false, true));
            break;
        case 3:
            Fixpipe<float, float, CFG_NZ>(c, sums, FixpipeParamsV220(32, 32, 32, 64, true));
            break;
        case 4:
            Fixpipe(bytes, sums, words1, {32, 32, 32, 32, false, VQF322B8_PRE});
            break;
        case 5:
            DataCopy(bytes, sums,
                     DataCopyCO12DstParams(32, 32, 32, 32, VQF322B8_PRE, 0, false, true));
            break;
        case 6:
            DataCopy(bytes, sums,
                     DataCopyCO12DstParams(32, 32, 32, 32, QF322B8_PRE, 0, false, true));
            break;
        case 8:
            Fixpipe<float, float, CFG_NZ>(c, sums, ownStrips);
            break;
        default:
            Fixpipe(c, sums, {32, 32, 32, 32, false, QuantMode_t::QF322F32_PRE});
    }
}
