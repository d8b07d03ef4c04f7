// EXTERN_IMPL_BUFPOOL, which makes a pool of a class that places each buffer itself.
#pragma once

#include "ascendc/queues.h"

namespace aicore {

// Addresses are kept as offsets, since the pool has none until InitBufPool.
template <AscendC::TPosition pos>
class CustomPool {
public:
    const isa::Handle& Handle()
    {
        if (handle_.index < 0) {
            handle_ = isa::TBufPool(PositionOf(pos));
        }
        return handle_;
    }

    uint32_t Start() { return isa::pool_start(Handle()); }

    uint32_t offset = 0;
    uint8_t buffers = 0;

private:
    isa::Handle handle_{-1};
};

}  // namespace aicore

// The machine keeps the books of each buffer, so a TBufHandle leads nowhere.
#define EXTERN_IMPL_BUFPOOL(EXT_BUFPOOL, POSITION, BUFID_SIZE)                                \
public:                                                                                       \
    static constexpr AscendC::TPosition poolPos = POSITION;                                   \
    void Init() { aicorePool_.offset = aicorePool_.buffers = 0; }                             \
    void Reset()                                                                              \
    {                                                                                         \
        aicore::isa::TBufPool_reset(Handle());                                                \
        Init();                                                                               \
    }                                                                                         \
    AscendC::TBufHandle GetBufHandle(uint8_t index)                                           \
    {                                                                                         \
        if (index >= (BUFID_SIZE)) {                                                          \
            aicore_fail(#EXT_BUFPOOL " has no handle %d; raise its BUFID_SIZE", index);       \
        }                                                                                     \
        return nullptr;                                                                       \
    }                                                                                         \
    uint32_t GetCurAddr() { return aicorePool_.Start() + aicorePool_.offset; }                \
    void SetCurAddr(uint32_t address) { aicorePool_.offset = address - aicorePool_.Start(); } \
    uint8_t GetCurBufSize() const { return aicorePool_.buffers; }                             \
    void SetCurBufSize(uint8_t count) { aicorePool_.buffers = count; }                        \
    const aicore::isa::Handle& Handle() { return aicorePool_.Handle(); }                      \
                                                                                              \
private:                                                                                      \
    aicore::CustomPool<POSITION> aicorePool_
