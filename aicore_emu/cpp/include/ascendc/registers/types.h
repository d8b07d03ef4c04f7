// The kinds of register.
#pragma once

#include "aicore/register_types.h"

namespace AscendC::Reg {

using aicore::reg::HighLowPart;
using aicore::reg::MaskMergeMode;

enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };

struct DefaultType {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1};
inline constexpr RegTrait RegTraitNumTwo = {2};

template <typename T>
struct VectorOf : aicore::RegisterBytes {};

template <typename Element>
struct TypeGet {
    using T = VectorOf<Element>;
};

// Each register converts to the operand that the machine's instructions take.
template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    using RegType = VectorOf<T>;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;
    static_assert(REG_NUM == 1 || sizeof(T) >= 4, "a pair of registers holds elements of 64 bits");

    operator aicore::reg::VectorRegister() const
    {
        return {reg[0].Address(), aicore::DTypeOf<T>(), REG_NUM == 2};
    }

    RegType reg[REG_NUM];
};

struct MaskReg : aicore::RegisterBytes {
    using RegisterBytes::RegisterBytes;
    operator aicore::reg::MaskRegister() const { return {Address()}; }
};

struct UnalignReg : aicore::RegisterBytes {
    operator aicore::reg::UnalignRegister() const { return {Address()}; }
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
    int64_t bytes = 0;
    int64_t step = 0;  // of its innermost loop
};

template <typename T>
inline AddrReg CreateAddrReg(uint16_t index, uint32_t stride)
{
    const int64_t step = int64_t{static_cast<int32_t>(stride)} * int64_t{sizeof(T)};
    return {index * step, step};
}

template <typename T, typename... Inner>
inline AddrReg CreateAddrReg(uint16_t index, uint32_t stride, uint16_t next, Inner... inner)
{
    static_assert(sizeof...(Inner) <= 5, "an AddrReg follows at most four loops");
    const AddrReg rest = CreateAddrReg<T>(next, inner...);
    return {CreateAddrReg<T>(index, stride).bytes + rest.bytes, rest.step};
}

}  // namespace AscendC::Reg

namespace AscendC {
namespace MicroAPI = Reg;
}  // namespace AscendC

using vector_bool = AscendC::Reg::MaskReg;
using vector_f16 = AscendC::Reg::VectorOf<half>;
using vector_bf16 = AscendC::Reg::VectorOf<bfloat16_t>;
using vector_f32 = AscendC::Reg::VectorOf<float>;

namespace aicore {

// Keeps an overload that takes any register from matching a mask or a number.
template <typename U>
using IfVector = typename U::ActualT;

// A scalar operand, converted to the elements of a register of the type U.
template <typename U, typename Scalar>
inline isa::Number NumberFor(Scalar value)
{
    return NumberOf(static_cast<typename U::ActualT>(value));
}

// Moves a pointer on, for POST_MODE_UPDATE.
template <AscendC::Reg::PostLiteral mode, typename T>
inline void PostUpdate(__ubuf__ T*& pointer, int64_t bytes)
{
    if constexpr (mode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE) {
        pointer = reinterpret_cast<__ubuf__ T*>(reinterpret_cast<int64_t>(pointer) + bytes);
    }
}

// Where an access with a stride starts. Under POST_MODE_NORMAL the stride is an offset.
template <AscendC::Reg::PostLiteral mode, typename T>
inline Operand Stepping(__ubuf__ T*& pointer, int64_t bytes)
{
    const Operand start = InUb(pointer, mode == decltype(mode)::POST_MODE_NORMAL ? bytes : 0);
    PostUpdate<mode>(pointer, bytes);
    return start;
}

}  // namespace aicore
