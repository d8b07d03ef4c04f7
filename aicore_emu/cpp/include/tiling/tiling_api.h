// The tiling structs of the high-level library. The functions that fill them are not emulated.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
