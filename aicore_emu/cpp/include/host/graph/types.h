// Dtypes, formats and statuses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "aicore_host_enums.h"

namespace aicore::host {

// As in "DT_FLOAT16" and "FORMAT_ND". Null for a number that stands for none.
const char* DataTypeName(int64_t dtype);
const char* FormatName(int64_t format);

}  // namespace aicore::host

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
constexpr graphStatus GRAPH_NULL_PTR = 50331538;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NODE_WITHOUT_CONST_INPUT = 50331648;
constexpr graphStatus GRAPH_NODE_NEED_REPASS = 50331647;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644;

using Status = uint32_t;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr uint32_t kBitNumOfOneByte = 8;

// In bytes. A dtype of less than a byte gives kDataTypeSizeBitOffset plus its bits.
int GetSizeByDataType(DataType dtype);
int64_t GetSizeInBytes(int64_t count, DataType dtype);

// From its lowest byte up, a format holds the primary one, two bytes of sub-format, and C0.
constexpr int32_t GetPrimaryFormat(int32_t format) { return format & 0xFF; }
constexpr int32_t GetSubFormat(int32_t format) { return format >> 8 & 0xFFFF; }
constexpr int32_t GetC0Format(int32_t format) { return format >> 24 & 0xF; }
constexpr bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
constexpr bool HasC0Format(int32_t format) { return GetC0Format(format) > 0; }
constexpr int32_t GetFormatFromSub(int32_t primary, int32_t sub)
{
    return GetPrimaryFormat(primary) | (sub & 0xFFFF) << 8;
}
constexpr int64_t GetC0Value(int32_t format)
{
    return HasC0Format(format) ? int64_t{1} << (GetC0Format(format) - 1) : -1;
}
const char* GetFormatName(Format format);

class AscendString {
public:
    AscendString() = default;
    AscendString(const char* text) : text_(text != nullptr ? text : "") {}
    AscendString(const char* text, size_t length) : text_(text, length) {}

    const char* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }

private:
    std::string text_;
};

class Operator;

}  // namespace ge

template <>
struct std::hash<ge::AscendString> {
    size_t operator()(const ge::AscendString& text) const
    {
        return hash<string>()(string(text.GetString(), text.GetLength()));
    }
};
