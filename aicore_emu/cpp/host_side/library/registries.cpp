// The OpDef builder and the registry of functions, and their description as JSON.
#include <cstdio>

#include "library.h"
#include "register/op_def_registry.h"

namespace aicore::host {

namespace {

template <typename Number>
std::string JsonOf(Number number)
{
    if constexpr (std::is_floating_point_v<Number>) {
        char text[32];
        snprintf(text, sizeof(text), "\"%a\"", number);  // JSON has no infinity
        return text;
    } else {
        return std::to_string(number);
    }
}

std::string JsonOf(const ops::ScalarVar& scalar) { return JsonOf(scalar.value); }
std::string JsonOf(const ops::OpParamDef& tensor) { return tensor.Json(); }
std::string JsonOf(const ops::OpAttrDef& attribute) { return attribute.Json(); }
std::string JsonOf(const std::vector<int64_t>& row);

template <typename Items>
std::string ListOf(const Items& items)
{
    std::string json;
    for (const typename Items::value_type& item : items) {
        json += (json.empty() ? "" : ",") + JsonOf(item);
    }
    return '[' + json + ']';
}

std::string JsonOf(const std::vector<int64_t>& row) { return ListOf(row); }

template <typename Item>
Item& Named(std::list<Item>& items, const char* name)
{
    for (Item& item : items) {
        if (item.name == name) {
            return item;
        }
    }
    Item& item = items.emplace_back();
    item.name = name;
    item.Add("name", Quoted(name));
    return item;
}

template <typename Item>
Item& With(Item* item, const char* key, const std::string& json)
{
    item->Add(key, json);
    return *item;
}

template <typename Function>
void SetOnce(Function& slot, Function function)
{
    slot = slot != nullptr ? slot : function;
}

}  // namespace

void Declaration::Add(const char* key, const std::string& json)
{
    members += (members.empty() ? "" : ",") + Quoted(key) + ':' + json;
}

std::string Declaration::Json() const { return '{' + members + '}'; }

TensorDeclarations::TensorDeclarations() = default;
TensorDeclarations::TensorDeclarations(const TensorDeclarations&) = default;
TensorDeclarations& TensorDeclarations::operator=(const TensorDeclarations&) = default;
TensorDeclarations::~TensorDeclarations() = default;
ops::OpParamDef& TensorDeclarations::Input(const char* name) { return Named(inputs_, name); }
ops::OpParamDef& TensorDeclarations::Output(const char* name) { return Named(outputs_, name); }

Declaration TensorDeclarations::Tensors() const
{
    Declaration tensors;
    tensors.Add("inputs", ListOf(inputs_));
    tensors.Add("outputs", ListOf(outputs_));
    return tensors;
}

bool RegisterConfig(const char* opType, const char* soc, const ops::OpAICoreConfig& config)
{
    Declaration configs = {"", registry[opType].moreConfigs};
    configs.Add(soc, config.Json());
    registry[opType].moreConfigs = configs.members;
    return true;
}

std::string Describe()
{
    Declaration operators;
    for (const auto& [opType, registered] : registry) {
        if (registered.definition.empty()) {
            continue;
        }
        Declaration whole = {"", registered.definition};
        whole.Add("more_configs", '{' + registered.moreConfigs + '}');
        whole.Add("read_inputs", ListOf(registered.readInputs));
        whole.Add("private_attributes", ListOf(registered.privateAttributes));
        whole.Add("has_tiling", JsonOf(registered.tiling != nullptr));
        whole.Add("infers_shapes", JsonOf(registered.inferShape != nullptr));
        whole.Add("infers_dtypes", JsonOf(registered.inferDataType != nullptr));
        operators.Add(opType.c_str(), whole.Json());
    }
    Declaration structs;
    for (const auto& [key, description] : structsByKey) {
        structs.Add(key.c_str(), description);
    }
    return '[' + operators.Json() + ',' + structs.Json() + ']';
}

}  // namespace aicore::host

