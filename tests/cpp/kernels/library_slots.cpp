// Calls of the library on ragged sizes, and with configs that change their results.
// x has SLOT floats, and each call writes a slot of y.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t SLOT = 256;
constexpr uint32_t SLOTS = 24;
constexpr uint32_t COUNT = 77;
using Floats = LocalTensor<float>;

template <typename T>
__aicore__ LocalTensor<T> Take(uint32_t count)
{
    TBuf<> buffer;
    GetTPipePtr()->InitBuffer(buffer, count * sizeof(T));
    return buffer.Get<T>();
}

template <typename T>
__aicore__ LocalTensor<T> First(LocalTensor<T> tensor, uint32_t count)
{
    tensor.SetSize(count);
    return tensor;
}

class Slots {
public:
    explicit Slots(const Floats& all) : all_(all) {}

    template <typename T = float>
    LocalTensor<T> Next()
    {
        return all_[SLOT * taken_++].ReinterpretCast<T>();
    }

private:
    Floats all_;
    uint32_t taken_ = 0;
};

__aicore__ void Activations(Slots& y, const Floats& x)
{
    // With no count, the sizes of the tensors decide. This scratch lies just before the result.
    const auto tmp = Take<uint8_t>(2 * 1024);
    const Floats sigmoids = tmp[1024].ReinterpretCast<float>();
    Sigmoid(sigmoids, First(x, COUNT), First(tmp, 1024));
    Adds(y.Next(), sigmoids, 0.0F, COUNT);
    Silu(y.Next(), x, COUNT);
    Swish(y.Next(), x, COUNT, 2.0F);
    Gelu(y.Next(), x, COUNT);
    FasterGelu(y.Next(), x, COUNT);
    FasterGeluV2(y.Next(), x, COUNT);
    SwiGLU(y.Next(), x[128], x, 2.0F, COUNT);
    GeGLU(y.Next(), First(x[128], COUNT), x);
    ReGlu(y.Next(), x[128], x, COUNT);
}

__aicore__ void Reductions(Slots& y, const Floats& x)
{
    const uint32_t shape[] = {5, 13};
    const Floats truths = y.Next();
    Sign(truths, x, 80);
    ClampMin(truths, truths, 0.0F, 80);
    ReduceMean<float, Pattern::Reduce::AR>(y.Next(), x, shape, true);
    ReduceProd<float, Pattern::Reduce::RA>(y.Next(), x, shape, true);
    ReduceMin<float, Pattern::Reduce::AR>(y.Next(), x, shape, true);
    const uint32_t twoRows[] = {2, 13};
    ReduceAny<float, Pattern::Reduce::RA>(y.Next(), truths, twoRows, true);
    ReduceAll<float, Pattern::Reduce::RA>(y.Next(), truths, twoRows, true);
}

constexpr SoftmaxConfig ROWS_OF_29 = {false, 2, 29};
constexpr AscendQuantConfig FIRST_45 = {45, 0, 0, 512};
constexpr TopKConfig SMALLEST = {TopKAlgo::MERGE_SORT, TopKOrder::SMALLEST};

__aicore__ void Configs(Slots& y, const Floats& x)
{
    const auto tmp = Take<uint8_t>(8192);
    SoftMax<float, false, false, ROWS_OF_29>(y.Next(), x, tmp, SoftMaxTiling{}, {2, 32, 2, 32});
    AscendQuant<float, false, FIRST_45>(y.Next<int8_t>(), x, tmp, 4.0F, 0.0F);
    const Floats values = y.Next();
    TopK<float, false, false, false, TopKMode::TOPK_NORMAL, SMALLEST>(
        values, y.Next<int32_t>(), x, {}, {}, tmp, 5, TopkTiling(), {1, 96, 96});
}

// Each row is the first 64 of x, eight times over, so that no piece is shifted.
__aicore__ void ShiftedSoftmax(Slots& y, const Floats& x)
{
    const auto rows = Take<half>(8 * 512);
    const auto expMax = Take<half>(8 * 16);
    Cast(rows, x, RoundMode::CAST_NONE, 64, 64, {1, 1, 4, 0});
    PipeBarrier<PIPE_V>();
    const Floats mean = y.Next();
    const Floats sum = y.Next();
    const Floats max = y.Next();
    SoftmaxFlashV3<half, float>(rows, mean, sum, max, rows, expMax, mean, sum, max, SoftMaxTiling{},
                                {8, 512, 8, 512});
    Cast(y.Next(), rows[7 * 512], RoundMode::CAST_NONE, 64);
}

// Three rows of 19, padded to 24. The flash forms take the next 72 of x as their second piece.
__aicore__ void Softmaxes(Slots& y, const Floats& x)
{
    const SoftMaxShapeInfo shape = {3, 24, 3, 19};
    const SoftMaxTiling tiling = {};
    const auto tmp = Take<uint8_t>(8192);
    const Floats sum = y.Next();
    const Floats max = y.Next();
    const Floats shares = y.Next();
    SoftMax<float>(shares, sum, max, x, tmp, tiling, shape);
    SimpleSoftMax<float>(y.Next(), sum, max, x, tmp, tiling, shape);
    LogSoftMax(y.Next(), sum, max, x, tmp, LogSoftMaxTiling{}, shape);
    SoftmaxGrad(y.Next(), x, shares, tmp, tiling, false, shape);
    SoftmaxGradFront(y.Next(), x, shares, tmp, tiling, shape);

    const Floats totals = y.Next();
    const Floats peaks = y.Next();
    const Floats factors = y.Next();
    SoftmaxFlash(y.Next(), totals, peaks, x[72], factors, sum, max, tmp, tiling, true, shape);
    SoftmaxFlashV2<float, true>(y.Next(), totals, peaks, x[72], factors, sum, max, tmp, tiling,
                                shape);
    PipeBarrier<PIPE_ALL>();
    AdjustSoftMaxRes(y.Next(), max, max.ReinterpretCast<uint32_t>().GetValue(8), 7.0F, shape);
}

