// The hooks that cpp/host.py puts into host code, and the start of a host task.
#pragma once

#define AICORE_HOST 1

#include <stdlib.h>
#include <sys/resource.h>

#include <exception>

#include "aicore/call_hooks.h"
#include "aicore/host.h"
#include "aicore/pointer_hooks.h"

// The user of cpp/host.py writes these two.
extern "C" void aicore_construct_globals();  // NOLINT(readability-redundant-declaration)
extern "C" void aicore_host_entry(void* arguments);

namespace aicore {

struct ExitHandler {
    void (*run)(void*);
    void* argument;
    ExitHandler* earlier;
};

inline ExitHandler* lastExitHandler;
inline bool globalsConstructed;
inline std::terminate_handler outerTerminate;

// Nothing catches the exception, so the stack still stands and the line is that of the throw.
[[noreturn]] inline void ReportException()
{
    if (aicore_task == nullptr || !aicore_task->inUserCode) {
        outerTerminate();
    }
    if (std::current_exception() == nullptr) {
        aicore_fail("std::terminate is called");
    }
    try {
        throw;
    } catch (const std::exception& error) {
        aicore_fail("an exception is never caught: %s", error.what());
    } catch (const char* text) {
        aicore_fail("an exception is never caught: %s", text);
    } catch (...) {
        aicore_fail("an exception is never caught");
    }
}

// Host code has the stack that a program has, less some room for the emulator.
inline uintptr_t HostStackBytes()
{
    constexpr rlim_t MOST = 1 << 27;
    rlimit limit = {};
    getrlimit(RLIMIT_STACK, &limit);
    return (limit.rlim_cur < MOST ? limit.rlim_cur : MOST) / 8 * 7;
}

}  // namespace aicore

AICORE_HOOK void aicore_host_count_iteration()
{
    if (++aicore_task->iterations % (1 << 14) == 0) {
        const aicore::HostCall& call = aicore::CurrentHostCall();
        if (aicore::ThreadSeconds() - call.started > call.secondsLimit) {
            aicore_fail("the host code is still looping after %g s", call.secondsLimit);
        }
    }
}

// No host has memory where aicore/operands.h puts its windows.
AICORE_HOOK void aicore_host_use(const void* pointer)
{
    if (reinterpret_cast<uintptr_t>(pointer) >> 62 == 1) {
        aicore_fail("a device pointer is used on the host; copy its bytes with aclrtMemcpy");
    }
}

AICORE_HOOK int aicore_host_at_exit(void (*run)(void*), void* argument, void* /*library*/)
{
    aicore::lastExitHandler = new aicore::ExitHandler{run, argument, aicore::lastExitHandler};
    return 0;
}

AICORE_HOOK int aicore_host_atexit(void (*run)())
{
    const auto call = [](void* handler) { reinterpret_cast<void (*)()>(handler)(); };
    return aicore_host_at_exit(call, reinterpret_cast<void*>(run), nullptr);
}

AICORE_HOOK void aicore_host_exit_at_once(int status)
{
    aicore::CurrentHostCall().status = status;
    aicore::CurrentHostCall().exited = true;
    aicore::globalsConstructed = false;
    aicore_stop(nullptr);
}

AICORE_HOOK void aicore_host_exit(int status)
{
    while (const aicore::ExitHandler* last = aicore::lastExitHandler) {
        const aicore::ExitHandler handler = *last;
        aicore::lastExitHandler = handler.earlier;
        delete last;
        handler.run(handler.argument);
    }
    aicore_host_exit_at_once(status);
}

AICORE_HOOK void aicore_host_assert_fail(const char* condition, const char* /*file*/,
                                         unsigned /*line*/, const char* /*function*/)
{
    aicore_fail("the assertion fails: %s", condition);
}

// NOLINTBEGIN(misc-definitions-in-headers): a build is one translation unit
AICORE_EXPORT void aicore_host_run(void* /*context*/)
{
    aicore::HostCall& call = aicore::CurrentHostCall();
    call.started = aicore::ThreadSeconds();
    aicore_task->stackLimit =
        reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - aicore::HostStackBytes();
    aicore::outerTerminate = std::set_terminate(aicore::ReportException);
    if (!aicore::globalsConstructed) {
        aicore::globalsConstructed = true;
        aicore_construct_globals();
    }
    aicore_host_entry(call.arguments);
}

// However the task has ended.
AICORE_EXPORT void aicore_host_finish()
{
    std::set_terminate(aicore::outerTerminate);
    fflush(nullptr);
}
// NOLINTEND(misc-definitions-in-headers)
