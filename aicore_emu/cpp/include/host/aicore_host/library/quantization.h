// The scratch sizes of quantising and its inverses.
#pragma once

#include "aicore_host/library/both_ends.h"

namespace aicore::host {

inline bool GivesFloat16(ge::DataType from, ge::DataType to)
{
    if (from == ge::DT_FLOAT4_E2M1 || from == ge::DT_FLOAT4_E1M2) {
        NotEmulated("AscendAntiQuant from float4");
    }
    return to == ge::DT_FLOAT16;
}

}  // namespace aicore::host

namespace AscendC {

#define AICORE_QUANT_SIZES(Name)                                                               \
    AICORE_PAIR(Get##Name##MaxMinTmpSize, (const ge::Shape& shape, uint32_t /*typeSize*/),     \
                ("quantization.quant_sizes", shape))                                           \
    inline void Get##Name##TmpBufferFactorSize(uint32_t& maxLiveNodeCount, uint32_t& extraBuf) \
    {                                                                                          \
        aicore::host::Ask("quantization.quant_factor").Into(maxLiveNodeCount, extraBuf);       \
    }
#define AICORE_DEQUANT_SIZES(Name)                                                         \
    AICORE_PAIR(Get##Name##MaxMinTmpSize, (const ge::Shape& shape, uint32_t /*typeSize*/), \
                ("quantization.dequant_sizes", shape))                                     \
    AICORE_PAIR(Get##Name##TmpBufferFactorSize, (const ge::Shape& shape),                  \
                ("quantization.dequant_factor", shape))

AICORE_QUANT_SIZES(AscendQuant)
AICORE_QUANT_SIZES(Quantize)
AICORE_DEQUANT_SIZES(AscendDequant)
AICORE_DEQUANT_SIZES(Dequantize)

#undef AICORE_DEQUANT_SIZES
#undef AICORE_QUANT_SIZES

AICORE_ALL_ENDS(AscendAntiQuant,
                (const ge::Shape& shape, const ge::Shape& scaleShape, bool isTranspose,
                 ge::DataType from, ge::DataType to),
                ("quantization.anti_quant_sizes", shape, scaleShape, isTranspose,
                 aicore::host::GivesFloat16(from, to)))
AICORE_PAIR(GetAscendAntiQuantTmpBufferFactorSize,
            (const ge::Shape& shape, const ge::Shape& scaleShape, bool isTranspose,
             ge::DataType from, ge::DataType to),
            ("quantization.anti_quant_factor", shape, scaleShape, isTranspose,
             aicore::host::GivesFloat16(from, to)))
AICORE_PAIR(GetAntiQuantizeMaxMinTmpSize,
            (const ge::Shape& shape, const ge::Shape& /*scaleShape*/, bool /*isTranspose*/,
             ge::DataType /*from*/, ge::DataType /*to*/),
            ("quantization.anti_quantize.sizes", shape, 1))
AICORE_PAIR(GetAntiQuantizeTmpBufferFactorSize,
            (const ge::Shape& /*shape*/, const ge::Shape& /*scaleShape*/, ge::DataType /*from*/,
             ge::DataType /*to*/),
            ("quantization.anti_quantize.factor", 1))

}  // namespace AscendC
