// The last core writes a value and then a signal. The others wait for the signal, each in the way
// that `which` names, and copy the value out. Lines that poll end in `// polls`.
#include "kernel_operator.h"

using namespace AscendC;

class Waiter {
public:
    void Init(GM_ADDR signal)
    {
        flag.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(signal));
        pipe.InitBuffer(buffer, 32);
        local = buffer.Get<int32_t>();
    }

    int32_t Look()
    {
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flag);
        return flag.GetValue(0);
    }

    void ThroughAHelper()
    {
        while (Look() == 0) {  // polls
        }
    }

    void WithABreak()
    {
        for (int tries = 0; tries < 1000000; ++tries) {
            DataCopy(local, flag, 8);  // polls
            PipeBarrier<PIPE_ALL>();
            const int32_t seen = Look();  // polls
            if (seen != 0) {
                break;
            }
        }
    }

    void ByCopies()
    {
        bool done = false;
        do {
            DataCopy(local, flag, 8);  // polls
            PipeBarrier<PIPE_ALL>();
            if (local.GetValue(0) == 1) {  // polls
                done = true;
            }
            PipeBarrier<PIPE_ALL>();
        } while (!done);
    }

    void WithoutCleaning(__gm__ int32_t* word)
    {
        int32_t seen = *word;  // polls
        while (seen == 0) {
            seen = *word;  // polls
        }
    }

    void ForAllOfSeveral()
    {
        bool waiting = true;
        while (waiting) {
            waiting = false;
            for (int i = 0; i < 4; ++i) {
                DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flag[i]);
                if (flag.GetValue(i) == 0) {  // polls
                    waiting = true;
                    break;
                }
            }
        }
    }

    void ByCopiesOfSeveral()
    {
        while (true) {
            DataCopy(local, flag, 8);  // polls
            PipeBarrier<PIPE_ALL>();
            bool all = true;
            for (int i = 0; i < 8; ++i) {
                if (local.GetValue(i) != 1) {  // polls
                    all = false;
                }
            }
            PipeBarrier<PIPE_ALL>();
            if (all) {
                break;
            }
        }
    }

    int64_t Search(__gm__ int32_t* words)
    {
        int64_t index = 0;
        while (index < 8 && flag.GetValue(index) == 0) {
            ++index;
        }
        for (int32_t step = 0; step < words[0]; ++step) {
            DataCopy(local, flag, 8);
        }
        for (bool found = false; !found; index += 8) {
            DataCopy(local, flag[index], 8);
            for (int i = 0; i < 8; ++i) {
                found = found || local.GetValue(i) != 0;
            }
        }
        return index;
    }

    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    GlobalTensor<int32_t> flag;
    LocalTensor<int32_t> local;
};

extern "C" __global__ __aicore__ void polling(GM_ADDR signal, GM_ADDR value, GM_ADDR out, int which)
{
    Waiter waiter;
    waiter.Init(signal);
    GlobalTensor<int32_t> shared, results;
    shared.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(value));
    results.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(out));
    if (GetBlockIdx() == GetBlockNum() - 1) {
        Duplicate(waiter.local, 42, 8);
        PipeBarrier<PIPE_ALL>();
        DataCopy(shared, waiter.local, 8);
        PipeBarrier<PIPE_ALL>();
        Duplicate(waiter.local, which == 3 ? 0 : 1, 8);
        PipeBarrier<PIPE_ALL>();
        DataCopy(waiter.flag, waiter.local, 8);
        return;
    }
    if (which == 0) {
        waiter.ThroughAHelper();
    } else if (which == 1) {
        waiter.WithABreak();
    } else if (which == 2) {
        waiter.ByCopies();
    } else if (which == 3) {
        waiter.WithoutCleaning(reinterpret_cast<__gm__ int32_t*>(signal));
    } else if (which == 4) {
        waiter.ForAllOfSeveral();
    } else if (which == 5) {
        waiter.ByCopiesOfSeveral();
    } else {
        waiter.Search(reinterpret_cast<__gm__ int32_t*>(signal));
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(waiter.local, shared, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(results[8 * GetBlockIdx()], waiter.local, 8);
}
