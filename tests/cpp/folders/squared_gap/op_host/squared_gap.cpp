#include <algorithm>

#include "register/op_def_registry.h"
#include "squared_gap_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint64_t GRAIN_BYTES = 512;  // shares and steps are multiples of this
constexpr uint64_t MOST_BUFFERS = 6;   // three queues of two

static uint64_t PartsOf(uint64_t whole, uint64_t part) { return (whole + part - 1) / part; }

static ge::graphStatus PlanSquaredGap(gert::TilingContext* context)
{
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape != context->GetInputShape(1)->GetStorageShape() || shape.GetShapeSize() <= 0) {
        return ge::GRAPH_FAILED;
    }
    platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const uint64_t total = shape.GetShapeSize();
    const uint64_t grain =
        GRAIN_BYTES / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t share = PartsOf(PartsOf(total, grain), chip.GetCoreNumAiv()) * grain;
    const uint64_t step = std::min(share, ubBytes / MOST_BUFFERS / GRAIN_BYTES * grain);
    if (step == 0) {
        return ge::GRAPH_FAILED;
    }

    SquaredGapTiling plan;
    plan.set_step(step);
    plan.set_total(total);
    plan.set_share(share);
    plan.set_buffers(share > step ? 2 : 1);
    gert::TilingData* raw = context->GetRawTilingData();
    plan.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(plan.GetDataSize());
    context->SetBlockDim(PartsOf(total, share));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;  // no SetTilingKey: the key stays 0
}
}  // namespace optiling

namespace ge {
static graphStatus ShapeOfGap(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus TypeOfGap(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
}  // namespace ge

namespace ops {
class SquaredGap : public OpDef {
public:
    explicit SquaredGap(const char* name) : OpDef(name)
    {
        Describe(Input("a"));
        Describe(Input("b"));
        Describe(Output("gap"));
        SetInferShape(ge::ShapeOfGap).SetInferDataType(ge::TypeOfGap);
        AICore().SetTiling(optiling::PlanSquaredGap).AddConfig("ascend910b");
    }

private:
    static void Describe(OpParamDef& tensor)
    {
        tensor.ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    }
};

OP_ADD(SquaredGap);
}  // namespace ops
