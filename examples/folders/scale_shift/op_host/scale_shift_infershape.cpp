#include "register/op_impl_registry.h"

namespace ops {
static ge::graphStatus InferScaleShift(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(ScaleShift).InferShape(InferScaleShift);
}  // namespace ops
