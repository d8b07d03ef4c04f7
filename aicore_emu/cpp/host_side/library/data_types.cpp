// The size of each element type.
#include <set>
#include <utility>

#include "graph/types.h"

namespace ge {

int GetSizeByDataType(DataType dtype)
{
    constexpr int BITS = kDataTypeSizeBitOffset;
    static const std::pair<int, std::set<DataType>> BY_SIZE[] = {
        {4, {DT_FLOAT, DT_INT32, DT_UINT32, DT_QINT32, DT_COMPLEX32}},
        {2, {DT_FLOAT16, DT_BF16, DT_INT16, DT_UINT16, DT_QINT16, DT_QUINT16}},
        {8, {DT_INT64, DT_UINT64, DT_DOUBLE, DT_COMPLEX64, DT_RESOURCE, DT_VARIANT}},
        {1, {DT_INT8, DT_UINT8, DT_BOOL, DT_QINT8, DT_QUINT8, DT_DUAL_SUB_INT8, DT_DUAL_SUB_UINT8}},
        {1, {DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E8M0}},
        {5, {DT_DUAL}},
        {16, {DT_COMPLEX128}},
        {BITS + 1, {DT_UINT1}},
        {BITS + 2, {DT_INT2, DT_UINT2}},
        {BITS + 4, {DT_INT4, DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_HIFLOAT4}},
        {BITS + 6, {DT_FLOAT6_E3M2, DT_FLOAT6_E2M3}},
    };
    for (const auto& [size, dtypes] : BY_SIZE) {
        if (dtypes.count(dtype) != 0) {
            return size;
        }
    }
    return -1;
}

}  // namespace ge
