// printf, DumpTensor and assertions, one use for each value of `which`.
#include <cstdio>

#include "kernel_operator.h"

using namespace AscendC;

struct Extents {
    uint8_t shapeDim;
    uint32_t shape[8];
};

void CheckWithTheStandardAssert(int which);

extern "C" __global__ __aicore__ void debugging(GM_ADDR x, int which)
{
    GlobalTensor<half> global;
    global.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
    if (which == 0) {
        printf("core ");
        AscendC::printf("%d\n", GetBlockIdx());
    } else if (which == 1) {
        PRINTF("%5.2f|%f|%u|%lld|%x|%s|%c|%d%%|%d\n", half(1.5), bfloat16_t(-2), -1,
               int64_t{1} << 40, 255, "text", 'a', true);
    } else if (which == 2) {
        TPipe pipe;
        TBuf<TPosition::VECCALC> scratch;
        pipe.InitBuffer(scratch, 32);
        LocalTensor<int32_t> local = scratch.Get<int32_t>();
        local.SetValue(0, -7);
        DumpTensor(local, 5, 8);  // all but the first are undefined
        DumpTensor(global, 6, 3, Extents{2, {2, 2}});
        DumpAccChkPoint(global, 7, 16, 2);
    }
    assert(which != 3);
    ascendc_assert(which != 4, "it is %d\n", which);
    ASCENDC_ASSERT(which != 5, { KERNEL_LOG(KERNEL_ERROR, "five"); });
    if (which == 6) {
        Trap();
    }
    CheckWithTheStandardAssert(which);
    if (which == 8) {
        DumpTensor(global, 0, 33);
    }
    if (which == 9) {
        aicore::NotEmulated("Sqrt with a table", "leave the table out");
    }
}

#include <cassert>

void CheckWithTheStandardAssert(int which) { assert(which != 7); }
