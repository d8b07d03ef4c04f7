// What the vendor's compiler knows before the first line of a kernel. Every build starts with it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "aicore/core_hooks.h"
#include "aicore/entry.h"
#include "aicore/operands.h"
#include "aicore/qualifiers.h"
#include "aicore/refusals.h"
#include "aicore/tiling_data.h"
#include "aicore/types.h"
