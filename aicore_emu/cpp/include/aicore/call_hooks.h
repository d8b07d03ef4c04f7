// The hooks that cpp/instrument.py puts around calls, in kernels and in host code alike.
#pragma once

#include "aicore/task.h"

#define AICORE_HOOK extern "C" inline __attribute__((used, no_sanitize("undefined")))

AICORE_HOOK aicore::Place* aicore_caller() { return aicore_task->place; }

AICORE_HOOK void aicore_at(aicore::Place* places, int64_t index)
{
    aicore_task->place = places + index;
}

AICORE_HOOK __attribute__((noinline)) aicore::Place* aicore_enter(const char* sites, int64_t count)
{
    const aicore::Task* task = aicore_task;
    if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < task->stackLimit) {
        aicore_fail("stack overflow: the calls nest too deeply, or their locals are too large");
    }
    const aicore::Frame* frame = __atomic_load_n(&task->place->callees, __ATOMIC_ACQUIRE);
    return frame != nullptr && frame->sites == sites ? frame->places
                                                     : aicore_open_frame(sites, count);
}
