// The library's changes of layout: Pad, UnPad, Transpose and TransData.
#pragma once

#include "aicore/axes.h"
#include "aicore/fields.h"
#include "aicore/optional_scratch.h"
#include "ascendc/vector_transpose.h"
#include "kernel_tiling/kernel_tiling.h"

namespace aicore {

inline isa::TransposeType KindOf(AscendC::TransposeType type)
{
    using Type = AscendC::TransposeType;
    if (type == Type::TRANSPOSE_TYPE_NONE || type > Type::TRANSPOSE_ND2ND_210 ||
        (type > Type::TRANSPOSE_ND2ND_ONLY && type < Type::TRANSPOSE_ND2ND_021)) {
        NotEmulated("Transpose with a tiling and this TransposeType");
    }
    return static_cast<isa::TransposeType>(type);
}

template <typename Layout>
isa::VolumeShape VolumeOf(const Layout& layout)
{
    using AscendC::Std::get;
    const auto& shape = layout.GetShape();
    return isa::VolumeShape(get<0>(shape), get<1>(shape), get<2>(shape), get<3>(shape),
                            get<4>(shape));
}

}  // namespace aicore

namespace AscendC {

struct PadParams : aicore::isa::PadParams {
    using Bound = aicore::isa::PadParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, leftPad);
    AICORE_BOUND_FIELD(uint16_t, rightPad);
    AICORE_BOUND_FIELD(int32_t, padValue);
};

struct UnPadParams : aicore::isa::UnPadParams {
    using Bound = aicore::isa::UnPadParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, leftPad);
    AICORE_BOUND_FIELD(uint16_t, rightPad);
};

AICORE_WITH_SCRATCH((template <typename T> void Pad),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& params),
                    (const tiling::PadTiling& t),
                    aicore::isa::adv::pad(dst, src, params,
                                          {t.srcHeight, t.srcWidth, t.srcOriWidth}, tmp))

AICORE_WITH_SCRATCH((template <typename T> void UnPad),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src,
                     const UnPadParams& params),
                    (const tiling::UnPadTiling& t),
                    aicore::isa::adv::unpad(dst, src, params, {t.srcHeight, t.srcWidth, t.srcWidth},
                                            tmp))

AICORE_WITH_SCRATCH((template <typename T> void Transpose),
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src),
                    (TransposeType type, const tiling::ConfusionTransposeTiling& t),
                    aicore::isa::adv::transpose(dst, src, aicore::KindOf(type),
                                                {t.param0, t.param1, t.param2, t.param3, t.param4,
                                                 t.param6, t.param7},
                                                tmp))

// The older spelling.
template <typename T, typename... Rest>
void ConfusionTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Rest&... rest)
{
    Transpose(dst, src, rest...);
}

template <typename Src, typename Dst>
struct TransDataParams {
    Src srcLayout;
    Dst dstLayout;
};

AICORE_WITH_SCRATCH(
    (template <const TransDataConfig& config, typename T, typename U, typename S> void TransData),
    (const LocalTensor<T>& dst, const LocalTensor<T>& src), (const TransDataParams<U, S>& params),
    static_assert(config.srcFormat >= DataFormat::NCDHW && config.dstFormat >= DataFormat::NCDHW,
                  "TransData takes NCDHW, NDC1HWC0 and FRACTAL_Z_3D");
    using Format = aicore::isa::VolumeFormat;
    aicore::isa::adv::trans_data(dst, src,
                                 config.srcFormat == DataFormat::NCDHW
                                     ? aicore::VolumeOf(params.srcLayout)
                                     : aicore::VolumeOf(params.dstLayout),
                                 static_cast<Format>(config.srcFormat),
                                 static_cast<Format>(config.dstFormat), tmp))

}  // namespace AscendC
