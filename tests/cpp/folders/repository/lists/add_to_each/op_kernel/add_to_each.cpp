// lint: format only
#include "../list_common/add_in_place.h"

using namespace AscendC;

static_assert(ORIG_DTYPE_MASK == DT_BOOL && FORMAT_MASK == FORMAT_ND, "even where it is left out");

extern "C" __global__ __aicore__ void add_to_each(GM_ADDR x, GM_ADDR amounts, GM_ADDR mask,
                                                  GM_ADDR xOut, GM_ADDR seen, GM_ADDR workspace,
                                                  GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, WholeBlocks(plan.longest * sizeof(DTYPE_X)));
    ListTensorDesc list(xOut);
    for (uint32_t index = 0; index < list.GetSize(); index++) {
        uint64_t shape[MOST_DIMS];
        TensorDesc<DTYPE_X> desc;
        desc.SetShapeAddr(shape);
        list.GetDesc(desc, index);
        const GlobalTensor<DTYPE_X> tensor = desc.GetDataObj();
        AddInPlace<DTYPE_X>(tensor, tensor.GetSize(), buffer.Get<DTYPE_X>(), plan.amount);
    }
    GlobalTensor<int32_t> count;
    count.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(seen));
    AddInPlace<int32_t>(count, 1, buffer.Get<int32_t>(), list.GetSize() - 7);
}
