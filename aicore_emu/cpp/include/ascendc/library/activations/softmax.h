// The softmax calls. Each lays its scratch out itself, so a tiling only stands in for a shape.
// The dtypes come from the operands, since the statistics may be wider than T.
#pragma once

#include "aicore/elementwise.h"
#include "aicore/fields.h"
#include "ascendc/library/activations/softmax_tiling.h"

namespace AscendC {

using aicore::isa::SoftmaxMode;

struct SoftMaxParams : aicore::isa::SoftMaxParams {
    using Bound = aicore::isa::SoftMaxParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, srcM);
    AICORE_BOUND_FIELD(uint32_t, srcK);
    AICORE_BOUND_FIELD(uint32_t, oriSrcM);
    AICORE_BOUND_FIELD(uint32_t, oriSrcK);
    AICORE_BOUND_FIELD(uint32_t, loopCnt);
    AICORE_BOUND_FIELD(uint32_t, splitMeanCnt);
};

struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};

inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};

}  // namespace AscendC

namespace aicore {

// The shape that the call is given, or else the source's own, or else the tiling's.
template <typename T, typename Tiling>
isa::SoftMaxShapeInfo RowsOf(const isa::SoftMaxShapeInfo& given, const AscendC::LocalTensor<T>& src,
                             const Tiling& tiling)
{
    if (given.srcM != 0 && given.srcK != 0) {
        return given;
    }
    const AscendC::ShapeInfo info = src.GetShapeInfo();
    if (info.shapeDim == 0 || info.originalShapeDim == 0) {
        return {tiling.srcM, tiling.srcK, tiling.srcM, tiling.srcK};
    }
    isa::SoftMaxShapeInfo rows = {1, info.shape[info.shapeDim - 1], 1,
                                  info.originalShape[info.originalShapeDim - 1]};
    for (int dim = 0; dim + 1 < info.shapeDim; dim++) {
        rows.srcM *= info.shape[dim];
    }
    rows.oriSrcM = rows.srcM;
    return rows;
}

// On the A2, a config's constant length of a row takes the place of the shape's.
inline isa::SoftMaxShapeInfo Configured(isa::SoftMaxShapeInfo rows,
                                        const AscendC::SoftmaxConfig& config)
{
    if (__NPU_ARCH__ == 2201 && config.oriSrcM != 0 && config.oriSrcK != 0) {
        rows.oriSrcK = config.oriSrcK;
    }
    return rows;
}

}  // namespace aicore

// With and without a scratch. `arguments` may use `tmp`. All but the names are in parentheses.
#define AICORE_SOFTMAX(Name, call, options, tensors, rest, arguments)              \
    template <AICORE_ALL options, typename Data = half, typename Statistic = half> \
    void Name(AICORE_ALL tensors, const aicore::Scratch& given, AICORE_ALL rest)   \
    {                                                                              \
        const aicore::isa::Operand tmp = aicore::Sized(given);                     \
        aicore::isa::adv::call arguments;                                          \
    }                                                                              \
    template <AICORE_ALL options, typename Data = half, typename Statistic = half> \
    void Name(AICORE_ALL tensors, AICORE_ALL rest)                                 \
    {                                                                              \
        const aicore::isa::Operand tmp = aicore::isa::SPARE_UB;                    \
        aicore::isa::adv::call arguments;                                          \
    }
#define AICORE_DATA const LocalTensor<Data>&
#define AICORE_STATISTIC const LocalTensor<Statistic>&
#define AICORE_RESULTS AICORE_DATA dst, AICORE_STATISTIC sum, AICORE_STATISTIC max, AICORE_DATA src
#define AICORE_EARLIER AICORE_DATA expMax, AICORE_STATISTIC inSum, AICORE_STATISTIC inMax
#define AICORE_SHAPE const SoftMaxShapeInfo& shape = {}
#define AICORE_ROWS aicore::RowsOf(shape, src, tiling)
#define AICORE_CONFIGURED_ROWS aicore::Configured(AICORE_ROWS, config)
#define AICORE_REUSE typename T = void, bool isReuseSource = false
#define AICORE_LAYOUT                                       \
    bool isBasicBlock = false, bool isDataFormatNZ = false, \
         const SoftmaxConfig &config = SOFTMAX_DEFAULT_CFG

