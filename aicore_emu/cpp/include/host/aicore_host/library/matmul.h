// Matmul's tiling classes. They gather their settings, and aicore_emu.library.matmul does the rest.
#pragma once

#include "aicore_host/ask.h"
#include "aicore_host/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

// clang-format off
enum class DataType : int32_t {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64,
    DT_UINT64, DT_DOUBLE, DT_BOOL, DT_STRING, DT_COMPLEX64 = 16, DT_COMPLEX128, DT_BF16 = 27,
    DT_UNDEFINED, DT_INT4, DT_UINT1, DT_INT2, DT_UINT2, DT_BFLOAT16, DT_HIFLOAT8, DT_FLOAT8_E4M3FN,
    DT_FLOAT8_E5M2, DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX
};
enum class TPosition : int32_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM,
    TSCM, MAX
};
enum class CubeFormat : int32_t {
    ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND
};
// clang-format on
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = {},
                       MatrixTraverse order = {}, bool convertsOnVector = false)
        : mmConfigType(type),
          enableL1CacheUB(cachesUb),
          scheduleType(schedule),
          traverse(order),
          enVecND2NZ(convertsOnVector)
    {
    }

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& /*platform*/) {}
    explicit MatmulApiTilingBase(const PlatformInfo& platform)
    {
        space_ = {int64_t(platform.l1Size), int64_t(platform.l0CSize), int64_t(platform.ubSize)};
    }
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition /*pos*/, CubeFormat /*format*/, DataType type, bool isTrans = false)
    {
        transposed_[0] = isTrans;
        return Set(inputBits_, {BitsOf(type)});
    }

    int32_t SetBType(TPosition /*pos*/, CubeFormat /*format*/, DataType /*type*/,
                     bool isTrans = false)
    {
        return Set(transposed_, {transposed_[0], isTrans});
    }

    int32_t SetCType(TPosition pos, CubeFormat /*format*/, DataType type)
    {
        const bool inUb = pos >= TPosition::VECIN && pos <= TPosition::VECCALC;
        return Set(tileBits_, {inUb ? BitsOf(type) : 0});
    }

    int32_t SetShape(int32_t m, int32_t n, int32_t k) { return Set(shape_, {m, n, k}); }

    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb = -1)
    {
        return Set(whole_, {m, n, ka, kb < 0 ? ka : kb});
    }

    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1)
    {
        return Set(base_, {m, n, k});
    }

    int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t /*bt*/ = -1)
    {
        return Set(space_, {l1, l0c, ub});
    }

    int32_t EnableBias(bool isBias = false) { return Set(bias_, {isBias}); }
    int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }
    int32_t SetTraverse(MatrixTraverse way)
    {
        return Set(nFirst_, {way == MatrixTraverse::FIRSTN});
    }
    int32_t SetBatchNum(int32_t batch) { return Set(batch_, {batch}); }

    int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d)
    {
        return Set(axes_[0], {b, s, n, g, d});
    }

    int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d)
    {
        return Set(axes_[1], {b, s, n, g, d});
    }

    int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d)
    {
        return Set(axes_[2], {b, s, n, g, d});
    }

    int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k)
    {
        SetALayout(batchA, m, 1, 1, k);
        SetBLayout(batchB, n, 1, 1, k);
        SetBatchNum(batchA > batchB ? batchA : batchB);
        return SetCLayout(int32_t(batch_[0]), m, 1, 1, n);
    }

    void SetMatmulConfigParams(const MatmulConfigParams& params)
    {
        if (params.traverse != MatrixTraverse::NOSET) {
            SetTraverse(params.traverse);
        }
    }

    void SetMatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = {},
                               MatrixTraverse order = {}, bool convertsOnVector = false)
    {
        SetMatmulConfigParams({type, cachesUb, schedule, order, convertsOnVector});
    }

    int32_t SetMadType(MatrixMadType type)
    {
        if (type == MatrixMadType::MXMODE) {
            aicore::host::NotEmulated("Matmul's tiling for MXMODE");
        }
        return 0;
    }

    // Settings that no choice of this tiling depends on.
#define AICORE_IGNORED(Name)       \
    template <typename... Values>  \
    int32_t Name(const Values&...) \
    {                              \
        return 0;                  \
    }
    // clang-format off
    AICORE_IGNORED(SetBiasType) AICORE_IGNORED(SetScaleAType) AICORE_IGNORED(SetScaleBType)
    AICORE_IGNORED(SetDequantType) AICORE_IGNORED(SetSparse) AICORE_IGNORED(SetDoubleBuffer)
    AICORE_IGNORED(SetSplitRange)
