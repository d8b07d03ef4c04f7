// The scratch sizes of the reductions and of CumSum.
#pragma once

#include "aicore/axes.h"
#include "aicore_host/ask.h"

namespace aicore::host {

// The vendor's figures count an element of any other dtype as one byte.
inline int CountedSize(ge::DataType dtype)
{
    return dtype == ge::DT_FLOAT || dtype == ge::DT_INT32 ? 4 : dtype == ge::DT_FLOAT16 ? 2 : 1;
}

}  // namespace aicore::host

namespace AscendC {

// `kind` is the number of a Reduction in reductions.py.
#define AICORE_BY_PATTERN(Name, kind)                                                       \
    inline void GetReduce##Name##MaxMinTmpSize(                                             \
        const ge::Shape& srcShape, ge::DataType dataType, ReducePattern pattern,            \
        bool /*isSrcInnerPad*/, bool isReuseSource, uint32_t& maxValue, uint32_t& minValue) \
    {                                                                                       \
        aicore::host::Ask("reductions.pattern_sizes", kind, srcShape,                       \
                          aicore::host::CountedSize(dataType), pattern, isReuseSource)      \
            .Into(maxValue, minValue);                                                      \
    }

AICORE_BY_PATTERN(Sum, 0)
AICORE_BY_PATTERN(Mean, 1)
AICORE_BY_PATTERN(Prod, 2)
AICORE_BY_PATTERN(Max, 3)
AICORE_BY_PATTERN(Min, 4)
AICORE_BY_PATTERN(Any, 5)
AICORE_BY_PATTERN(All, 6)

#undef AICORE_BY_PATTERN

inline void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool /*isReuseSource*/,
                                uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("reductions.sum_sizes", n, typeSize).Into(maxValue, minValue);
}

inline void GetMeanMaxMinTmpSize(uint32_t n, uint32_t typeSize, uint32_t accTypeSize,
                                 bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("reductions.mean_sizes", n, typeSize, accTypeSize).Into(maxValue, minValue);
}

inline void GetMeanTmpBufferFactorSize(uint32_t /*typeSize*/, uint32_t& maxLiveNodeCount,
                                       uint32_t& extraBuffer)
{
    aicore::host::Ask("reductions.mean_factor").Into(maxLiveNodeCount, extraBuffer);
}

inline void GetReduceXorSumMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                         bool isReuseSource, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("reductions.xor_sum_sizes", srcShape, typeSize, isReuseSource)
        .Into(maxValue, minValue);
}

inline void GetCumSumMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isLastAxis,
                                   bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("reductions.cumsum_sizes", srcShape, typeSize, isLastAxis)
        .Into(maxValue, minValue);
}

}  // namespace AscendC
