// LocalTensor and GlobalTensor: typed views of the machine's buffers.
#pragma once

#include "aicore/types.h"

namespace aicore {

template <typename T>
class View {
public:
    using PrimType = T;

    View() = default;
    explicit View(const Operand& operand) : operand_(operand) { operand_.dtype = DTypeOf<T>(); }

    // What the bindings take.
    operator const Operand&() const { return operand_; }  // NOLINT(google-explicit-constructor)

    [[nodiscard]] T GetValue(int64_t index) const
    {
        const int64_t bits = isa::load_bits(Bits(), index, __is_floating_point(T));
        T value;
        __builtin_memcpy(&value, &bits, sizeof(T));
        return value;
    }

    template <typename Value>
    void SetValue(int64_t index, Value value) const
    {
        const T converted = static_cast<T>(value);
        int64_t bits = 0;
        __builtin_memcpy(&bits, &converted, sizeof(T));
        isa::store_bits(Bits(), index, bits);
    }

protected:
    [[nodiscard]] Operand From(int64_t offset) const
    {
        // Held to a range, so that a wild offset cannot wrap back into the tensor.
        constexpr int64_t FARTHEST = int64_t{1} << 52;
        Operand moved = operand_;
        moved.start += (offset > FARTHEST    ? FARTHEST
                        : offset < -FARTHEST ? -FARTHEST
                                             : offset) *
                       BITS<T>;
        return moved;
    }

    Operand operand_{isa::NOWHERE, 0, 0, 0, DTypeOf<T>(), Memory::UB};

private:
    [[nodiscard]] Operand Bits() const
    {
        Operand bits = operand_;
        bits.dtype = UnsignedDType<T>();
        return bits;
    }
};

}  // namespace aicore

namespace AscendC {

using ::int4b_t;

template <typename T>
class LocalTensor : public aicore::View<T> {
public:
    using aicore::View<T>::View;

    LocalTensor operator[](int64_t offset) const { return LocalTensor(this->From(offset)); }

    template <typename Other>
    [[nodiscard]] LocalTensor<Other> ReinterpretCast() const
    {
        return LocalTensor<Other>(this->operand_);
    }
};

template <typename T>
class GlobalTensor : public aicore::View<T> {
public:
    using aicore::View<T>::View;
    GlobalTensor() { this->operand_.memory = aicore::Memory::GM; }

    // The size binds nothing, as on a chip: accesses are held to the tensor of the launch.
    void SetGlobalBuffer(__gm__ T* buffer, uint64_t /*bufferSize*/ = 0)
    {
        this->operand_ =
            aicore::GmOperand(reinterpret_cast<uint64_t>(buffer), aicore::DTypeOf<T>());
    }

    GlobalTensor operator[](int64_t offset) const { return GlobalTensor(this->From(offset)); }
};

}  // namespace AscendC
