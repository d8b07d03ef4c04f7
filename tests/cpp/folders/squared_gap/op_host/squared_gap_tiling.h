#ifndef SQUARED_GAP_TILING_H
#define SQUARED_GAP_TILING_H
#include "register/tilingdata_base.h"

namespace optiling {
// The widths are mixed on purpose: 4 bytes of padding follow `step`, and 6 follow `buffers`.
BEGIN_TILING_DATA_DEF(SquaredGapTiling)
TILING_DATA_FIELD_DEF(uint32_t, step);     // elements in one buffer
TILING_DATA_FIELD_DEF(uint64_t, total);    // elements in all
TILING_DATA_FIELD_DEF(uint64_t, share);    // elements for each core but the last
TILING_DATA_FIELD_DEF(uint16_t, buffers);  // 2 where a core takes more than one step
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(SquaredGap, SquaredGapTiling)
}  // namespace optiling
#endif
