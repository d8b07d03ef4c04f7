// A library call whose scratch, in the middle of its parameters, may be left out.
#pragma once

#include "aicore/elementwise.h"

// The first three arguments are in parentheses. The rest is the body, which passes `tmp` on.
#define AICORE_WITH_SCRATCH(head, before, after, ...)                                  \
    AICORE_ALL head(AICORE_ALL before, const aicore::Scratch& given, AICORE_ALL after) \
    {                                                                                  \
        const aicore::isa::Operand tmp = aicore::Sized(given);                         \
        __VA_ARGS__;                                                                   \
    }                                                                                  \
    AICORE_ALL head(AICORE_ALL before, AICORE_ALL after)                               \
    {                                                                                  \
        const aicore::isa::Operand& tmp = aicore::isa::SPARE_UB;                       \
        __VA_ARGS__;                                                                   \
    }
