// LoadData and its kin, and Fill: what brings the operands of Mmad into place.
#pragma once

#include "aicore/fields.h"
#include "aicore/refusals.h"
#include "ascendc/tensors.h"

namespace AscendC {

struct LoadData2DParams : aicore::isa::LoadData2DParams {
    using Bound = aicore::isa::LoadData2DParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, startIndex);
    AICORE_BOUND_FIELD(uint8_t, repeatTimes);
    AICORE_BOUND_FIELD(uint16_t, srcStride);
    AICORE_BOUND_FIELD(uint8_t, sid);
    AICORE_BOUND_FIELD(uint16_t, dstGap);
};

struct LoadData2DParamsV2 : aicore::isa::LoadData2DParamsV2 {
    using Bound = aicore::isa::LoadData2DParamsV2;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, mStartPosition);
    AICORE_BOUND_FIELD(uint32_t, kStartPosition);
    AICORE_BOUND_FIELD(uint16_t, mStep);
    AICORE_BOUND_FIELD(uint16_t, kStep);
    AICORE_BOUND_FIELD(int32_t, srcStride);
    AICORE_BOUND_FIELD(uint16_t, dstStride);
    AICORE_BOUND_FIELD(uint8_t, sid);
};

struct LoadData2dTransposeParams : aicore::isa::LoadData2dTransposeParams {
    using Bound = aicore::isa::LoadData2dTransposeParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, startIndex);
    AICORE_BOUND_FIELD(uint8_t, repeatTimes);
    AICORE_BOUND_FIELD(uint16_t, srcStride);
    AICORE_BOUND_FIELD(uint16_t, dstGap);
    AICORE_BOUND_FIELD(uint16_t, dstFracGap);
};

using LoadData2dParams = LoadData2DParams;

template <typename T>
inline void LoadData(const LocalTensor<T>& dst, const aicore::View<T>& src,
                     const LoadData2DParams& params)
{
    aicore::isa::load_data(dst, src, params);
}

template <typename T>
inline void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                  const LoadData2dTransposeParams& params)
{
    aicore::isa::load_data_with_transpose(dst, src, params);
}

template <typename T>
struct InitConstValueParams {
    constexpr InitConstValueParams() = default;
    constexpr InitConstValueParams(int64_t repeatTimes, T initValue)
        : repeatTimes_(repeatTimes), initValue(initValue)
    {
    }
    constexpr InitConstValueParams(int64_t repeatTimes, int64_t blockNum, int64_t dstGap, T value)
        : repeatTimes_(repeatTimes), blockNum_(blockNum), dstGap_(dstGap), initValue(value)
    {
    }

    AICORE_FIELD(uint16_t, repeatTimes) = 0;
    AICORE_FIELD(uint16_t, blockNum) = 0;
    AICORE_FIELD(uint16_t, dstGap) = 0;
    T initValue{};
};

template <typename T, typename U = T>
inline void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params)
{
    aicore::isa::fill(dst, {params.repeatTimes_, params.blockNum_, params.dstGap_,
                            static_cast<double>(params.initValue)});
}

template <typename T, typename U = T>
inline void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params)
{
    Fill(dst, params);
}

template <typename T>
struct LoadData3DParamsV2 {
    constexpr LoadData3DParamsV2() = default;
    constexpr LoadData3DParamsV2(const uint8_t pads[4], int64_t l1H, int64_t l1W, int64_t channels,
                                 int64_t kExtension, int64_t mExtension, int64_t kStart,
                                 int64_t mStart, int64_t strideW, int64_t strideH, int64_t filterW,
                                 int64_t filterH, int64_t dilationW, int64_t dilationH,
                                 bool transpose, bool smallK, T padValue, bool wideFilter = false,
                                 bool tallFilter = false, bool fMatrixCtrl = false)
        : padList{pads[0], pads[1], pads[2], pads[3]},
          l1H_(l1H),
          l1W_(l1W),
          channelSize_(channels),
          kExtension_(kExtension),
          mExtension_(mExtension),
          kStartPt_(kStart),
          mStartPt_(mStart),
          strideW_(strideW),
          strideH_(strideH),
          filterW_(filterW),
          filterH_(filterH),
          dilationFilterW_(dilationW),
          dilationFilterH_(dilationH),
          enTranspose(transpose),
          enSmallK(smallK),
          padValue(padValue),
          filterSizeW(wideFilter),
          filterSizeH(tallFilter),
          fMatrixCtrl(fMatrixCtrl)
    {
    }

    uint8_t padList[4] = {};  // left, right, top and bottom; bytes, as SetFmatrix takes it
    AICORE_FIELD(uint16_t, l1H) = 0;
    AICORE_FIELD(uint16_t, l1W) = 0;
    AICORE_FIELD(uint16_t, channelSize) = 0;
    AICORE_FIELD(uint16_t, kExtension) = 0;
    AICORE_FIELD(uint16_t, mExtension) = 0;
    AICORE_FIELD(uint16_t, kStartPt) = 0;
    AICORE_FIELD(uint16_t, mStartPt) = 0;
    AICORE_FIELD(uint8_t, strideW) = 1;
    AICORE_FIELD(uint8_t, strideH) = 1;
    AICORE_FIELD(uint8_t, filterW) = 1;
    AICORE_FIELD(uint8_t, filterH) = 1;
    AICORE_FIELD(uint8_t, dilationFilterW) = 1;
    AICORE_FIELD(uint8_t, dilationFilterH) = 1;
    bool enTranspose = false;
    bool enSmallK = false;
    T padValue{};
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
};

