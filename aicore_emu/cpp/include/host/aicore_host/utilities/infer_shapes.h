// The InferShape functions that elementwise, broadcasting and reducing operators share.
#pragma once

#include <vector>

#include "checks.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "input_values.h"
#include "shape_utils.h"

namespace aicore {

// Shapes line up at their last axes, and the shorter is filled with ones.
inline int64_t SizeFromEnd(const gert::Shape& shape, size_t place)
{
    return place <= shape.GetDimNum() ? shape.GetDim(shape.GetDimNum() - place) : 1;
}

template <typename Axis>
ge::graphStatus ReduceShape(const gert::Shape& shape, const Axis* axes, int64_t axisCount,
                            bool keepsAxes, gert::Shape& reduced)
{
    if (Ops::Base::IsUnknownRank(shape)) {
        reduced = shape;
        return ge::GRAPH_SUCCESS;
    }
    const int64_t rank = shape.GetDimNum();
    // Where axes are kept, a scalar counts as having one.
    const int64_t span = keepsAxes && rank == 0 ? 1 : rank;
    uint64_t chosen = 0;
    for (int64_t index = 0; index < axisCount; ++index) {
        const int64_t axis = axes[index];
        if (rank + span > 0 && !Ops::Base::CheckAxisBounds(span, axis)) {
            AICORE_LOG_ERROR("the shape %s has no axis %" PRId64,
                             Ops::Base::ToString(shape).c_str(), axis);
            return ge::GRAPH_FAILED;
        }
        chosen |= rank > 0 ? uint64_t{1} << (axis + rank) % rank : 0;
    }
    gert::Shape result;
    for (int64_t axis = 0; axis < rank; ++axis) {
        if ((chosen >> axis & 1) == 0) {
            result.AppendDim(shape.GetDim(axis));
        } else if (keepsAxes) {
            result.AppendDim(1);
        }
    }
    reduced = result;
    return ge::GRAPH_SUCCESS;
}

}  // namespace aicore

namespace Ops::Base {

// The first output has the shape of the first input.
inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context)
{
    const gert::Shape* input = context->GetInputShape(0);
    gert::Shape* output = context->GetOutputShape(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, input);
    OP_CHECK_NULL_WITH_CONTEXT(context, output);
    *output = *input;
    return ge::GRAPH_SUCCESS;
}

// `result` may be one of the two.
inline bool BroadcastShape(const gert::Shape* first, const gert::Shape* second, gert::Shape* result)
{
    if (IsUnknownRank(*first) || IsUnknownRank(*second)) {
        SetUnknownRank(*result);
        return true;
    }
    const gert::Shape* longer = first->GetDimNum() > second->GetDimNum() ? first : second;
    gert::Shape common;
    for (size_t place = longer->GetDimNum(); place > 0; --place) {
        const int64_t one = aicore::SizeFromEnd(*first, place);
        const int64_t other = aicore::SizeFromEnd(*second, place);
        if (other == one || other == 1 || (other == ge::UNKNOWN_DIM && one != 1)) {
            common.AppendDim(one);
        } else if (one == 1 || one == ge::UNKNOWN_DIM) {
            common.AppendDim(other);
        } else {
            AICORE_LOG_ERROR("the shapes %s and %s do not broadcast", ToString(*first).c_str(),
                             ToString(*second).c_str());
            return false;
        }
    }
    *result = common;
    return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result)
{
    gert::Shape common;
    for (const gert::Shape* shape : shapes) {
        if (!BroadcastShape(&common, shape, &common)) {
            return false;
        }
    }
    *result = common;
    return !shapes.empty();
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputCount)
{
    gert::Shape* output = context->GetOutputShape(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, output);
    *output = gert::Shape();
    for (size_t index = 0; index < inputCount; ++index) {
        const gert::Shape* input = context->GetInputShape(index);
        OP_CHECK_NULL_WITH_CONTEXT(context, input);
        if (!BroadcastShape(output, input, output)) {
            return ge::GRAPH_FAILED;
        }
    }
    return ge::GRAPH_SUCCESS;
}

// Not a default argument, because hosts register this function itself.
inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context)
{
    return InferShape4Broadcast(context, 2);
}

template <typename Axis>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const Axis* axes,
                                       int32_t axisCount, gert::Shape* reduced)
{
    return aicore::ReduceShape(*shape, axes, axisCount, true, *reduced);
}

template <typename Axis>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const Axis* axes,
                                          int32_t axisCount, gert::Shape* reduced)
{
    return aicore::ReduceShape(*shape, axes, axisCount, false, *reduced);
}

template <typename Axis>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t axisCount,
                           bool keepsAxes, gert::Shape* reduced)
{
    const Axis* axisValues = axes->GetData<Axis>();
    OP_CHECK_NULL_WITH_CONTEXT(axes, axisValues);
    return aicore::ReduceShape(*shape, axisValues, axisCount, keepsAxes, *reduced);
}

// The second input holds the axes, and the first attribute says whether they are kept.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context)
{
    const gert::Shape* input = context->GetInputShape(0);
    const gert::Tensor* axes = context->GetInputTensor(1);
    const bool* keepsAxes = context->GetAttrs()->GetBool(0);
    gert::Shape* output = context->GetOutputShape(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, input);
    OP_CHECK_NULL_WITH_CONTEXT(context, axes);
    OP_CHECK_NULL_WITH_CONTEXT(context, keepsAxes);
    OP_CHECK_NULL_WITH_CONTEXT(context, output);
    if (axes->GetShapeSize() == 0) {
        *output = *input;
        return ge::GRAPH_SUCCESS;
    }
    const bool isReduced = aicore::ReadIntegers(axes, 1, [&](auto zero) {
        return ReduceDims<decltype(zero)>(input, axes, axes->GetShapeSize(), *keepsAxes, output) ==
               ge::GRAPH_SUCCESS;
    });
    return isReduced ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

}  // namespace Ops::Base
