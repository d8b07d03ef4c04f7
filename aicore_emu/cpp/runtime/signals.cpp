// Crashes in the user's code become reports. Any other goes to the handler that was there before.
#include <signal.h>
#include <stdlib.h>

#include "runtime.h"

namespace aicore {
namespace {

constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
constexpr size_t SIGNAL_STACK_BYTES = 1 << 16;
constexpr uintptr_t FIRST_PAGES = 1 << 16;
constexpr uintptr_t LARGEST_STACK = 1 << 28;

struct sigaction earlier[NSIG];
__thread bool hasSignalStack;

void Report(int signal, uintptr_t address, const RunningTask& task)
{
    if (signal == SIGFPE) {
        aicore_fail("division by zero");
    }
    if (signal != SIGSEGV && signal != SIGBUS) {
        aicore_fail("the code aborted, or reached a point that it must not");
    }
    if (address < task.stackTop && task.stackTop - address < LARGEST_STACK) {
        aicore_fail("stack overflow: the calls nest too deeply, or their locals are too large");
    }
    if (address != 0 && address < FIRST_PAGES) {
        aicore_fail("a null pointer is used, at or after this line");
    }
    aicore_fail("a wild pointer is used, at or after this line, or one that has lost its __gm__");
}

void Handle(int signal, siginfo_t* info, void* /*context*/)
{
    const auto* task = static_cast<const RunningTask*>(aicore_task);
    if (task != nullptr && task->inUserCode) {
        Report(signal, reinterpret_cast<uintptr_t>(info->si_addr), *task);
    }
    sigaction(signal, &earlier[signal], nullptr);
    earlier[signal].sa_handler = SIG_DFL;  // in case that handler hands the signal back
    raise(signal);
}

}  // namespace

void PrepareSignalStack()
{
    if (hasSignalStack) {
        return;
    }
    hasSignalStack = true;
    stack_t stack = {};
    if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
        stack = {};
        stack.ss_sp = malloc(SIGNAL_STACK_BYTES);
        stack.ss_size = SIGNAL_STACK_BYTES;
        sigaltstack(&stack, nullptr);
    }
}

}  // namespace aicore

// Before each launch, since others such as Python's faulthandler may have installed their own.
AICORE_EXPORT void aicore_catch_signals()
{
    struct sigaction ours = {};
    ours.sa_sigaction = aicore::Handle;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : aicore::SIGNALS) {
        struct sigaction present = {};
        sigaction(signal, &ours, &present);
        if (present.sa_sigaction != aicore::Handle) {
            aicore::earlier[signal] = present;
        }
    }
}
