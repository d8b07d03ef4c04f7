// Only branches. The comments say what tiling key 1 never runs on three cores.
// lint: format only
#include "kernel_operator.h"

#define NOTHING(text)
constexpr int WIDE_KEY = 0x20;

template <typename T>
__aicore__ inline T NeverInstantiated(T value)
{
    return value + 1;  // never
}

template <bool EARLY>
__aicore__ inline int Count(int turns)
{
    NOTHING("an empty macro is no line");
    int total = 0;
    for (int turn = 0; turn < turns; ++turn) {
        total += turn;  // each turn
    }
    if constexpr (EARLY) {
        return total;
    }
    return total * 2;  // never
}

extern "C" __global__ __aicore__ void keyed(GM_ADDR y)
{
    int total = 0;
    if (TILING_KEY_IS(1)) {
        total = Count<true>(4);
    } else if (TILING_KEY_IS(WIDE_KEY)) {  // never
        total = Count<false>(4);           // never
    }
    if (AscendC::GetBlockIdx() == 0) {  // first core
        return;
    }
    switch (total) {
        case 6:
            total = 0;
            break;
        default:
            total = 1;  // never
    }
#if TILING_KEY_VAR == 7  // removed
    total = NeverInstantiated(total);
#endif
}
