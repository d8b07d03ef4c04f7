// The structs of the TilingData macros.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "library.h"
#include "register/tilingdata_base.h"

namespace optiling {

// Its places are distances from the struct, so that they hold for a copy too.
struct TilingDef::Field {
    static constexpr char NESTED = 's';
    static constexpr size_t STRUCT_ALIGNMENT = 8;

    const char* name;
    char kind;
    size_t width;
    size_t count;
    ptrdiff_t values;
    ptrdiff_t isSet;
    size_t offset;  // in the tiling's bytes

    size_t Size() const { return width * std::max<size_t>(count, 1); }

    template <typename T>
    static T* At(const TilingDef* owner, ptrdiff_t distance)
    {
        return reinterpret_cast<T*>(reinterpret_cast<intptr_t>(owner) + distance);
    }
};

TilingDef::TilingDef(const char* name) : name_(name) {}
TilingDef::TilingDef(const TilingDef&) = default;
TilingDef& TilingDef::operator=(const TilingDef&) = default;
TilingDef::~TilingDef() = default;

void TilingDef::AddField(const char* name, char kind, size_t width, size_t count,
                         const void* values, const bool* isSet)
{
    const auto distance = [this](const void* member) {
        return reinterpret_cast<intptr_t>(member) - reinterpret_cast<intptr_t>(this);
    };
    const size_t alignment = kind == Field::NESTED ? Field::STRUCT_ALIGNMENT : width;
    const size_t end = fields_.empty() ? 0 : fields_.back().offset + fields_.back().Size();
    const size_t offset = (end + alignment - 1) / alignment * alignment;
    fields_.push_back({name, kind, width, count, distance(values), distance(isSet), offset});
}

void TilingDef::AddStruct(const char* name, const TilingDef& nested)
{
    AddField(name, Field::NESTED, nested.GetDataSize(), 0, &nested, nullptr);
}

size_t TilingDef::GetDataSize() const
{
    const size_t end = fields_.empty() ? 0 : fields_.back().offset + fields_.back().Size();
    return (end + Field::STRUCT_ALIGNMENT - 1) / Field::STRUCT_ALIGNMENT * Field::STRUCT_ALIGNMENT;
}

void TilingDef::Write(char* buffer) const
{
    memset(buffer, 0, GetDataSize());
    for (const Field& field : fields_) {
        char* place = buffer + field.offset;
        if (field.kind == Field::NESTED) {
            Field::At<TilingDef>(this, field.values)->Write(place);
        } else if (field.count != 0) {
            Field::At<aicore::host::TilingArray>(this, field.values)->CopyTo(place, field.name);
        } else if (*Field::At<bool>(this, field.isSet)) {
            memcpy(place, Field::At<char>(this, field.values), field.Size());
        } else {
            memset(place, aicore::host::call.unsetByte, field.Size());
        }
    }
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const
{
    if (capacity < GetDataSize()) {
        aicore_fail("SaveToBuffer is given room for %zu B, and %s takes %zu B", capacity, name_,
                    GetDataSize());
    }
    Write(static_cast<char*>(buffer));
    aicore::host::NoteStruct(buffer, Description());
}

void TilingDef::SetDataPtr(void* buffer)
{
    WriteThroughTo(static_cast<char*>(buffer));
    SaveToBuffer(buffer, GetDataSize());
}

void TilingDef::WriteThroughTo(char* buffer)
{
    buffer_ = buffer;
    for (const Field& field : fields_) {
        if (field.kind == Field::NESTED) {
            Field::At<TilingDef>(this, field.values)->WriteThroughTo(buffer + field.offset);
        }
    }
}

void TilingDef::WriteThrough() const
{
    if (buffer_ != nullptr) {
        Write(buffer_);
    }
}

const char* TilingDef::Description() const
{
    using aicore::host::Quoted;
    // Two namespaces may each have a struct of one name.
    static std::map<std::tuple<const char*, size_t, size_t>, std::string> known;
    size_t signature = 0;
    for (const Field& field : fields_) {
        signature =
            signature * 31 + reinterpret_cast<size_t>(field.name) + field.offset + field.kind;
    }
    std::string& json = known[{name_, signature, GetDataSize()}];
    if (json.empty()) {
        json = '[' + Quoted(name_);
        for (const Field& field : fields_) {
            const std::string type = field.kind == Field::NESTED
                                         ? Field::At<TilingDef>(this, field.values)->Description()
                                         : Quoted(field.kind + std::to_string(field.width));
            json +=
                ",[" + Quoted(field.name) + ',' + type + ',' + std::to_string(field.count) + ']';
        }
        json += ']';
    }
    return json.c_str();
}

}  // namespace optiling

namespace aicore::host {

// Zeros behind an array's elements, in which a write past its end shows and does no harm.
constexpr size_t GUARD_BYTES = 4096;
constexpr char GUARD[GUARD_BYTES] = {};

TilingArray::TilingArray(optiling::TilingDef* owner, const char* name, char kind, size_t width,
                         size_t count)
    : elements_(reinterpret_cast<uintptr_t>(malloc(width * count + GUARD_BYTES))),
      size_(width * count)
{
    if (count != 0) {
        owner->AddField(name, kind, width, count, this, &isSet_);
    }
}

TilingArray::TilingArray(const TilingArray& other)
    : elements_(reinterpret_cast<uintptr_t>(malloc(other.size_ + GUARD_BYTES))), size_(other.size_)
{
    *this = other;
}

TilingArray& TilingArray::operator=(const TilingArray& other)
{
    if (this != &other) {
        isSet_ = other.isSet_;
        memcpy(Elements(), other.Elements(), isSet_ ? size_ + GUARD_BYTES : 0);
    }
    return *this;
}

TilingArray::~TilingArray() { free(Elements()); }

void* TilingArray::Set()
{
    if (!isSet_) {
        memset(Elements(), 0, size_ + GUARD_BYTES);
        isSet_ = true;
    }
    return Elements();
}

void TilingArray::CopyTo(char* place, const char* name) const
{
    if (!isSet_) {
        memset(place, call.unsetByte, size_);
        return;
    }
    if (memcmp(Elements() + size_, GUARD, GUARD_BYTES) != 0) {
        aicore_fail("the host code has written past the end of the tiling's array %s", name);
    }
    memcpy(place, Elements(), size_);
}

bool RegisterStruct(const char* key, const optiling::TilingDef& instance)
{
    return structsByKey.emplace(key, instance.Description()).second;
}

}  // namespace aicore::host
