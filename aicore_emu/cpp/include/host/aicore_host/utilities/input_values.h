// The integers in an input whose value the host may read.
#pragma once

#include "checks.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"

namespace aicore {

// Calls `read` with a zero of the tensor's C++ type, and passes on its answer.
template <typename Read>
bool ReadIntegers(const gert::Tensor* tensor, int64_t input, const Read& read)
{
    switch (tensor != nullptr ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32:
            return read(int32_t{});
        case ge::DT_INT64:
            return read(int64_t{});
        case ge::DT_UINT32:
            return read(uint32_t{});
        case ge::DT_UINT64:
            return read(uint64_t{});
        default:
            AICORE_LOG_ERROR("input %" PRId64 " is not a tensor of 32-bit or 64-bit integers",
                             input);
            return false;
    }
}

}  // namespace aicore

namespace Ops::Base {

template <typename Element, typename Value>
bool GetValueToInteger(const gert::Tensor* tensor, Value& value)
{
    const Element* elements = tensor->GetData<Element>();
    OP_CHECK_IF(elements == nullptr, OP_LOGE(tensor, "an input's value is not known"),
                return false);
    value = static_cast<Value>(*elements);
    return true;
}

template <typename Element>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape)
{
    const Element* elements = tensor->GetData<Element>();
    OP_CHECK_IF(elements == nullptr, OP_LOGE(tensor, "an input's value is not known"),
                return false);
    shape = gert::Shape();
    for (int64_t index = 0; index < tensor->GetShapeSize(); ++index) {
        shape.AppendDim(elements[index]);
    }
    return true;
}

template <typename Context, typename Value>
bool GetConstInt(const Context* context, int64_t input, Value& value)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    return aicore::ReadIntegers(
        tensor, input, [&](auto zero) { return GetValueToInteger<decltype(zero)>(tensor, value); });
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    return aicore::ReadIntegers(
        tensor, input, [&](auto zero) { return GetValueToShape<decltype(zero)>(tensor, shape); });
}

}  // namespace Ops::Base
