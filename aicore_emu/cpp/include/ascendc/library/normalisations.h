// The library's normalisations, and their gradients.
#pragma once

#include "aicore/axes.h"
#include "aicore/optional_scratch.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    bool isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM;

struct LayerNormPara {
    uint32_t aLength;
    uint32_t rLength;
    uint32_t rLengthWithPadding;
};

struct NormalizePara {
    uint32_t aLength;
    uint32_t rLength;
    uint32_t rLengthWithPadding;
};

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

struct WelfordUpdateConfig {
    bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;

struct WelfordUpdateParam {
    uint32_t rnLength;
    uint32_t abLength;
    uint32_t abComputeLength;
    float nRec;
};

struct WelfordFinalizeConfig {
    bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;

struct WelfordFinalizePara {
    uint32_t rnLength;
    uint32_t abLength;
    uint32_t headCount;
    uint32_t headCountLength;
    uint32_t tailCount;
    uint32_t tailCountLength;
    float abRec;
    float rRec;
    float rRecWithCorrection;
};

}  // namespace AscendC

namespace aicore {

template <typename Tiling>
isa::NormShape NormShapeOf(const Tiling& t, double reciprocal)
{
    return {int64_t{t.bLength} * t.sLength, t.originalHLength, t.hLength, reciprocal};
}

inline isa::GradBetaChunks ChunksOf(const AscendC::tiling::LayerNormGradBetaTiling& t)
{
    return {t.hLength,
            t.originalHLength,
            t.loopRound,
            t.oneCalSize,
            t.bshCurLength,
            t.bsCurLength,
            t.inputTailPos,
            t.inputTailSize,
            t.bsTailSize,
            t.gammaTempTensorPos,
            t.betaTempTensorPos,
            t.inputDyTmpTensorPos,
            t.resForGammaTmpTensorPos};
}

inline isa::WelfordFinalizePara CountsOf(const AscendC::WelfordFinalizePara& p)
{
    return {p.rnLength,        p.abLength, p.headCount, p.headCountLength,   p.tailCount,
            p.tailCountLength, p.abRec,    p.rRec,      p.rRecWithCorrection};
}

template <const auto& config>
void RefuseOnlyOutput()
{
    if constexpr (config.isOnlyOutput) {
        NotEmulated("A normalisation with isOnlyOutput");
    }
}

}  // namespace aicore

namespace AscendC {

AICORE_WITH_SCRATCH((template <typename T, bool isBasicBlock = false> void RmsNorm),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src,
                     const LocalTensor<T>& gamma),
                    (aicore::ScalarFor<T> epsilon, const tiling::RmsNormTiling& t),
                    aicore::isa::adv::rmsnorm(dst, src, gamma, static_cast<float>(epsilon),
                                              aicore::NormShapeOf(t, t.reciprocalOfHLength), tmp))

AICORE_WITH_SCRATCH(
    (template <typename T, bool isReuseSource = false> void LayerNorm),
    (const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
     const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta),
    (aicore::ScalarFor<T> epsilon, const tiling::LayerNormTiling& t),
    aicore::isa::adv::layernorm(dst, mean, variance, src, gamma, beta, static_cast<float>(epsilon),
                                aicore::NormShapeOf(t, t.lastDimValueBack), tmp, isReuseSource))

AICORE_WITH_SCRATCH(
    (template <typename U, typename T, bool isReuseSource = false,
               const LayerNormConfig& config = LNCFG_NORM>
     void LayerNorm),
    (const LocalTensor<T>& dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,
     const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta,
     float epsilon),
    (const LayerNormPara& para, const tiling::LayerNormSeparateTiling& /*tiling*/),
    aicore::RefuseOnlyOutput<config>();
    aicore::isa::adv::layernorm_rstd(dst, mean, rstd, src, gamma, beta, epsilon,
                                     {para.aLength, para.rLength, para.rLengthWithPadding}, tmp,
                                     config.isNoGamma, config.isNoBeta, config.isOutputRstd))

AICORE_WITH_SCRATCH(
    (template <typename U, typename T, bool isReuseSource = false,
               const NormalizeConfig& config = NLCFG_NORM>
     void Normalize),
    (const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
     const LocalTensor<float>& variance, const LocalTensor<T>& src, const LocalTensor<U>& gamma,
     const LocalTensor<U>& beta),
    (float epsilon, const NormalizePara& para),
    static_assert(config.reducePattern == ReducePattern::AR, "Normalize takes only AR");
    aicore::RefuseOnlyOutput<config>();
    aicore::isa::adv::normalize(dst, rstd, mean, variance, src, gamma, beta, epsilon,
                                {para.aLength, para.rLength, para.rLengthWithPadding}, tmp,
                                config.isNoGamma, config.isNoBeta))

AICORE_WITH_SCRATCH(
    (template <typename T, bool isReuseSource = false, bool isBasicBlock = false> void DeepNorm),
    (const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
     const LocalTensor<T>& src, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
     const LocalTensor<T>& gamma),
    (aicore::ScalarFor<T> alpha, aicore::ScalarFor<T> epsilon, const tiling::DeepNormTiling& t),
    aicore::isa::adv::deepnorm(dst, mean, variance, src, gx, beta, gamma, static_cast<float>(alpha),
                               static_cast<float>(epsilon),
                               aicore::NormShapeOf(t, t.lastDimValueBack), tmp, isReuseSource))

AICORE_WITH_SCRATCH((template <typename T, bool isReuseSource = false> void GroupNorm),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& mean,
                     const LocalTensor<T>& variance, const LocalTensor<T>& src,
                     const LocalTensor<T>& gamma, const LocalTensor<T>& beta),
                    (aicore::ScalarFor<T> epsilon, const tiling::GroupNormTiling& t),
                    aicore::isa::adv::groupnorm(dst, mean, variance, src, gamma, beta,
                                                static_cast<float>(epsilon),
                                                {t.n, t.g, {t.d, t.hw, t.hwAlignSize, t.factor}},
                                                tmp, isReuseSource))

