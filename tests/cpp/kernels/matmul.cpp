// C = 2 A B + bias, by two objects. Each core that makes the calls takes a band of rows.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

using Input = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
using Output = MatmulType<TPosition::GM, CubeFormat::ND, float>;

constexpr auto FIXED = GetMatmulApiTiling<Input, Input, Output, Output>(
    GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{0, 0, 0, 48, 64, 16}));

#ifdef ASCENDC_CUBE_ONLY
// A block of B, which is transposed and has rows of `k` elements.
void CopyB(const LocalTensor<int8_t>& dst, const __gm__ void* gm, int row, int column, int rows,
           int columns, uint64_t k, uint64_t /*data*/)
{
    GlobalTensor<half> b;
    b.SetGlobalBuffer((__gm__ half*)gm + column * FIXED.baseN * k + row * FIXED.baseK);
    const Nd2NzParams block(1, columns, rows, 0, k, (columns + 15) / 16 * 16, 1, 0);
    DataCopy(dst.ReinterpretCast<half>(), b, block);
}
using Copies = MatmulCallBackFunc<nullptr, nullptr, CopyB>;
#else
using Copies = MatmulCallBackFunc<>;
#endif

extern "C" __global__ __aicore__ void twice(__gm__ half* a, __gm__ half* b, __gm__ float* bias,
                                            __gm__ float* c, TCubeTiling tiling)
{
    TPipe pipe;
    Matmul<Input, Input, Output> first;
    Matmul<Input, Input, Output, Output, FIXED, Copies> second;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), first, &tiling, second, &tiling);

    const int64_t row = GetBlockIdx() * tiling.singleCoreM;
    const int64_t rows = Std::min<int64_t>(tiling.singleCoreM, tiling.M - row);
    GlobalTensor<half> left, right;
    GlobalTensor<float> biases, result;
    left.SetGlobalBuffer(a + row * tiling.Ka);
    right.SetGlobalBuffer(b);
    biases.SetGlobalBuffer(bias);
    result.SetGlobalBuffer(c + row * tiling.N);

    first.SetTail(rows);
    first.SetTensorA(left);
    first.SetTensorB(right, true);
    first.SetBias(biases);
    while (first.Iterate()) {
        first.GetTensorC(result);
    }
    first.End();

    second.SetUserDefInfo(tiling.Kb);
    second.SetSingleShape(rows, tiling.N, tiling.Ka);
    second.SetTensorA(left);
    second.SetTensorB(right, true);
    second.IterateAll(result, 1);
    second.End();
}
