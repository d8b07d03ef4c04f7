// Binds functions to an op type. Each built folder has a registry of its own.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"

using UINT32 = uint32_t;

namespace aicore::host {
struct Registered;
}

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using InferShapeKernelFunc = UINT32 (*)(InferShapeContext*);
    using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext*);
    using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext*);
    using TilingKernelFunc = UINT32 (*)(TilingContext*);
    using TilingParseFunc = UINT32 (*)(TilingParseContext*);
    using KernelFunc = UINT32 (*)(KernelContext*);
    using GenSimplifiedKeyKernelFunc = UINT32 (*)(TilingContext*, char*);
    using Indices = std::initializer_list<int32_t>;

    explicit OpImplRegisterV2(const char* opType);

    OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
    OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
    OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
    OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t mostBytes = 0);

    template <typename CompileInfo, typename Context = TilingParseContext>
    OpImplRegisterV2& TilingParse(UINT32 (*function)(Context*))
    {
        return Parse(
            reinterpret_cast<TilingParseFunc>(function),
            []() -> void* { return new CompileInfo(); },
            [](void* info) { delete static_cast<CompileInfo*>(info); });
    }

    template <typename CompileInfo, typename Lambda,
              typename = std::enable_if_t<std::is_class_v<Lambda>>>
    OpImplRegisterV2& TilingParse(Lambda function)
    {
        return TilingParse<CompileInfo>(+function);
    }

    // The inputs whose values are read.
    OpImplRegisterV2& InputsDataDependency(Indices inputs);
    OpImplRegisterV2& TilingInputsDataDependency(Indices inputs,
                                                 std::initializer_list<TilingPlacement> = {})
    {
        return InputsDataDependency(inputs);
    }

    // Optional attributes that follow those of the OpDef.
    OpImplRegisterV2& PrivateAttr(const char* name, bool value);
    OpImplRegisterV2& PrivateAttr(const char* name, int64_t value);
    OpImplRegisterV2& PrivateAttr(const char* name, float value);
    OpImplRegisterV2& PrivateAttr(const char* name, const char* value);
    OpImplRegisterV2& PrivateAttr(const char* name, const std::vector<int64_t>& value);

    // These serve the graph engine, and have no part in one launch.
    OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc) { return *this; }
    OpImplRegisterV2& GenSimplifiedKey(GenSimplifiedKeyKernelFunc) { return *this; }
    OpImplRegisterV2& HostInputs(Indices) { return *this; }
    OpImplRegisterV2& OutputShapeDependOnCompute(Indices) { return *this; }
    OpImplRegisterV2& NullableOutputs(Indices) { return *this; }

private:
    OpImplRegisterV2& Parse(TilingParseFunc function, void* (*create)(), void (*destroy)(void*));

    aicore::host::Registered* registered_;
};

using OpImplRegister = OpImplRegisterV2;

}  // namespace gert

#define AICORE_PASTE(head, tail) head##tail
#define AICORE_JOIN(head, tail) AICORE_PASTE(head, tail)
#define AICORE_UNIQUE(name) AICORE_JOIN(name, __COUNTER__)

#define IMPL_OP(opType) \
    static gert::OpImplRegisterV2 AICORE_UNIQUE(aicoreFunctions) = gert::OpImplRegisterV2(#opType)
#define IMPL_OP_INFERSHAPE(opType) IMPL_OP(opType)
#define IMPL_OP_OPTILING(opType) IMPL_OP(opType)
#define DEVICE_IMPL_OP_OPTILING(opType) IMPL_OP(opType)
