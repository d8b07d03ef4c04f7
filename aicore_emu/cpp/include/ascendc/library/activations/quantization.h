// Quantising and its inverses. A scale or an offset is a term: a tensor, or a number.
#pragma once

#include "aicore/elementwise.h"
#include "aicore/fields.h"

namespace AscendC {

// The counts as constants, which then take the place of the call's.
struct AscendQuantConfig {
    uint32_t calcCount = 0;
    uint32_t offsetCount = 0;
    uint32_t scaleCount = 0;
    uint32_t workLocalSize = 0;
};

inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {};

}  // namespace AscendC

namespace aicore {

template <typename Number>
isa::Value TermOf(const Number& number)
{
    return ValueOf(number);
}

template <typename T>
isa::Value TermOf(const AscendC::LocalTensor<T>& tensor)
{
    return {tensor};
}

// Takes AscendQuant's arguments after src, in any of their forms.
class Quantiser {
public:
    Quantiser(const isa::Operand& dst, const isa::Operand& src, int64_t size,
              const AscendC::AscendQuantConfig& config = {})
        : dst_(dst), src_(src), size_(size), config_(config)
    {
    }

    template <typename... Rest>
    void Run(const Scratch& tmp, const Rest&... rest)
    {
        tmp_ = Sized(tmp);
        Run(rest...);
    }

    void Run(float scale, float offset, int64_t count = isa::WHOLE)
    {
        if (HasConstantCount()) {
            count = config_.calcCount;
        }
        isa::adv::quant(dst_, src_, ValueOf(scale), ValueOf(offset), Or(count, size_), isa::WHOLE,
                        tmp_);
    }

    template <typename T, typename Offset>
    std::enable_if_t<sizeof(T) != 1> Run(const AscendC::LocalTensor<T>& scale, const Offset& offset,
                                         int64_t scaleCount = isa::WHOLE,
                                         int64_t count = isa::WHOLE)
    {
        if (HasConstantCount() && config_.scaleCount != 0) {
            count = config_.calcCount;
            scaleCount = config_.scaleCount;
        }
        isa::adv::quant(dst_, src_, {scale}, TermOf(offset), Or(count, size_),
                        Or(scaleCount, scale.GetSize()), tmp_);
    }

    template <typename T>
    std::enable_if_t<sizeof(T) != 1> Run(const AscendC::LocalTensor<T>& scale,
                                         const AscendC::LocalTensor<T>& offset, int64_t scaleCount,
                                         int64_t offsetCount, int64_t count)
    {
        if (offsetCount != scaleCount) {
            aicore_fail("AscendQuant needs an offsetCount equal to its scaleCount");
        }
        Run(scale, offset, scaleCount, count);
    }

private:
    static int64_t Or(int64_t count, int64_t size) { return count == isa::WHOLE ? size : count; }
    bool HasConstantCount() const { return config_.calcCount != 0 && config_.workLocalSize != 0; }

    isa::Operand dst_;
    isa::Operand src_;
    int64_t size_;
    AscendC::AscendQuantConfig config_;
    isa::Operand tmp_ = isa::SPARE_UB;
};

// The shape that the call is given, or else the scale's own.
template <typename T>
isa::AntiQuantShapeInfo GroupsOf(const isa::AntiQuantShapeInfo& given,
                                 const AscendC::LocalTensor<T>& scale)
{
    const AscendC::ShapeInfo own = scale.GetShapeInfo();
    if (given.scaleHeight != 0 || own.shapeDim != 2) {
        return given;
    }
    return {own.shape[0], own.shape[1], own.shape[0], own.shape[1]};
}

}  // namespace aicore

namespace AscendC {

struct AntiQuantShapeInfo : aicore::isa::AntiQuantShapeInfo {
    using Bound = aicore::isa::AntiQuantShapeInfo;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, offsetHeight);
    AICORE_BOUND_FIELD(uint32_t, offsetWidth);
    AICORE_BOUND_FIELD(uint32_t, scaleHeight);
    AICORE_BOUND_FIELD(uint32_t, scaleWidth);
};

using aicore::isa::DeQuantMode;

struct DequantParams : aicore::isa::DequantParams {
    using Bound = aicore::isa::DequantParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, m);
    AICORE_BOUND_FIELD(uint32_t, n);
    AICORE_BOUND_FIELD(uint32_t, calCount);
};

template <typename T, bool isReuseSource = false,
          const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG, typename... Rest>
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, const Rest&... rest)
{
    aicore::Quantiser(dst, src, src.GetSize(), config).Run(rest...);
}

template <typename Dst, typename Src, bool isReuseSource = false, typename... Rest>
void AscendQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src, const Rest&... rest)
{
    aicore::Quantiser(dst, src, src.GetSize()).Run(rest...);
}

#define AICORE_DEQUANT(parameters, arguments)                                                   \
    template <typename Dst, typename Scale,                                                     \
              DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>                          \
    void AscendDequant(const LocalTensor<Dst>& dst, const LocalTensor<int32_t>& src,            \
                       AICORE_ALL parameters)                                                   \
    {                                                                                           \
        aicore::isa::adv::dequant(dst, src, aicore::TermOf(scale), AICORE_ALL arguments, mode); \
    }

AICORE_DEQUANT((const LocalTensor<Scale>& scale, const aicore::Scratch& tmp, DequantParams params),
               (params, aicore::Sized(tmp)))
