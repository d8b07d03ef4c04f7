// Matmul's tiling classes. They take their settings, and refuse when asked for a result.
#pragma once

#include "aicore_host/log.h"
#include "aicore_library_structs.h"
#include "kernel_tiling/kernel_tiling.h"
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

// Nothing can read a setting back without being refused, so none is stored.
#define AICORE_SETTING(Name)       \
    template <typename... Values>  \
    int32_t Name(const Values&...) \
    {                              \
        return 0;                  \
    }

#define AICORE_RESULT(Name)                                       \
    template <typename... Results>                                \
    int32_t Name(Results&...) const                               \
    {                                                             \
        aicore::host::NotEmulated("Matmul's tiling (" #Name ")"); \
    }

class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& /*platform*/) {}
    explicit MatmulApiTilingBase(const PlatformInfo& /*platform*/) {}
    virtual ~MatmulApiTilingBase() = default;

    // clang-format off
    AICORE_SETTING(SetAType) AICORE_SETTING(SetBType) AICORE_SETTING(SetCType)
    AICORE_SETTING(SetBiasType) AICORE_SETTING(SetScaleAType) AICORE_SETTING(SetScaleBType)
    AICORE_SETTING(SetDequantType) AICORE_SETTING(SetMadType) AICORE_SETTING(SetSparse)
    AICORE_SETTING(SetShape) AICORE_SETTING(SetOrgShape) AICORE_SETTING(SetSingleShape)
    AICORE_SETTING(SetALayout) AICORE_SETTING(SetBLayout) AICORE_SETTING(SetCLayout)
    AICORE_SETTING(SetBatchInfoForNormal) AICORE_SETTING(SetBatchNum)
    AICORE_SETTING(EnableBias) AICORE_SETTING(SetBias) AICORE_SETTING(SetBufferSpace)
    AICORE_SETTING(SetTraverse) AICORE_SETTING(SetDoubleBuffer) AICORE_SETTING(SetDim)
    AICORE_SETTING(SetFixSplit) AICORE_SETTING(SetSplitRange) AICORE_SETTING(SetSingleRange)
    AICORE_SETTING(SetAlignSplit) AICORE_SETTING(SetSplitK) AICORE_SETTING(EnableMultiCoreSplitK)
    AICORE_SETTING(SetMatmulConfigParams)
    void SetMatmulConfigParams(const MatmulConfigParams& /*params*/) {}

    AICORE_RESULT(GetTiling) AICORE_RESULT(GetSingleShape) AICORE_RESULT(GetCoreNum)
    AICORE_RESULT(GetBaseM) AICORE_RESULT(GetBaseN) AICORE_RESULT(GetBaseK)
    AICORE_RESULT(EnableL1BankConflictOptimise)
    // clang-format on
};

#undef AICORE_SETTING
#undef AICORE_RESULT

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
