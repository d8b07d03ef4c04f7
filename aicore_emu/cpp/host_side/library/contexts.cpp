// Dtypes, shapes, tensors and the contexts' getters.
#include <algorithm>

#include "aicore_host/utilities/tiling_utils.h"
#include "library.h"

#define AICORE_NAME_CASE(name) \
    case ge::name:             \
        return #name;

const char* aicore::host::DataTypeName(int64_t dtype)
{
    switch (dtype) {
        AICORE_EACH_DATATYPE(AICORE_NAME_CASE)
        default:
            return nullptr;
    }
}

const char* aicore::host::FormatName(int64_t format)
{
    switch (format) {
        AICORE_EACH_FORMAT(AICORE_NAME_CASE)
        default:
            return nullptr;
    }
}

namespace ge {

const char* GetFormatName(Format format)
{
    const char* name = aicore::host::FormatName(GetPrimaryFormat(format));
    return name != nullptr ? name + sizeof("FORMAT") : "UNKNOWN";
}

int64_t GetSizeInBytes(int64_t count, DataType dtype)
{
    const int size = GetSizeByDataType(dtype);
    const int bits = size > kDataTypeSizeBitOffset ? size - kDataTypeSizeBitOffset : size * 8;
    const __int128 bytes = (static_cast<__int128>(count) * bits + 7) >> 3;
    return count < 0 || size < 0 || bytes > INT64_MAX ? -1 : static_cast<int64_t>(bytes);
}

}  // namespace ge

namespace aicore::host {

gert::Tensor* Tensors::At(size_t index) const
{
    return index < presentCount ? present + index : nullptr;
}

gert::Tensor* Tensors::At(size_t index, size_t instance) const
{
    const bool isThere = index < declaredCount && instance < declared[index].GetInstanceNum();
    return isThere ? present + declared[index].GetInstanceStart() + instance : nullptr;
}

const gert::AnchorInstanceInfo* Tensors::Instances(size_t index) const
{
    return index < declaredCount ? declared + index : nullptr;
}

void NoteStruct(const void* place, const char* description)
{
    if (place == call.tilingBuffer) {
        call.tilingStruct = description;
    }
}

}  // namespace aicore::host

