// Operators that do nothing but call the utilities, and give the results as tiling fields.
#include "graph/utils/type_utils.h"
#include "infershape_broadcast_util.h"
#include "log/log.h"
#include "op_common/op_host/infershape_reduce_util.h"
#include "op_host/tiling_base_class.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
#include "register/register_types.h"
#include "register/tilingdata_base.h"
#include "securec.h"
#include "tiling/tiling_api.h"
#include "util/bfloat16.h"
#include "util/fp16.h"
#include "util/math_util.h"

namespace optiling {

enum class OPBASE_API Exported { ONE };
class FMK_FUNC_HOST_VISIBILITY Visible {};

BEGIN_TILING_DATA_DEF(Results)
TILING_DATA_FIELD_DEF_ARR(int64_t, 4, values);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Utility, Results)

using namespace Ops::Base;

ge::graphStatus Give(gert::TilingContext* context, int64_t first, int64_t second = 0,
                     int64_t third = 0, int64_t fourth = 0)
{
    int64_t values[] = {first, second, third, fourth};
    Results results;
    results.set_values(values);
    gert::TilingData* raw = context->GetRawTilingData();
    results.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(results.GetDataSize());
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

// Each step adds its digit, and the step whose digit is `failing` fails.
class Steps : public TilingBaseClass {
public:
    Steps(gert::TilingContext* context, int64_t failing)
        : TilingBaseClass(context), failing_(failing)
    {
    }

    int64_t digits = 0;

private:
    ge::graphStatus Take(int64_t digit)
    {
        digits = digits * 10 + digit;
        return digit == failing_ ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
    }

    ge::graphStatus GetShapeAttrsInfo() override { return Take(1); }
    ge::graphStatus GetPlatformInfo() override { return Take(2); }
    bool IsCapable() override { return Take(3) == ge::GRAPH_SUCCESS; }
    ge::graphStatus DoOpTiling() override { return Take(4); }
    ge::graphStatus DoLibApiTiling() override { return Take(5); }
    ge::graphStatus GetWorkspaceSize() override { return Take(6); }
    ge::graphStatus PostTiling() override { return Take(7); }
    uint64_t GetTilingKey() const override { return digits; }

    int64_t failing_;
};

ge::graphStatus Tile(gert::TilingContext* context)
{
    const std::string topic = context->GetAttrs()->GetStr(0);
    const int64_t a = *context->GetAttrs()->GetInt(1);
    const int64_t b = *context->GetAttrs()->GetInt(2);
    if (topic == "division") {
        return Give(context, CeilDiv(a, b), FloorDiv(a, b), CeilAlign(a, b), FloorAlign(a, b));
    }
    if (topic == "length") {
        uint32_t length = 0;
        const ge::DataType dtype = context->GetInputDesc(0)->GetDataType();
        const bool isKnown = ge::TypeUtils::GetDataTypeLength(dtype, length);
        return Give(context, isKnown, length,
                    ge::TypeUtils::SerialStringToDataType(ToString(dtype)) == dtype);
    }
    if (topic == "halves") {
        const float value = static_cast<float>(a) / static_cast<float>(b);
        return Give(context, fp16_t(value).val, bfloat16(value).value);
    }
    if (topic == "steps") {
        Steps steps(context, a);
        const ge::graphStatus status = steps.DoTiling();
        return Give(context, steps.digits, status == ge::GRAPH_SUCCESS,
                    status == ge::GRAPH_PARAM_INVALID);
    }
    if (topic == "bounds") {
        const int64_t source[2] = {0x0102030405060708, 0};
        int64_t copied = -1;
        int64_t filled = 0;
        const errno_t copy = memcpy_s(&copied, a, source, b);
        const errno_t fill = memset_s(&filled, a, 1, b);
        return Give(context, copy == EOK, copied, fill == EOK, filled);
    }
    if (topic == "logs") {
        int calls = 0;
        OP_LOGD(context, "%d", ++calls);
        OP_CHECK_IF(a == 1, OP_LOGE(context, "%ld rows are too few", a), return ge::GRAPH_FAILED);
        OP_CHECK_IF(a == 2,
                    OP_LOGE_FOR_INVALID_SHAPE(
                        context->GetNodeName(), "x",
                        ToString(context->GetInputShape(0)->GetStorageShape()), "[4]"),
                    return ge::GRAPH_FAILED);
        return Give(context, calls);
    }
    if (topic == "private") {
        return Give(context, *context->GetAttrs()->GetInt(3));
    }
    if (topic == "tanh") {
        uint32_t most = 0;
        uint32_t least = 0;
        AscendC::GetTanhMaxMinTmpSize(ge::Shape({a, b}), 2, false, most, least);
        return Give(context, most, least);
    }
    if (topic == "scratch") {
        uint32_t most = 0;
        uint32_t least = 0;
        AscendC::GetTopKMaxMinTmpSize(a, 1, 1, false, false, AscendC::TopKMode::TOPK_NORMAL, true,
                                      ge::DT_FLOAT, AscendC::TopKConfig(), most, least);
        return Give(context, most, least);
    }
    matmul_tiling::MultiCoreMatmulTiling matmul;
    matmul.SetShape(a, a, b);
    TCubeTiling cube;
    matmul.SetDim(4);
    const int64_t status = matmul.GetTiling(cube);
    int32_t cores = 0, mCores = 0, nCores = 0;
    matmul.GetCoreNum(cores, mCores, nCores);
    return Give(context, status, cores, cube.get_singleCoreM(), nCores);
}

IMPL_OP_OPTILING(Utility).Tiling(Tile).PrivateAttr("hidden", int64_t{7});

}  // namespace optiling

namespace ops {

struct Utility : OpDef {
    explicit Utility(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("other").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("topic").AttrType(OPTIONAL).String("");
        Attr("a").AttrType(OPTIONAL).Int(0);
        Attr("b").AttrType(OPTIONAL).Int(0);
        AICore().AddConfig("ascend910b");
    }
};

struct Reduction : OpDef {
    explicit Reduction(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Input("axes")
            .ParamType(REQUIRED)
            .ValueDepend(REQUIRED)
            .DataType({ge::DT_INT32})
            .Format({ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
        Attr("keep_dims").AttrType(OPTIONAL).Bool(false);
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(Utility);
OP_ADD(Reduction);
IMPL_OP_INFERSHAPE(Utility).InferShape(Ops::Base::InferShape4Broadcast);
IMPL_OP_INFERSHAPE(Reduction).InferShape(Ops::Base::InferShape4Reduce).InputsDataDependency({1});

}  // namespace ops
