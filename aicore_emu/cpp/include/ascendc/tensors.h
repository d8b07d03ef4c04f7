// LocalTensor and GlobalTensor: typed views of the machine's buffers.
#pragma once

#include "aicore/refusals.h"
#include "aicore/types.h"
#include "ascendc/constants.h"
#include "ascendc/positions.h"
#include "ascendc/shapes.h"

namespace aicore {

// What both kinds of tensor are. Its length is only what GetSize answers: as on a chip it binds
// nothing, and accesses are held to the buffer.
template <typename T>
class View {
public:
    using PrimType = T;

    View() = default;
    explicit View(const Operand& operand) : operand_(operand), end_(operand.stop)
    {
        if constexpr (!IS_EMULATED<T>) {
            NotEmulated("a tensor of complex, int4x2, fp4 or fp8_e8m0 elements",
                        "move its bytes as uint8_t");
        }
        operand_.dtype = DTypeOf<T>();
    }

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

    [[nodiscard]] AscendC::ShapeInfo GetShapeInfo() const { return shapeInfo_; }
    void SetShapeInfo(const AscendC::ShapeInfo& shapeInfo) { shapeInfo_ = shapeInfo; }

protected:
    template <typename>
    friend class View;

    static constexpr int64_t BitsOf(int64_t count)
    {
        // Held to a range, so that a wild offset cannot wrap back into the tensor.
        constexpr int64_t FARTHEST = int64_t{1} << 52;
        return (count > FARTHEST ? FARTHEST : count < -FARTHEST ? -FARTHEST : count) * BITS<T>;
    }

    [[nodiscard]] Operand From(int64_t offset) const
    {
        Operand moved = operand_;
        moved.start += BitsOf(offset);
        return moved;
    }

    // Another view of the same bytes, which ends where this one does.
    template <typename Tensor>
    [[nodiscard]] Tensor Derived(int64_t offset) const
    {
        Tensor derived(From(offset));
        derived.end_ = end_;
        derived.position_ = position_;
        return derived;
    }

    [[nodiscard]] int64_t Length() const
    {
        return end_ > operand_.start ? (end_ - operand_.start) / BITS<T> : 0;
    }

    void SetLength(int64_t count) { end_ = operand_.start + BitsOf(count); }

    Operand operand_{isa::NOWHERE, 0, 0, 0, DTypeOf<T>(), Memory::UB};
    int64_t end_ = 0;
    AscendC::TPosition position_ = AscendC::TPosition::VECCALC;

private:
    [[nodiscard]] Operand Bits() const
    {
        Operand bits = operand_;
        bits.dtype = UnsignedDType<T>();
        return bits;
    }

    AscendC::ShapeInfo shapeInfo_;
};

// A tag stays with its buffer, and so passes through a queue.
inline int32_t userTags[isa::MAX_BUFFERS];

}  // namespace aicore

namespace AscendC {

using ::int4b_t;
using TTagType = int32_t;

enum class CacheMode : uint8_t {
    CACHE_MODE_DISABLE = 0,
    CACHE_MODE_NORMAL = 1,
    CACHE_MODE_PERSISTENT = 4,
};
enum CacheRwMode : uint8_t { READ = 1, WRITE = 2, RW = 3 };

template <typename T>
class LocalTensor : public aicore::View<PrimT<T>> {
    using Base = aicore::View<PrimT<T>>;

public:
    LocalTensor() = default;

    explicit LocalTensor(const aicore::Operand& operand, TPosition pos = TPosition::VECCALC)
        : Base(operand)
    {
        this->position_ = pos;
    }

    LocalTensor(TPosition pos, int64_t addr, int64_t tileSize)
        : LocalTensor(aicore::isa::local_tensor(aicore::PositionOf(pos), addr, tileSize,
                                                aicore::DTypeOf<PrimT<T>>()),
                      pos)
    {
        this->SetLength(tileSize);
    }

    // For a TensorTrait, whose type holds the position and the shape.
    template <typename Trait = T, typename = typename Trait::LiteType>
    explicit LocalTensor(int64_t addr)
        : LocalTensor(Trait::tPos, addr, aicore::ElementsOf(Trait().GetLayout().GetShape()))
    {
    }

