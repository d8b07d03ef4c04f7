// Size functions that each return one end of the range.
#pragma once

#include "aicore_host/ask.h"

// `parameters` and the `question` for Ask are in parentheses.
#define AICORE_BOTH_ENDS(Name, parameters, question)        \
    inline uint32_t Get##Name##MaxTmpSize parameters        \
    {                                                       \
        return aicore::host::Ask question.Next<uint32_t>(); \
    }                                                       \
    inline uint32_t Get##Name##MinTmpSize parameters        \
    {                                                       \
        uint32_t most = 0;                                  \
        uint32_t least = 0;                                 \
        aicore::host::Ask question.Into(most, least);       \
        return least;                                       \
    }
