// Adds `step` to `counter`, in place. The OpDef has no outputs.
#include "register/op_def_registry.h"

namespace {
ge::graphStatus OnOneCore(gert::TilingContext* context)
{
    context->GetRawTilingData()->Append(int64_t{0});
    context->GetWorkspaceSizes(1)[0] = 0;
    return context->SetBlockDim(1);
}
}  // namespace

namespace ops {
class CountCall : public OpDef {
public:
    explicit CountCall(const char* name) : OpDef(name)
    {
        Input("counter").ParamType(REQUIRED).DataType({ge::DT_INT32});
        Input("step").ParamType(REQUIRED).DataType({ge::DT_INT32});
        AICore().SetTiling(OnOneCore).AddConfig("ascend910b");
    }
};

OP_ADD(CountCall);
}  // namespace ops