    // As in `dst = src0 + src1`; see vector_operators.h.
    template <typename Expression, typename = decltype(&Expression::AssignTo)>
    LocalTensor& operator=(const Expression& expression)
    {
        expression.AssignTo(*this);
        return *this;
    }

    LocalTensor operator[](int64_t offset) const
    {
        return this->template Derived<LocalTensor>(offset);
    }

    __ubuf__ PrimT<T>& operator()(int64_t offset) const
    {
        const uint64_t address = aicore::isa::element_address(this->From(offset));
        return *reinterpret_cast<__ubuf__ PrimT<T>*>(address);
    }

    template <typename Other>
    [[nodiscard]] LocalTensor<Other> ReinterpretCast() const
    {
        return this->template Derived<LocalTensor<Other>>(0);
    }

    template <typename Other>
    void SetAddrWithOffset(const LocalTensor<Other>& src, int64_t offset)
    {
        *this = src[offset].template ReinterpretCast<T>();
    }

    [[nodiscard]] uint64_t GetPhyAddr(int64_t offset = 0) const
    {
        return this->From(offset).start >> 3;
    }

    [[nodiscard]] uint32_t GetSize() const { return this->Length(); }
    [[nodiscard]] uint32_t GetLength() const { return this->Length() * aicore::BITS<PrimT<T>> / 8; }
    [[nodiscard]] int32_t GetPosition() const { return static_cast<int32_t>(this->position_); }

    void SetSize(int64_t size)
    {
        this->SetLength(size);
        this->operand_.stop = Std::max(this->operand_.stop, this->end_);
    }

    void SetBufferLen(int64_t dataLen) { SetSize(dataLen); }

    [[nodiscard]] TTagType GetUserTag() const { return Tag(); }
    void SetUserTag(TTagType tag) { Tag() = tag; }

private:
    [[nodiscard]] TTagType& Tag() const
    {
        if (this->operand_.buffer == aicore::isa::NOWHERE) {
            aicore_fail("the LocalTensor was never given any memory, and so has no tag");
        }
        return aicore::userTags[this->operand_.buffer];
    }
};

template <typename T>
class GlobalTensor : public aicore::View<PrimT<T>> {
    using Base = aicore::View<PrimT<T>>;

public:
    GlobalTensor() : Base(aicore::GmOperand(0, {})) {}
    explicit GlobalTensor(const aicore::Operand& operand) : Base(operand) {}

    void SetGlobalBuffer(__gm__ PrimT<T>* buffer)
    {
        this->operand_ =
            aicore::GmOperand(reinterpret_cast<uint64_t>(buffer), aicore::DTypeOf<PrimT<T>>());
        this->end_ = aicore::NO_END;
    }

    void SetGlobalBuffer(__gm__ PrimT<T>* buffer, int64_t bufferSize)
    {
        SetGlobalBuffer(buffer);
        this->SetLength(bufferSize);
    }

    GlobalTensor operator[](int64_t offset) const
    {
        return this->template Derived<GlobalTensor>(offset);
    }

    __gm__ PrimT<T>& operator()(int64_t offset) const { return *GetPhyAddr(offset); }

    template <typename Other>
    [[nodiscard]] GlobalTensor<Other> ReinterpretCast() const
    {
        return this->template Derived<GlobalTensor<Other>>(0);
    }

    [[nodiscard]] __gm__ PrimT<T>* GetPhyAddr(int64_t offset = 0) const
    {
        return reinterpret_cast<__gm__ PrimT<T>*>(aicore::GmAddress(this->From(offset)));
    }

    [[nodiscard]] uint64_t GetSize() const
    {
        return this->end_ == aicore::NO_END ? aicore::isa::size_never_given(*this) : this->Length();
    }

    template <CacheRwMode rwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode)
    {
        if (mode == CacheMode::CACHE_MODE_PERSISTENT) {
            aicore::NotEmulated("SetL2CacheHint with CACHE_MODE_PERSISTENT");
        }
        aicore::isa::set_l2_cache_hint(*this, static_cast<aicore::isa::CacheMode>(mode));
    }
};

}  // namespace AscendC
