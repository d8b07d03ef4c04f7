// What the parts of the runtime library share. It uses nothing of the C++ standard library.
#pragma once

#include <setjmp.h>
#include <stdlib.h>

#include "aicore/task.h"

namespace aicore {

// It lives on the heap, since a waiting core's stack is moved away.
struct RunningTask : Task {
    Module* module;
    jmp_buf start;
    const char* reason;
    uintptr_t stackTop;
    char* globals;  // its own, while another core's are in their place
};

// Zeroed memory, for `free`.
template <typename T>
T* Allocate(size_t count = 1)
{
    void* memory = calloc(count != 0 ? count : 1, sizeof(T));
    if (memory == nullptr) {
        abort();  // a few bytes, without which nothing could be reported either
    }
    return static_cast<T*>(memory);
}

// Gives this thread a stack on which to report that its own has overflowed.
void PrepareSignalStack();

}  // namespace aicore
