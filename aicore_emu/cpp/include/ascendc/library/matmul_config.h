// Matmul's types, options and constant tilings. Most options only tune a chip, and are not read.
#pragma once

#include "ascendc/tensors.h"

using aicore::isa::CubeFormat;
using aicore::isa::LayoutMode;

enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class DecompressionMode { DECOMP_NONE };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 255,
};

// Kernels fill these structs in by position, so the order of the fields is part of the API.
struct MatmulConfig {
    bool doNorm{}, doBasicBlock{}, doMultiDataLoad{};
    uint32_t basicM{}, basicN{}, basicK{};
    bool intrinsicsCheck{}, isNBatch{}, enVecND2NZ{}, doSpecialBasicBlock{};
    uint32_t doMTE2Preload{}, singleCoreM{}, singleCoreN{}, singleCoreK{};
    uint32_t stepM{}, stepN{}, baseMN{}, singleCoreMN{};
    bool enUnitFlag = true;
    bool isPerTensor{}, hasAntiQuantOffset{}, doIBShareNorm{}, doSpecialMDL{};
    bool enableInit = true;
    BatchMode batchMode{};
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true;
    bool enableUBReuse{}, enableL1CacheUB{}, intraBlockPartSum{};
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType{};
    bool enableDoubleCache{};
    bool isBiasBatch = true;
    bool enableStaticPadZeros{}, isPartialOutput{}, enableMixDualMaster{}, isA2B2Shared{};
    bool isEnableChannelSplit{}, enableKdimReorderLoad{}, isCO1Shared{};
    uint32_t sharedCO1BufferSize = 65536;
    BatchOutMode bmmOutMode{};
    bool enableL1BankConflictOptimise{}, enableRelu{};
    DecompressionMode decompMode{};
};

struct MatmulShapeParams {
    uint32_t singleCoreM{}, singleCoreN{}, singleCoreK{}, basicM{}, basicN{}, basicK{};
};

struct MatmulQuantParams {
    bool isPerTensor{}, hasAntiQuantOffset{};
};

struct MatmulBatchParams {
    bool isNBatch{};
    BatchMode batchMode{};
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode{};
};

struct MatmulFuncParams {
    bool intrinsicsCheck{}, enVecND2NZ{}, enableDoubleCache{}, enableL1CacheUB{};
    uint32_t doMTE2Preload{};
    IterateOrder iterateOrder{};
    ScheduleType scheduleType{};
    bool enableReuse = true;
    bool enableUBReuse{}, isPartialOutput{}, isA2B2Shared{}, isEnableChannelSplit{};
    bool enableKdimReorderLoad{}, enableL1BankConflictOptimise{}, enableRelu{};
    DecompressionMode decompMode{};
};

struct MatmulBiasParams {
    bool enableSetBias = true;
};

// -1 leaves a field to the tiling that the object is given.
struct MatmulApiStaticTiling {
    int32_t usedCoreNum = -1, M = -1, N = -1, Ka = -1, Kb = -1;
    int32_t singleCoreM = -1, singleCoreN = -1, singleCoreK = -1, baseM = -1, baseN = -1,
            baseK = -1;
    int32_t depthA1 = -1, depthB1 = -1, stepM = -1, stepN = -1, stepKa = -1, stepKb = -1;
    int32_t isBias = -1, transLength = -1, iterateOrder = -1, dbL0A = -1, dbL0B = -1, dbL0C = -1;
    int32_t shareMode = -1, shareL1Size = -1, shareL0CSize = -1, shareUbSize = -1;
    int32_t batchM = -1, batchN = -1, singleBatchM = -1, singleBatchN = -1, mxTypePara = -1;
    MatmulConfig cfg{true};
};

