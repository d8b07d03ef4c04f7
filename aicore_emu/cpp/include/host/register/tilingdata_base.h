// The TilingData macros. Each field enters itself in its struct's list as it is constructed.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "register/op_impl_registry.h"

namespace optiling {

class TilingDef {
public:
    explicit TilingDef(const char* name);
    TilingDef(const TilingDef& other);
    TilingDef& operator=(const TilingDef& other);
    ~TilingDef();

    const char* GetTilingClassName() const { return name_; }
    size_t GetDataSize() const;
    void SaveToBuffer(void* buffer, size_t capacity) const;
    // From now on each setter also writes to this buffer.
    void SetDataPtr(void* buffer);

    // The rest serves the macros.
    void AddField(const char* name, char kind, size_t width, size_t count, const void* values,
                  const bool* isSet);
    void AddStruct(const char* name, const TilingDef& nested);
    void WriteThrough() const;
    // As JSON, for host_side/layouts.py.
    const char* Description() const;

private:
    struct Field;

    void Write(char* buffer) const;
    void WriteThroughTo(char* buffer);

    const char* name_;
    std::vector<Field> fields_;
    char* buffer_ = nullptr;
    [[maybe_unused]] char padding_[176] = {};  // to the size of CANN's
};

}  // namespace optiling

namespace aicore::host {

// As NumPy names the kinds of number.
template <typename T>
constexpr char KIND_OF = std::is_same_v<T, bool>       ? 'b'
                         : std::is_floating_point_v<T> ? 'f'
                         : std::is_signed_v<T>         ? 'i'
                                                       : 'u';

// Tilings take a struct's `sizeof` off their budget of UB, so it must be CANN's. There a scalar or
// an array of any length adds 32 B, and a nested struct 24 B more than its own size.
constexpr size_t FIELD_BYTES = 32;

template <typename T>
struct alignas(8) TilingField {
    TilingField(optiling::TilingDef* owner, const char* name)
    {
        owner->AddField(name, KIND_OF<T>, sizeof(T), 0, &value, &isSet);
    }

    T value = {};
    bool isSet = false;
    char padding[FIELD_BYTES - sizeof(T) - sizeof(bool)] = {};
};

class TilingArray {
public:
    TilingArray(optiling::TilingDef* owner, const char* name, char kind, size_t width,
                size_t count);
    TilingArray(const TilingArray& other);
    TilingArray& operator=(const TilingArray& other);
    ~TilingArray();

    // The pointer may be written through, so this counts as setting the array.
    void* Set();
    void CopyTo(char* place, const char* name) const;

private:
    char* Elements() const { return reinterpret_cast<char*>(elements_); }

    // No pointer, so that library/globals.cpp puts a global struct back. `isSet_` goes back with
    // it, and then the elements count for nothing.
    uintptr_t elements_;
    size_t size_;
    bool isSet_ = false;
    [[maybe_unused]] char padding_[15] = {};
};

struct NestedField {
    NestedField(optiling::TilingDef* owner, const char* name, const optiling::TilingDef& nested)
    {
        owner->AddStruct(name, nested);
    }

    uint64_t padding[3] = {};
};

static_assert(sizeof(optiling::TilingDef) == 216 && sizeof(TilingArray) == FIELD_BYTES);

bool RegisterStruct(const char* key, const optiling::TilingDef& instance);

}  // namespace aicore::host

#define BEGIN_TILING_DATA_DEF(Name)             \
    class Name : public ::optiling::TilingDef { \
    public:                                     \
        Name() : ::optiling::TilingDef(#Name) {}

#define TILING_DATA_FIELD_DEF(Type, name)                        \
    ::aicore::host::TilingField<Type> name##Field_{this, #name}; \
    Type get_##name() const { return name##Field_.value; }       \
    void set_##name(Type value)                                  \
    {                                                            \
        name##Field_.value = value;                              \
        name##Field_.isSet = true;                               \
        WriteThrough();                                          \
    }

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                     \
    ::aicore::host::TilingArray name##Field_{this, #name, ::aicore::host::KIND_OF<Type>, \
                                             sizeof(Type), (count)};                     \
    Type* get_##name() { return static_cast<Type*>(name##Field_.Set()); }                \
    void set_##name(const Type* values)                                                  \
    {                                                                                    \
        __builtin_memmove(get_##name(), values, sizeof(Type) * (count));                 \
        WriteThrough();                                                                  \
    }

#define TILING_DATA_FIELD_DEF_STRUCT(Struct, name) \
    Struct name;                                   \
    ::aicore::host::NestedField name##Field_{this, #name, name};

// clang-format off
#define END_TILING_DATA_DEF };
// clang-format on

#define REGISTER_TILING_DATA_CLASS(key, Name) \
    static const bool AICORE_UNIQUE(aicoreStruct) = ::aicore::host::RegisterStruct(#key, Name());