AICORE_DEQUANT((const LocalTensor<Scale>& scale, DequantParams params),
               (params, aicore::isa::SPARE_UB))
AICORE_DEQUANT((const Scale scale, const aicore::Scratch& tmp, DequantParams params),
               (params, aicore::Sized(tmp)))
AICORE_DEQUANT((const Scale scale, DequantParams params), (params, aicore::isa::SPARE_UB))
AICORE_DEQUANT((const LocalTensor<Scale>& scale, const aicore::Scratch& tmp, int64_t count),
               ({1, src.GetSize(), count}, aicore::Sized(tmp)))
AICORE_DEQUANT((const LocalTensor<Scale>& scale, const aicore::Scratch& tmp),
               ({1, src.GetSize(), scale.GetSize()}, aicore::Sized(tmp)))
AICORE_DEQUANT((const LocalTensor<Scale>& scale, int64_t count),
               ({1, src.GetSize(), count}, aicore::isa::SPARE_UB))
AICORE_DEQUANT((const LocalTensor<Scale>& scale),
               ({1, src.GetSize(), scale.GetSize()}, aicore::isa::SPARE_UB))

#undef AICORE_DEQUANT

#define AICORE_ANTI_QUANT(parameters, offset, groups, tmp)                                       \
    template <typename Src, typename Dst, bool isTranspose>                                      \
    void AscendAntiQuant(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src,               \
                         AICORE_ALL parameters, int64_t k, const AntiQuantShapeInfo& shape = {}) \
    {                                                                                            \
        aicore::isa::adv::anti_quant(dst, aicore::Sized(src), aicore::TermOf(offset),            \
                                     aicore::TermOf(scale), k, groups, tmp, isTranspose);        \
    }

AICORE_ANTI_QUANT((const LocalTensor<Dst>& offset, const LocalTensor<Dst>& scale,
                   const aicore::Scratch& tmp),
                  offset, aicore::GroupsOf(shape, scale), aicore::Sized(tmp))
AICORE_ANTI_QUANT((const LocalTensor<Dst>& offset, const LocalTensor<Dst>& scale), offset,
                  aicore::GroupsOf(shape, scale), aicore::isa::SPARE_UB)
AICORE_ANTI_QUANT((const LocalTensor<Dst>& scale, const aicore::Scratch& tmp), 0,
                  aicore::GroupsOf(shape, scale), aicore::Sized(tmp))
AICORE_ANTI_QUANT((const Dst offset, const Dst scale, const aicore::Scratch& tmp), offset, shape,
                  aicore::Sized(tmp))
AICORE_ANTI_QUANT((const Dst offset, const Dst scale), offset, shape, aicore::isa::SPARE_UB)
AICORE_ANTI_QUANT((const Dst scale, const aicore::Scratch& tmp), 0, shape, aicore::Sized(tmp))

#undef AICORE_ANTI_QUANT

// The 950's.

struct QuantizeParams : aicore::isa::QuantizeParams {
    using Bound = aicore::isa::QuantizeParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, m);
    AICORE_BOUND_FIELD(uint32_t, n);
    AICORE_BOUND_FIELD(uint32_t, groupSize);
};

using aicore::isa::QuantizePolicy;
using AntiQuantizeParams = QuantizeParams;
using AntiQuantizePolicy = QuantizePolicy;
using DequantizeParams = QuantizeParams;
using DequantizePolicy = QuantizePolicy;

struct QuantizeConfig {
    QuantizePolicy policy;
    bool hasOffset;
    aicore::isa::RoundMode roundMode = aicore::isa::RoundMode::CAST_RINT;
    int32_t kDim = 1;
};

struct DequantizeConfig {
    QuantizePolicy policy;
    bool hasOffset = false;
    int32_t kDim = 1;
};

using AntiQuantizeConfig = DequantizeConfig;

#define AICORE_BY_POLICY(Name, call, parameters, ...)                                          \
    template <const auto& config, typename Dst, typename Src, typename Scale, typename Offset> \
    void Name(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src, AICORE_ALL parameters, \
              const QuantizeParams& params)                                                    \
    {                                                                                          \
        aicore::isa::adv::call(dst, src, aicore::TermOf(scale),                                \
                               config.hasOffset ? aicore::TermOf(offset) : aicore::TermOf(0),  \
                               params, config.policy, config.kDim, __VA_ARGS__);               \
    }

AICORE_BY_POLICY(Quantize, quantize,
                 (const aicore::Scratch& tmp, const Scale& scale, const Offset& offset),
                 aicore::Sized(tmp), config.roundMode)
AICORE_BY_POLICY(Quantize, quantize, (const Scale& scale, const Offset& offset),
                 aicore::isa::SPARE_UB, config.roundMode)
AICORE_BY_POLICY(Dequantize, dequantize,
                 (const Scale& scale, const Offset& offset, const aicore::Scratch& tmp),
                 aicore::Sized(tmp))
AICORE_BY_POLICY(Dequantize, dequantize, (const Scale& scale, const Offset& offset),
                 aicore::isa::SPARE_UB)
AICORE_BY_POLICY(AntiQuantize, anti_quantize,
                 (const Scale& scale, const Offset& offset, const aicore::Scratch& tmp),
                 aicore::Sized(tmp))
AICORE_BY_POLICY(AntiQuantize, anti_quantize, (const Scale& scale, const Offset& offset),
                 aicore::isa::SPARE_UB)

#undef AICORE_BY_POLICY

}  // namespace AscendC
