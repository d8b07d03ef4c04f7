// Fixpipe in its three structs, and the DataCopy from L0C that takes its settings ahead.
#pragma once

#include "aicore/fields.h"
#include "aicore/refusals.h"
#include "ascendc/tensors.h"

// The vendor's compiler declares this one, outside the namespace.
enum QuantMode_t : uint8_t {
    NoQuant = uint8_t(aicore::isa::QuantModes::NoQuant),
    F322F16 = uint8_t(aicore::isa::QuantModes::F322F16),
    F322BF16 = uint8_t(aicore::isa::QuantModes::F322BF16),
    DEQF16 = uint8_t(aicore::isa::QuantModes::DEQF16),
    VDEQF16 = uint8_t(aicore::isa::QuantModes::VDEQF16),
    QF322B8_PRE = uint8_t(aicore::isa::QuantModes::QF322B8_PRE),
    VQF322B8_PRE = uint8_t(aicore::isa::QuantModes::VQF322B8_PRE),
    REQ8 = uint8_t(aicore::isa::QuantModes::REQ8),
    VREQ8 = uint8_t(aicore::isa::QuantModes::VREQ8),
    // The machine lacks these.
    DEQS16 = 128,
    VDEQS16,
    QF162B8_PRE,
    VQF162B8_PRE,
    QF162S16_PRE,
    VQF162S16_PRE,
    QF162S4_PRE,
    VQF162S4_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE,
    QF322FP8_PRE,
    VQF322FP8_PRE,
    QF322HIF8_PRE,
    VQF322HIF8_PRE,
    QF322HIF8_PRE_HYBRID,
    VQF322HIF8_PRE_HYBRID,
    QS322BF16_PRE,
    VQS322BF16_PRE,
    REQ4,
    VREQ4,
};

namespace AscendC {

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ};
constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};
constexpr FixpipeConfig CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
    constexpr FixpipeParamsV220() = default;
    constexpr FixpipeParamsV220(int64_t nSize, int64_t mSize, int64_t srcStride, int64_t dstStride,
                                bool reluEn, QuantMode_t quantPre = NoQuant, uint64_t deqScalar = 0,
                                int64_t ndNum = 1, int64_t srcNdStride = 0, int64_t dstNdStride = 0,
                                int64_t unitFlag = 0, bool isChannelSplit = false)
        : nSize_(nSize),
          mSize_(mSize),
          srcStride_(srcStride),
          dstStride_(dstStride),
          reluEn(reluEn),
          quantPre(quantPre),
          deqScalar(deqScalar),
          ndNum_(ndNum),
          srcNdStride_(srcNdStride),
          dstNdStride_(dstNdStride),
          unitFlag_(unitFlag),
          isChannelSplit(isChannelSplit)
    {
    }

    AICORE_FIELD(uint16_t, nSize) = 0;
    AICORE_FIELD(uint16_t, mSize) = 0;
    AICORE_FIELD(uint16_t, srcStride) = 0;
    AICORE_FIELD(uint32_t, dstStride) = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    AICORE_FIELD(uint16_t, ndNum) = 1;
    AICORE_FIELD(uint16_t, srcNdStride) = 0;
    AICORE_FIELD(uint16_t, dstNdStride) = 0;
    AICORE_FIELD(uint8_t, unitFlag) = 0;
    bool isChannelSplit = false;
};
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

struct QuantParams {
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
};

#if __NPU_ARCH__ == 3510
struct Nz2NdParams {
    AICORE_FIELD(uint16_t, ndNum) = 1;
    AICORE_FIELD(uint16_t, srcNdStride) = 0;  // rows of L0C, where the other structs count fractals
    AICORE_FIELD(uint32_t, dstNdStride) = 0;
};

struct Nz2DnParams {
    AICORE_FIELD(uint16_t, dnNum) = 1;
    AICORE_FIELD(uint16_t, srcNzMatrixStride) = 0;
    AICORE_FIELD(uint32_t, dstDnMatrixStride) = 0;
    AICORE_FIELD(uint16_t, srcNzC0Stride) = 0;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    constexpr FixpipeParamsArch3510() = default;
    constexpr FixpipeParamsArch3510(int64_t n, int64_t m, int64_t srcStride, int64_t dstStride)
        : nSize_(n), mSize_(m), srcStride_(srcStride), dstStride_(dstStride)
    {
    }

    AICORE_FIELD(uint16_t, nSize) = 0;
    AICORE_FIELD(uint16_t, mSize) = 0;
    AICORE_FIELD(uint16_t, srcStride) = 0;
    AICORE_FIELD(uint32_t, dstStride) = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false;
    AICORE_FIELD(uint8_t, unitFlag) = 0;
    AICORE_FIELD(uint8_t,
                 dualDstCtl) = 0;  // this and the next are for UB, which the machine refuses
    bool subBlockId = false;
    std::conditional_t<format == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;
    bool isChannelSplit = false;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<format>;
#else

struct Nz2NdParams : aicore::isa::Nz2NdParams {
    using Bound = aicore::isa::Nz2NdParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, ndNum);
    AICORE_BOUND_FIELD(uint16_t, srcNdStride);
    AICORE_BOUND_FIELD(uint16_t, dstNdStride);
    AICORE_BOUND_FIELD(uint16_t, originalNSize);
};

