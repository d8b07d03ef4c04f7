// The usual ways in which a size function gives the two ends of its range.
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

// Gives the two numbers of an answer through its last two parameters.
#define AICORE_PAIR(Function, parameters, question)                                 \
    inline void Function(AICORE_LIST parameters, uint32_t& first, uint32_t& second) \
    {                                                                               \
        aicore::host::Ask question.Into(first, second);                             \
    }
#define AICORE_LIST(...) __VA_ARGS__

#define AICORE_ALL_ENDS(Name, parameters, question) \
    AICORE_BOTH_ENDS(Name, parameters, question)    \
    AICORE_PAIR(Get##Name##MaxMinTmpSize, parameters, question)
