// Activations, softmax and quantising: scratch sizes and tilings.
#pragma once

#include "aicore_host/library/both_ends.h"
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

inline void GetSiluTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isReuseSource,
                           uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("activations.silu.sizes", srcShape, typeSize, isReuseSource)
        .Into(maxValue, minValue);
}

inline void GetSwishTmpSize(const ge::Shape& srcShape, uint32_t typeSize, bool isReuseSource,
                            uint32_t& maxValue, uint32_t& minValue)
{
    aicore::host::Ask("activations.swish.sizes", srcShape, typeSize, isReuseSource)
        .Into(maxValue, minValue);
}

inline void GetGeluMaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize, uint32_t& maxValue,
                                 uint32_t& minValue)
{
    aicore::host::Ask("activations.gelu.sizes", srcShape, typeSize).Into(maxValue, minValue);
}

AICORE_BOTH_ENDS(Gelu, (const ge::Shape& srcShape, uint32_t typeSize),
                 ("activations.gelu.sizes", srcShape, typeSize))

}  // namespace AscendC
