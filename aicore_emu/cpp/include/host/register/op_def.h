// The builder by which an operator declares its tensors, attributes and chips.
// It only writes down what it is told, as JSON. host_side/definitions.py gives that its meaning.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "aicore_host/utilities/graph_node.h"
#include "register/op_impl_registry.h"

#define FUNC_CHECK_SUPPORTED "check_supported"

namespace optiling {

using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator& op, ge::AscendString& result);

// Only the graph engine calls such a check, so it is not kept.
struct OpCheckFuncHelper {
    OpCheckFuncHelper(const char* /*kind*/, const char* /*opType*/, OP_CHECK_FUNC /*check*/) {}
};

}  // namespace optiling

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT, MAX };
enum class DependScope : uint32_t { ALL, TILING, INVALID_SCOPE };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE, INVALID_TYPE };
enum class CommentSection : uint32_t {
    CATEGORY,
    BRIEF,
    CONSTRAINTS,
    RESTRICTIONS,
    SEE,
    THIRDPARTYFWKCOMPAT,
};
enum class ScalarType : uint32_t {
    UINT64,
    INT64,
    UINT32,
    INT32,
    UINT16,
    INT16,
    UINT8,
    INT8,
    FLOAT32,
    FLOAT16,
};

struct ScalarVar {
    template <typename Number>
    ScalarVar(ScalarType /*type*/, Number number) : value(static_cast<double>(number))
    {
    }

    double value;
};

}  // namespace ops

namespace aicore::host {

// The members of a JSON object. Of two with one key, the later counts.
struct Declaration {
    std::string name;
    std::string members;

    void Add(const char* key, const std::string& json);
    std::string Json() const;
};

}  // namespace aicore::host

namespace ops {

class OpParamDef : public aicore::host::Declaration {
public:
    OpParamDef& ParamType(Option presence);
    OpParamDef& DataType(const std::vector<ge::DataType>& dtypes);
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& dtypes);
    OpParamDef& Format(const std::vector<ge::Format>& formats);
    OpParamDef& FormatList(const std::vector<ge::Format>& formats);
    OpParamDef& ValueDepend(Option option, DependScope scope = DependScope::ALL);
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL);
    OpParamDef& OutputShapeDependOnCompute();
    OpParamDef& InitValue(uint64_t value);
    OpParamDef& InitValue(const ScalarVar& value);
    OpParamDef& InitValue(const std::vector<ScalarVar>& byColumn);

    // These shape the interfaces that the vendor's build generates, and have no part in a launch.
    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& IgnoreContiguous() { return *this; }
    OpParamDef& Scalar() { return *this; }
    OpParamDef& ScalarList() { return *this; }
    OpParamDef& To(ge::DataType) { return *this; }
    OpParamDef& To(const char*) { return *this; }
    OpParamDef& Version(uint32_t) { return *this; }
    OpParamDef& Comment(const char*) { return *this; }
};

class OpAttrDef : public aicore::host::Declaration {
public:
    OpAttrDef& AttrType(Option presence);
    OpAttrDef& Bool() { return Typed("Bool"); }
    OpAttrDef& Int() { return Typed("Int"); }
    OpAttrDef& Float() { return Typed("Float"); }
    OpAttrDef& String() { return Typed("String"); }
    OpAttrDef& ListBool() { return Typed("ListBool"); }
    OpAttrDef& ListInt() { return Typed("ListInt"); }
    OpAttrDef& ListFloat() { return Typed("ListFloat"); }
    OpAttrDef& ListListInt() { return Typed("ListListInt"); }

    // With a default.
    OpAttrDef& Bool(bool value);
    OpAttrDef& Int(int64_t value);
    OpAttrDef& Float(float value);
    OpAttrDef& String(const char* value);
    OpAttrDef& ListBool(const std::vector<bool>& value);
    OpAttrDef& ListInt(const std::vector<int64_t>& value);
    OpAttrDef& ListFloat(const std::vector<float>& value);
    OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& value);

    OpAttrDef& Version(uint32_t) { return *this; }
    OpAttrDef& Comment(const char*) { return *this; }

private:
    OpAttrDef& Typed(const char* type, const std::string& defaultJson = "null");
};

}  // namespace ops

namespace aicore::host {

// Asking for a name again gives the same tensor.
class TensorDeclarations {
public:
    TensorDeclarations();
    TensorDeclarations(const TensorDeclarations& other);
    TensorDeclarations& operator=(const TensorDeclarations& other);
    ~TensorDeclarations();

    ops::OpParamDef& Input(const char* name);
    ops::OpParamDef& Output(const char* name);

protected:
    Declaration Tensors() const;

private:
    std::list<ops::OpParamDef> inputs_;
    std::list<ops::OpParamDef> outputs_;
};

}  // namespace aicore::host

namespace ops {

class OpAICoreConfig : public aicore::host::TensorDeclarations {
public:
    OpAICoreConfig() = default;
    OpAICoreConfig(const char* /*soc*/) {}

    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }

    std::string Json() const;

private:
    aicore::host::Declaration settings_;
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
    OpAICoreDef& AddConfig(const char* soc);
    OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config);

    OpAICoreDef& SetCheckSupport(optiling::OP_CHECK_FUNC) { return *this; }
    optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
    OpAICoreDef& SetOpSelectFormat(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSupportInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& SetOpSpecInfo(optiling::OP_CHECK_FUNC) { return *this; }
    OpAICoreDef& LaunchWithZeroEleOutputTensors(bool) { return *this; }

private:
    friend class OpDef;

    std::string opType_;
    aicore::host::Declaration configs_;
};

// The emulator runs no AI CPU kernels, so these settings have no effect.
class OpAICPUDef {
public:
    OpAICPUDef& Engine(const char*) { return *this; }
    OpAICPUDef& FlagPartial(bool) { return *this; }
    OpAICPUDef& ComputeCost(const char*) { return *this; }
    OpAICPUDef& FlagAsync(bool) { return *this; }
    OpAICPUDef& OpKernelLib(const char*) { return *this; }
    OpAICPUDef& KernelSo(const char*) { return *this; }
    OpAICPUDef& FunctionName(const char*) { return *this; }
    OpAICPUDef& UserDefined(bool) { return *this; }
    OpAICPUDef& ExtendCfgInfo(const char*, const char*) { return *this; }
};

class OpDef : public aicore::host::TensorDeclarations {
public:
    explicit OpDef(const char* opType);
    ~OpDef();

    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return aiCore_; }
    OpAICPUDef& AICPU() { return aiCpu_; }
    OpDef& SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
    OpDef& SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function);

    OpDef& SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc) { return *this; }
    OpDef& Comment(CommentSection, const char*) { return *this; }
    OpDef& FormatMatchMode(FormatCheckOption) { return *this; }
    OpDef& EnableFallBack() { return *this; }

    // What OP_ADD does.
    bool Register(const char* file) const;

private:
    std::list<OpAttrDef> attributes_;
    OpAICoreDef aiCore_;
    OpAICPUDef aiCpu_;
};

}  // namespace ops
