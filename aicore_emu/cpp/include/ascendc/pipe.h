// TPipe, which hands out local memory and event ids.
#pragma once

#include "ascendc/queues.h"

namespace aicore {

inline AscendC::TPipe* livePipe = nullptr;

}  // namespace aicore

inline AscendC::TPipe* GetTPipePtr() { return aicore::livePipe; }

namespace AscendC {

using ::GetTPipePtr;

class TPipe {
public:
    TPipe() { Init(); }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { Destroy(); }

    void Init()
    {
        if (aicore::livePipe != this) {
            handle_ = aicore::isa::TPipe();
            aicore::livePipe = this;
        }
    }

    template <typename Queue>
    bool InitBuffer(Queue& que, int64_t num, int64_t len)
    {
        aicore::isa::TPipe_init_buffer(handle_, que.Handle(), num, len);
        return true;
    }

    template <TPosition pos>
    bool InitBuffer(TBuf<pos>& buf, int64_t len)
    {
        aicore::isa::TPipe_init_buffer(handle_, buf.Handle(), len);
        return true;
    }

    void Reset() { aicore::isa::TPipe_reset(handle_); }

    void Destroy()
    {
        if (aicore::livePipe == this) {
            aicore::isa::TPipe_destroy(handle_);
            aicore::livePipe = nullptr;
        }
    }

    template <HardEvent event>
    TEventID AllocEventID()
    {
        return static_cast<TEventID>(aicore::isa::alloc_event_id(event));
    }

    template <HardEvent event>
    void ReleaseEventID(int64_t id)
    {
        aicore::isa::release_event_id(event, id);
    }

    template <HardEvent event>
    TEventID FetchEventID()
    {
        return FetchEventID(event);
    }

    TEventID FetchEventID(HardEvent event)
    {
        return static_cast<TEventID>(aicore::isa::fetch_event_id(event));
    }

private:
    aicore::isa::PipeHandle handle_;
};

}  // namespace AscendC
