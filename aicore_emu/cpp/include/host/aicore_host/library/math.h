// The scratch sizes of the math calls.
#pragma once

#include "aicore_host/ask.h"

namespace AscendC {

AICORE_COPIES(Tanh, math.tanh)

}  // namespace AscendC
