// Keeps the positive elements of x, so only the kernel knows the shape of y.
#include "register/op_def_registry.h"

namespace {
ge::graphStatus OnOneCore(gert::TilingContext* context)
{
    context->GetRawTilingData()->Append(context->GetInputTensor(0)->GetShapeSize());
    context->GetWorkspaceSizes(1)[0] = 0;
    return context->SetBlockDim(1);
}
}  // namespace

namespace ops {
class KeepPositive : public OpDef {
public:
    explicit KeepPositive(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        Output("y").ParamType(REQUIRED).Follow("x").OutputShapeDependOnCompute();
        AICore().SetTiling(OnOneCore).AddConfig("ascend910b");
    }
};

OP_ADD(KeepPositive);
}  // namespace ops
