// The chip's figures, asked of a tiling's context or of its parse context.
#pragma once

#include "checks.h"
#include "exe_graph/runtime/tiling_context.h"
#include "tiling/platform/platform_ascendc.h"

namespace aicore {

template <typename Context>
platform_ascendc::PlatformAscendC PlatformOf(const Context* context)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
}

}  // namespace aicore

namespace Ops::Base {

template <typename Context>
uint32_t GetAivCoreNum(const Context* context)
{
    return context != nullptr ? aicore::PlatformOf(context).GetCoreNumAiv() : 0;
}

template <typename Context>
uint32_t GetAicCoreNum(const Context* context)
{
    return context != nullptr ? aicore::PlatformOf(context).GetCoreNumAic() : 0;
}

template <typename Context>
uint32_t GetWorkspaceSize(const Context* context)
{
    return context != nullptr ? aicore::PlatformOf(context).GetLibApiWorkSpaceSize() : 0;
}

template <typename Context>
uint32_t GetUbSize(const Context* context)
{
    uint64_t bytes = 0;
    if (context != nullptr) {
        aicore::PlatformOf(context).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    }
    return bytes;
}

// The documentation gives each of these one value, whatever the chip.
#define AICORE_FIXED_FIGURE(Name, value)      \
    template <typename Context>               \
    uint32_t Name(const Context* /*context*/) \
    {                                         \
        return value;                         \
    }

AICORE_FIXED_FIGURE(GetUbBlockSize, 32)
AICORE_FIXED_FIGURE(GetVRegSize, 256)
AICORE_FIXED_FIGURE(GetCacheLineSize, 256)
AICORE_FIXED_FIGURE(GetSectorCacheLineSize, 128)
AICORE_FIXED_FIGURE(GetNddmaDcacheSize, 8192)
AICORE_FIXED_FIGURE(GetSimtMaxThreadNum, 2048)
AICORE_FIXED_FIGURE(GetSimtMaxDCacheSize, 128 * 1024)

#undef AICORE_FIXED_FIGURE

}  // namespace Ops::Base
