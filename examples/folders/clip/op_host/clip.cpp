// y = min(max(x, low), high), laid out as msopgen makes a project: the whole host side is here.
#include <algorithm>

#include "clip_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
constexpr uint64_t GRAIN_BYTES = 512;  // a core's share and a tile are multiples of this
constexpr uint64_t BUFFERS = 4;        // two each for x and y

static uint64_t CeilDiv(uint64_t whole, uint64_t part) { return (whole + part - 1) / part; }

static ge::graphStatus TileClip(gert::TilingContext* context)
{
    const uint64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const float low = *context->GetAttrs()->GetAttrPointer<float>(0);
    const float high = *context->GetAttrs()->GetAttrPointer<float>(1);
    if (total == 0 || low > high) {
        return ge::GRAPH_FAILED;
    }

    platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint64_t grain =
        GRAIN_BYTES / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t coreLength = CeilDiv(CeilDiv(total, grain), chip.GetCoreNumAiv()) * grain;

    ClipTiling tiling;
    tiling.set_totalLength(total);
    tiling.set_coreLength(coreLength);
    tiling.set_tileLength(std::min(coreLength, ubBytes / BUFFERS / GRAIN_BYTES * grain));
    tiling.set_low(low);
    tiling.set_high(high);
    gert::TilingData* raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());

    context->SetBlockDim(CeilDiv(total, coreLength));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
}  // namespace optiling

namespace ge {
static graphStatus InferClipShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus InferClipDataType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
}  // namespace ge

namespace ops {
class Clip : public OpDef {
public:
    explicit Clip(const char* name) : OpDef(name)
    {
        HalfOrFloat(Input("x").ParamType(REQUIRED));
        HalfOrFloat(Output("y").ParamType(REQUIRED));
        Attr("low").AttrType(OPTIONAL).Float(0.0f);
        Attr("high").AttrType(OPTIONAL).Float(6.0f);
        SetInferShape(ge::InferClipShape).SetInferDataType(ge::InferClipDataType);
        AICore().SetTiling(optiling::TileClip).AddConfig("ascend910b");
    }

private:
    static void HalfOrFloat(OpParamDef& tensor)
    {
        tensor.DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    }
};

OP_ADD(Clip);
}  // namespace ops
