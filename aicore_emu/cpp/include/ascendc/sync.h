// Flags and barriers, between the pipes of a core and between cores.
#pragma once

#include "ascendc/tensors.h"

using pipe_t = aicore::isa::PipeID;
constexpr pipe_t PIPE_S = pipe_t::PIPE_S;
constexpr pipe_t PIPE_V = pipe_t::PIPE_V;
constexpr pipe_t PIPE_M = pipe_t::PIPE_M;
constexpr pipe_t PIPE_MTE1 = pipe_t::PIPE_MTE1;
constexpr pipe_t PIPE_MTE2 = pipe_t::PIPE_MTE2;
constexpr pipe_t PIPE_MTE3 = pipe_t::PIPE_MTE3;
constexpr pipe_t PIPE_FIX = pipe_t::PIPE_FIX;
constexpr pipe_t PIPE_ALL = pipe_t::PIPE_ALL;

enum event_t : int32_t {
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7,
};

namespace aicore {

constexpr isa::HardEvent EventBetween(pipe_t source, pipe_t target)
{
    return static_cast<isa::HardEvent>(8 * static_cast<int>(source) + static_cast<int>(target));
}

}  // namespace aicore

// The compiler's own spellings.
using aicore::isa::pipe_barrier;

inline void set_flag(pipe_t source, pipe_t target, int64_t eventID)
{
    aicore::isa::set_flag(aicore::EventBetween(source, target), eventID);
}

inline void wait_flag(pipe_t source, pipe_t target, int64_t eventID)
{
    aicore::isa::wait_flag(aicore::EventBetween(source, target), eventID);
}

namespace AscendC {

using aicore::isa::HardEvent;
using TEventID = int8_t;

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <HardEvent event>
void SetFlag(int64_t eventID)
{
    aicore::isa::set_flag(event, eventID);
}

template <HardEvent event>
void WaitFlag(int64_t eventID)
{
    aicore::isa::wait_flag(event, eventID);
}

template <pipe_t pipe>
void PipeBarrier()
{
    aicore::isa::pipe_barrier(pipe);
}

template <MemDsbT memory>
void DataSyncBarrier()
{
    if constexpr (memory == MemDsbT::SEQ) {
        aicore::NotEmulated("DataSyncBarrier with SEQ");
    }
    aicore::isa::data_sync_barrier();
}

template <pipe_t src, pipe_t dst>
class TQueSync {
public:
    void SetFlag(int64_t id) { ::set_flag(src, dst, id); }
    void WaitFlag(int64_t id) { ::wait_flag(src, dst, id); }
};

using MutexID = uint8_t;

struct Mutex {
    template <pipe_t pipe>
    static void Lock(int64_t id)
    {
        aicore::isa::mutex_lock(pipe, id);
    }

    template <pipe_t pipe>
    static void Unlock(int64_t id)
    {
        aicore::isa::mutex_unlock(pipe, id);
    }
};

inline MutexID AllocMutexID() { return static_cast<MutexID>(aicore::isa::alloc_mutex_id()); }
inline void ReleaseMutexID(int64_t id) { aicore::isa::release_mutex_id(id); }

template <bool isAIVOnly = true>
void SyncAll()
{
    aicore::isa::sync_all(isAIVOnly);
}

// The form that counts arrivals in GM. Among all cores it waits as the other does, with no polling.
template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace)
{
    const int64_t cores = aicore::isa::get_block_num() * aicore::isa::get_task_ratio();
    if constexpr (!isAIVOnly) {
        aicore::NotEmulated("SyncAll in GM with isAIVOnly false");
    }
#ifndef __DAV_CUBE__
    aicore::isa::sync_all(true);
    aicore::isa::element_address(gmWorkspace[cores * B32_DATA_NUM_PER_BLOCK - 1]);
    aicore::isa::discard(ubWorkspace, cores * ONE_BLK_SIZE);
    aicore::isa::pipe_barrier(PIPE_ALL);
#endif
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int64_t usedCores)
{
    if (!isAIVOnly || usedCores == 0 ||
        usedCores == aicore::isa::get_block_num() * aicore::isa::get_task_ratio()) {
        SyncAll<isAIVOnly>(gmWorkspace, ubWorkspace);
    } else {
        aicore::isa::soft_sync_all(gmWorkspace, ubWorkspace, usedCores);
    }
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(int64_t flagId)
{
    aicore::isa::cross_core_set_flag(flagId, modeId, pipe);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(int64_t flagId)
{
    aicore::isa::cross_core_wait_flag(flagId, modeId, pipe);
}

}  // namespace AscendC
