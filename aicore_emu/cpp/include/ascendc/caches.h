// The scalar unit's cache of GM, and the calls that only fetch ahead.
#pragma once

#include "ascendc/tensors.h"

namespace AscendC {

using aicore::isa::CacheLine;

enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const aicore::View<T>& dst)
{
    if constexpr (dcciDst == DcciDst::CACHELINE_UB || dcciDst == DcciDst::CACHELINE_ATOMIC) {
        aicore::NotEmulated("DataCacheCleanAndInvalid with CACHELINE_UB or CACHELINE_ATOMIC");
    }
    aicore::isa::data_cache_clean_and_invalid(dst, entireType);
}

// These change no value, and the predicted time leaves them out.
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& /*src*/, T /*cacheOffset*/)
{
}

inline void ICachePreLoad(int64_t /*preFetchLen*/) {}
inline int64_t GetICachePreloadStatus() { return 0; }

}  // namespace AscendC
