// The library's math calls.
#pragma once

#include "aicore/elementwise.h"

namespace AscendC {

AICORE_OF_ONE_TENSOR(Tanh, tanh)

}  // namespace AscendC