namespace gert {

Shape::Shape(const std::initializer_list<int64_t>& dims)
{
    if (dims.size() <= kMaxDimNum) {
        rank_ = dims.size();
        std::copy(dims.begin(), dims.end(), dims_);
    }
}

int64_t Shape::GetShapeSize() const
{
    int64_t count = 1;
    for (size_t axis = 0; axis < rank_; axis++) {
        if (__builtin_mul_overflow(count, GetDim(axis), &count)) {
            return kInvalidDimValue;
        }
    }
    return count;
}

// As in the framework, the rank grows only to `axis`, which leaves that axis out.
void Shape::SetDim(size_t axis, int64_t length)
{
    if (axis < kMaxDimNum) {
        dims_[axis] = length;
        rank_ = std::max(rank_, axis);
    }
}

Shape& Shape::AppendDim(int64_t length)
{
    if (rank_ < kMaxDimNum) {
        dims_[rank_++] = length;
    }
    return *this;
}

bool Shape::operator==(const Shape& other) const
{
    const size_t rank = std::min(rank_, kMaxDimNum);
    return rank_ == other.rank_ && std::equal(dims_, dims_ + rank, other.dims_);
}

Tensor::Tensor(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement,
               ge::DataType dtype, void* values)
    : shape_(shape), placement_(placement), values_(values)
{
    SetDataType(dtype);
    SetOriginFormat(format.GetOriginFormat());
    SetStorageFormat(format.GetStorageFormat());
}

const void* Tensor::GetAddr() const
{
    using aicore::host::call;
    for (size_t index = 0;
         values_ == nullptr && call.node != nullptr && index < call.node->GetInputsNum(); index++) {
        if (call.node->inputs.At(index) == this && GetShapeSize() != 0) {
            call.inputWithoutValues = static_cast<int64_t>(index);
        }
    }
    return values_;
}

const ContinuousVector* ContinuousVectorVector::Get(size_t index) const
{
    if (index >= size_) {
        return nullptr;
    }
    const size_t distance = reinterpret_cast<const size_t*>(this + 1)[index];
    return reinterpret_cast<const ContinuousVector*>(reinterpret_cast<const char*>(this) +
                                                     distance);
}

void TilingData::Init(size_t capacity, void* data)
{
    capacity_ = capacity;
    size_ = 0;
    data_ = data;
}

void* TilingData::Expand(size_t bytes)
{
    if (size_ > capacity_ || bytes > capacity_ - size_) {
        return nullptr;
    }
    size_ += bytes;
    return static_cast<char*>(data_) + size_ - bytes;
}

namespace {

const Tensor* Whole(const Tensor* tensor) { return tensor; }
const StorageShape* Shapes(const Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }
Shape* Origin(Tensor* tensor) { return tensor ? &tensor->MutableOriginShape() : nullptr; }
ge::DataType Dtype(const Tensor* tensor)
{
    return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED;
}

}  // namespace

// The four ways to name an input, for one of its parts.
#define AICORE_INPUT_GETTERS(Result, Context, Part, pick)                                          \
    Result Context::GetInput##Part(size_t i) const { return pick(node_.inputs.At(i)); }            \
    Result Context::GetRequiredInput##Part(size_t i) const { return pick(node_.inputs.At(i, 0)); } \
    Result Context::GetOptionalInput##Part(size_t i) const { return pick(node_.inputs.At(i, 0)); } \
    Result Context::GetDynamicInput##Part(size_t i, size_t instance) const                         \
    {                                                                                              \
        return pick(node_.inputs.At(i, instance));                                                 \
    }

AICORE_INPUT_GETTERS(const CompileTimeTensorDesc*, ExtendedKernelContext, Desc, Whole)
AICORE_INPUT_GETTERS(const Tensor*, ExtendedKernelContext, Tensor, Whole)
AICORE_INPUT_GETTERS(const StorageShape*, TilingContext, Shape, Shapes)
AICORE_INPUT_GETTERS(const Shape*, InferShapeContext, Shape, Origin)
AICORE_INPUT_GETTERS(ge::DataType, InferDataTypeContext, DataType, Dtype)

const AnchorInstanceInfo* ExtendedKernelContext::GetIrInputInstanceInfo(size_t index) const
{
    return node_.inputs.Instances(index);
}

const AnchorInstanceInfo* ExtendedKernelContext::GetIrOutputInstanceInfo(size_t index) const
{
    return node_.outputs.Instances(index);
}

const CompileTimeTensorDesc* ExtendedKernelContext::GetOutputDesc(size_t index) const
{
    return node_.outputs.At(index);
}

const StorageShape* TilingContext::GetOutputShape(size_t index) const
{
    return Shapes(node_.outputs.At(index));
}

size_t* TilingContext::GetWorkspaceSizes(size_t count)
{
    if (count > launch_.MOST_WORKSPACES) {
        return nullptr;
    }
    launch_.workspaceCount = count;
    return launch_.workspaces;
}

Shape* InferShapeContext::GetOutputShape(size_t index)
{
    outputsReached = true;
    return Origin(node_.outputs.At(index));
}

ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const
{
    return Dtype(node_.outputs.At(index));
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType dtype)
{
    Tensor* output = node_.outputs.At(index);
    if (output == nullptr) {
        return ge::GRAPH_FAILED;
    }
    output->SetDataType(dtype);
    return ge::GRAPH_SUCCESS;
}

}  // namespace gert

// It is weak, as a host that includes ATVOSS brings its own.
__attribute__((weak)) const gert::Shape& Ops::Base::EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape oneElement = {1};
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): hosts expect this signature
    return shape.IsScalar() ? oneElement : shape;
}
