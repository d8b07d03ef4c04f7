// A struct made by the TilingData macros. The build declares its twin for the kernel.
#pragma once

#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(ClipTiling)
TILING_DATA_FIELD_DEF(uint64_t, totalLength);
TILING_DATA_FIELD_DEF(uint64_t, coreLength);  // the last core takes what is left
TILING_DATA_FIELD_DEF(uint32_t, tileLength);
TILING_DATA_FIELD_DEF(float, low);
TILING_DATA_FIELD_DEF(float, high);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Clip, ClipTiling)
}  // namespace optiling
