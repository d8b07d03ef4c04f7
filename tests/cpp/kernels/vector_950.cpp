// The 950's own calls on tensors. Each fills COUNT elements of a row of the result.
// lint: -U__NPU_ARCH__ -D__NPU_ARCH__=3510
#include "kernel_operator.h"

using namespace AscendC;

constexpr int ROW = 96;
constexpr int COUNT = 70;
constexpr int ROWS = 18;
constexpr BinaryConfig SCALAR_FIRST = {0};
constexpr DivConfig SUBNORMAL = {DivAlgo::PRECISION_0ULP_FTZ_FALSE};

extern "C" __global__ __aicore__ void calls(GM_ADDR xGm, GM_ADDR yGm)
{
    GlobalTensor<float> in;
    GlobalTensor<float> out;
    in.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(xGm));
    out.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(yGm));
    const LocalTensor<float> a(TPosition::VECCALC, 0, 3 * ROW);
    const LocalTensor<float> y(TPosition::VECCALC, 2048, ROWS * ROW);
    const LocalTensor<float> b = a[ROW];
    DataCopy(a, in, 3 * ROW);
    Duplicate(y, 0.0F, ROWS * ROW);
    PipeBarrier<PIPE_ALL>();

    Neg(y, a, COUNT);
    Truncate<float, RoundMode::CAST_FLOOR>(y[ROW], a, COUNT);
    AbsSub(y[2 * ROW], a, b, COUNT);
    Prelu(y[3 * ROW], a, b, COUNT);
    Subs(y[4 * ROW], 1, a, COUNT);
    Subs(y[5 * ROW], a, b[3], COUNT);
    Subs<float, true, SCALAR_FIRST>(y[6 * ROW], b[3], a, COUNT);
    Duplicate(y[7 * ROW], b[5], COUNT);
    Copy(y[8 * ROW], b, COUNT);
    Ands(y[9 * ROW].ReinterpretCast<int32_t>(), a.ReinterpretCast<int32_t>(), INT32_MAX, COUNT);
    Div<float, SUBNORMAL>(y[10 * ROW], a[2 * ROW], b, COUNT);
    Ors(y[11 * ROW].ReinterpretCast<int32_t>(), INT32_MIN, a.ReinterpretCast<int32_t>(), COUNT);

    FusedAbsSub(y[15 * ROW], a, b, COUNT);
    ExpSub(y[16 * ROW], a, b, COUNT);
    FusedExpSub(y[17 * ROW], b, a, COUNT);
    DeInterleave(y[13 * ROW], y[14 * ROW], a, 2 * COUNT);
    const LocalTensor<uint8_t> bits(TPosition::VECCALC, 16384, 32);
    Compare(bits, a, b, CMPMODE::LT, COUNT);
    PipeBarrier<PIPE_V>();
    Select(y[12 * ROW], bits, a, 0.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, ROW);

    PipeBarrier<PIPE_ALL>();
    DataCopy(out, y, ROWS * ROW);
}

extern "C" __global__ __aicore__ void takes_complex(GM_ADDR x)
{
    GlobalTensor<complex64> numbers;
    numbers.SetGlobalBuffer(reinterpret_cast<__gm__ complex64*>(x));
}

struct Sizes {
    int32_t rows;
};

extern "C" __global__ __aicore__ void reads_tiling(GM_ADDR x, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(Sizes, sizes, tiling);
    assert(sizes.rows == 0 && clz(5L) == 61 && bcnt1(5L) == 2);
}
