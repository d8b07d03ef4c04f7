// The element-wise calls on tensors that only the 950 has.
#pragma once

#include "aicore/on_registers.h"
#include "ascendc/registers.h"

#if __NPU_ARCH__ == 3510
namespace aicore {

template <typename T, typename U>
inline AscendC::Reg::RegTensor<U> RegisterAt(const AscendC::LocalTensor<U>& source, int64_t offset)
{
    AscendC::Reg::RegTensor<U> lanes;
    reg::load_align(lanes, source[offset], reg::LoadDist::DIST_NORM);
    return lanes;
}

template <typename T>
inline AscendC::Reg::RegTensor<T> RegisterAt(const FirstOf<T>& source, int64_t /*offset*/)
{
    if constexpr (sizeof(T) == 8) {
        NotEmulated("a scalar of 64 bits in a tensor", "use GetValue");
    }
    AscendC::Reg::RegTensor<T> lanes;
    reg::load_align(lanes, source.tensor,
                    sizeof(T) == 1   ? reg::LoadDist::DIST_BRC_B8
                    : sizeof(T) == 2 ? reg::LoadDist::DIST_BRC_B16
                                     : reg::LoadDist::DIST_BRC_B32);
    return lanes;
}

template <typename T, typename Number, typename = std::enable_if_t<!std::is_class_v<Number>>>
inline AscendC::Reg::RegTensor<T> RegisterAt(Number source, int64_t /*offset*/)
{
    AscendC::Reg::RegTensor<T> lanes;
    AscendC::Reg::Duplicate(lanes, source);
    return lanes;
}

template <typename T, typename Compute, typename... Sources>
void OnRegisters(const AscendC::LocalTensor<T>& dst, int64_t count, Compute compute,
                 const Sources&... sources)
{
    const VectorFunction scope;
    auto left = static_cast<uint32_t>(count);
    for (int64_t offset = 0; left > 0; offset += reg::WIDTH / sizeof(T)) {
        const AscendC::Reg::MaskReg mask = AscendC::Reg::UpdateMask<T>(left);
        AscendC::Reg::RegTensor<T> result;
        compute(result, RegisterAt<T>(sources, offset)..., mask);
        reg::store_align(dst[offset], result, mask, reg::StoreDist::DIST_NORM);
    }
}

// Div, Exp and their like, under an algo that keeps subnormal numbers.
template <typename Algo, typename Result, typename... Operands>
inline void KeepingSubnormals(Algo /*algo*/, Result& result, const Operands&... operands)
{
    constexpr auto ZEROING = reg::MaskMergeMode::ZEROING;
    if constexpr (std::is_same_v<Algo, AscendC::DivAlgo>) {
        reg::div(result, operands..., ZEROING, true);
    } else if constexpr (std::is_same_v<Algo, AscendC::SqrtAlgo>) {
        reg::sqrt(result, operands..., ZEROING, true);
    } else if constexpr (std::is_same_v<Algo, AscendC::ExpAlgo>) {
        reg::exp(result, operands..., ZEROING, true);
    } else if constexpr (std::is_same_v<Algo, AscendC::LnAlgo>) {
        reg::ln(result, operands..., ZEROING, true);
    } else {
        NotEmulated("Reciprocal or Rsqrt with an algo other than INTRINSIC");
    }
}

}  // namespace aicore

namespace AscendC {

template <typename T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count)
{
    aicore::OnRegisters(dst, count, AICORE_REG_CALL(Neg), src);
}

template <typename T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count)
{
    const auto compute = [](auto&&... operands) { Reg::Truncate<T, roundMode>(operands...); };
    aicore::OnRegisters(dst, count, compute, src);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                  int64_t srcCount)
{
    constexpr int64_t LANES = aicore::reg::WIDTH / sizeof(T);
    const aicore::VectorFunction scope;
    auto left = static_cast<uint32_t>(srcCount / 2);
    for (int64_t offset = 0; left > 0; offset += LANES) {
        const Reg::MaskReg mask = Reg::UpdateMask<T>(left);
        const auto low = aicore::RegisterAt<T>(src, 2 * offset);
        const bool hasMore = 2 * offset + LANES < srcCount;
        const auto high = hasMore ? aicore::RegisterAt<T>(src, 2 * offset + LANES) : low;
        Reg::RegTensor<T> even;
        Reg::RegTensor<T> odd;
        Reg::DeInterleave(even, odd, low, high);
        aicore::reg::store_align(dst0[offset], even, mask, Reg::StoreDist::DIST_NORM);
        aicore::reg::store_align(dst1[offset], odd, mask, Reg::StoreDist::DIST_NORM);
    }
}

template <typename T>
void DeInterleave(const LocalTensor<T>& /*dst0*/, const LocalTensor<T>& /*dst1*/,
                  const LocalTensor<T>& /*src0*/, const LocalTensor<T>& /*src1*/, int64_t /*count*/)
{
    aicore::NotEmulated("DeInterleave of two tensors", "call it for each of them");
}

#define AICORE_OF_TWO(Name)                                                                      \
    template <typename T, typename U = T>                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              int64_t count)                                                                     \
    {                                                                                            \
        if constexpr (std::is_same_v<T, U>) {                                                    \
            aicore::OnRegisters(dst, count, AICORE_REG_CALL(Name), src0, src1);                  \
        } else {                                                                                 \
            aicore::NotEmulated(#Name " from half to float", "cast the sources first");          \
        }                                                                                        \
    }
AICORE_OF_TWO(AbsSub)
AICORE_OF_TWO(ExpSub)
AICORE_OF_TWO(FusedAbsSub)
AICORE_OF_TWO(FusedExpSub)
AICORE_OF_TWO(Prelu)
#undef AICORE_OF_TWO

#define AICORE_BITS_WITH_SCALAR(Name)                                                             \
    template <typename = BinaryDefaultType, bool isSetMask = true,                                \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename T, typename First,     \
              typename Second>                                                                    \
    void Name##s(const LocalTensor<T>& dst, const First& src0, const Second& src1, int64_t count) \
    {                                                                                             \
        aicore::WithOneScalar<config>(dst, count, AICORE_REG_CALL(Name), src0, src1);             \
    }
AICORE_BITS_WITH_SCALAR(And)
AICORE_BITS_WITH_SCALAR(Or)
#undef AICORE_BITS_WITH_SCALAR

}  // namespace AscendC
#endif
