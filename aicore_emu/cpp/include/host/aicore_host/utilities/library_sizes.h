// The high-level library's functions for scratch sizes and tilings. Those that are listed here
// are not emulated: each lets a host build, and refuses by name when it is called.
#pragma once

#include "aicore_host/library.h"
#include "aicore_host/log.h"
#include "aicore_library_structs.h"
#include "graph_shape.h"
#include "kernel_tiling/kernel_tiling.h"

#define AICORE_REFUSED(Name)              \
    template <typename... Arguments>      \
    uint32_t Name(const Arguments&...)    \
    {                                     \
        aicore::host::NotEmulated(#Name); \
    }

// The three ways in which a call's scratch is asked for.
#define AICORE_RANGE(Call) AICORE_REFUSED(Get##Call##MaxMinTmpSize)
#define AICORE_FACTOR(Call) AICORE_RANGE(Call) AICORE_REFUSED(Get##Call##TmpBufferFactorSize)
#define AICORE_ENDS(Call) \
    AICORE_REFUSED(Get##Call##MaxTmpSize) AICORE_REFUSED(Get##Call##MinTmpSize)

namespace AscendC {

#if !defined(__NPU_HOST__) && !defined(__NPU_DEVICE__)  // a program has the kernel's
constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;
#endif

// clang-format off
// Along each axis, A keeps the elements and R reduces them.
enum class ReducePattern : uint32_t {
    AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA, RAR, RARA, RARAR, RARARA,
    RARARAR, RARARARA
};
enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

AICORE_FACTOR(AntiQuantize) AICORE_FACTOR(AscendAntiQuant) AICORE_FACTOR(AscendDequant)
AICORE_FACTOR(AscendQuant) AICORE_FACTOR(Dequantize) AICORE_FACTOR(Mean)
AICORE_FACTOR(Quantize)

AICORE_RANGE(Arange) AICORE_RANGE(ArithProgression) AICORE_RANGE(BatchNorm) AICORE_RANGE(BroadCast)
AICORE_RANGE(ConfusionTranspose) AICORE_RANGE(CumSum) AICORE_RANGE(DeepNorm) AICORE_RANGE(DropOut)
AICORE_RANGE(GroupNorm) AICORE_RANGE(LayerNormGradBeta)
AICORE_RANGE(LayerNormGrad) AICORE_RANGE(LayerNorm) AICORE_RANGE(Normalize) AICORE_RANGE(Pad)
AICORE_RANGE(ReduceAll) AICORE_RANGE(ReduceAny) AICORE_RANGE(ReduceMax)
AICORE_RANGE(ReduceMean) AICORE_RANGE(ReduceMin) AICORE_RANGE(ReduceProd) AICORE_RANGE(ReduceSum)
AICORE_RANGE(ReduceXorSum) AICORE_RANGE(RmsNorm) AICORE_RANGE(Select)
AICORE_RANGE(SelectWithBytesMask)
AICORE_RANGE(Sort) AICORE_RANGE(Sum) AICORE_RANGE(TransData)
AICORE_RANGE(Transpose) AICORE_RANGE(UnPad) AICORE_RANGE(WelfordFinalize)
AICORE_RANGE(WelfordUpdate)

AICORE_ENDS(AscendAntiQuant) AICORE_ENDS(DropOut)
AICORE_ENDS(Select) AICORE_ENDS(SelectWithBytesMask)

AICORE_REFUSED(GetBatchNormNDTilingInfo)
AICORE_REFUSED(GetConfusionTransposeOnlyTilingInfo) AICORE_REFUSED(GetConfusionTransposeTilingInfo)
AICORE_REFUSED(GetDeepNormTilingInfo) AICORE_REFUSED(GetGroupNormNDTilingInfo)
AICORE_REFUSED(GetLayerNormGradBetaNDTilingInfo) AICORE_REFUSED(GetLayerNormGradNDTilingInfo)
AICORE_REFUSED(GetLayerNormNDTilingInfo) AICORE_REFUSED(GetLayerNormNDTillingInfo)
AICORE_REFUSED(GetRmsNormTilingInfo)
AICORE_REFUSED(GetTransposeTilingInfo)

AICORE_REFUSED(PadTilingFunc)

AICORE_REFUSED(UnPadTilingFunc)
// clang-format on

}  // namespace AscendC

#undef AICORE_ENDS
#undef AICORE_FACTOR
#undef AICORE_RANGE
#undef AICORE_REFUSED
