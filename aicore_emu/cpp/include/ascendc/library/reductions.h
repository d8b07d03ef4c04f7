// The library's reductions, and CumSum.
#pragma once

#include "aicore/axes.h"
#include "aicore/optional_scratch.h"

namespace AscendC::Pattern::Reduce {

struct AR {};
struct RA {};
struct R {};
struct ARA {};
struct ARAR {};
struct ARARA {};
struct ARARAR {};
struct ARARARA {};
struct ARARARAR {};
struct ARARARARA {};
struct RAR {};
struct RARA {};
struct RARAR {};
struct RARARA {};
struct RARARAR {};
struct RARARARA {};

}  // namespace AscendC::Pattern::Reduce

namespace aicore {

template <typename Pattern>
isa::ReducePattern PatternOf()
{
    if constexpr (std::is_same_v<Pattern, AscendC::Pattern::Reduce::AR>) {
        return isa::ReducePattern::AR;
    } else if constexpr (std::is_same_v<Pattern, AscendC::Pattern::Reduce::RA>) {
        return isa::ReducePattern::RA;
    } else {
        NotEmulated("A reduction by a pattern other than AR and RA");
    }
}

}  // namespace aicore

namespace AscendC {

#define AICORE_BY_PATTERN(Name, call)                                                    \
    AICORE_WITH_SCRATCH(                                                                 \
        (template <typename T, typename pattern, bool isReuseSource = false> void Name), \
        (const LocalTensor<T>& dst, const LocalTensor<T>& src),                          \
        (const uint32_t* srcShape, bool srcInnerPad),                                    \
        aicore::isa::adv::call(dst, src, {2, srcShape[0], srcShape[1]},                  \
                               aicore::PatternOf<pattern>(), tmp, srcInnerPad, isReuseSource))

AICORE_BY_PATTERN(ReduceSum, reduce_sum)
AICORE_BY_PATTERN(ReduceMean, reduce_mean)
AICORE_BY_PATTERN(ReduceProd, reduce_prod)
AICORE_BY_PATTERN(ReduceMax, reduce_max)
AICORE_BY_PATTERN(ReduceMin, reduce_min)
AICORE_BY_PATTERN(ReduceAny, reduce_any)
AICORE_BY_PATTERN(ReduceAll, reduce_all)

#undef AICORE_BY_PATTERN

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};

struct MeanParams {
    uint32_t outter = 1;
    uint32_t inner;
    uint32_t n;
};

AICORE_WITH_SCRATCH((template <typename T, int32_t reduceDim = -1, bool isReuseSource = false,
                               bool isBasicBlock = false>
                     void Sum),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src),
                    (const SumParams& params),
                    aicore::isa::adv::sum(dst, src, {params.outter, params.inner, params.n}, tmp))

AICORE_WITH_SCRATCH((template <typename T, typename accType = T, bool isReuseSource = false,
                               bool isBasicBlock = false, int32_t reduceDim = -1>
                     void Mean),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src),
                    (const MeanParams& params),
                    aicore::isa::adv::mean(dst, src, {params.outter, params.inner, params.n}, tmp,
                                           std::is_same_v<accType, float>))

AICORE_WITH_SCRATCH((template <typename T, bool isReuseSource = false> void ReduceXorSum),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                     const LocalTensor<T>& src1),
                    (int64_t count),
                    aicore::isa::adv::reduce_xor_sum(dst, src0, src1, count, tmp, isReuseSource))

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

struct CumSumInfo {
    uint32_t outter = 0;
    uint32_t inner = 0;
};

AICORE_WITH_SCRATCH(
    (template <typename T, const CumSumConfig& config = defaultCumSumConfig> void CumSum),
    (const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src),
    (const CumSumInfo& info),
    aicore::isa::adv::cumsum(dst, config.outputLastRow ? lastRow : dst, src,
                             {info.outter, info.inner}, tmp, config.isLastAxis,
                             config.outputLastRow,
                             config.algorithm == CumSumAlgorithm::CUMSUM_ALGORITHM_SKLANSKY))

}  // namespace AscendC
