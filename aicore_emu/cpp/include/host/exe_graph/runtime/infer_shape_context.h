// The contexts of InferShape, InferDataType and InferShapeRange.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const Shape* GetInputShape(size_t index) const;
    const Shape* GetRequiredInputShape(size_t index) const;
    const Shape* GetOptionalInputShape(size_t index) const;
    const Shape* GetDynamicInputShape(size_t index, size_t instance) const;
    Shape* GetOutputShape(size_t index);

    bool outputsReached = false;
};

// A tensor that is not there has the dtype DT_UNDEFINED.
class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    ge::DataType GetInputDataType(size_t index) const;
    ge::DataType GetRequiredInputDataType(size_t index) const;
    ge::DataType GetOptionalInputDataType(size_t index) const;
    ge::DataType GetDynamicInputDataType(size_t index, size_t instance) const;
    ge::DataType GetOutputDataType(size_t index) const;
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype);
};

using TensorRange = Range<Tensor>;

// Only declared: every shape of a case is known, so no range is ever inferred.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t index) const;
    const Range<Shape>* GetRequiredInputShapeRange(size_t index) const;
    const Range<Shape>* GetOptionalInputShapeRange(size_t index) const;
    const Range<Shape>* GetDynamicInputShapeRange(size_t index, size_t instance) const;
    const TensorRange* GetInputTensorRange(size_t index) const;
    const TensorRange* GetRequiredInputTensorRange(size_t index) const;
    const TensorRange* GetOptionalInputTensorRange(size_t index) const;
    const TensorRange* GetDynamicInputTensorRange(size_t index, size_t instance) const;
    Range<Shape>* GetOutputShapeRange(size_t index);
};

}  // namespace gert
