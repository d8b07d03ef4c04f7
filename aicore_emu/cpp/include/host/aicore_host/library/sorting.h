// Sorting: scratch sizes and tilings. The chip is the case's, whatever platform is passed.
#pragma once

#include "aicore/sort_options.h"
#include "aicore_host/ask.h"
#include "graph/types.h"

namespace platform_ascendc {
class PlatformAscendC;
}  // namespace platform_ascendc

namespace AscendC {

enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

inline void GetSortMaxMinTmpSize(const ge::Shape& srcShape, ge::DataType valueType,
                                 ge::DataType indexType, bool isReuseSource,
                                 const SortConfig& config, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("sorting.configured_sort_sizes", srcShape, ge::GetSizeByDataType(valueType),
                      ge::GetSizeByDataType(indexType), isReuseSource,
                      config.type == SortType::MERGE_SORT, config.hasSrcIndex, config.hasDstIndex)
        .Into(maxValue, minValue);
}

inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                 uint32_t elemCount, uint32_t dataTypeSize)
{
    return aicore::host::Ask("sorting.concat_tmp_size", elemCount, dataTypeSize).Next<uint32_t>();
}

inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                               uint32_t elemCount, uint32_t dataTypeSize)
{
    return aicore::host::Ask("sorting.sort_tmp_size", elemCount, dataTypeSize).Next<uint32_t>();
}

inline bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                 int32_t inner, int32_t outter, bool /*isReuseSource*/,
                                 bool isInitIndex, TopKMode mode, bool isLargest,
                                 uint32_t dataTypeSize, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("sorting.top_k_sizes", inner, outter, isInitIndex, mode, isLargest,
                      dataTypeSize)
        .Into(maxValue, minValue);
    return true;
}

template <typename... Arguments>
bool GetTopKMaxMinTmpSize(int32_t /*inner*/, const Arguments&... /*rest*/)
{
    aicore::host::NotEmulated("GetTopKMaxMinTmpSize with a TopKConfig");
}

template <typename Tiling>
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& /*platform*/, int32_t inner,
                    int32_t outter, int32_t k, uint32_t dataTypeSize, bool isInitIndex,
                    TopKMode mode, bool isLargest, Tiling& tiling)
{
    aicore::host::Ask("sorting.top_k_tiling", inner, outter, k, dataTypeSize, isInitIndex, mode,
                      isLargest)
        .Into(tiling);
    return true;
}

}  // namespace AscendC