namespace AscendC {

AICORE_SOFTMAX(SoftMax, softmax, (AICORE_REUSE, AICORE_LAYOUT), (AICORE_RESULTS),
               (const SoftMaxTiling& tiling, AICORE_SHAPE),
               (dst, sum, max, src, AICORE_CONFIGURED_ROWS, tmp, isDataFormatNZ))

AICORE_SOFTMAX(SoftMax, softmax,
               (AICORE_REUSE, bool isBasicBlock = false,
                const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG),
               (AICORE_DATA dst, AICORE_DATA src), (const SoftMaxTiling& tiling, AICORE_SHAPE),
               (dst, src, AICORE_CONFIGURED_ROWS, tmp))

AICORE_SOFTMAX(SimpleSoftMax, simple_softmax, (AICORE_REUSE, AICORE_LAYOUT), (AICORE_RESULTS),
               (const SoftMaxTiling& tiling, AICORE_SHAPE),
               (dst, sum, max, src, AICORE_CONFIGURED_ROWS, tmp, isDataFormatNZ))

AICORE_SOFTMAX(LogSoftMax, log_softmax, (AICORE_REUSE, bool isDataFormatNZ = false),
               (AICORE_RESULTS), (const LogSoftMaxTiling& tiling, AICORE_SHAPE),
               (dst, sum, max, src, AICORE_ROWS, tmp, isDataFormatNZ))

AICORE_SOFTMAX(SoftmaxFlash, softmax_flash, (AICORE_REUSE, bool isBasicBlock = false),
               (AICORE_RESULTS, AICORE_EARLIER),
               (const SoftMaxTiling& tiling, bool isUpdate = false, AICORE_SHAPE),
               (dst, sum, max, src, expMax, inSum, inMax, AICORE_ROWS, tmp, isUpdate))

AICORE_SOFTMAX(SoftmaxFlashV2, softmax_flash_v2,
               (typename T = void, bool isUpdate = false, bool isReuseSource = false,
                AICORE_LAYOUT),
               (AICORE_RESULTS, AICORE_EARLIER), (const SoftMaxTiling& tiling, AICORE_SHAPE),
               (dst, sum, max, src, expMax, inSum, inMax, AICORE_CONFIGURED_ROWS, tmp, isUpdate,
                isDataFormatNZ, config.mode))

AICORE_SOFTMAX(SoftmaxFlashV2, softmax_flash_v2,
               (typename T = void, bool isUpdate = false, bool isReuseSource = false,
                AICORE_LAYOUT),
               (AICORE_DATA dst, AICORE_DATA reduceMax, AICORE_DATA sum, AICORE_DATA max,
                AICORE_DATA src, AICORE_DATA expMax, AICORE_DATA inSum, AICORE_DATA inMax),
               (const SoftMaxTiling& tiling, AICORE_SHAPE),
               (dst, sum, max, src, expMax, inSum, inMax, AICORE_CONFIGURED_ROWS, tmp, isUpdate,
                isDataFormatNZ, config.mode, reduceMax))

AICORE_SOFTMAX(SoftmaxFlashV3, softmax_flash_v3,
               (typename T = void, typename U = void, bool isUpdate = false,
                bool isReuseSource = false, AICORE_LAYOUT),
               (AICORE_DATA dst, AICORE_STATISTIC mean, AICORE_STATISTIC sum, AICORE_STATISTIC max,
                AICORE_DATA src, AICORE_DATA expMax, AICORE_STATISTIC inMean,
                AICORE_STATISTIC inSum, AICORE_STATISTIC inMax),
               (const SoftMaxTiling& /*tiling*/, const SoftMaxParams& params),
               (dst, mean, sum, max, src, expMax, inMean, inSum, inMax, params, tmp, isUpdate))

AICORE_SOFTMAX(SoftmaxGrad, softmax_grad, (AICORE_REUSE, bool isDataFormatNZ = false),
               (AICORE_DATA dst, AICORE_DATA grad, AICORE_DATA src),
               (const SoftMaxTiling& tiling, bool isFront = false, AICORE_SHAPE),
               (dst, grad, src, AICORE_ROWS, tmp, isDataFormatNZ, isFront))

AICORE_SOFTMAX(SoftmaxGradFront, softmax_grad_front,
               (typename T = void, bool isBasicBlock = false, bool isDataFormatNZ = false),
               (AICORE_DATA dst, AICORE_DATA grad, AICORE_DATA src),
               (const SoftMaxTiling& tiling, AICORE_SHAPE),
               (dst, grad, src, AICORE_ROWS, tmp, isDataFormatNZ))

template <typename T1, typename T2, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T1>& result, const LocalTensor<T2>& max, uint32_t from,
                      const T1 to, const SoftMaxShapeInfo& shape)
{
    return aicore::isa::adv::adjust_softmax_res(result, max, from, aicore::NumberOf(to), shape,
                                                isDataFormatNZ, stepSizeMode);
}

}  // namespace AscendC

#undef AICORE_LAYOUT
#undef AICORE_REUSE
#undef AICORE_CONFIGURED_ROWS
#undef AICORE_ROWS
#undef AICORE_SHAPE
#undef AICORE_EARLIER
#undef AICORE_RESULTS
#undef AICORE_STATISTIC
#undef AICORE_DATA
#undef AICORE_SOFTMAX