// The same, with the extents in 16 bits each of one word, and the filter in 8 bits each of another.
struct LoadData3DParamsV2Pro {
    AICORE_FIELD(uint16_t, channelSize) = 0;
    bool enTranspose = false;
    bool enSmallK = false;
    bool filterSizeW = false;
    bool filterSizeH = false;
    bool fMatrixCtrl = false;
    uint64_t extConfig = 0;
    uint64_t filterConfig = 0x010101010101;
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true;
    bool isSetPadding = true;
};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
    AICORE_FIELD(uint16_t, repeatStride) = 0;
    AICORE_FIELD(uint8_t, repeatTime) = 1;
    AICORE_FIELD(uint8_t, repeatMode) = 0;
};

}  // namespace AscendC

namespace aicore {

// Settings that a kernel gives ahead, and the machine takes with each load. Each core has its own.
struct FeatureMap {
    int64_t height;
    int64_t width;
    uint8_t pads[4];
    bool isSet;
};
inline FeatureMap featureMaps[2];
inline double loadPadding;

}  // namespace aicore

namespace AscendC {

inline void SetFmatrix(int64_t l1H, int64_t l1W, const uint8_t padList[4], FmatrixMode mode)
{
    aicore::featureMaps[static_cast<int>(mode)] = {
        l1H, l1W, {padList[0], padList[1], padList[2], padList[3]}, true};
}

template <typename T>
inline void SetLoadDataPaddingValue(T padValue)
{
    aicore::loadPadding = static_cast<double>(padValue);
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam& params)
{
    if (params.repeatTime_ != 1) {
        aicore::NotEmulated("SetLoadDataRepeat with a repeatTime other than 1");
    }
}

inline void SetLoadDataBoundary(int64_t boundary)
{
    if (boundary != 0) {
        aicore::NotEmulated("SetLoadDataBoundary with a boundary other than 0");
    }
}

template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG,
          typename U = T>
inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                     const LoadData3DParamsV2<U>& params)
{
    if (params.enSmallK || params.filterSizeW || params.filterSizeH) {
        aicore::NotEmulated("LoadData with enSmallK, filterSizeW or filterSizeH");
    }
    if constexpr (config.isSetFMatrix) {
        SetFmatrix(params.l1H_, params.l1W_, params.padList, FmatrixMode::FMATRIX_LEFT);
    }
    if constexpr (config.isSetPadding) {
        SetLoadDataPaddingValue(params.padValue);
    }
    const aicore::FeatureMap& map = aicore::featureMaps[params.fMatrixCtrl ? 1 : 0];
    if (!map.isSet) {
        aicore::NotEmulated("LoadData with the feature map of an earlier kernel",
                            "call SetFmatrix first");
    }
    aicore::isa::load_data(
        dst, src,
        aicore::isa::LoadData3DParamsV2(
            map.height, map.width, params.channelSize_, params.kExtension_, params.mExtension_,
            params.kStartPt_, params.mStartPt_, params.strideW_, params.strideH_, params.filterW_,
            params.filterH_, params.dilationFilterW_, params.dilationFilterH_, params.enTranspose,
            aicore::loadPadding, map.pads[0], map.pads[1], map.pads[2], map.pads[3]));
}

// A template, so that a list in braces never means this struct.
template <typename T, typename Params,
          typename = std::enable_if_t<std::is_same_v<Params, LoadData3DParamsV2Pro>>>
inline void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params)
{
    static constexpr IsResetLoad3dConfig KEEP = {false, false};
    const uint8_t pads[4] = {};
    const auto extent = [&](int index) { return uint16_t(params.extConfig >> 16 * index); };
    const auto filter = [&](int index) { return uint8_t(params.filterConfig >> 8 * index); };
    LoadData<T, KEEP>(
        dst, src,
        LoadData3DParamsV2<T>(pads, 0, 0, params.channelSize_, extent(0), extent(1), extent(2),
                              extent(3), filter(0), filter(1), filter(2), filter(3), filter(4),
                              filter(5), params.enTranspose, params.enSmallK, T{},
                              params.filterSizeW, params.filterSizeH, params.fMatrixCtrl));
}

// A template, so that a list in braces never means this struct.
template <typename T, typename Params,
          std::enable_if_t<std::is_same_v<Params, LoadData2DParamsV2>, bool> = true>
inline void LoadData(const LocalTensor<T>& dst, const aicore::View<T>& src, const Params& params)
{
    aicore::isa::load_data(dst, src, params);
}

}  // namespace AscendC
