// C = 2 A B + bias, by two objects. Each core that makes the calls takes a band of rows.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

using Input = MatmulType<TPosition::GM, CubeFormat::ND, half, true>;
using Output = MatmulType<TPosition::GM, CubeFormat::ND, float>;

constexpr auto FIXED = GetMatmulApiTiling<Input, Input, Output, Output>(
    GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{0, 0, 0, 48, 64, 16}));

extern "C" __global__ __aicore__ void twice(__gm__ half* a, __gm__ half* b, __gm__ float* bias,
                                            __gm__ float* c, TCubeTiling tiling)
{
    TPipe pipe;
    Matmul<Input, Input, Output> first;
    Matmul<Input, Input, Output, Output, FIXED> second;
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

    second.SetSingleShape(rows, tiling.N, tiling.Ka);
    second.SetTensorA(left);
    second.SetTensorB(right, true);
    second.IterateAll(result, 1);
    second.End();
}
