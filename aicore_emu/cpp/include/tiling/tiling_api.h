// A kernel gets the library's tiling structs. A program also gets the functions that fill them.
#pragma once

#include "kernel_tiling/kernel_tiling.h"

#if defined(__NPU_HOST__) || defined(__NPU_DEVICE__)
#include <iostream>  // which programs take from here

#include "aicore_host/utilities/library_sizes.h"
#include "tiling/platform/platform_ascendc.h"
#endif
