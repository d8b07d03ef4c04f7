// Each of the library's math calls writes a row of y. Some are taken by their addresses.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int COUNT = 21;
constexpr int ROW = 24;
constexpr int ROWS = 40;
using Floats = LocalTensor<float>;
using Unary = void(const Floats&, const Floats&, uint32_t);

template <Unary*... calls>
__aicore__ int EachIntoARow(const Floats& rows, const Floats& x)
{
    int row = 0;
    (calls(rows[ROW * row++], x, COUNT), ...);
    return row;
}

__aicore__ void Common(const Floats& rows, const Floats& x, const LocalTensor<uint8_t>& tmp)
{
    int row =
        EachIntoARow<Acos, Asin, Asinh, Atan, Atanh, Ceil, Cos, Cosh, Digamma, Erf, Erfc, Floor,
                     Frac, Lgamma, Log, Log10, Log2, Round, Sign, Sin, Sinh, Tan, Tanh, Trunc>(rows,
                                                                                               x);
    const auto next = [&] { return rows[ROW * row++]; };
    Acosh(next(), rows[7 * ROW], tmp, COUNT);
    Power(next(), x, x, tmp);
    Power(next(), x, 3.0F, COUNT);
    Power<float, false>(next(), 3.0F, x);
    Fmod(next(), rows, x, tmp, COUNT);
    ClampMax(next(), x, tmp, 0.5F, COUNT);
    ClampMin(next(), x, 0.5F, COUNT);
    Exp<float, 1>(next(), x, tmp, COUNT);
    Exp<float, 200>(next(), x, COUNT);
    Axpy(next(), x, 2.0F, tmp, COUNT);
    Xor(next().ReinterpretCast<int16_t>(), x.ReinterpretCast<int16_t>(),
        rows[11 * ROW].ReinterpretCast<int16_t>(), 2 * COUNT);
}

#if __NPU_ARCH__ == 3510
constexpr SinConfig ANY_ANGLE = {SinAlgo::RADIAN_REDUCTION};

__aicore__ void Only950(const Floats& rows, const Floats& x, const LocalTensor<uint8_t>& tmp)
{
    const LocalTensor<bool> truths = tmp.ReinterpretCast<bool>();
    Clamp(rows, x, 0.25F, 0.5F, COUNT);
    Fma(rows[ROW], x, x, rows, COUNT);
    Rint(rows[2 * ROW], x, COUNT);
    LogicalAnds(truths, rows[2 * ROW], 0.5F, COUNT);
    Where(rows[3 * ROW], x, -1.0F, truths, COUNT);
    IsFinite(rows[4 * ROW], x, COUNT);
    Muls(rows[5 * ROW], x, 0x1p80F, COUNT);
    PipeBarrier<PIPE_V>();
    Sin<float, false, ANY_ANGLE>(rows[5 * ROW], rows[5 * ROW], COUNT);
}
#endif

extern "C" __global__ __aicore__ void math(GM_ADDR x, GM_ADDR y)
{
    TPipe pipe;
    TBuf<> source;
    TBuf<> result;
    TBuf<> scratch;
    pipe.InitBuffer(source, ROW * sizeof(float));
    pipe.InitBuffer(result, ROWS * ROW * sizeof(float));
    pipe.InitBuffer(scratch, 2048);
    GlobalTensor<float> in;
    GlobalTensor<float> out;
    in.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    out.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    const Floats rows = result.Get<float>();
    DataCopy(source.Get<float>(), in, ROW);
    Duplicate(rows, 1.0F, ROWS * ROW);
    PipeBarrier<PIPE_ALL>();
#if __NPU_ARCH__ == 3510
    Only950(rows, source.Get<float>(), scratch.Get<uint8_t>());
#else
    Common(rows, source.Get<float>(), scratch.Get<uint8_t>());
#endif
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, rows, ROWS * ROW);
}
