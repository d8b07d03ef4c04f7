// Refusing, by name, what the machine cannot do.
#pragma once

#include "aicore_bindings.h"

namespace aicore {

// Stops the core with "`what` is not emulated", at the user's line. Both texts must be literals.
[[noreturn]] inline void NotEmulated(const char* what, const char* repair = "")
{
    isa::a_call(ToWord(what), ToWord(repair));
    __builtin_unreachable();
}

}  // namespace aicore
