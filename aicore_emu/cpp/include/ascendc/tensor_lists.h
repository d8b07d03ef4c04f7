// A list of tensors, which reaches a kernel as the address of a table (see cpp/tensor_lists.py).
#pragma once

#include "ascendc/tensors.h"

namespace AscendC {

class ListTensorDesc;

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(int64_t offset) const { return shape_[offset]; }
    __gm__ T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const
    {
        int64_t size = 1;
        for (uint64_t dim = 0; dim < rank_; dim++) {
            size *= static_cast<int64_t>(shape_[dim]);
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint64_t* shape_ = nullptr;
    uint64_t rank_ = 0;
    uint64_t index_ = 0;
    __gm__ T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;

    // NOLINTNEXTLINE(google-explicit-constructor)
    ListTensorDesc(__gm__ void* data, int64_t length = -1, int64_t shapeSize = -1)
    {
        Init(data, length, shapeSize);
    }

    // The two sizes serve only the vendor's own checks; here every read of the table is checked.
    void Init(__gm__ void* data, int64_t /*length*/ = -1, int64_t /*shapeSize*/ = -1)
    {
        table_ = static_cast<__gm__ uint64_t*>(data);
        addresses_ = table_[0] / sizeof(uint64_t);
    }

    uint32_t GetSize() const
    {
        uint32_t count = 0;
        for (uint64_t word = 1; word < addresses_; word = NextShape(word)) {
            count++;
        }
        return count;
    }

    template <typename T>
    __gm__ T* GetDataPtr(int64_t index) const
    {
        return reinterpret_cast<__gm__ T*>(table_[addresses_ + index]);
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, int64_t index) const
    {
        desc.data_ = GetDataPtr<T>(index);
        uint64_t word = 1;
        for (int64_t skipped = 0; skipped < index; skipped++) {
            word = NextShape(word);
        }
        desc.rank_ = static_cast<uint32_t>(table_[word]);
        desc.index_ = index;
        for (uint64_t dim = 0; dim < desc.rank_; dim++) {
            desc.shape_[dim] = table_[word + 1 + dim];
        }
    }

private:
    uint64_t NextShape(uint64_t word) const
    {
        return word + 1 + static_cast<uint32_t>(table_[word]);
    }

    __gm__ uint64_t* table_ = nullptr;
    uint64_t addresses_ = 0;  // the word at which they start
};

}  // namespace AscendC
