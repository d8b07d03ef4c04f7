// Attributes, by their position in the OpDef. They lie as host_side/requests.py packs them.
#pragma once

#include "graph/types.h"

namespace gert {

// Its elements follow it.
class ContinuousVector {
public:
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return this + 1; }
    void* MutableData() { return this + 1; }

private:
    size_t size_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the API has both
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)
};

// The distance in bytes to each of its vectors follows it.
class ContinuousVectorVector {
public:
    size_t GetSize() const { return size_; }
    const ContinuousVector* Get(size_t index) const;

private:
    size_t size_;
};

class RuntimeAttrs {
public:
    RuntimeAttrs() = default;
    RuntimeAttrs(const void* const* values, size_t count) : values_(values), count_(count) {}

    size_t GetAttrNum() const { return count_; }
    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        return index < count_ ? static_cast<const T*>(values_[index]) : nullptr;
    }

    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(size_t index) const
    {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(size_t index) const
    {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }
    const ContinuousVectorVector* GetListListInt(size_t index) const
    {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }

private:
    const void* const* values_ = nullptr;
    size_t count_ = 0;
};

}  // namespace gert
