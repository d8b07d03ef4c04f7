// Writes its template arguments, and a field of the struct that its key selects.
#include "ascendc/host_api/tiling/template_argument.h"
#include "kernel_operator.h"
#ifndef __clang_analyzer__
#include "register/tilingdata_base.h"  // as from a header that the host side shares
#endif

namespace own {
struct Narrow {
    int32_t value;
};
struct Wide {
    int32_t skipped;
    int32_t value;
};
}  // namespace own

#define LONGEST (1U << 6)

ASCENDC_TPL_ARGS_DECL(Keyed,
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(TILES, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4,
                                            LONGEST),
                      ASCENDC_TPL_BOOL_DECL(SPLIT, 0, 1), );

ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT),
                                     ASCENDC_TPL_UINT_SEL(TILES, ASCENDC_TPL_UI_RANGE, 1, 2, 3),
                                     ASCENDC_TPL_BOOL_SEL(SPLIT, 0),
                                     ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY)),
                ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16),
                                     ASCENDC_TPL_UINT_SEL(TILES, ASCENDC_TPL_UI_LIST, LONGEST),
                                     ASCENDC_TPL_BOOL_SEL(SPLIT, 0, 1),
                                     ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY),
                                     ASCENDC_TPL_TILING_STRUCT_SEL(own::Wide)), );

template <typename T, int TILES, bool SPLIT>
__global__ __aicore__ void keyed(GM_ADDR out, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(own::Narrow);
    GET_TILING_DATA(data, tiling);
    auto* words = reinterpret_cast<__gm__ int64_t*>(out);
    words[0] = sizeof(T);
    words[1] = TILES;
    words[2] = SPLIT;
    words[3] = data.value;
#ifdef __DAV_CUBE__
    words[4] = 1;
#else
    words[4] = 0;
#endif
}
