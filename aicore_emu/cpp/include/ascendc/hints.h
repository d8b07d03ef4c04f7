// What changes nothing that one kernel does on a chip.
#pragma once

#include "ascendc/sync.h"

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// A build for a chip drops these unread, unlike `assert`.
#ifndef ASSERT
#define ASSERT(...)
#endif
#define DEBUG_CODE(...)

// It tells the vendor's build that the kernel has a deterministic form.
#define ENABLE_DETERMINISTIC()

// It fetches the code that follows into the instruction cache.
#define PRELOAD(length) static_cast<void>(length)

namespace AscendC {

// These let the kernels of a SuperKernel overlap, and a launch has only one.
template <pipe_t vectorPipe = PIPE_MTE3, pipe_t cubePipe = PIPE_FIX, bool force = false>
void SetNextTaskStart()
{
}

template <bool force = false>
void WaitPreTaskEnd()
{
}

}  // namespace AscendC