// The first result is also the mask: three rows of 32 bytes, of which 24 count.
__aicore__ void Quantising(Slots& y, const Floats& x)
{
    const auto tmp = Take<uint8_t>(8192);
    const auto bytes = y.Next<int8_t>();
    AscendQuant(bytes, First(x, 93), tmp, 0.5F, 0.0F);
    DropOut(y.Next(), x, bytes.ReinterpretCast<uint8_t>(), tmp, 0.5F, {3, 24, 32});
    SelectWithBytesMask<float, int8_t, false>(y.Next(), x, 9.0F, bytes, tmp, {3, 24, 32});
    AscendAntiQuant<int8_t, half, false>(y.Next<half>(), First(bytes, 96), half(2), half(0.5), tmp,
                                         3);
    const auto words = y.Next<int32_t>();
    ArithProgression(words, -100, 3, 72);
    PipeBarrier<PIPE_V>();
    AscendDequant(y.Next(), words, x, tmp, {3, 24, 19});
}

#if __NPU_ARCH__ == 3510
constexpr QuantizeConfig QUANTISE = {QuantizePolicy::PER_CHANNEL, true, RoundMode::CAST_FLOOR};
constexpr DequantizeConfig BY_TOKEN = {QuantizePolicy::PER_TOKEN};
constexpr AntiQuantizeConfig BY_TENSOR = {QuantizePolicy::PER_TENSOR, true};

__aicore__ void Only950(Slots& y, const Floats& x)
{
    const Floats other = x[128];
    const auto bits = x.ReinterpretCast<int32_t>();
    const auto bytes = y.Next<int8_t>();
    Quantize<QUANTISE>(bytes, x, other, 3.0F, {3, 32});
    AntiQuantize<BY_TENSOR>(y.Next(), bytes, 0.5F, -3.0F, {3, 32});
    Dequantize<BY_TOKEN>(y.Next(), x, other, 0.0F, {3, 32});
    Hypot(y.Next(), x, other, COUNT);
    const Floats sine = y.Next();
    SinCos(sine, y.Next(), x, COUNT);
    BitwiseAnd(y.Next<int32_t>(), bits, bits[128], COUNT);
    BitwiseOr(y.Next<int32_t>(), bits, bits[128], COUNT);
    BitwiseXor(y.Next<int32_t>(), bits, bits[128], COUNT);
    BitwiseNot(y.Next<int32_t>(), bits, COUNT);
    LogicalAnd(y.Next<bool>(), x, other, COUNT);
    LogicalOr(y.Next<bool>(), x, other, COUNT);
    LogicalXor(y.Next<bool>(), x, other, COUNT);
    LogicalNot(y.Next<bool>(), x, COUNT);
    const Floats quotients = y.Next();
    Div(quotients, x, other, COUNT);
    PipeBarrier<PIPE_V>();
    IsInf(y.Next<bool>(), quotients, COUNT);
    IsNan(y.Next<bool>(), quotients, COUNT);
    LogicalOrs(y.Next<bool>(), x, 0.0F, COUNT);
}
#endif

#if __NPU_ARCH__ == 2002
// Two groups of 16 proposals, each sorted, and then merged.
__aicore__ void Proposals(Slots& y, const Floats& x)
{
    const Floats proposals = y.Next();
    const Floats groups = y.Next();
    const Floats merged = y.Next();
    const uint16_t lengths[4] = {16, 13, 0, 0};
    ProposalConcat(proposals, x, 2, 4);
    PipeBarrier<PIPE_V>();
    RpSort16(groups, proposals, 2);
    PipeBarrier<PIPE_V>();
    MrgSort4(merged, MrgSortSrcList<float>(groups, groups[128], {}, {}), {lengths, false, 0b11, 1});
    PipeBarrier<PIPE_V>();
    ProposalExtract(y.Next(), merged, 2, 4);

    const auto saturated = y.Next<half>();
    Duplicate(saturated, half(300), 13);
    PipeBarrier<PIPE_V>();
    AscendCUtils::SetOverflow(0);
    Mul(saturated, saturated, saturated, 13);
    AscendCUtils::SetOverflow(1);
}
#endif

extern "C" __global__ __aicore__ void calls(__gm__ float* x, __gm__ float* y, int group)
{
    TPipe pipe;
    GlobalTensor<float> in;
    GlobalTensor<float> out;
    in.SetGlobalBuffer(x);
    out.SetGlobalBuffer(y);
    const Floats source = Take<float>(SLOT);
    const Floats results = Take<float>(SLOTS * SLOT);
    DataCopy(source, in, SLOT);
    Duplicate(results, 0.0F, SLOTS * SLOT);
    PipeBarrier<PIPE_ALL>();
    Slots slots(results);
#if __NPU_ARCH__ == 3510
    Only950(slots, source);
#elif __NPU_ARCH__ == 2002
    Proposals(slots, source);
#else
    constexpr void (*GROUPS[])(Slots&, const Floats&) = {Activations,    Reductions, Configs,
                                                         ShiftedSoftmax, Softmaxes,  Quantising};
    GROUPS[group](slots, source);
#endif
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, results, SLOTS * SLOT);
}
