// One run of instrumented code: a core's kernel, or a call of host code.
// The runtime library (../../runtime) keeps tasks; the code that it runs sees only this much.
#pragma once

#include <stdint.h>

#define AICORE_EXPORT extern "C" __attribute__((visibility("default")))

namespace aicore {

struct Frame;
struct LocalArray;

// One call in the user's code, as reached through one chain of calls.
struct Place {
    const char* chain;  // "file:line" of the call, then of each caller
    Frame* callees;     // the functions that have been entered from here
    Frame* frame;
};

// One function of the user's, as reached through one chain of calls.
struct Frame {
    const char* sites;  // tells the function: the "file:line" of each of its calls
    Frame* next;        // another callee of the same place
    Place* caller;
    Place* places;
};

// What the runtime needs of a shared object.
struct Module {
    void (*run)(void* context);
    // Null for host code, whose globals are shared and last.
    void (*visitGlobals)(void (*visit)(void* address, uint64_t size));
    Place root;
};

struct Task {
    void* context;  // a core's Record
    Place* place;
    uint64_t iterations;
    uintptr_t stackLimit;
    const LocalArray* arrays;  // of the functions that have not yet returned
    uint64_t storedValue[8];
    volatile bool inUserCode;  // so that a crash of the emulator is not laid at the user's door
};

}  // namespace aicore

// Cores share threads, so after any instruction this may be another core's.
AICORE_EXPORT __thread aicore::Task* aicore_task;

// Returns null, or why the task stopped: its chain of calls, a newline, and the message.
AICORE_EXPORT const char* aicore_run(aicore::Module* module, void* context);
AICORE_EXPORT void aicore_resume(aicore::Task* task);
AICORE_EXPORT aicore::Place* aicore_open_frame(const char* sites, int64_t count);
// Neither runs a destructor, which would go on issuing instructions.
AICORE_EXPORT __attribute__((noreturn)) void aicore_stop(const char* reason);
AICORE_EXPORT __attribute__((noreturn, format(printf, 1, 2))) void aicore_fail(const char* format,
                                                                               ...);
