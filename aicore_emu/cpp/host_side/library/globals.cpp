// Puts the host code's globals back between cases, so that a case's tiling is a new process's.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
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
    bool ownsNothing;    // it has pointers, but none into the heap, like an empty container

    [[nodiscard]] bool HasChanged() const
    {
        return memcmp(address, bytes.data(), bytes.size()) != 0;
    }
};

std::vector<SavedGlobal> savedGlobals;
// Of the globals that were constructed before they were saved, by their addresses.
std::map<void*, void (*)(void*)> destructors;

// Memory that is mapped, and is no part of a loaded file.
bool IsInHeap(uintptr_t word)
{
    static const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    Dl_info file;
    return word >= page && msync(reinterpret_cast<void*>(word - word % page), 1, MS_ASYNC) == 0 &&
           dladdr(reinterpret_cast<void*>(word), &file) == 0;
}

bool MayPointIntoHeap(const Global& global)
{
    for (size_t place = 0; place + sizeof(uintptr_t) <= global.size; place += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, global.address + place, sizeof(word));
        if (IsInHeap(word)) {
            return true;
        }
    }
    return false;
}

}  // namespace

void SaveGlobals()
{
    savedGlobals.clear();
    for (const Global* each = __start_aicore_globals; each != __stop_aicore_globals; each++) {
        const bool isUnborn = each->isConstructed != nullptr && *each->isConstructed == 0;
        const bool isPlain = isUnborn || each->hasPointers == 0;
        const bool ownsNothing = !isPlain && !MayPointIntoHeap(*each);
        savedGlobals.push_back(
            {each->address, {each->address, each->size}, isPlain || ownsNothing, ownsNothing});
    }
    for (const ExitHandler* each = lastExitHandler; each != nullptr; each = each->earlier) {
        destructors[each->argument] = each->run;
    }
    lastExitHandler = nullptr;  // what has been constructed by now stays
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
        const auto destructor = destructors.find(saved.address);
        if (saved.ownsNothing && destructor != destructors.end() && saved.HasChanged()) {
            destructor->second(saved.address);  // which frees what it has gathered since
        }
    }
    for (const SavedGlobal& saved : savedGlobals) {
        if (saved.canBeRestored) {
            memcpy(saved.address, saved.bytes.data(), saved.bytes.size());
        }
    }
}

}  // namespace aicore::host
