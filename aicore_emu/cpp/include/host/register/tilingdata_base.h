// The TilingData macros. Each field enters itself in its struct's list as it is constructed.
#pragma once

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
    bool AddStruct(const char* name, const TilingDef& nested);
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
};

}  // namespace optiling

namespace aicore::host {

// As NumPy names the kinds of number.
template <typename T>
constexpr char KIND_OF = std::is_same_v<T, bool>       ? 'b'
                         : std::is_floating_point_v<T> ? 'f'
                         : std::is_signed_v<T>         ? 'i'
                                                       : 'u';

// A count of 0 stands for a scalar.
template <typename T, size_t COUNT = 0>
struct TilingField {
    TilingField(optiling::TilingDef* owner, const char* name)
    {
        owner->AddField(name, KIND_OF<T>, sizeof(T), COUNT, values, &isSet);
    }

    T values[COUNT != 0 ? COUNT : 1] = {};
    bool isSet = false;
};

bool RegisterStruct(const char* key, const optiling::TilingDef& instance);

}  // namespace aicore::host

#define BEGIN_TILING_DATA_DEF(Name)             \
    class Name : public ::optiling::TilingDef { \
    public:                                     \
        Name() : ::optiling::TilingDef(#Name) {}

#define TILING_DATA_FIELD_DEF(Type, name)                        \
    ::aicore::host::TilingField<Type> name##Field_{this, #name}; \
    Type get_##name() const { return name##Field_.values[0]; }   \
    void set_##name(Type value)                                  \
    {                                                            \
        name##Field_.values[0] = value;                          \
        name##Field_.isSet = true;                               \
        WriteThrough();                                          \
    }

// The getter's pointer may be written through, so it counts as setting the array.
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                          \
    ::aicore::host::TilingField<Type, (count)> name##Field_{this, #name};     \
    Type* get_##name()                                                        \
    {                                                                         \
        name##Field_.isSet = true;                                            \
        return name##Field_.values;                                           \
    }                                                                         \
    void set_##name(const Type* values)                                       \
    {                                                                         \
        __builtin_memmove(get_##name(), values, sizeof(name##Field_.values)); \
        WriteThrough();                                                       \
    }

#define TILING_DATA_FIELD_DEF_STRUCT(Struct, name) \
    Struct name;                                   \
    bool name##Field_ = AddStruct(#name, name);

// clang-format off
#define END_TILING_DATA_DEF };
// clang-format on

#define REGISTER_TILING_DATA_CLASS(key, Name) \
    static const bool AICORE_UNIQUE(aicoreStruct) = ::aicore::host::RegisterStruct(#key, Name());
