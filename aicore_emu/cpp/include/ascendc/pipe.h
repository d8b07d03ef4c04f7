// TPipe, which hands out local memory and event ids, and TBufPool, which hands on a part of it.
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
    ~TPipe() { Destroy(); }

    // The newer of two pipes takes over from the older, which the machine holds to no more buffers.
    TPipe& operator=(const TPipe& /*older*/)  // NOLINT(cert-oop54-cpp)
    {
        if (aicore::livePipe != this) {
            aicore::NotEmulated("assigning to a TPipe other than the newest",
                                "keep a pointer to it");
        }
        return *this;
    }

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

    template <TPosition pos>
    bool InitBuffer(TBuf<pos>& buf, int64_t num, int64_t len)
    {
        if (num != 1) {
            aicore::NotEmulated("InitBuffer with several buffers for a TBuf", "use a TQue");
        }
        return InitBuffer(buf, len);
    }

    template <typename Pool>
    bool InitBufPool(Pool& bufPool, int64_t len)
    {
        aicore::isa::TPipe_init_buf_pool(handle_, bufPool.Handle(), len);
        return true;
    }

    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& bufPool, int64_t len, Shared& shareBuf)
    {
        aicore::isa::TPipe_init_buf_pool(handle_, bufPool.Handle(), len, shareBuf.Handle());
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

    void DestroyWithoutPipeAll()
    {
        if (aicore::livePipe == this) {
            aicore::isa::TPipe_destroy_without_pipe_all(handle_);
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

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool {
public:
    template <typename Queue>
    bool InitBuffer(Queue& que, int64_t num, int64_t len)
    {
        aicore::isa::TBufPool_init_buffer(Handle(), que.Handle(), num, len);
        return true;
    }

    template <TPosition bufPos>
    bool InitBuffer(TBuf<bufPos>& buf, int64_t len)
    {
        aicore::isa::TBufPool_init_buffer(Handle(), buf.Handle(), len);
        return true;
    }

    template <typename Pool>
    bool InitBufPool(Pool& bufPool, int64_t len)
    {
        aicore::isa::TBufPool_init_buf_pool(Handle(), bufPool.Handle(), len);
        return true;
    }

    template <typename Pool, typename Shared>
    bool InitBufPool(Pool& bufPool, int64_t len, Shared& shareBuf)
    {
        aicore::isa::TBufPool_init_buf_pool(Handle(), bufPool.Handle(), len, shareBuf.Handle());
        return true;
    }

    void Reset() { aicore::isa::TBufPool_reset(Handle()); }

private:
    friend class TPipe;
    template <TPosition, uint32_t>
    friend class TBufPool;

    const aicore::isa::Handle& Handle()
    {
        if (handle_.index < 0) {
            handle_ = aicore::isa::TBufPool(aicore::PositionOf(pos));
        }
        return handle_;
    }

    aicore::isa::Handle handle_{-1};
};

}  // namespace AscendC
