// The cores share out the rows. A row that is too long for UB is cut into tiles.
#include <algorithm>

#include "../op_kernel/scale_shift_tiling_data.h"
#include "../op_kernel/scale_shift_tiling_key.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr size_t INPUT_X = 0;
constexpr size_t INPUT_BIAS = 1;
constexpr size_t ATTR_SCALE = 0;
constexpr uint64_t BLOCK_BYTES = 32;

static uint64_t CeilDiv(uint64_t whole, uint64_t part) { return (whole + part - 1) / part; }

static ge::graphStatus TileScaleShift(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(INPUT_X)->GetStorageShape();
    OP_CHECK_IF(shape.GetDimNum() == 0 || shape.GetShapeSize() == 0,
                OP_LOGE(context, "x must have at least one row and one column"),
                return ge::GRAPH_FAILED);
    const int64_t columns = shape.GetDim(shape.GetDimNum() - 1);
    const int64_t rows = shape.GetShapeSize() / columns;

    const gert::StorageShape* bias = context->GetOptionalInputShape(INPUT_BIAS);
    const bool hasBias = bias != nullptr;
    OP_CHECK_IF(hasBias && bias->GetStorageShape().GetShapeSize() != columns,
                OP_LOGE(context, "bias must have %ld elements, one for each column", columns),
                return ge::GRAPH_FAILED);

    platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint64_t buffers = hasBias ? 5 : 4;  // two each for x and y, and one for the bias
    const uint64_t elementsInBlock =
        BLOCK_BYTES / ge::GetSizeByDataType(context->GetInputDesc(INPUT_X)->GetDataType());
    const uint64_t tileBlocks =
        std::min(CeilDiv(columns, elementsInBlock), ubBytes / buffers / BLOCK_BYTES);

    auto* tiling = context->GetTilingData<ScaleShiftTiling>();
    tiling->rows = rows;
    tiling->columns = columns;
    tiling->coreRows = CeilDiv(rows, chip.GetCoreNumAiv());
    tiling->tileColumns = tileBlocks * elementsInBlock;
    tiling->scale = *context->GetAttrs()->GetAttrPointer<float>(ATTR_SCALE);

    context->SetBlockDim(CeilDiv(rows, tiling->coreRows));
    context->SetTilingKey(GET_TPL_TILING_KEY(hasBias));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(ScaleShift).Tiling(TileScaleShift);
}  // namespace optiling
