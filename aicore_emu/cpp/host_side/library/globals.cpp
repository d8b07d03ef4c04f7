// Puts the host code's globals back between cases, so that a case's tiling is a new process's.
#include <cstring>
#include <string>
#include <vector>

#include "aicore/host_hooks.h"
#include "library.h"

namespace aicore::host {

// host_side/rewriting.py lists them.
struct Global {
    char* address;
    size_t size;
    const char* isConstructed;  // null unless it is constructed at its first use
    size_t hasPointers;
};

extern "C" const Global __start_aicore_globals[] __attribute__((weak));
extern "C" const Global __stop_aicore_globals[] __attribute__((weak));

namespace {

struct SavedGlobal {
    char* address;
    std::string bytes;
    bool canBeRestored;  // its old bytes point to nothing that may have been freed since

    [[nodiscard]] bool HasChanged() const
    {
        return memcmp(address, bytes.data(), bytes.size()) != 0;
    }
};

std::vector<SavedGlobal> savedGlobals;

}  // namespace

void SaveGlobals()
{
    savedGlobals.clear();
    for (const Global* each = __start_aicore_globals; each != __stop_aicore_globals; each++) {
        const bool isUnborn = each->isConstructed != nullptr && *each->isConstructed == 0;
        savedGlobals.push_back(
            {each->address, {each->address, each->size}, isUnborn || each->hasPointers == 0});
    }
    lastExitHandler = nullptr;  // what has been constructed by now is never destroyed
}

// Whether there is something to put back.
AICORE_EXPORT int aicore_host_has_leftovers()
{
    int found = 0;
    for (const SavedGlobal& saved : savedGlobals) {
        if (saved.HasChanged()) {
            if (!saved.canBeRestored) {
                SaveGlobals();  // the others may go with it, and so must stay too
                return 0;
            }
            found = 1;
        }
    }
    return found;
}

void RestoreGlobals()
{
    if (aicore_host_has_leftovers() == 0) {
        return;
    }
    while (const ExitHandler* last = lastExitHandler) {
        const ExitHandler destructor = *last;
        lastExitHandler = destructor.earlier;
        delete last;
        destructor.run(destructor.argument);
    }
    for (const SavedGlobal& saved : savedGlobals) {
        if (saved.canBeRestored) {
            memcpy(saved.address, saved.bytes.data(), saved.bytes.size());
        }
    }
}

}  // namespace aicore::host
