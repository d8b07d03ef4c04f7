// Writes what each tiling macro reads. The struct Outer comes from the launch.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void read_tiling(GM_ADDR out, GM_ADDR tiling)
{
    GET_TILING_DATA(whole, tiling);
    GET_TILING_DATA_MEMBER(Outer, cube, cube, tiling);
    GET_TILING_DATA_PTR_WITH_STRUCT(Outer, pointer, tiling);
    COPY_TILING_WITH_STRUCT(Inner, pointer->inner, inner);
    COPY_TILING_WITH_ARRAY(uint16_t, 3, pointer->lengths, lengths);
    auto* words = reinterpret_cast<__gm__ int64_t*>(out);
    words[0] = whole.flag;
    words[1] = cube.baseK;
    words[2] = inner->rows;
    words[3] = (*lengths)[2];
    words[4] = TILING_KEY_IS(7) + 2 * TILING_KEY_LIST(6, 7) + 4 * TILING_KEY_IS(6);
    words[5] = sizeof(DTYPE_X) * 100 + ORIG_DTYPE_X;
}
// lint: format only
