// The scratch sizes of the library's Select and of DropOut.
#pragma once

#include "aicore_host/library/both_ends.h"

namespace AscendC {

AICORE_ALL_ENDS(DropOut, (const ge::Shape& shape, uint32_t /*typeSize*/, bool /*isReuseSource*/),
                ("masking.drop_out_sizes", shape))

#define AICORE_SELECT_SIZES(Name)                                                       \
    AICORE_ALL_ENDS(                                                                    \
        Name,                                                                           \
        (const ge::Shape& src0Shape, const ge::Shape& src1Shape, uint32_t /*typeSize*/, \
         const ge::Shape& maskShape, uint32_t maskTypeSize, bool isReuseMask),          \
        ("masking.select_sizes", src0Shape, src1Shape, maskShape, maskTypeSize, isReuseMask))

AICORE_SELECT_SIZES(Select)
AICORE_SELECT_SIZES(SelectWithBytesMask)

#undef AICORE_SELECT_SIZES

}  // namespace AscendC
