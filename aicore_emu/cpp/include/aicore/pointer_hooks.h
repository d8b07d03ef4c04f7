// The hooks that cpp/plain_pointers.py puts on local arrays and ordinary pointers.
#pragma once

#include "aicore/call_hooks.h"

namespace aicore {

// It lies just after its array, so a pointer to the array's end points to no other.
struct LocalArray {
    uintptr_t start;
    uint64_t size;
    const LocalArray* earlier;
};

}  // namespace aicore

// These three are called from no line, which LLVM allows only if they have none themselves.
AICORE_HOOK __attribute__((nodebug)) const aicore::LocalArray* aicore_arrays()
{
    return aicore_task->arrays;
}

AICORE_HOOK __attribute__((nodebug)) void aicore_list_array(char* start, uint64_t size)
{
    auto* array = reinterpret_cast<aicore::LocalArray*>(start + (size + 7) / 8 * 8);
    *array = {reinterpret_cast<uintptr_t>(start), size, aicore_task->arrays};
    aicore_task->arrays = array;
}

AICORE_HOOK __attribute__((nodebug)) void aicore_unlist_arrays(const aicore::LocalArray* kept)
{
    aicore_task->arrays = kept;
}

AICORE_HOOK __attribute__((noinline)) void aicore_touch(const void* base, const void* address,
                                                        uint64_t size)
{
    for (const auto* array = aicore_task->arrays; array != nullptr; array = array->earlier) {
        if (reinterpret_cast<uintptr_t>(base) - array->start > array->size) {
            continue;
        }
        const uint64_t offset = reinterpret_cast<uintptr_t>(address) - array->start;
        if (offset > array->size || size > array->size - offset) {
            aicore_fail("a pointer leaves its local variable: %lu B are used at byte %ld of %lu",
                        size, static_cast<int64_t>(offset), array->size);
        }
        return;
    }
}
