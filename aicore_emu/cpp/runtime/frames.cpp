// The tree of the user's calls. It grows as chains are first met, and is shared by all threads.
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

namespace aicore {
namespace {

constexpr char CALLER_MARK = '\x1f';  // as in machine/faults.py

// The places that a function already has further up the chain. Recursion then adds nothing.
Place* PlacesAbove(const Place* caller, const char* sites)
{
    for (const Frame* frame = caller->frame; frame != nullptr; frame = frame->caller->frame) {
        if (frame->sites == sites) {
            return frame->places;
        }
    }
    return nullptr;
}

Place* NewPlaces(Frame* frame, int64_t count)
{
    // The entry has no caller, though its root names a line.
    const char* callers = frame->caller->frame != nullptr ? frame->caller->chain : "";
    auto* places = Allocate<Place>(count);
    const char* site = frame->sites;
    for (int64_t index = 0; index < count; index++) {
        const size_t length = strlen(site);
        auto* chain = Allocate<char>(length + strlen(callers) + 2);
        memcpy(chain, site, length + 1);
        if (*callers != '\0') {
            chain[length] = CALLER_MARK;
            memcpy(chain + length + 1, callers, strlen(callers) + 1);
        }
        places[index] = {chain, nullptr, frame};
        site += length + 1;
    }
    return places;
}

}  // namespace
}  // namespace aicore

aicore::Place* aicore_open_frame(const char* sites, int64_t count)
{
    aicore::Place* caller = aicore_task->place;
    aicore::Frame* first = __atomic_load_n(&caller->callees, __ATOMIC_ACQUIRE);
    aicore::Frame* fresh = nullptr;
    do {
        for (const aicore::Frame* frame = first; frame != nullptr; frame = frame->next) {
            if (frame->sites == sites) {
                return frame
                    ->places;  // NOLINT(clang-analyzer-unix.Malloc): the tree is never freed
            }
        }
        if (fresh == nullptr) {
            fresh = aicore::Allocate<aicore::Frame>();
            *fresh = {sites, nullptr, caller, aicore::PlacesAbove(caller, sites)};
            if (fresh->places == nullptr) {
                fresh->places = aicore::NewPlaces(fresh, count);
            }
        }
        fresh->next = first;
    } while (!__atomic_compare_exchange_n(&caller->callees, &first, fresh, false, __ATOMIC_ACQ_REL,
                                          __ATOMIC_ACQUIRE));
    return fresh->places;
}
