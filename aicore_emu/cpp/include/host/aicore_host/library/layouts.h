// The scratch sizes and the tilings of Arange, Broadcast, the paddings and the transposes.
#pragma once

#include "aicore/axes.h"
#include "aicore_host/ask.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {

inline void GetArangeMaxMinTmpSize(uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("layouts.arange_sizes").Into(maxValue, minValue);
}

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                      const ge::Shape& srcShape, const ge::Shape& dstShape,
                                      uint32_t typeSize, bool /*isReuseSource*/, uint32_t& maxValue,
                                      uint32_t& minValue)
{
    aicore::host::Ask("layouts.broadcast_sizes", srcShape, dstShape, typeSize)
        .Into(maxValue, minValue);
}

inline void GetPadMaxMinTmpSize(const ge::Shape& srcShape, uint32_t /*typeSize*/,
                                uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("layouts.pad_sizes", srcShape).Into(maxValue, minValue);
}

template <typename Tiling>
void PadTilingFunc(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                   uint32_t /*stackBufferSize*/, uint32_t /*typeSize*/, Tiling& tiling)
{
    aicore::host::Ask("layouts.pad_tiling", srcShape, originSrcShape).Into(tiling);
}

inline void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                  const ge::Shape& srcShape, uint32_t /*typeSize*/,
                                  uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("layouts.unpad_sizes", srcShape).Into(maxValue, minValue);
}

template <typename Tiling>
void UnPadTilingFunc(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/, uint32_t /*typeSize*/,
                     Tiling& tiling)
{
    aicore::host::Ask("layouts.unpad_tiling", srcShape).Into(tiling);
}

inline void GetTransposeMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                      uint32_t transposeType, uint32_t& maxValue,
                                      uint32_t& minValue)
{
    aicore::host::Ask("layouts.transpose_sizes", srcShape, typeSize, transposeType)
        .Into(maxValue, minValue);
}

template <typename Tiling>
void GetTransposeTilingInfo(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/,
                            uint32_t /*typeSize*/, uint32_t transposeType, Tiling& tiling)
{
    aicore::host::Ask("layouts.transpose_tiling", srcShape, transposeType).Into(tiling);
}

template <typename Tiling>
void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& srcShape, uint32_t /*stackBufferSize*/,
                                         uint32_t /*typeSize*/, Tiling& tiling)
{
    aicore::host::Ask("layouts.transpose_tiling", srcShape).Into(tiling);
}

inline bool GetTransDataMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                      const ge::Shape& srcShape, const ge::Shape& dstShape,
                                      ge::DataType /*dataType*/, const TransDataConfig& config,
                                      uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("layouts.trans_data_sizes", srcShape, dstShape, config.srcFormat,
                      config.dstFormat)
        .Into(maxValue, minValue);
    return true;
}

// The older spellings.
template <typename... Arguments>
void GetArithProgressionMaxMinTmpSize(Arguments&&... arguments)
{
    GetArangeMaxMinTmpSize(arguments...);
}

template <typename... Arguments>
void GetConfusionTransposeMaxMinTmpSize(Arguments&&... arguments)
{
    GetTransposeMaxMinTmpSize(arguments...);
}

template <typename... Arguments>
void GetConfusionTransposeTilingInfo(Arguments&&... arguments)
{
    GetTransposeTilingInfo(arguments...);
}

}  // namespace AscendC
