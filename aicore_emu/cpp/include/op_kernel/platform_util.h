// The operator library's figures of the chip, for kernels, in bytes.
#pragma once

#include <stdint.h>

#if defined(__CCE_AICORE__) || defined(AICORE_HOST)
#include "kernel_operator.h"
#endif

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }

}  // namespace Ops::Base
