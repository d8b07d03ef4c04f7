// The size and tiling functions of the library, for folders and for programs.
#pragma once

#include "aicore_host/library/activations.h"
#include "aicore_host/library/math.h"
#include "aicore_host/library/matmul.h"
#include "aicore_host/library/norms.h"
#include "aicore_host/library/sorting.h"
