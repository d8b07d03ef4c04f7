// The scratch sizes of the math calls.
#pragma once

#include "aicore_host/ask.h"
#include "ascendc/library/math_configs.h"
#include "tiling/platform/platform_ascendc.h"

// As AICORE_COPIES, for the functions that take the platform first.
#define AICORE_ON_PLATFORM(Name, copies)                                                        \
    inline void Get##Name##MaxMinTmpSize(                                                       \
        const platform_ascendc::PlatformAscendC&, const ge::Shape& srcShape, uint32_t typeSize, \
        bool isReuseSource, uint32_t& maxValue, uint32_t& minValue)                             \
    {                                                                                           \
        aicore::host::Ask(#copies ".sizes", srcShape, typeSize, isReuseSource)                  \
            .Into(maxValue, minValue);                                                          \
    }                                                                                           \
    inline void Get##Name##TmpBufferFactorSize(const platform_ascendc::PlatformAscendC&,        \
                                               uint32_t typeSize, uint32_t& maxLiveNodeCount,   \
                                               uint32_t& extraBuf)                              \
    {                                                                                           \
        aicore::host::Ask(#copies ".factor", typeSize).Into(maxLiveNodeCount, extraBuf);        \
    }

// The 950's Sin and Cos need scratch only for the full range.
#define AICORE_BY_RANGE(Name)                                                                   \
    inline void Get##Name##MaxMinTmpSize(const Name##Config& config, const ge::Shape& srcShape, \
                                         uint32_t /*typeSize*/, bool /*isReuseSource*/,         \
                                         uint32_t& maxValue, uint32_t& minValue)                \
    {                                                                                           \
        maxValue = minValue = 0;                                                                \
        if (config.algo == Name##Algo::RADIAN_REDUCTION) {                                      \
            aicore::host::Ask("math.full_range_sizes", srcShape).Into(maxValue, minValue);      \
        }                                                                                       \
    }                                                                                           \
    inline void Get##Name##TmpBufferFactorSize(const Name##Config& config, uint32_t typeSize,   \
                                               uint32_t& maxLiveNodeCount, uint32_t& extraBuf)  \
    {                                                                                           \
        maxLiveNodeCount = extraBuf = 0;                                                        \
        if (config.algo == Name##Algo::RADIAN_REDUCTION) {                                      \
            aicore::host::Ask("math.full_range_factor", typeSize)                               \
                .Into(maxLiveNodeCount, extraBuf);                                              \
        }                                                                                       \
    }

namespace AscendC {

AICORE_COPIES(Acos, math.acos)
AICORE_COPIES(Acosh, math.acosh)
AICORE_COPIES(Asin, math.asin)
AICORE_COPIES(Asinh, math.asinh)
AICORE_COPIES(Atan, math.atan)
AICORE_COPIES(Atanh, math.atanh)
AICORE_COPIES(Axpy, math.axpy)
AICORE_COPIES(Ceil, math.ceil)
AICORE_COPIES(Clamp, math.clamp)
AICORE_COPIES(Cos, math.cos)
AICORE_COPIES(Cosh, math.cosh)
AICORE_COPIES(Digamma, math.digamma)
AICORE_COPIES(Erf, math.erf)
AICORE_COPIES(Erfc, math.erfc)
AICORE_COPIES(Floor, math.floor)
AICORE_COPIES(Fmod, math.fmod)
AICORE_COPIES(Frac, math.frac)
AICORE_COPIES(Lgamma, math.lgamma)
AICORE_COPIES(Log, math.log)
AICORE_COPIES(Log10, math.log10)
AICORE_COPIES(Log2, math.log2)
AICORE_COPIES(Sign, math.sign)
AICORE_COPIES(Sin, math.sin)
AICORE_COPIES(Sinh, math.sinh)
AICORE_COPIES(Tan, math.tan)
AICORE_COPIES(Tanh, math.tanh)
AICORE_COPIES(Trunc, math.trunc)
AICORE_COPIES(Xor, math.xor)
AICORE_COPIES(Hypot, math.in_registers)

AICORE_BY_RANGE(Cos)
AICORE_BY_RANGE(Sin)

AICORE_ON_PLATFORM(Round, math.round)
AICORE_ON_PLATFORM(BitwiseAnd, math.in_registers)
AICORE_ON_PLATFORM(BitwiseNot, math.in_registers)
AICORE_ON_PLATFORM(BitwiseOr, math.in_registers)
AICORE_ON_PLATFORM(BitwiseXor, math.in_registers)
AICORE_ON_PLATFORM(Fma, math.in_registers)
AICORE_ON_PLATFORM(IsInf, math.in_registers)
AICORE_ON_PLATFORM(IsNan, math.in_registers)
AICORE_ON_PLATFORM(LogicalAnd, math.in_registers)
AICORE_ON_PLATFORM(LogicalAnds, math.in_registers)
AICORE_ON_PLATFORM(LogicalNot, math.in_registers)
AICORE_ON_PLATFORM(LogicalOr, math.in_registers)
AICORE_ON_PLATFORM(LogicalOrs, math.in_registers)
AICORE_ON_PLATFORM(LogicalXor, math.in_registers)
AICORE_ON_PLATFORM(Rint, math.in_registers)
AICORE_ON_PLATFORM(Where, math.in_registers)

inline bool GetExpMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isReuseSource,
                                uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("math.exp.sizes", srcShape, typeSize, isReuseSource).Into(maxValue, minValue);
    return true;
}

inline void GetExpTmpBufferFactorSize(uint32_t typeSize, uint32_t& maxLiveNodeCount,
                                      uint32_t& extraBuf)
{
    aicore::host::Ask("math.exp.factor", typeSize).Into(maxLiveNodeCount, extraBuf);
}

inline void GetPowerMaxMinTmpSize(const ge::Shape& srcShape1, const ge::Shape& srcShape2,
                                  bool typeIsInt, uint32_t typeSize, bool /*isReuseSource*/,
                                  uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("math.power_sizes", srcShape1, srcShape2, typeIsInt, typeSize)
        .Into(maxValue, minValue);
}

inline void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool expIsTensor, bool typeIsInt,
                                        uint32_t typeSize, uint32_t& maxLiveNodeCount,
                                        uint32_t& extraBuf)
{
    aicore::host::Ask("math.power_factor", baseIsTensor && expIsTensor, typeIsInt, typeSize)
        .Into(maxLiveNodeCount, extraBuf);
}

inline void GetSinCosMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                   const ge::Shape& srcShape, uint32_t /*typeSize*/,
                                   bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("math.full_range_sizes", srcShape).Into(maxValue, minValue);
}

inline void GetSinCosTmpBufferFactorSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                         uint32_t typeSize, uint32_t& maxLiveNodeCount,
                                         uint32_t& extraBuf)
{
    aicore::host::Ask("math.full_range_factor", typeSize).Into(maxLiveNodeCount, extraBuf);
}

}  // namespace AscendC

#undef AICORE_BY_RANGE
#undef AICORE_ON_PLATFORM
