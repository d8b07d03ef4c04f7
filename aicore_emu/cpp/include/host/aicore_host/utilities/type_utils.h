// The names and sizes of dtypes and formats.
#pragma once

#include <string>

#include "graph/types.h"

namespace aicore {

inline const char* SerialName(ge::DataType dtype)
{
    const char* name = dtype == ge::DT_BF16 ? "DT_BFLOAT16" : host::DataTypeName(dtype);
    return name != nullptr ? name : "UNDEFINED";
}

inline const char* SerialName(ge::Format format)
{
    const char* name = host::FormatName(ge::GetPrimaryFormat(format));
    return name != nullptr ? name + sizeof("FORMAT") : "RESERVED";
}

}  // namespace aicore

namespace ge {

class TypeUtils {
public:
    static std::string DataTypeToSerialString(DataType dtype) { return aicore::SerialName(dtype); }
    static std::string FormatToSerialString(Format format) { return aicore::SerialName(format); }
    static AscendString DataTypeToAscendString(DataType dtype) { return aicore::SerialName(dtype); }
    static AscendString FormatToAscendString(Format format) { return aicore::SerialName(format); }

    static DataType SerialStringToDataType(const std::string& name)
    {
        for (int code = 0; code < DT_MAX; ++code) {
            if (name == aicore::SerialName(static_cast<DataType>(code))) {
                return static_cast<DataType>(code);
            }
        }
        return DT_UNDEFINED;
    }

    static Format SerialStringToFormat(const std::string& name)
    {
        for (int code = 0; code < FORMAT_END; ++code) {
            if (name == aicore::SerialName(static_cast<Format>(code))) {
                return static_cast<Format>(code);
            }
        }
        return FORMAT_RESERVED;
    }

    static DataType AscendStringToDataType(const AscendString& name)
    {
        return SerialStringToDataType(name.GetString());
    }
    static Format AscendStringToFormat(const AscendString& name)
    {
        return SerialStringToFormat(name.GetString());
    }

    // As with GetSizeByDataType, a dtype narrower than a byte has 1,000 more than its bits.
    static bool GetDataTypeLength(DataType dtype, uint32_t& length)
    {
        const int32_t size = GetSizeByDataType(dtype);
        if (size > 0) {
            length = size;
        }
        return size > 0;
    }
};

}  // namespace ge
