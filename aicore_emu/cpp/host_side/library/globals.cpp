// Puts the host code's globals back between cases, so that a case's tiling is a new process's.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <utility>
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

// The linker gathers them.
extern "C" void (*const __start_aicore_constructors[])() __attribute__((weak));
extern "C" void (*const __stop_aicore_constructors[])() __attribute__((weak));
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

std::vector<SavedGlobal> unconstructed;
// The globals, and after them the blocks that they lead to, each after the one that owns it.
std::vector<SavedGlobal> savedGlobals;
// Of the globals that were constructed before they were saved: in order, and by their addresses.
ExitHandler* savedExitHandlers;
std::map<void*, void (*)(void*)> destructors;

// Memory that is mapped, and is no part of a loaded file.
bool IsInHeap(uintptr_t word)
{
    static const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    Dl_info file;
    return word >= page && msync(reinterpret_cast<void*>(word - word % page), 1, MS_ASYNC) == 0 &&
           dladdr(reinterpret_cast<void*>(word), &file) == 0;
}

std::vector<uintptr_t> WordsOf(const std::string& bytes)
{
    std::vector<uintptr_t> words(bytes.size() / sizeof(uintptr_t));
    std::copy_n(bytes.data(), words.size() * sizeof(uintptr_t),
                reinterpret_cast<char*>(words.data()));
    return words;
}

void SaveGlobals()
{
    for (const Global* each = __start_aicore_globals; each != __stop_aicore_globals; each++) {
        const std::string bytes(each->address, each->size);
        const bool isUnborn = each->isConstructed != nullptr && *each->isConstructed == 0;
        const bool isPlain = isUnborn || each->hasPointers == 0;
        const auto words = WordsOf(isPlain ? "" : bytes);
        const bool canBeRestored = std::none_of(words.begin(), words.end(), IsInHeap);
        savedGlobals.push_back({each->address, bytes, canBeRestored, canBeRestored && !isPlain});
    }
    for (const ExitHandler* each = lastExitHandler; each != nullptr; each = each->earlier) {
        destructors[each->argument] = each->run;
    }
    savedExitHandlers = std::exchange(lastExitHandler, nullptr);
}

// A case may change an element of a container, and leave the container's own bytes alone.
void SaveBlocks(std::map<void*, size_t>& blocks)
{
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (size_t index = 0; index < savedGlobals.size(); index++) {
        if (savedGlobals[index].canBeRestored) {
            continue;
        }
        for (const uintptr_t word : WordsOf(savedGlobals[index].bytes)) {
            if (const auto block = blocks.extract(reinterpret_cast<void*>(word))) {
                auto* start = static_cast<char*>(block.key());
                savedGlobals.push_back({start, {start, block.mapped()}, false, false});
            }
        }
    }
}

void RunAll(ExitHandler*& handlers)
{
    while (const ExitHandler* last = handlers) {
        const ExitHandler handler = *last;
        handlers = handler.earlier;
        delete last;
        handler.run(handler.argument);
    }
}

void CopyBack(const std::vector<SavedGlobal>& globals)
{
    for (const SavedGlobal& saved : globals) {
        if (saved.canBeRestored) {
            memcpy(saved.address, saved.bytes.data(), saved.bytes.size());
        }
    }
}

}  // namespace

// Whether there is something to put back.
AICORE_EXPORT int aicore_host_has_leftovers()
{
    const auto hasChanged = [](const SavedGlobal& saved) { return saved.HasChanged(); };
    return std::any_of(savedGlobals.begin(), savedGlobals.end(), hasChanged) ? 1 : 0;
}

void RestoreGlobals()
{
    const auto isLost = [](const SavedGlobal& saved) {
        return !saved.canBeRestored && saved.HasChanged();
    };
    if (std::any_of(savedGlobals.begin(), savedGlobals.end(), isLost)) {
        // So all of them end as in a process that exits, and the next call constructs them anew.
        globalsConstructed = false;
        savedGlobals.clear();
        RunAll(lastExitHandler);
        RunAll(savedExitHandlers);
        return;
    }
    RunAll(lastExitHandler);
    for (const SavedGlobal& saved : savedGlobals) {
        const auto destructor = destructors.find(saved.address);
        if (saved.ownsNothing && destructor != destructors.end() && saved.HasChanged()) {
            destructor->second(saved.address);  // which frees what it has gathered since
        }
    }
    CopyBack(savedGlobals);
}

extern "C" void aicore_construct_globals()
{
    if (unconstructed.empty()) {
        for (const Global* each = __start_aicore_globals; each != __stop_aicore_globals; each++) {
            unconstructed.push_back({each->address, {each->address, each->size}, true, false});
        }
    }
    CopyBack(unconstructed);
    registry.clear();
    structsByKey.clear();
    destructors.clear();
    lastExitHandler = nullptr;

    static std::map<void*, size_t> blocks;  // not on the stack, since a constructor may crash
    constructorsBlocks = &blocks;
    for (const auto* each = __start_aicore_constructors; each != __stop_aicore_constructors;
         each++) {
        (*each)();
    }
    constructorsBlocks = nullptr;
    SaveGlobals();
    SaveBlocks(blocks);
    blocks.clear();
}

}  // namespace aicore::host
