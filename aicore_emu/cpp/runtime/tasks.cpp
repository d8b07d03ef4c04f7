// Starting, switching and stopping tasks.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

__thread aicore::Task* aicore_task;

namespace aicore {
namespace {

// Far more than a chip has, and far less than a host thread.
constexpr uintptr_t STACK_BYTES = 2 << 20;

// One module's globals on one thread. They belong to one task at a time.
struct Globals {
    const Module* module;
    Globals* next;
    RunningTask* owner;
    uint64_t size;
    char* initial;
};

__thread Globals* allGlobals;
__thread char* cursor;
__thread char reason[8192];

void Measure(void* /*address*/, uint64_t size) { allGlobals->size += size; }

void Save(void* address, uint64_t size)
{
    memcpy(cursor, address, size);
    cursor += size;
}

void Restore(void* address, uint64_t size)
{
    memcpy(address, cursor, size);
    cursor += size;
}

void Transfer(const Module* module, void (*direction)(void*, uint64_t), char* kept)
{
    cursor = kept;
    module->visitGlobals(direction);
}

Globals* GlobalsOf(const Module* module)
{
    for (Globals* known = allGlobals; known != nullptr; known = known->next) {
        if (known->module == module) {
            return known;
        }
    }
    auto* globals = Allocate<Globals>();
    *globals = {module, allGlobals, nullptr, 0, nullptr};
    allGlobals = globals;
    module->visitGlobals(Measure);
    globals->initial = Allocate<char>(globals->size);
    Transfer(module, Save, globals->initial);
    return globals;
}

void TakeGlobals(RunningTask* task)
{
    Globals* globals = GlobalsOf(task->module);
    RunningTask* owner = globals->owner;
    if (owner == task) {
        return;
    }
    if (owner != nullptr) {
        if (owner->globals == nullptr) {
            owner->globals = Allocate<char>(globals->size);
        }
        Transfer(task->module, Save, owner->globals);
    }
    Transfer(task->module, Restore, task->globals != nullptr ? task->globals : globals->initial);
    globals->owner = task;
}

}  // namespace
}  // namespace aicore

void aicore_resume(aicore::Task* task)
{
    auto* running = static_cast<aicore::RunningTask*>(task);
    aicore_task = task;
    if (running->module->visitGlobals != nullptr) {
        aicore::TakeGlobals(running);
    }
}

const char* aicore_run(aicore::Module* module, void* context)
{
    aicore::PrepareSignalStack();
    auto* const task = aicore::Allocate<aicore::RunningTask>();
    task->module = module;
    task->context = context;
    task->place = &module->root;
    task->stackTop = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    task->stackLimit = task->stackTop - aicore::STACK_BYTES;
    aicore_resume(task);
    if (_setjmp(task->start) == 0) {
        task->inUserCode = true;
        module->run(context);
    }
    aicore_task = nullptr;
    if (module->visitGlobals != nullptr) {
        aicore::GlobalsOf(module)->owner = nullptr;
    }
    const char* reason = task->reason;
    free(task->globals);
    free(task);
    return reason;
}

void aicore_stop(const char* reason)
{
    auto* task = static_cast<aicore::RunningTask*>(aicore_task);
    task->inUserCode = false;
    task->reason = reason;
    _longjmp(task->start, 1);
}

void aicore_fail(const char* format, ...)
{
    constexpr size_t HALF = sizeof(aicore::reason) / 2;
    snprintf(aicore::reason, HALF, "%.*s\n", int{HALF - 2}, aicore_task->place->chain);
    va_list values;
    va_start(values, format);
    vsnprintf(aicore::reason + strlen(aicore::reason), HALF, format, values);
    va_end(values);
    aicore_stop(aicore::reason);
}
