// Adds sum(amounts) * strategy to each tensor of the list x, in place. The first element of `seen`
// gets the length of the list. The attribute has a name that is taken, and there is no InferShape.
// lint: -Itests/cpp/folders/repository -Itests/cpp/folders/repository/common/inc
#include "register/op_def_registry.h"

namespace ops {
class AddToEach : public OpDef {
public:
    explicit AddToEach(const char* name) : OpDef(name)
    {
        Input("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32});
        Input("amounts")
            .ParamType(REQUIRED)
            .DataType({ge::DT_INT64, ge::DT_INT64})
            .ValueDepend(REQUIRED);
        Input("mask").ParamType(OPTIONAL).DataType({ge::DT_BOOL, ge::DT_BOOL});
        Output("x").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32});
        Output("seen")
            .ParamType(REQUIRED)
            .DataType({ge::DT_INT32, ge::DT_INT32})
            .InitValue(std::vector<ScalarVar>{{ScalarType::INT32, 7}, {ScalarType::INT32, 9}});
        Attr("strategy").AttrType(OPTIONAL).Int(1);
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(AddToEach);
}  // namespace ops
