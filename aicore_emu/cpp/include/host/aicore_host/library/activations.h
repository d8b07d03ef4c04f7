// Activations, softmax and quantising: scratch sizes and tilings.
#pragma once

#include "aicore_host/library/both_ends.h"
#include "aicore_host/library/masking.h"
#include "aicore_host/library/quantization.h"
#include "aicore_host/library/softmax.h"

namespace AscendC {

AICORE_COPIES(Sigmoid, activations.sigmoid)
AICORE_COPIES(GeGLU, activations.geglu)
AICORE_COPIES(ReGlu, activations.reglu)
AICORE_COPIES(SwiGLU, activations.swiglu)

// The vendor's order of arguments, for this call alone.
inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, uint32_t& maxValue,
                                   uint32_t& minValue, bool isReuseSource = false)
{
    aicore::host::Ask("activations.swiglu.sizes", srcShape, typeSize, isReuseSource)
        .Into(maxValue, minValue);
}

AICORE_PAIR(GetSiluTmpSize, (const ge::Shape& shape, uint32_t typeSize, bool isReuseSource),
            ("activations.silu.sizes", shape, typeSize, isReuseSource))
AICORE_PAIR(GetSwishTmpSize, (const ge::Shape& shape, uint32_t typeSize, bool isReuseSource),
            ("activations.swish.sizes", shape, typeSize, isReuseSource))
AICORE_ALL_ENDS(Gelu, (const ge::Shape& shape, uint32_t typeSize),
                ("activations.gelu.sizes", shape, typeSize))

}  // namespace AscendC
