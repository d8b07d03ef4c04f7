// The scratch sizes and the tilings of the softmax calls. A `Tiling` is a struct of either kind.
#pragma once

#include "aicore_host/library/both_ends.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

AICORE_BOTH_ENDS(SoftMax, (const ge::Shape& shape, uint32_t typeSize, bool /*isReuseSource*/),
                 ("softmax.sizes", shape, typeSize))
AICORE_BOTH_ENDS(LogSoftMax, (const ge::Shape& shape, uint32_t typeSize, bool /*isReuseSource*/),
                 ("softmax.sizes", shape, typeSize))
AICORE_BOTH_ENDS(SoftMaxFlash,
                 (const ge::Shape& shape, uint32_t typeSize, bool isUpdate, bool /*isReuseSource*/),
                 ("softmax.flash_sizes", shape, typeSize, isUpdate))
AICORE_BOTH_ENDS(SoftMaxGrad,
                 (const ge::Shape& shape, uint32_t typeSize, bool isFront, bool /*isReuseSource*/),
                 ("softmax.grad_sizes", shape, typeSize, isFront))
AICORE_BOTH_ENDS(SoftMaxFlashV2,
                 (const ge::Shape& shape, uint32_t typeSize, uint32_t statisticSize, bool isUpdate,
                  bool isBasicBlock = false, bool withoutBrc = false),
                 ("softmax.flash_v2_sizes", shape, typeSize, statisticSize, isUpdate, isBasicBlock,
                  withoutBrc))

inline void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape& shape, uint32_t /*typeSize*/,
                                           uint32_t /*statisticSize*/, uint32_t& maxValue,
                                           uint32_t& minValue, bool isUpdate,
                                           bool /*isBasicBlock*/ = false)
{
    aicore::host::Ask("softmax.flash_v3_sizes", shape, isUpdate).Into(maxValue, minValue);
}

template <typename Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t scratchSize,
                       Tiling& tiling)
{
    aicore::host::Ask("softmax.tiling", shape, typeSize, scratchSize).Into(tiling);
}

template <typename Tiling>
void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t scratchSize,
                          Tiling& tiling)
{
    SoftMaxTilingFunc(shape, typeSize, scratchSize, tiling);
}

template <typename Tiling>
void SoftMaxFlashTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t scratchSize,
                            Tiling& tiling, bool isUpdate = false)
{
    aicore::host::Ask("softmax.flash_tiling", shape, typeSize, scratchSize, isUpdate).Into(tiling);
}

template <typename Tiling>
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t scratchSize,
                           Tiling& tiling, bool isFront = false)
{
    aicore::host::Ask("softmax.grad_tiling", shape, typeSize, scratchSize, isFront).Into(tiling);
}

template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t statisticSize,
                              uint32_t scratchSize, Tiling& tiling, bool /*isUpdate*/,
                              bool isBasicBlock = false, bool withoutBrc = false)
{
    aicore::host::Ask("softmax.flash_v2_tiling", shape, typeSize, statisticSize, scratchSize,
                      isBasicBlock, withoutBrc)
        .Into(tiling);
}

template <typename Tiling>
void SoftMaxFlashV3TilingFunc(const ge::Shape& shape, uint32_t /*typeSize*/,
                              uint32_t /*statisticSize*/, uint32_t scratchSize, Tiling& tiling,
                              bool /*isUpdate*/, bool /*isBasicBlock*/ = false)
{
    aicore::host::Ask("softmax.flash_v3_tiling", shape, scratchSize).Into(tiling);
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& plain, uint32_t typeSize = 2)
{
    return aicore::host::Ask("softmax.is_basic_block", plain.srcK, plain.tailM, typeSize)
        .Next<bool>();
}

inline bool IsBasicBlockInSoftMax(optiling::SoftMaxTiling& tiling, uint32_t typeSize = 2)
{
    return aicore::host::Ask("softmax.is_basic_block", tiling.get_srcK(), tiling.get_tailM(),
                             typeSize)
        .Next<bool>();
}

}  // namespace AscendC
