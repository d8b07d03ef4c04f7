// One call of host code, and how that code asks the emulator for things. See cpp/host.py.
#pragma once

#include <stdio.h>
#include <time.h>

#include "aicore/task.h"

namespace aicore {

// The context of a host task.
struct HostCall {
    void* arguments;
    // Answers in the words themselves. False ends the task.
    bool (*serve)(const char* request, int64_t* words, const char* chain);
    double secondsLimit;
    double started;  // on the thread's clock, less what the emulator has taken since
    int64_t status;
    bool exited;
};

inline HostCall& CurrentHostCall() { return *static_cast<HostCall*>(aicore_task->context); }

inline double ThreadSeconds()
{
    timespec now = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

inline int64_t WordOf(const void* pointer) { return reinterpret_cast<int64_t>(pointer); }

inline void Request(const char* request, int64_t* words)
{
    Task* task = aicore_task;
    HostCall& call = CurrentHostCall();
    fflush(stdout);  // what the code has printed comes before any report
    const double before = ThreadSeconds();
    task->inUserCode = false;
    const bool goesOn = call.serve(request, words, task->place->chain);
    aicore_resume(task);  // a launch runs tasks of its own on this thread
    task->inUserCode = true;
    call.started += ThreadSeconds() - before;
    if (!goesOn) {
        aicore_stop(nullptr);
    }
}

}  // namespace aicore