namespace gert {

using aicore::host::SetOnce;

OpImplRegisterV2::OpImplRegisterV2(const char* opType)
    : registered_(&aicore::host::registry[opType])
{
}

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function)
{
    SetOnce(registered_->inferShape, function);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function)
{
    SetOnce(registered_->inferDataType, function);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput()
{
    return InferDataType([](InferDataTypeContext* context) {
        for (size_t index = 0; index < context->GetComputeNodeOutputNum(); index++) {
            context->SetOutputDataType(index, context->GetInputDataType(0));
        }
        return ge::GRAPH_SUCCESS;
    });
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t mostBytes)
{
    SetOnce(registered_->tiling, function);
    registered_->mostTilingBytes = std::max(registered_->mostTilingBytes, mostBytes);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::Parse(TilingParseFunc function, void* (*create)(),
                                          void (*destroy)(void*))
{
    if (registered_->parse == nullptr) {
        registered_->parse = function;
        registered_->createCompileInfo = create;
        registered_->destroyCompileInfo = destroy;
    }
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(Indices inputs)
{
    registered_->readInputs.insert(inputs);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name, bool value)
{
    aicore::host::Named(registered_->privateAttributes, name).AttrType(ops::OPTIONAL).Bool(value);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name, int64_t value)
{
    aicore::host::Named(registered_->privateAttributes, name).AttrType(ops::OPTIONAL).Int(value);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name, float value)
{
    aicore::host::Named(registered_->privateAttributes, name).AttrType(ops::OPTIONAL).Float(value);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name, const char* value)
{
    aicore::host::Named(registered_->privateAttributes, name).AttrType(ops::OPTIONAL).String(value);
    return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name, const std::vector<int64_t>& value)
{
    aicore::host::Named(registered_->privateAttributes, name)
        .AttrType(ops::OPTIONAL)
        .ListInt(value);
    return *this;
}

}  // namespace gert

namespace ops {

using namespace aicore::host;

OpParamDef& OpParamDef::ParamType(Option presence)
{
    return With(this, "presence", JsonOf(presence));
}

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& dtypes)
{
    return With(this, "dtypes", "{\"columns\":" + ListOf(dtypes) + '}');
}

OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& dtypes)
{
    return With(this, "dtypes", "{\"any\":" + ListOf(dtypes) + '}');
}

OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& formats)
{
    return With(this, "formats", "{\"columns\":" + ListOf(formats) + '}');
}

OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& formats)
{
    return With(this, "formats", "{\"any\":" + ListOf(formats) + '}');
}

OpParamDef& OpParamDef::ValueDepend(Option option, DependScope /*scope*/)
{
    return With(this, "value_dependent", JsonOf(option != IGNORE));
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType what)
{
    for (const auto& [part, key] :
         {std::pair(FollowType::DTYPE, "dtypes"), std::pair(FollowType::FORMAT, "formats"),
          std::pair(FollowType::SHAPE, "shape")}) {
        if (what == FollowType::ALL || what == part) {
            Add(key, "{\"follows\":" + Quoted(input) + '}');
        }
    }
    return *this;
}

OpParamDef& OpParamDef::OutputShapeDependOnCompute()
{
    return With(this, "has_computed_shape", JsonOf(true));
}

OpParamDef& OpParamDef::InitValue(uint64_t value) { return InitValue({ScalarType::UINT64, value}); }

OpParamDef& OpParamDef::InitValue(const ScalarVar& value)
{
    return InitValue(std::vector<ScalarVar>(1, value));
}

OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& byColumn)
{
    return With(this, "initial_values", ListOf(byColumn));
}

OpAttrDef& OpAttrDef::AttrType(Option presence) { return With(this, "presence", JsonOf(presence)); }

OpAttrDef& OpAttrDef::Typed(const char* type, const std::string& defaultJson)
{
    Add("type", Quoted(type));
    return With(this, "default", defaultJson);
}

OpAttrDef& OpAttrDef::Bool(bool value) { return Typed("Bool", JsonOf(value)); }
OpAttrDef& OpAttrDef::Int(int64_t value) { return Typed("Int", JsonOf(value)); }
OpAttrDef& OpAttrDef::Float(float value) { return Typed("Float", JsonOf(value)); }
OpAttrDef& OpAttrDef::String(const char* value) { return Typed("String", Quoted(value)); }

OpAttrDef& OpAttrDef::ListBool(const std::vector<bool>& value)
{
    return Typed("ListBool", ListOf(value));
}

OpAttrDef& OpAttrDef::ListInt(const std::vector<int64_t>& value)
{
    return Typed("ListInt", ListOf(value));
}

OpAttrDef& OpAttrDef::ListFloat(const std::vector<float>& value)
{
    return Typed("ListFloat", ListOf(value));
}

OpAttrDef& OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>>& value)
{
    return Typed("ListListInt", ListOf(value));
}

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value)
{
    settings_.Add(key, Quoted(value));
    return *this;
}

std::string OpAICoreConfig::Json() const
{
    Declaration config = Tensors();
    config.Add("settings", settings_.Json());
    return config.Json();
}

OpAICoreDef& OpAICoreDef::SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function)
{
    gert::OpImplRegisterV2(opType_.c_str()).Tiling(function);
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc) { return AddConfig(soc, OpAICoreConfig()); }

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config)
{
    configs_.Add(soc, config.Json());
    return *this;
}

OpDef::OpDef(const char* opType) { aiCore_.opType_ = opType; }
OpDef::~OpDef() = default;
OpAttrDef& OpDef::Attr(const char* name) { return Named(attributes_, name); }

OpDef& OpDef::SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function)
{
    gert::OpImplRegisterV2(aiCore_.opType_.c_str()).InferShape(function);
    return *this;
}

OpDef& OpDef::SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function)
{
    gert::OpImplRegisterV2(aiCore_.opType_.c_str()).InferDataType(function);
    return *this;
}

bool OpDef::Register(const char* file) const
{
    Declaration whole = Tensors();
    whole.Add("attributes", ListOf(attributes_));
    whole.Add("configs", aiCore_.configs_.Json());
    whole.Add("file", Quoted(file));
    std::string& definition = registry[aiCore_.opType_].definition;
    definition = definition.empty() ? whole.members : definition;
    return true;
}

}  // namespace ops
