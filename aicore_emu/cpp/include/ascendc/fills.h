// The library's calls that fill GM with one value, and a tensor with an arithmetic progression.
#pragma once

#include "aicore/vector_arguments.h"

namespace AscendC {

template <typename T>
void Fill(const GlobalTensor<T>& dst, int64_t size, aicore::ScalarFor<T> value)
{
    aicore::isa::init_global_memory(dst, size, aicore::NumberOf(value));
}

template <typename T>
void Arange(const LocalTensor<T>& dst, aicore::ScalarFor<T> firstValue,
            aicore::ScalarFor<T> diffValue, int64_t count)
{
    aicore::isa::arith_progression(dst, aicore::NumberOf(firstValue), aicore::NumberOf(diffValue),
                                   count);
}

// Their earlier names.
template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, int64_t size, aicore::ScalarFor<T> value)
{
    Fill(dst, size, value);
}

template <typename T>
void InitOutput(const GlobalTensor<T>& dst, int64_t size, aicore::ScalarFor<T> value = 0)
{
    aicore::isa::init_output(dst, size, aicore::NumberOf(value));
}

template <typename T>
void ArithProgression(const LocalTensor<T>& dst, aicore::ScalarFor<T> firstValue,
                      aicore::ScalarFor<T> diffValue, int64_t count)
{
    Arange(dst, firstValue, diffValue, count);
}

}  // namespace AscendC
