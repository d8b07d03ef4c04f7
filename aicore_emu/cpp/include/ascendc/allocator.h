// Local memory with no TPipe.
#pragma once

#include "ascendc/tensors.h"

namespace AscendC {

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
public:
    [[nodiscard]] uint32_t GetCurAddr() const { return next_; }

    template <TPosition pos, typename DataType>
    LocalTensor<DataType> Alloc(int64_t tileSize)
    {
        static_assert(aicore::HardwareOf(pos) == hard, "the position lies in another memory");
        const LocalTensor<DataType> tensor(pos, next_, tileSize);
        next_ += tensor.GetLength();
        return tensor;
    }

    template <typename DataType>
    LocalTensor<DataType> Alloc(int64_t tileSize)
    {
        return Alloc<OWN_POSITIONS[static_cast<int>(hard)], DataType>(tileSize);
    }

    template <TPosition pos, typename DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc()
    {
        return Alloc<pos, DataType>(tileSize);
    }

    template <typename DataType, uint32_t tileSize>
    LocalTensor<DataType> Alloc()
    {
        return Alloc<DataType>(tileSize);
    }

    template <typename Trait>
    LocalTensor<Trait> Alloc()
    {
        return Alloc<Trait::tPos, Trait>(aicore::ElementsOf(Trait().GetLayout().GetShape()));
    }

private:
    // In the order of Hardware.
    static constexpr TPosition OWN_POSITIONS[8] = {
        TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
        TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};

    uint32_t next_ = 0;
};

template <typename T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& popLocal)
{
    popLocal = LocalTensor<T>(
        aicore::isa::pop_stack_buffer(aicore::DTypeOf<PrimT<T>>(), aicore::PositionOf(pos)), pos);
    return true;
}

}  // namespace AscendC
