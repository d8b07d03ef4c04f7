// Matmul's other calls, from a vector core. test_matmul.py has the Python twin of each part.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

constexpr int M = 20;
constexpr int N = 18;
constexpr int K = 44;

template <typename T, LayoutMode layout = LayoutMode::NONE>
using InGm = MatmulType<TPosition::GM, CubeFormat::ND, T, false, layout>;
template <typename T>
using Batched = InGm<T, LayoutMode::NORMAL>;

template <typename T>
GlobalTensor<T> At(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

template <typename T, typename Object>
Object& Given(Object& matmul, GM_ADDR a, GM_ADDR b)
{
    matmul.SetTensorA(At<T>(a));
    matmul.SetTensorB(At<T>(b));
    return matmul;
}

extern "C" __global__ __aicore__ void settings(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR more,
                                               TCubeTiling tiling, int part)
{
    TPipe pipe;
    Matmul<InGm<half>, InGm<half>, InGm<float>> halves;
    Matmul<InGm<int8_t>, InGm<int8_t>, InGm<half>, InGm<int32_t>> bytes;
    Matmul<InGm<float>, InGm<float>, InGm<float>> floats;
    Matmul<Batched<half>, Batched<half>, Batched<float>> batches;
    if (part == 7) {  // the cube core's own modes hold for the products that it serves
        SetHF32Mode(HF32Mode::ENABLE);
        SetHF32TransMode(HF32TransMode::NEAREST_ZERO);
        SetMMLayoutTransform(true);
    }
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), halves, &tiling, bytes, &tiling, floats, &tiling,
                      batches, &tiling);
    if (GetBlockIdx() != 0) {
        return;
    }
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 2 * M * N * sizeof(float));
    const auto local = buffer.Get<float>();

    if (part == 0) {
        halves.SetOrgShape(M + 3, N + 5, K + 7);
        halves.SetSingleShape(M, N, K);
        halves.SetTail(-1, N - 1);
        halves.SetBias(At<float>(more));
        halves.DisableBias();
        Given<half>(halves, a, b).IterateAll<false>(At<float>(c), 0, false, true);
        halves.WaitIterateAll();
    } else if (part == 1) {
        bytes.SetQuantScalar(__builtin_bit_cast(uint32_t, 0.25F));
        Given<int8_t>(bytes, a, b).IterateAll(At<half>(c));
    } else if (part == 2) {
        bytes.SetQuantVector(At<uint64_t>(more));
        Given<int8_t>(bytes, a, b).IterateAll(At<half>(c));
    } else if (part == 3 || part == 7) {
        floats.SetHF32(part == 3, 1);
        Given<float>(floats, a, b).IterateAll(At<float>(c));
    } else if (part == 4) {
        Given<half>(batches, a, b).IterateBatch<false, true>(At<float>(c), 2, 1, false);
        batches.WaitIterateBatch();
    } else if (part == 5) {
        batches.SetWorkspace(At<float>(more));
        Given<half>(batches, a, b).IterateNBatch<false>(2, 1, 1, false);
        batches.GetBatchTensorC<false>(local, 1, 1);
        DataCopy(local[M * N], batches.GetBatchTensorC<false>(1, 1), M * N);
    } else {
        halves.SetWorkspace(At<float>(more));
        Given<half>(halves, a, b).Iterate<false>();
        halves.GetTensorC<false>(local, 0, true);
        halves.WaitGetTensorC();
        Muls(local, local, -1.0F, 32 * N);
        DataCopy(local[32 * N], halves.GetTensorC<false>(), (2 * M - 32) * N);
    }
    if (part == 5 || part == 6) {
        PipeBarrier<PIPE_ALL>();
        DataCopy(At<float>(c), local, 2 * M * N);
    }
}