// The oldest struct.
template <typename T = int32_t>
struct FixpipeParams {
    AICORE_FIELD(uint16_t, cburstNum) = 1;
    AICORE_FIELD(uint16_t, burstLen) = 1;
    AICORE_FIELD(uint16_t, srcStride) = 0;
    AICORE_FIELD(uint32_t, dstStride) = 0;
    QuantParams quantParams{};
    bool reluEn = false;
    Nz2NdParams nz2ndParams{};
    AICORE_FIELD(uint8_t, unitFlag) = 0;
};
#endif

struct DataCopyCO12DstParams {
    constexpr DataCopyCO12DstParams() = default;
    constexpr DataCopyCO12DstParams(int64_t nSize, int64_t mSize, int64_t dstStride,
                                    int64_t srcStride, QuantMode_t quantPre, int64_t reluPre,
                                    bool channelSplit, bool nz2ndEn)
        : nSize_(nSize),
          mSize_(mSize),
          dstStride_(dstStride),
          srcStride_(srcStride),
          quantPre(quantPre),
          reluPre_(reluPre),
          channelSplit(channelSplit),
          nz2ndEn(nz2ndEn)
    {
    }

    AICORE_FIELD(uint16_t, nSize) = 0;
    AICORE_FIELD(uint16_t, mSize) = 0;
    AICORE_FIELD(uint32_t, dstStride) = 0;
    AICORE_FIELD(uint16_t, srcStride) = 0;
    QuantMode_t quantPre = NoQuant;
    AICORE_FIELD(uint8_t, reluPre) = 0;
    bool channelSplit = false;
    bool nz2ndEn = false;
    AICORE_FIELD(uint8_t, sid) = 0;
    AICORE_FIELD(uint8_t, unitFlag) = 0;
    AICORE_FIELD(uint8_t, clipReluPre) = 0;
    AICORE_FIELD(uint8_t, eltWiseOp) = 0;
};

}  // namespace AscendC

namespace aicore {

inline isa::QuantModes ModeOf(QuantMode_t mode)
{
    if (mode >= DEQS16) {
        NotEmulated("Fixpipe with this quantPre", "convert on a vector core");
    }
    return static_cast<isa::QuantModes>(mode);
}

// `words` is the tensor of per-column quantisation, or nothing.
template <typename... Words>
inline void Fix(AscendC::CO2Layout layout, const Operand& dst, const Operand& src,
                const AscendC::FixpipeParamsV220& given, const Words&... words)
{
    if (layout == AscendC::CO2Layout::COLUMN_MAJOR) {
        NotEmulated("Fixpipe with CFG_COLUMN_MAJOR");
    }
    const isa::FixpipeParamsV220 params(given.nSize_, given.mSize_, given.srcStride_,
                                        given.dstStride_, given.reluEn, ModeOf(given.quantPre),
                                        ToWord(given.deqScalar), given.ndNum_, given.srcNdStride_,
                                        given.dstNdStride_, given.unitFlag_, given.isChannelSplit);
    const bool toNz = layout == AscendC::CO2Layout::NZ;
    isa::fixpipe(dst, src, words..., params,
                 toNz ? isa::FixpipeConfig::CFG_NZ : isa::FixpipeConfig::CFG_ROW_MAJOR);
}

#if __NPU_ARCH__ == 3510
inline int64_t FractalsOf(int64_t rows)
{
    if (rows % 16 != 0) {
        NotEmulated("a srcNdStride that is no multiple of 16");
    }
    return rows / 16;
}

template <typename T, AscendC::CO2Layout format, typename... Words>
inline void Fix(AscendC::CO2Layout layout, const View<T>& dst, const Operand& src,
                const AscendC::FixpipeParamsArch3510<format>& given, const Words&... words)
{
    AscendC::FixpipeParamsV220 params(
        given.nSize_, given.mSize_, given.srcStride_, given.dstStride_, given.reluEn,
        given.quantPre, given.deqScalar, 1, 0, 0, given.unitFlag_, given.isChannelSplit);
    if constexpr (format == AscendC::CO2Layout::ROW_MAJOR) {
        if (static_cast<const Operand&>(dst).memory == Memory::L1) {
            NotEmulated("Fixpipe to L1 in ND");
        }
        params.ndNum_ = given.params.ndNum_;
        params.srcNdStride_ = params.ndNum_ > 1 ? FractalsOf(given.params.srcNdStride_) : 0;
        params.dstNdStride_ = params.ndNum_ > 1 ? given.params.dstNdStride_ : 0;
    } else if constexpr (format == AscendC::CO2Layout::NZ) {
        // This struct counts elements between strips, and the machine's counts blocks.
        const int64_t bytes = given.dstStride_ * BITS<T> / 8;
        if (bytes % 32 != 0) {
            NotEmulated("Fixpipe to strips that are no whole number of blocks apart");
        }
        params.dstStride_ = bytes / 32;
    }
    Fix(layout, dst, src, params, words...);
}
#else
inline int64_t FractalsOf(int64_t fractals) { return fractals; }

template <typename T, typename... Words>
inline void Fix(AscendC::CO2Layout /*layout*/, const Operand& dst, const Operand& src,
                const AscendC::FixpipeParams<T>& given, const Words&... words)
{
    const isa::QuantParams quant(ModeOf(given.quantParams.quantPre),
                                 ToWord(given.quantParams.deqScalar));
    isa::fixpipe(
        dst, src, words...,
        isa::FixpipeParams(given.cburstNum_, given.burstLen_, given.srcStride_, given.dstStride_,
                           quant, given.reluEn, given.nz2ndParams, given.unitFlag_));
}
#endif

// Settings that a kernel gives ahead, and the machine takes with each copy. Each core has its own.
struct FixpipeSettings {
    int64_t ndNum = -1;
    int64_t srcNdStride = 0;
    int64_t dstNdStride = 0;
    uint64_t deqScalar = 0;
    bool hasScalar = false;
    Operand words{isa::NOWHERE, 0, 0, 0, DType::uint64, Memory::FB};
};
inline FixpipeSettings fixpipeSettings;

}  // namespace aicore

