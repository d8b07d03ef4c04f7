// The scratch sizes and the tilings of the normalisations.
#pragma once

#include "aicore_host/ask.h"

namespace aicore::host {

// A tiling that could not be made is all zeros, and the first field of any other is not.
template <typename Tiling>
bool Fills(Tiling& tiling, Answer answer)
{
    Answer whole = answer;
    whole.Into(tiling);
    return answer.Next<uint32_t>() != 0;
}

}  // namespace aicore::host

namespace AscendC {

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                    uint32_t& maxValue, uint32_t& minValue,
                                    bool isBasicBlock = false)
{
    aicore::host::Ask("norms.rmsnorm_sizes", srcShape, typeSize, isBasicBlock)
        .Into(maxValue, minValue);
    return minValue != 0;
}

template <typename Tiling>
bool GetRmsNormTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                          uint32_t stackBufferSize, uint32_t typeSize, Tiling& tiling,
                          bool isBasicBlock = false)
{
    return aicore::host::Fills(
        tiling, aicore::host::Ask("norm_tilings.rmsnorm", srcShape, originSrcShape, stackBufferSize,
                                  typeSize, isBasicBlock));
}

inline void GetLayerNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                      bool isReuseSource, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("norms.layernorm_sizes", srcShape, typeSize, isReuseSource)
        .Into(maxValue, minValue);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& srcShape, uint32_t stackBufferSize,
                              uint32_t typeSize, bool isReuseSource, Tiling& tiling)
{
    aicore::host::Ask("norm_tilings.layernorm", srcShape, stackBufferSize, typeSize, isReuseSource)
        .Into(tiling);
}

inline void GetLayerNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                      bool /*isReuseSource*/, bool isComputeRstd,
                                      bool /*isOnlyOutput*/, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("norms.layernorm_rstd_sizes", srcShape, typeSize, isComputeRstd)
        .Into(maxValue, minValue);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& srcShape, uint32_t stackBufferSize,
                              uint32_t typeSize, bool /*isReuseSource*/, bool /*isComputeRstd*/,
                              Tiling& tiling)
{
    aicore::host::Ask("norm_tilings.layernorm_rstd", srcShape, stackBufferSize, typeSize)
        .Into(tiling);
}

// The older spelling.
template <typename... Arguments>
void GetLayerNormNDTillingInfo(Arguments&&... arguments)
{
    GetLayerNormNDTilingInfo(arguments...);
}

inline void GetNormalizeMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSizeU,
                                      uint32_t typeSizeT, bool /*isReuseSource*/,
                                      bool /*isComputeRstd*/, bool /*isOnlyOutput*/,
                                      uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("norms.normalize_sizes", srcShape, typeSizeU, typeSizeT)
        .Into(maxValue, minValue);
}

inline bool GetDeepNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                     bool isReuseSource, bool isBasicBlock, uint32_t& maxValue,
                                     uint32_t& minValue)
{
    aicore::host::Ask("norms.deepnorm_sizes", srcShape, typeSize, isReuseSource, isBasicBlock)
        .Into(maxValue, minValue);
    return minValue != 0;
}

template <typename Tiling>
bool GetDeepNormTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                           uint32_t stackBufferSize, uint32_t typeSize, bool isReuseSource,
                           bool isBasicBlock, Tiling& tiling)
{
    return aicore::host::Fills(
        tiling, aicore::host::Ask("norm_tilings.deepnorm", srcShape, originSrcShape,
                                  stackBufferSize, typeSize, isReuseSource, isBasicBlock));
}

inline void GetGroupNormMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                      bool isReuseSource, uint32_t groupNum, uint32_t& maxValue,
                                      uint32_t& minValue)
{
    aicore::host::Ask("norms.groupnorm_sizes", srcShape, typeSize, isReuseSource, groupNum)
        .Into(maxValue, minValue);
}

template <typename Tiling>
void GetGroupNormNDTilingInfo(const ge::Shape& srcShape, uint32_t stackBufferSize,
                              uint32_t typeSize, bool isReuseSource, uint32_t groupNum,
                              Tiling& tiling)
{
    aicore::host::Ask("norm_tilings.groupnorm", srcShape, stackBufferSize, typeSize, isReuseSource,
                      groupNum)
        .Into(tiling);
}

inline bool GetBatchNormMaxMinTmpSize(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                                      uint32_t typeSize, bool /*isReuseSource*/, uint32_t& maxValue,
                                      uint32_t& minValue, bool isBasicBlock = false)
{
    aicore::host::Ask("norms.batchnorm_sizes", srcShape, originSrcShape, typeSize, isBasicBlock)
        .Into(maxValue, minValue);
    return minValue != 0;
}

template <typename Tiling>
bool GetBatchNormNDTilingInfo(const ge::Shape& srcShape, const ge::Shape& originSrcShape,
                              uint32_t stackBufferSize, uint32_t typeSize, bool /*isReuseSource*/,
                              Tiling& tiling, bool isBasicBlock = false)
{
    return aicore::host::Fills(tiling,
                               aicore::host::Ask("norm_tilings.batchnorm", srcShape, originSrcShape,
                                                 stackBufferSize, typeSize, isBasicBlock));
}

inline void GetLayerNormGradMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                          bool isReuseSource, uint32_t& maxValue,
                                          uint32_t& minValue)
{
    aicore::host::Ask("norms.layernorm_grad_sizes", srcShape, typeSize, isReuseSource)
        .Into(maxValue, minValue);
}

template <typename Tiling>
void GetLayerNormGradNDTilingInfo(const ge::Shape& srcShape, uint32_t stackBufferSize,
                                  uint32_t typeSize, bool isReuseSource, Tiling& tiling)
{
    aicore::host::Ask("norm_tilings.layernorm_grad", srcShape, stackBufferSize, typeSize,
                      isReuseSource)
        .Into(tiling);
}

inline void GetLayerNormGradBetaMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,
                                              bool /*isReuseSource*/, uint32_t& maxValue,
                                              uint32_t& minValue)
{
    aicore::host::Ask("norms.layernorm_grad_beta_sizes", srcShape, typeSize)
        .Into(maxValue, minValue);
}

template <typename Tiling>
void GetLayerNormGradBetaNDTilingInfo(const ge::Shape& srcShape, uint32_t stackBufferSize,
                                      uint32_t typeSize, bool /*isReuseSource*/, Tiling& tiling)
{
    aicore::host::Ask("norm_tilings.layernorm_grad_beta", srcShape, stackBufferSize, typeSize)
        .Into(tiling);
}

inline void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSizeT,
                                          uint32_t /*typeSizeU*/, bool isReuseSource,
                                          bool /*isInplace*/, uint32_t& maxValue,
                                          uint32_t& minValue)
{
    aicore::host::Ask("norms.welford_update_sizes", srcShape, typeSizeT, isReuseSource)
        .Into(maxValue, minValue);
}

inline void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& srcShape, uint32_t /*typeSize*/,
                                            bool /*isReuseSource*/, uint32_t& maxValue,
                                            uint32_t& minValue)
{
    aicore::host::Ask("norms.welford_finalize_sizes", srcShape).Into(maxValue, minValue);
}

}  // namespace AscendC
