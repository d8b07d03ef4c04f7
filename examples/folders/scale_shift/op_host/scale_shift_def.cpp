// y = x * scale + bias. The bias is optional, and has one element for each column of x.
#include "register/op_def_registry.h"

namespace ops {
class ScaleShift : public OpDef {
public:
    explicit ScaleShift(const char* name) : OpDef(name)
    {
        HalfOrFloat(Input("x").ParamType(REQUIRED));
        HalfOrFloat(Input("bias").ParamType(OPTIONAL));
        HalfOrFloat(Output("y").ParamType(REQUIRED));
        Attr("scale").AttrType(OPTIONAL).Float(1.0f);
        AICore().AddConfig("ascend910b");
    }

private:
    static void HalfOrFloat(OpParamDef& tensor)
    {
        tensor.DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    }
};

OP_ADD(ScaleShift);
}  // namespace ops
