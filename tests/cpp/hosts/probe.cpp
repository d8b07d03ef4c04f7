// One host side for many tests. The attribute `deed` says what its tiling does.
#include <cstring>
#include <stdexcept>

#include "ascendc/host_api/tiling/template_argument.h"
#include "log/log.h"
#include "op_host/tiling_base_util.h"
#include "op_kernel/math_util.h"
#include "op_kernel/platform_util.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

ASCENDC_TPL_ARGS_DECL(Probe, ASCENDC_TPL_BOOL_DECL(FLAG, 0, 1),
                      ASCENDC_TPL_UINT_DECL(TILE, 4, ASCENDC_TPL_UI_MIX, 1, 2, 4, 64, 16),
                      ASCENDC_TPL_DTYPE_DECL(TYPE, 10, 20), );

int64_t DefinedInTheSpareFile();

namespace optiling {
BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, small);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF(uint16_t, first);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF_ARR(int32_t, 3, row);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, Outer)

static_assert(sizeof(Inner) == 216 + 32 && sizeof(Outer) == 216 + 32 + (248 + 24) + 32);

static std::map<int64_t, std::string> lengthsSeen;
static std::map<int64_t, int64_t> lengthsKnown = {{1, 1}};
static std::vector<std::vector<int64_t>> longestKnown = {{1}};
static Outer keptOuter;

struct Span {
    int16_t start;
    float weight;
};
struct Base {
    bool flag;
};
struct PlainTiling : Base {
    Span spans[2];
    uint64_t grid[2][2];
};
struct Seen {
    int64_t values[8];
};
struct ChipInfo {
    uint64_t ubBytes;
};

static ge::graphStatus Parse(gert::TilingParseContext* context)
{
    platform_ascendc::PlatformAscendC(context->GetPlatformInfo())
        .GetCoreMemSize(platform_ascendc::CoreMemType::UB,
                        context->GetCompiledInfo<ChipInfo>()->ubBytes);
    return ge::GRAPH_SUCCESS;
}

static void Save(gert::TilingContext* context, const Outer& outer)
{
    gert::TilingData* raw = context->GetRawTilingData();
    outer.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(outer.GetDataSize());
}

static void Show(gert::TilingContext* context, Seen seen)
{
    *context->GetTilingData<Seen>() = seen;
}

static void Fill(int64_t* values, int64_t count)
{
    for (int64_t index = 0; index < count; index++) values[index] = index;
}

static int64_t LastOfEight(int64_t count)
{
    int64_t values[8];
    Fill(values, count);
    if (count < 8) throw std::length_error("too few");
    return values[7];
}

// Its array lies where those of the functions that threw did.
static int64_t LastOfMany()
{
    int64_t values[512];
    std::vector<int64_t> others(2);
    Fill(values, 512);
    Fill(others.data(), 2);
    return values[511] + others[1];
}

static int64_t LastOfAny(int64_t count)
{
    try {
        return LastOfEight(count);
    } catch (const std::length_error&) {
        return LastOfMany();
    }
}

