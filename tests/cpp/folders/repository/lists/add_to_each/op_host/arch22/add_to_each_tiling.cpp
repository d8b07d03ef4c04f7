// lint: -Itests/cpp/folders/repository -Itests/cpp/folders/repository/common/inc
#include "lists/list_common/op_host/list_tiling.h"

namespace optiling {
static ge::graphStatus TileAddToEach(gert::TilingContext* context)
{
    const gert::Tensor* amounts = context->GetRequiredInputTensor(1);
    int64_t sum = 0;
    for (int64_t index = 0; index < amounts->GetShapeSize(); index++) {
        sum += amounts->GetData<int64_t>()[index];
    }
    ListTiling tiling;
    tiling.set_longest(ListMeasure().Longest(context, 0));
    tiling.set_amount(sum * *context->GetAttrs()->GetAttrPointer<int64_t>(0));
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

REGISTER_TILING_DATA_CLASS(AddToEach, ListTiling)
IMPL_OP_OPTILING(AddToEach).Tiling(TileAddToEach);
}  // namespace optiling
