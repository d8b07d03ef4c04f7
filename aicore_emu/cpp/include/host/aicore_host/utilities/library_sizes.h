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
enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

AICORE_RANGE(Sort)

// clang-format on

}  // namespace AscendC

#undef AICORE_ENDS
#undef AICORE_FACTOR
#undef AICORE_RANGE
#undef AICORE_REFUSED