static ge::graphStatus Tile(gert::TilingContext* context)
{
    const gert::RuntimeAttrs* attributes = context->GetAttrs();
    const std::string deed = attributes->GetStr(0);
    const int64_t length = context->GetInputShape(0)->GetStorageShape().GetDim(0);
    const PlainTiling plain = {{true}, {{1, 0.5F}, {2, 1.5F}}, {{3, 4}, {5, 6}}};
    if (deed != "no block dim") context->SetBlockDim(1);
    size_t* workspace = context->GetWorkspaceSizes(1);
    if (deed != "no workspace") *workspace = 32;

    if (deed == "macros" || deed == "unset macro field") {
        Outer outer;
        const int32_t row[] = {-1, 2, 3};
        outer.set_first(7);
        outer.set_row(row);
        if (deed == "macros") outer.inner.set_small(9);
        Save(context, outer);
        context->SetScheduleMode(1);
    } else if (deed == "plain") {
        *context->GetTilingData<PlainTiling>() = plain;
    } else if (deed == "copied") {
        memcpy(context->GetRawTilingData()->GetData(), &plain, sizeof(plain));
        context->GetRawTilingData()->SetDataSize(sizeof(plain));
    } else if (deed == "unset plain field") {
        Span span;
        span.start = 1;
        *context->GetTilingData<Span>() = span;
    } else if (deed == "unset variable") {
        int64_t sum;
        sum += length;
        Show(context, {sum});
    } else if (deed == "platform") {
        const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
        Show(context, {int64_t(context->GetCompileInfo<ChipInfo>()->ubBytes), chip.GetCoreNumAiv(),
                       int64_t(chip.GetSocVersion())});
    } else if (deed == "tensors") {
        Show(context, {context->GetOptionalInputShape(1) != nullptr,
                       context->GetInputShape(1)->GetStorageShape()[0],
                       context->GetDynamicInputShape(2, 1)->GetStorageShape()[0],
                       context->GetRequiredInputTensor(3)->GetData<int32_t>()[1],
                       attributes->GetListInt(1)->GetData()[1]});
    } else if (deed == "key") {
        ASCENDC_TPL_SEL_PARAM(context, true, length, 20);
    } else if (deed == "spare") {
        Show(context, {DefinedInTheSpareFile()});
    } else if (deed == "count") {
        static int64_t calls = 0;
        Show(context, {++calls});
    } else if (deed == "remember") {
        static thread_local std::vector<int64_t> longest(1);
        longest[0] = std::max(longest[0], length);
        Show(context, {longest[0]});
    } else if (deed == "gather") {
        lengthsSeen[length] = std::string(100, 'x');
        Show(context, {lengthsSeen.rbegin()->first});
    } else if (deed == "add to a table") {
        lengthsKnown[length] = length;
        Show(context, {lengthsKnown.rbegin()->first});
    } else if (deed == "change a table") {
        longestKnown[0][0] = std::max(longestKnown[0][0], length);
        Show(context, {longestKnown[0][0]});
    } else if (deed == "keep") {
        keptOuter.get_row()[length % 3] = 1;
        Save(context, Outer(keptOuter));
    } else if (deed == "variable array") {
#ifndef __clang_analyzer__  // only g++ and the emulator take this
        int64_t counts[length] = {};
        counts[1] += length;
        Show(context, {counts[0], counts[1]});
#endif
    } else if (deed == "past the array") {
        Outer outer;
        outer.get_row()[length] = 1;
        Save(context, outer);
    } else if (deed == "refuse") {
        OP_LOGE(context->GetNodeName(), "%ld is too long", length);
        return ge::GRAPH_FAILED;
    }

    if (deed == "divide") Show(context, {100 / (length - 4)});
    if (deed == "overflow") Show(context, {INT64_MAX / 2 * length});
    if (deed == "null") Show(context, {context->GetInputShape(9)->GetStorageShape()[0]});
    if (deed == "fill a local") Show(context, {LastOfAny(length)});
    if (deed == "throw") throw std::runtime_error("no way");
    if (deed == "exit") exit(3);
    while (deed == "loop") continue;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Probe).Tiling(Tile).TilingParse<ChipInfo>([](gert::TilingParseContext* context) {
    return Ops::Base::EnsureNotScalar({}).GetDim(0) == 1 ? Parse(context) : ge::GRAPH_FAILED;
});
}  // namespace optiling

namespace ops {
class Probe : public OpDef {
public:
    explicit Probe(const char* name) : OpDef(name)
    {
        Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
        Input("bias").ParamType(OPTIONAL).Follow("x", FollowType::DTYPE);
        Input("parts").ParamType(DYNAMIC).Follow("x", FollowType::DTYPE);
        Input("sizes").DataTypeList({ge::DT_INT32, ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("y").Follow("x");
        Attr("deed").String();
        Attr("axes").AttrType(OPTIONAL).ListInt({5, 6});
        Attr("epsilon").AttrType(OPTIONAL).Float(1e-6);
        AICore().AddConfig("ascend910b", OpAICoreConfig().ExtendCfgInfo("opFile.value", "other"));
        AICPU().Engine("DNN_VM_AICPU").FlagAsync(false);
    }
};

OP_ADD(Probe);
}  // namespace ops