AICORE_WITH_SCRATCH(
    (template <typename T, bool isReuseSource = false, bool isBasicBlock = false> void BatchNorm),
    (const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
     const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta),
    (aicore::ScalarFor<T> epsilon, const tiling::BatchNormTiling& t),
    aicore::isa::adv::batchnorm(dst, mean, variance, src, gamma, beta, static_cast<float>(epsilon),
                                {t.originalBLength, t.meanVarSize, t.firstDimValueBack}, tmp))

AICORE_WITH_SCRATCH(
    (template <typename T, bool isReuseSource = false> void LayerNormGrad),
    (const LocalTensor<T>& dx, const LocalTensor<T>& resForGamma, const LocalTensor<T>& dy,
     const LocalTensor<T>& src, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
     const LocalTensor<T>& gamma),
    (aicore::ScalarFor<T> epsilon, const tiling::LayerNormGradTiling& t,
     const LayerNormGradShapeInfo& /*shapeInfo*/ = {}),
    aicore::isa::adv::layernorm_grad(dx, resForGamma, dy, src, variance, mean, gamma,
                                     static_cast<float>(epsilon),
                                     aicore::NormShapeOf(t, 1.0 / t.originalHLength), tmp,
                                     isReuseSource))

AICORE_WITH_SCRATCH((template <typename T, bool isReuseSource = false> void LayerNormGradBeta),
                    (const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta,
                     const LocalTensor<T>& resForGamma, const LocalTensor<T>& dy),
                    (const tiling::LayerNormGradBetaTiling& t),
                    aicore::isa::adv::layernorm_grad_beta(dGamma, dBeta, resForGamma, dy, tmp,
                                                          aicore::ChunksOf(t), isReuseSource))

AICORE_WITH_SCRATCH((template <typename T, typename U, bool isReuseSource = false,
                               const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
                     void WelfordUpdate),
                    (const LocalTensor<U>& mean, const LocalTensor<U>& variance,
                     const LocalTensor<U>& inputMean, const LocalTensor<U>& inputVariance,
                     const LocalTensor<T>& src),
                    (const WelfordUpdateParam& para),
                    aicore::isa::adv::welford_update(mean, variance, inputMean, inputVariance, src,
                                                     {para.rnLength, para.abLength,
                                                      para.abComputeLength, para.nRec},
                                                     tmp, isReuseSource, config.isInplace))

AICORE_WITH_SCRATCH((template <bool isReuseSource = false,
                               const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
                     void WelfordFinalize),
                    (const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance),
                    (const WelfordFinalizePara& para),
                    aicore::isa::adv::welford_finalize(mean, variance, inputMean, inputVariance,
                                                       aicore::CountsOf(para),
                                                       aicore::isa::SPARE_UB, tmp,
                                                       config.isCorrection))

AICORE_WITH_SCRATCH((template <bool isReuseSource = false,
                               const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG>
                     void WelfordFinalize),
                    (const LocalTensor<float>& mean, const LocalTensor<float>& variance,
                     const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
                     const LocalTensor<int32_t>& counts),
                    (const WelfordFinalizePara& para),
                    aicore::isa::adv::welford_finalize(mean, variance, inputMean, inputVariance,
                                                       aicore::CountsOf(para), counts, tmp,
                                                       config.isCorrection))

}  // namespace AscendC
