// Signals between vector cores that go through GM.
#pragma once

#include "ascendc/raw_copies.h"
#include "ascendc/sync.h"

namespace aicore {

template <typename T>
T UpdateElement(isa::ScalarAtomic operation, __gm__ T* address, T value, T expected = {})
{
    const int64_t bits =
        isa::update_element(operation, Pointee<T>(address), RawBits(value), RawBits(expected));
    __builtin_memcpy(&value, &bits, sizeof(T));
    return value;
}

}  // namespace aicore

namespace AscendC {

template <typename T>
T ReadGmByPassDCache(__gm__ T* addr)
{
    return static_cast<T>(aicore::isa::read_gm_by_pass_dcache(aicore::Pointee<T>(addr)));
}

template <typename T>
void WriteGmByPassDCache(__gm__ T* addr, T value)
{
    aicore::isa::write_gm_by_pass_dcache(aicore::Pointee<T>(addr), 0, aicore::NumberOf(value));
}

#if __NPU_ARCH__ == 3510
// Each returns what the element held before.
#define AICORE_SCALAR_ATOMIC(name, operation)                                               \
    template <typename T>                                                                   \
    T name(__gm__ T* address, T value)                                                      \
    {                                                                                       \
        return aicore::UpdateElement(aicore::isa::ScalarAtomic::operation, address, value); \
    }
AICORE_SCALAR_ATOMIC(AtomicAdd, ADD)
AICORE_SCALAR_ATOMIC(AtomicMax, MAX)
AICORE_SCALAR_ATOMIC(AtomicMin, MIN)
AICORE_SCALAR_ATOMIC(AtomicExch, EXCHANGE)
#undef AICORE_SCALAR_ATOMIC

template <typename T>
T AtomicCas(__gm__ T* address, T value1, T value2)
{
    return aicore::UpdateElement(aicore::isa::ScalarAtomic::COMPARE_AND_SWAP, address, value2,
                                 value1);
}
#endif

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
           int64_t blockIdx, int64_t eventID)
{
    aicore::isa::ib_set(gmWorkspace, ubWorkspace, blockIdx, eventID, isAIVOnly);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
            int64_t blockIdx, int64_t eventID)
{
    aicore::isa::ib_wait(gmWorkspace, ubWorkspace, blockIdx, eventID, isAIVOnly);
}

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& gmWorkspace,
                                          const LocalTensor<int32_t>& ubWorkspace)
{
    aicore::isa::init_determine_compute_workspace(gmWorkspace, ubWorkspace);
}

inline void WaitPreBlock(const GlobalTensor<int32_t>& gmWorkspace,
                         const LocalTensor<int32_t>& ubWorkspace)
{
    aicore::isa::wait_pre_block(gmWorkspace, ubWorkspace);
}

inline void NotifyNextBlock(const GlobalTensor<int32_t>& gmWorkspace,
                            const LocalTensor<int32_t>& ubWorkspace)
{
    aicore::isa::notify_next_block(gmWorkspace, ubWorkspace);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

// Each core that arrives counts its arrivals in a word of its own, in zeroed GM.
template <PipeMode pipeMode>
class GroupBarrier {
public:
    GroupBarrier(GM_ADDR groupWorkspace, uint32_t arriveSize, uint32_t waitSize)
        : workspace_(groupWorkspace), arriveSize_(arriveSize), waitSize_(waitSize)
    {
    }

    void Arrive(uint32_t arriveIndex)
    {
        RequireMember(arriveIndex, arriveSize_);
        pipe_barrier(PIPE_ALL);
        WriteGmByPassDCache(Arrivals(arriveIndex), ++arrived_);
    }

    void Wait(uint32_t waitIndex)
    {
        RequireMember(waitIndex, waitSize_);
        waited_++;
        for (uint32_t index = 0; index < arriveSize_; index++) {
            Await(Arrivals(index), waited_);
        }
        pipe_barrier(PIPE_ALL);
    }

    uint64_t GetWorkspaceLen()
    {
        return PITCH * (arriveSize_ > waitSize_ ? arriveSize_ : waitSize_);
    }

private:
    static constexpr uint64_t PITCH = 512;

    static void RequireMember(uint32_t index, uint32_t size)
    {
        if (index >= size) {
            aicore_fail("the index is %u, and that group of the barrier has %u cores", index, size);
        }
    }

    static void Await(__gm__ int32_t* arrivals, int32_t count)
    {
        while (ReadGmByPassDCache(arrivals) < count) {
        }
    }

    __gm__ int32_t* Arrivals(uint32_t index)
    {
        return reinterpret_cast<__gm__ int32_t*>(workspace_ + PITCH * index);
    }

    GM_ADDR workspace_;
    uint32_t arriveSize_, waitSize_;
    int32_t arrived_ = 0, waited_ = 0;
};

}  // namespace AscendC