constexpr MatmulConfig GetNormalConfig(
    bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
    BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
    IterateOrder iterateOrder = IterateOrder::UNDEF, ScheduleType scheduleType = {},
    bool enUnitFlag = true, bool enableMixDualMaster = false, BatchOutMode bmmOutMode = {})
{
    return {.doNorm = true,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .enUnitFlag = enUnitFlag,
            .batchMode = bmmMode,
            .enableReuse = isMsgReuse,
            .iterateOrder = iterateOrder,
            .scheduleType = scheduleType,
            .enableMixDualMaster = enableMixDualMaster,
            .bmmOutMode = bmmOutMode};
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                    uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                    bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true,
                                    bool enableUBReuse = true, bool enableL1CacheUB = false,
                                    bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false)
{
    return {.doMultiDataLoad = true,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .doMTE2Preload = doMTE2Preload,
            .enUnitFlag = enUnitFlag,
            .isPerTensor = isPerTensor,
            .hasAntiQuantOffset = hasAntiQuantOffset,
            .enableReuse = isMsgReuse,
            .enableUBReuse = enableUBReuse,
            .enableL1CacheUB = enableL1CacheUB,
            .enableMixDualMaster = enableMixDualMaster,
            .enableKdimReorderLoad = enableKdimReorderLoad};
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false,
                                           bool hasAntiQuantOffset = false)
{
    MatmulConfig config = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ,
                                       isPerTensor, hasAntiQuantOffset);
    config.doMultiDataLoad = false;
    config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false,
                                            BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true)
{
    return {.intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .enVecND2NZ = isVecND2NZ,
            .enUnitFlag = enUnitFlag,
            .doIBShareNorm = true,
            .batchMode = bmmMode,
            .enableDoubleCache = isDoubleCache};
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                      bool intrinsicsLimit = false, bool batchLoop = false,
                                      BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1)
{
    return {.doBasicBlock = true,
            .basicM = basicM,
            .basicN = basicN,
            .basicK = basicK,
            .intrinsicsCheck = intrinsicsLimit,
            .isNBatch = batchLoop,
            .batchMode = bmmMode};
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig();
constexpr MatmulConfig CFG_MDL = GetMDLConfig();
constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

namespace aicore {

constexpr void Apply(MatmulConfig& config, const MatmulShapeParams& shape)
{
    config.singleCoreM = shape.singleCoreM;
    config.singleCoreN = shape.singleCoreN;
    config.singleCoreK = shape.singleCoreK;
    config.basicM = shape.basicM;
    config.basicN = shape.basicN;
    config.basicK = shape.basicK;
}

constexpr void Apply(MatmulConfig& config, const MatmulQuantParams& quant)
{
    config.isPerTensor = quant.isPerTensor;
    config.hasAntiQuantOffset = quant.hasAntiQuantOffset;
}

constexpr void Apply(MatmulConfig& config, const MatmulBatchParams& batch)
{
    config.isNBatch = batch.isNBatch;
    config.batchMode = batch.batchMode;
    config.isBiasBatch = batch.isBiasBatch;
    config.bmmOutMode = batch.bmmOutMode;
}

constexpr void Apply(MatmulConfig& config, const MatmulFuncParams& features)
{
    config.intrinsicsCheck = features.intrinsicsCheck;
    config.doMTE2Preload = features.doMTE2Preload;
    config.iterateOrder = features.iterateOrder;
    config.scheduleType = features.scheduleType;
    config.isPartialOutput = features.isPartialOutput;
    config.isEnableChannelSplit = features.isEnableChannelSplit;
    config.enableRelu = features.enableRelu;
}

constexpr void Apply(MatmulConfig& config, const MatmulBiasParams& bias)
{
    config.enableSetBias = bias.enableSetBias;
}

// The sizes that a config fixes.
constexpr MatmulApiStaticTiling ConstantsOf(const MatmulConfig& config)
{
    const auto given = [](uint32_t size) { return size == 0 ? -1 : int32_t(size); };
    return {.singleCoreM = given(config.singleCoreM),
            .singleCoreN = given(config.singleCoreN),
            .singleCoreK = given(config.singleCoreK),
            .baseM = given(config.basicM),
            .baseN = given(config.basicN),
            .baseK = given(config.basicK),
            .cfg = config};
}

}  // namespace aicore

template <MatmulConfigMode mode, typename... Parts>
constexpr MatmulConfig GetMMConfig(const Parts&... parts)
{
    constexpr MatmulConfig STARTS[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = STARTS[static_cast<int>(mode)];
    (aicore::Apply(config, parts), ...);
    return config;
}

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, typename TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false,
          TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    // NOLINTBEGIN(readability-identifier-naming)
    static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
    static constexpr CubeFormat format = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
    // NOLINTEND(readability-identifier-naming)
};

template <typename Input>
struct GetMmDstType {
    using Type = std::conditional_t<(aicore::BITS<Input> > 8), float, int32_t>;
};

using MatmulCopyOut = void (*)(const __gm__ void* gm, const LocalTensor<int8_t>& sums,
                               const void* params, uint64_t tiling, uint64_t data);
using MatmulCopyIn = void (*)(const LocalTensor<int8_t>& dst, const __gm__ void* gm, int row,
                              int column, int rows, int columns, uint64_t tiling, uint64_t data);

template <MatmulCopyOut copyOut = nullptr, MatmulCopyIn copyA = nullptr,
          MatmulCopyIn copyB = nullptr>
struct MatmulCallBackFunc {
    static constexpr MatmulCopyOut COPY_OUT = copyOut;
    static constexpr MatmulCopyIn COPY_A = copyA, COPY_B = copyB;
};

namespace Impl {

constexpr int32_t L1_SIZE = 512 * 1024;
constexpr int32_t QUEUE_DEPTH = 1;

namespace Detail {

template <const auto& config, typename...>
struct MatmulPolicy {
    static constexpr auto TILES = aicore::isa::Triangle::WHOLE_MATRIX;
};

template <const auto& config, typename...>
struct NBuffer33MatmulPolicy : MatmulPolicy<config> {};

template <const auto& config, typename...>
struct TrianUpperMatmulPolicy {
    static constexpr auto TILES = aicore::isa::Triangle::UPPER;
};

template <const auto& config, typename...>
struct TrianLowerMatmulPolicy {
    static constexpr auto TILES = aicore::isa::Triangle::LOWER;
};

}  // namespace Detail
}  // namespace Impl

constexpr const MatmulConfig& ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr const MatmulConfig& ToMatmulConfig(const MatmulApiStaticTiling& tiling)
{
    return tiling.cfg;
}

// It is worked out while the kernel is compiled, and so cannot ask the host's tiling.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1Size = Impl::L1_SIZE)
{
    MatmulApiStaticTiling tiling = aicore::ConstantsOf(config);
    const int64_t bits =
        int64_t{config.basicM + config.basicN} * config.basicK * aicore::BITS<typename A::T>;
    if (bits != 0) {
        const int64_t fit = int64_t{l1Size} * 8 / bits;
        tiling.stepM = tiling.stepN = 1;
        tiling.stepKa = tiling.stepKb = fit > 1 ? fit / 2 : 1;
        tiling.depthA1 = tiling.depthB1 = fit > 1 ? fit / 2 * 2 : 1;
    }
    return tiling;
}

}  // namespace AscendC
