// TQue, TQueBind and TBuf: the buffers that a TPipe hands out.
#pragma once

#include "ascendc/positions.h"
#include "ascendc/sync.h"
#include "ascendc/tensors.h"

namespace AscendC {

class TPipe;
template <TPosition pos, uint32_t bufIDSize>
class TBufPool;

using TBufHandle = uint8_t*;

// Hints for the vendor's compiler.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
public:
    template <typename T>
    LocalTensor<T> AllocTensor()
    {
        return LocalTensor<T>(aicore::isa::TQue_alloc_tensor(Handle(), aicore::DTypeOf<PrimT<T>>()),
                              HOME);
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor)
    {
        aicore::isa::TQue_enque(Handle(), tensor);
        return true;
    }

    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    bool EnQue(const LocalTensor<T>& tensor)
    {
        aicore::isa::TQue_enque(Handle(), aicore::PositionOf(srcUserPos),
                                aicore::PositionOf(dstUserPos), tensor);
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue()
    {
        return LocalTensor<T>(aicore::isa::TQue_deque(Handle(), aicore::DTypeOf<PrimT<T>>()), HOME);
    }

    // For a kernel that still has the tensor, and only waits for it.
    void DeQue() { DeQue<uint8_t>(); }

    template <TPosition srcUserPos, TPosition dstUserPos, typename T>
    LocalTensor<T> DeQue()
    {
        return LocalTensor<T>(
            aicore::isa::TQue_deque(Handle(), aicore::PositionOf(srcUserPos),
                                    aicore::PositionOf(dstUserPos), aicore::DTypeOf<PrimT<T>>()),
            HOME);
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& tensor)
    {
        aicore::isa::TQue_free_tensor(Handle(), tensor);
    }

    // The forms for a queue of depth 0.
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor)
    {
        tensor = AllocTensor<T>();
    }

    template <typename T>
    void DeQue(LocalTensor<T>& tensor)
    {
        tensor = DeQue<T>();
    }

    // For a pool of the kernel's own; see custom_pools.h.
    void InitStartBufHandle(TBufHandle /*first*/, uint8_t num, uint32_t /*len*/) { count_ = num; }

    template <typename Pool>
    void InitBufHandle(Pool* pool, int64_t index, TBufHandle /*first*/, int64_t address,
                       int64_t len)
    {
        aicore::isa::place_in_pool(pool->Handle(), Handle(), count_, index, address, len, false);
    }

    void FreeAllEvent() { aicore::isa::TQue_free_all_event(Handle()); }
    bool HasTensorInQue() { return aicore::isa::TQue_has_tensor_in_que(Handle()); }
    bool HasIdleBuffer() { return aicore::isa::TQue_has_idle_buffer(Handle()); }
    bool VacantInQue() { return aicore::isa::TQue_vacant_in_que(Handle()); }

    int32_t GetTensorCountInQue()
    {
        return static_cast<int32_t>(aicore::isa::TQue_get_tensor_count_in_que(Handle()));
    }

private:
    static constexpr TPosition HOME = dst == TPosition::GM ? src : dst;

    friend class TPipe;
    template <TPosition, uint32_t>
    friend class TBufPool;

    // The machine learns of a queue at its first use, as the line of InitBuffer holds its name.
    const aicore::isa::Handle& Handle()
    {
        if (handle_.index < 0) {
            handle_ = src == dst ? aicore::isa::TQue(aicore::PositionOf(src), depth)
                                 : aicore::isa::TQueBind(aicore::PositionOf(src),
                                                         aicore::PositionOf(dst), depth);
        }
        return handle_;
    }

    aicore::isa::Handle handle_{-1};
    uint8_t count_ = 0;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<pos, pos, depth, mask> {};

template <TPosition pos = TPosition::LCM>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get()
    {
        return LocalTensor<T>(aicore::isa::TBuf_get(Handle(), aicore::DTypeOf<PrimT<T>>()), pos);
    }

    template <typename T>
    LocalTensor<T> Get(int64_t len)
    {
        return LocalTensor<T>(aicore::isa::TBuf_get(Handle(), aicore::DTypeOf<PrimT<T>>(), len),
                              pos);
    }

    template <typename T>
    LocalTensor<T> GetWithOffset(int64_t size, int64_t bufOffset)
    {
        return LocalTensor<T>(aicore::isa::TBuf_get_with_offset(Handle(), size, bufOffset,
                                                                aicore::DTypeOf<PrimT<T>>()),
                              pos);
    }

    // A TBuf takes the calls of a queue too, and they order nothing.
    template <typename T>
    LocalTensor<T> AllocTensor()
    {
        return Get<T>();
    }

    template <typename T>
    void EnQue(const LocalTensor<T>& /*tensor*/)
    {
    }

    template <typename T>
    LocalTensor<T> DeQue()
    {
        return Get<T>();
    }

    template <typename T>
    void FreeTensor(const LocalTensor<T>& /*tensor*/)
    {
    }

    void FreeAllEvent() {}

    void InitStartBufHandle(TBufHandle /*first*/, uint8_t /*num*/, uint32_t /*len*/) {}

    template <typename Pool>
    void InitBufHandle(Pool* pool, int64_t index, TBufHandle /*first*/, int64_t address,
                       int64_t len)
    {
        aicore::isa::place_in_pool(pool->Handle(), Handle(), 1, index, address, len, true);
    }

private:
    friend class TPipe;
    template <TPosition, uint32_t>
    friend class TBufPool;

    const aicore::isa::Handle& Handle()
    {
        if (handle_.index < 0) {
            handle_ = aicore::isa::TBuf(aicore::PositionOf(pos));
        }
        return handle_;
    }

    aicore::isa::Handle handle_{-1};
};

}  // namespace AscendC
