// How the generated bindings hand a record to the machine. Included from aicore_bindings.h.
#pragma once

#include "aicore/task.h"

namespace aicore {

template <typename T, int size>
struct Array {
    T items[size];
};

inline Record& CurrentRecord() { return *static_cast<Record*>(aicore_task->context); }

template <typename T>
inline int64_t ToWord(T value)
{
    return static_cast<int64_t>(value);
}
inline int64_t ToWord(double value) { return __builtin_bit_cast(int64_t, value); }
inline int64_t ToWord(const char* text) { return reinterpret_cast<int64_t>(text); }

template <typename T>
inline T FromWord(int64_t word)
{
    if constexpr (__is_same(T, double)) {
        return __builtin_bit_cast(double, word);
    } else {
        return static_cast<T>(word);
    }
}

// Kept out of line, since a copy at every call would only slow the build.
__attribute__((noinline)) inline void Issue(uint64_t form, uint64_t key)
{
    Task* task = aicore_task;
    Record& record = *static_cast<Record*>(task->context);
    record.form = static_cast<int64_t>(form);
    record.key = static_cast<int64_t>(key);
    record.site = ToWord(task->place->chain);
    task->inUserCode = false;
    const char* reason = reinterpret_cast<const char* (*)(Record*)>(record.issue)(&record);
    if (aicore_task != task) {
        aicore_resume(task);
    }
    task->inUserCode = true;
    if (reason != nullptr) {
        aicore_stop(reason);
    }
}

}  // namespace aicore
