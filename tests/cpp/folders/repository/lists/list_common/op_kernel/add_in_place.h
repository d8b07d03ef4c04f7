#pragma once

#include "../inc/rounding.h"
#include "kernel_operator.h"

template <typename T>
__aicore__ inline void AddInPlace(const AscendC::GlobalTensor<T>& tensor, uint32_t count,
                                  const AscendC::LocalTensor<T>& local, T amount)
{
    const AscendC::DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    AscendC::DataCopyPad(local, tensor, burst, {false, 0, 0, 0});
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::Adds(local, local, amount, count);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopyPad(tensor, local, burst);
    AscendC::PipeBarrier<PIPE_ALL>();
}
