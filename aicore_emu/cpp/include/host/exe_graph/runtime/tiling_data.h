// The buffer whose bytes the kernel gets.
#pragma once

#include <type_traits>

#include "aicore_host/utilities/securec.h"  // hosts rely on getting it from here
#include "graph/types.h"

namespace aicore::host {

// Tells which struct lies at `place`, so that the tiling can show its fields by name.
void NoteStruct(const void* place, const char* description);

// host_side/layouts.py finds the type's name in this text, and its layout in the compiler's.
template <typename T>
const char* PlainStruct()
{
    return __PRETTY_FUNCTION__;
}

}  // namespace aicore::host

namespace gert {

class TilingData {
public:
    TilingData() = default;
    TilingData(const TilingData&) = delete;
    TilingData& operator=(const TilingData&) = delete;

    void Init(size_t capacity, void* data);
    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() { return data_; }
    const void* GetData() const { return data_; }
    // The place of so many more bytes, or null where they do not fit.
    void* Expand(size_t bytes);

    template <typename T>
    ge::graphStatus Append(const T& value)
    {
        return Append(&value, 1);
    }

    template <typename T>
    ge::graphStatus Append(const T* values, size_t count)
    {
        void* place = count <= capacity_ ? Expand(sizeof(T) * count) : nullptr;
        if (place == nullptr) {
            return ge::GRAPH_FAILED;
        }
        __builtin_memcpy(place, values, sizeof(T) * count);
        aicore::host::NoteStruct(place, aicore::host::PlainStruct<T>());
        return ge::GRAPH_SUCCESS;
    }

private:
    size_t capacity_ = 0;
    size_t size_ = 0;
    void* data_ = nullptr;
};

template <typename T>
TilingData& operator<<(TilingData& out, const T& value)
{
    out.Append(value);
    return out;
}

}  // namespace gert