#undef AICORE_IGNORED

    int64_t GetTiling(optiling::TCubeTiling& tiling);
    // clang-format on
    int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling);

    [[nodiscard]] int32_t GetBaseM() const { return result_.baseM; }
    [[nodiscard]] int32_t GetBaseN() const { return result_.baseN; }
    [[nodiscard]] int32_t GetBaseK() const { return result_.baseK; }
    bool EnableL1BankConflictOptimise() { return false; }

    // For several cores.
    int32_t SetDim(int32_t cores) { return Set(cores_, {cores}); }
    void EnableMultiCoreSplitK(bool flag) { Set(splitsK_, {flag}); }
    void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return Set(unit_, {m, n, k}); }

    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1)
    {
        return Set(single_, {m, n, k});
    }

    int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1,
                           int32_t minM = -1, int32_t minN = -1, int32_t minK = -1)
    {
        Set(most_, {maxM, maxN, maxK});
        return Set(least_, {minM, minN, minK});
    }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const
    {
        m = result_.singleCoreM;
        n = result_.singleCoreN;
        k = result_.singleCoreK;
        return m > 0 ? 0 : -1;
    }

    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) const
    {
        if (result_.singleCoreM <= 0) {
            return -1;
        }
        dim = result_.usedCoreNum;
        mDim = int32_t((Shape()[0] - 1) / result_.singleCoreM + 1);
        nDim = int32_t((Shape()[1] - 1) / result_.singleCoreN + 1);
        return 0;
    }

    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM,
                       int32_t& batchCoreN) const
    {
        batchCoreM = batchCoreN = 1;
        return GetCoreNum(dim, mDim, nDim);
    }

private:
    using Numbers = std::vector<int64_t>;

    static int32_t Set(Numbers& setting, std::initializer_list<int64_t> values)
    {
        setting = values;
        return 0;
    }

    static int64_t BitsOf(DataType type)
    {
        switch (type) {
            case DataType::DT_FLOAT:
            case DataType::DT_INT32:
                return 32;
            case DataType::DT_FLOAT16:
            case DataType::DT_BF16:
            case DataType::DT_BFLOAT16:
                return 16;
            case DataType::DT_INT4:
                return 4;
            default:
                return 8;
        }
    }

    // A size that SetShape leaves out is that of the whole, or else of one core's part.
    [[nodiscard]] Numbers Shape() const
    {
        Numbers shape = shape_;
        for (size_t axis = 0; axis < shape.size(); axis++) {
            shape[axis] = shape[axis] > 0 ? shape[axis] : whole_[axis];
            shape[axis] = shape[axis] > 0 ? shape[axis] : single_[axis];
        }
        return shape;
    }

    Numbers shape_{-1, -1, -1}, single_ = shape_, base_ = shape_, space_ = shape_;
    Numbers least_ = shape_, most_ = shape_, unit_ = shape_, whole_{-1, -1, -1, -1};
    Numbers inputBits_{16}, tileBits_{0}, cores_{1}, bias_{0}, transposed_{0, 0};
    Numbers splitsK_{0}, nFirst_{0}, batch_{0};
    std::vector<Numbers> axes_ = std::vector<Numbers>(3, Numbers(5));
    AscendC::tiling::TCubeTiling result_ = {};
};

inline int64_t MatmulApiTilingBase::GetTiling(AscendC::tiling::TCubeTiling& tiling)
{
    Numbers axes;
    for (const Numbers& own : axes_) {
        axes.insert(axes.end(), own.begin(), own.end());
    }
    // The fields of MatmulProblem.
    const std::vector<Numbers> problem = {
        Shape(), inputBits_, cores_,   bias_,   transposed_, whole_, single_, base_, least_,
        most_,   unit_,      splitsK_, nFirst_, tileBits_,   space_, batch_,  axes};
    bool isValid = false;
    aicore::host::Ask("matmul.for_host", problem).Into(isValid, result_);
    tiling = result_;
    return isValid ? 0 : -1;
}

inline int64_t MatmulApiTilingBase::GetTiling(optiling::TCubeTiling& tiling)
{
    AscendC::tiling::TCubeTiling plain = {};
    const int64_t status = GetTiling(plain);
    tiling.CopyFrom(plain);
    return status;
}

struct MatmulApiTiling : MatmulApiTilingBase {
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

struct MultiCoreMatmulTiling : MatmulApiTilingBase {
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

struct BatchMatmulTiling : MatmulApiTilingBase {
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

}  // namespace matmul_tiling

inline int32_t MatmulGetTmpBufSize(optiling::TCubeTiling& tiling,
                                   matmul_tiling::SysTilingTempBufSize& sizes)
{
    sizes = {tiling.get_shareUbSize(), tiling.get_shareL1Size(), tiling.get_shareL0CSize()};
    return 0;
}

inline int32_t MatmulGetTmpBufSizeV2(const AscendC::tiling::TCubeTiling& tiling,
                                     matmul_tiling::SysTilingTempBufSize& sizes)
{
    sizes = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize};
    return 0;
}

// NOLINTBEGIN(readability-identifier-naming)
inline constexpr auto& MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto& MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
inline constexpr auto& BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto& BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
// NOLINTEND(readability-identifier-naming)
