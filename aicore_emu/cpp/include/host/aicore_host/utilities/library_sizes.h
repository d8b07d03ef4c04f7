// The high-level library's functions for scratch sizes and tilings, and the constants beside them.
#pragma once

#include "aicore_host/library.h"
#include "aicore_host/log.h"
#include "aicore_library_structs.h"
#include "graph_shape.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

#if !defined(__NPU_HOST__) && !defined(__NPU_DEVICE__)  // a program has the kernel's
constexpr uint32_t BLOCK_CUBE = 16, ONE_BLK_SIZE = 32;
constexpr int32_t CUBE_MAX_SIZE = 256;
#endif

}  // namespace AscendC