namespace AscendC {

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR,
          typename Params = FixpipeParamsV220>
inline void Fixpipe(const aicore::View<T>& dst, const LocalTensor<U>& src, const Params& params)
{
    aicore::Fix(config.format, dst, src, params);
}

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR,
          typename S = uint64_t, typename Params = FixpipeParamsV220>
inline void Fixpipe(const aicore::View<T>& dst, const LocalTensor<U>& src,
                    const LocalTensor<S>& cbufWorkspace, const Params& params)
{
    aicore::Fix(config.format, dst, src, params, cbufWorkspace);
}

inline void SetFixpipeNz2ndFlag(int64_t ndNum, int64_t srcNdStride, int64_t dstNdStride)
{
    aicore::fixpipeSettings.ndNum = ndNum;
    aicore::fixpipeSettings.srcNdStride = ndNum > 1 ? aicore::FractalsOf(srcNdStride) : 0;
    aicore::fixpipeSettings.dstNdStride = dstNdStride;
}

inline void SetFixpipePreQuantFlag(uint64_t config)
{
    aicore::fixpipeSettings.deqScalar = config;
    aicore::fixpipeSettings.hasScalar = true;
}

template <typename T, bool setRelu = false>
inline void SetFixPipeConfig(const LocalTensor<T>& preData, bool isUnitFlag = false)
{
    if constexpr (setRelu) {
        aicore::NotEmulated("SetFixPipeConfig with setRelu");
    }
    aicore::fixpipeSettings.words = preData;
    if (isUnitFlag) {
        aicore::isa::reset_unit_flags();
    }
}

template <typename T>
inline void SetFixPipeConfig(const LocalTensor<T>& /*reserved*/, const LocalTensor<T>& quantPre,
                             bool isUnitFlag = false)
{
    SetFixPipeConfig(quantPre, isUnitFlag);
}

// A template, so that a list in braces never means this struct.
template <typename T, typename U, typename Params,
          typename = std::enable_if_t<std::is_same_v<Params, DataCopyCO12DstParams>>>
inline void DataCopy(const aicore::View<T>& dst, const LocalTensor<U>& src, const Params& given)
{
    const aicore::FixpipeSettings& settings = aicore::fixpipeSettings;
    const QuantMode_t mode = given.quantPre;
    if (given.clipReluPre_ != 0 || given.eltWiseOp_ != 0 || given.reluPre_ > 1) {
        aicore::NotEmulated("DataCopy with clipReluPre, eltWiseOp or a reluPre above 1");
    }
    if (given.nz2ndEn && static_cast<const aicore::Operand&>(dst).memory != aicore::Memory::GM) {
        aicore::NotEmulated("DataCopy from L0C to ND outside GM");
    }
    const bool byScalar = mode == DEQF16 || mode == QF322B8_PRE || mode == REQ8;
    if ((given.nz2ndEn && settings.ndNum < 0) || (byScalar && !settings.hasScalar)) {
        aicore::NotEmulated("DataCopy from L0C with the settings of an earlier kernel",
                            "call SetFixpipeNz2ndFlag and SetFixpipePreQuantFlag first");
    }
    const FixpipeParamsV220 params(given.nSize_, given.mSize_, given.srcStride_, given.dstStride_,
                                   given.reluPre_ != 0, mode, settings.deqScalar,
                                   given.nz2ndEn ? settings.ndNum : 1, settings.srcNdStride,
                                   settings.dstNdStride, given.unitFlag_, given.channelSplit);
    const CO2Layout layout = given.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ;
    if (mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8) {
        aicore::Fix(layout, dst, src, params, settings.words);
    } else {
        aicore::Fix(layout, dst, src, params);
    }
}

}  // namespace AscendC
