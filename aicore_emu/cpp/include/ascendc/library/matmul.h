// Matmul. A kernel may define ASCENDC_CUBE_ONLY after kernel_operator.h, which so leaves this out.
#pragma once

#include "ascendc/library/matmul_config.h"
#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

namespace aicore {

template <typename Type>
constexpr isa::MatmulType Described()
{
    // The machine goes by where each tensor really lies.
    return {isa::TPosition::GM, Type::format, DTypeOf<typename Type::T>(),
            Type::isTrans,      Type::layout, Type::ibShare};
}

inline void TakeTiling(const isa::MatmulHandle& handle, const TCubeTiling& given,
                       const MatmulApiStaticTiling& fixed)
{
#define AICORE_FIELD(name) (fixed.name >= 0 ? fixed.name : given.name)
    const isa::CubeShapes shapes(AICORE_FIELD(M), AICORE_FIELD(N), AICORE_FIELD(Ka),
                                 AICORE_FIELD(Kb), AICORE_FIELD(singleCoreM),
                                 AICORE_FIELD(singleCoreN), AICORE_FIELD(singleCoreK),
                                 fixed.cfg.enableSetBias ? AICORE_FIELD(isBias) : 0,
                                 {given.ALayoutInfoB, given.ALayoutInfoS, given.ALayoutInfoN,
                                  given.ALayoutInfoG, given.ALayoutInfoD},
                                 {given.BLayoutInfoB, given.BLayoutInfoS, given.BLayoutInfoN,
                                  given.BLayoutInfoG, given.BLayoutInfoD},
                                 {given.CLayoutInfoB, given.CLayoutInfoS1, given.CLayoutInfoN,
                                  given.CLayoutInfoG, given.CLayoutInfoS2});
    const isa::CubeBlocks blocks(AICORE_FIELD(baseM), AICORE_FIELD(baseN), AICORE_FIELD(baseK),
                                 AICORE_FIELD(depthA1), AICORE_FIELD(depthB1), AICORE_FIELD(stepM),
                                 AICORE_FIELD(stepN), AICORE_FIELD(stepKa), AICORE_FIELD(stepKb),
                                 AICORE_FIELD(iterateOrder), AICORE_FIELD(dbL0A),
                                 AICORE_FIELD(dbL0B), AICORE_FIELD(dbL0C));
#undef AICORE_FIELD
    isa::adv::Matmul_init(handle, shapes, blocks);
}

struct CopierContext {
    Task* task = nullptr;
    uint64_t tiling = 0;
    uint64_t data = 0;
};

// What the machine calls for each block. isa/library/matmul/loading.py lays out the words.
template <AscendC::MatmulCopyIn copy>
const char* CopyBlock(Record* record)
{
    const int64_t* words = record->operands;
    const auto* context = reinterpret_cast<const CopierContext*>(words[0]);
    const Operand dst(words[1], words[2], words[3], words[4], DType::int8, Memory::L1);
    const uint64_t gm = GmAddress(Operand(words[7], words[8], words[9]));
    if (aicore_task != context->task) {
        aicore_resume(context->task);
    }
    context->task->inUserCode = true;
    copy(AscendC::LocalTensor<int8_t>(dst, AscendC::TPosition::A1),
         reinterpret_cast<const __gm__ void*>(gm), words[13], words[14], words[15], words[16],
         context->tiling, context->data);
    context->task->inUserCode = false;
    return nullptr;
}

template <AscendC::MatmulCopyIn copy>
int64_t CopierOf()
{
    if constexpr (copy == nullptr) {
        return 0;
    } else {
        return reinterpret_cast<int64_t>(&CopyBlock<copy>);
    }
}

// With `cubeOnly`, the cube core makes the calls itself. Otherwise its vector cores do.
template <bool cubeOnly, class A, class B, class C, class Bias, const auto& options,
          class CallBacks, isa::Triangle tiles>
class Multiplier {
    template <typename T>
    using Global = AscendC::GlobalTensor<T>;
    template <typename T>
    using Local = AscendC::LocalTensor<T>;
    using Dst = typename C::T;

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = CallBacks;

    void Init(const TCubeTiling* tiling, AscendC::TPipe* /*pipe*/ = nullptr)
    {
        MatmulApiStaticTiling fixed = {.cfg = CONFIG};
        if constexpr (std::is_same_v<std::decay_t<decltype(options)>, MatmulApiStaticTiling>) {
            fixed = options;
        } else if (tiling == nullptr) {
            fixed = ConstantsOf(CONFIG);
        }
        TCubeTiling constant = {};
        constant.M = fixed.singleCoreM;
        constant.N = fixed.singleCoreN;
        constant.Ka = constant.Kb = fixed.singleCoreK;
        constant.isBias = 1;
        TakeTiling(Handle(), tiling != nullptr ? *tiling : constant, fixed);
    }

    template <typename Tiling>
    void Init(const __gm__ Tiling* tiling, AscendC::TPipe* pipe = nullptr)
    {
        TCubeTiling copy;
        ReadTiling(copy, reinterpret_cast<uint64_t>(tiling));
        Init(&copy, pipe);
    }

    void SetOrgShape(int64_t m, int64_t n, int64_t ka, int64_t kb = -1, int64_t kc = 0)
    {
        isa::adv::Matmul_set_org_shape(Handle(), m, n, ka, kb, kc);
    }

    void SetSingleShape(int64_t m, int64_t n, int64_t k)
    {
        isa::adv::Matmul_set_single_shape(Handle(), m, n, k);
    }

    void SetTail(int32_t m = -1, int32_t n = -1, int32_t k = -1)
    {
        isa::adv::Matmul_set_tail(Handle(), m, n, k);
    }

    void SetTensorA(const View<typename A::T>& a, bool isTranspose = false)
    {
        isa::adv::Matmul_set_tensor_a(Handle(), a, isTranspose);
    }

    void SetTensorB(const View<typename B::T>& b, bool isTranspose = false)
    {
        isa::adv::Matmul_set_tensor_b(Handle(), b, isTranspose);
    }

    void SetBias(const View<typename Bias::T>& bias) { isa::adv::Matmul_set_bias(Handle(), bias); }
    void DisableBias() { isa::adv::Matmul_disable_bias(Handle()); }
    void ClearBias() { DisableBias(); }
    void SetQuantScalar(uint64_t word)
    {
        isa::adv::Matmul_set_quant_scalar(Handle(), ToWord(word));
    }

    void SetQuantVector(const View<uint64_t>& words)
    {
        isa::adv::Matmul_set_quant_vector(Handle(), words);
    }

    void SetHF32(bool enable = false, int64_t transMode = 0)
    {
        isa::adv::Matmul_set_hf32(Handle(), enable, transMode);
    }

    template <typename T>
    void SetWorkspace(const Global<T>& workspace)
    {
        isa::adv::Matmul_set_workspace(Handle(), workspace);
    }

    template <typename T>
    void SetWorkspace(const __gm__ T* address, int64_t /*size*/)
    {
        SetWorkspace(Global<Dst>(GmOperand(reinterpret_cast<uint64_t>(address), {})));
    }

    template <bool sync = true>
    bool Iterate(bool enPartialSum = false)
    {
        return isa::adv::Matmul_iterate(Handle(), enPartialSum, sync);
    }

    template <bool sync = true, typename T>
    bool Iterate(bool enPartialSum, const Local<T>& sums)
    {
        return isa::adv::Matmul_iterate(Handle(), enPartialSum, static_cast<const Operand&>(sums));
    }

    template <bool sync = true>
    void GetTensorC(const View<Dst>& c, int64_t enAtomic = 0, bool enSequentialWrite = false)
    {
        isa::adv::Matmul_get_tensor_c(Handle(), c, enAtomic, enSequentialWrite, sync);
    }

    template <bool sync = true>
    void GetTensorC(const Global<Dst>& gm, const Local<Dst>& ub, int64_t enAtomic = 0,
                    bool enSequentialWrite = false)
    {
        if (!sync) {
            NotEmulated("GetTensorC<false> to both GM and UB");
        }
        GetTensorC(gm, enAtomic, enSequentialWrite);
        GetTensorC(ub, 0, enSequentialWrite);
    }

    template <bool sync = true>
    Global<Dst> GetTensorC(int64_t /*enAtomic*/ = 0, bool /*enSequentialWrite*/ = false)
    {
        return Global<Dst>(isa::adv::Matmul_get_workspace_c(Handle()));
    }

    void AsyncGetTensorC(const Local<Dst>& c) { GetTensorC<false>(c); }
    void WaitGetTensorC() { isa::adv::Matmul_wait_get_tensor_c(Handle()); }

    template <bool sync = true>
    void IterateAll(const View<Dst>& c, int64_t enAtomic = 0, bool enSequentialWrite = false,
                    bool /*waitIterateAll*/ = false, bool fakeMsg = false)
    {
        isa::adv::Matmul_iterate_all(Handle(), c, enAtomic, enSequentialWrite, fakeMsg, sync);
    }

    void WaitIterateAll() { isa::adv::Matmul_wait_iterate_all(Handle()); }
    void WaitIterateBatch() { WaitIterateAll(); }

    void SetBatchNum(int64_t batchA, int64_t batchB)
    {
        batchA_ = batchA;
        batchB_ = batchB;
    }

    // The second and third numbers are the batches, or on a cube core enPartialSum and enAtomic.
    template <bool sync = true, bool waitIterateBatch = false>
    void IterateBatch(const View<Dst>& c, int64_t second, int64_t third, bool /*sequential*/,
                      int64_t strideA = 0, int64_t strideB = 0, int64_t /*strideC*/ = 0,
                      bool enPartialSum = false, int64_t enAtomic = 0)
    {
        if constexpr (cubeOnly) {
            isa::adv::Matmul_iterate_batch(Handle(), c, batchA_, batchB_, strideA, strideB,
                                           second != 0, third);
        } else {
            isa::adv::Matmul_iterate_batch(Handle(), c, second, third, strideA, strideB,
                                           enPartialSum, enAtomic, sync);
        }
    }

    template <bool sync = true, bool waitIterateBatch = false>
    void IterateNBatch(int64_t loops, int64_t batchA, int64_t batchB, bool /*sequential*/,
                       int64_t strideA = 0, int64_t strideB = 0, int64_t /*strideC*/ = 0)
    {
        isa::adv::Matmul_iterate_n_batch(Handle(), loops, batchA, batchB, strideA, strideB, sync);
    }

    template <bool sync = true>
    Global<Dst> GetBatchTensorC(int64_t batchA, int64_t batchB, bool /*sequential*/ = false)
    {
        return Global<Dst>(isa::adv::Matmul_get_workspace_batch(Handle(), batchA, batchB));
    }

    template <bool sync = true>
    void GetBatchTensorC(const Local<Dst>& c, int64_t batchA, int64_t batchB,
                         bool /*sequential*/ = false)
    {
        isa::adv::Matmul_get_batch_tensor_c(Handle(), c, batchA, batchB);
    }

    template <bool sync = true, typename... Arguments>
    auto GetBatchC(const Arguments&... arguments)
    {
        return GetBatchTensorC<sync>(arguments...);
    }

    void End() { isa::adv::Matmul_end(Handle()); }

    void SetSubBlockIdx(uint8_t index) { subBlock_ = index; }
    uint8_t GetSubBlockIdx() { return subBlock_ >= 0 ? subBlock_ : isa::get_sub_block_idx(); }

    void SetUserDefInfo(uint64_t tiling) { context_.tiling = tiling; }
    void SetSelfDefineData(uint64_t data) { context_.data = data; }

    // Only the 310P needs UB for Matmul.
    void SetLocalWorkspace(const Local<uint8_t>& /*scratch*/) {}

#define AICORE_LACKS(Name, what)     \
    template <typename... Arguments> \
    void Name(const Arguments&...)   \
    {                                \
        NotEmulated("Matmul " what); \
    }
    AICORE_LACKS(SetSparseIndex, "with a sparse B")
    AICORE_LACKS(SetAntiQuantScalar, "with SetAntiQuantScalar")
    AICORE_LACKS(SetAntiQuantVector, "with SetAntiQuantVector")
    AICORE_LACKS(SetNBatchOutNum, "with SetNBatchOutNum")
#undef AICORE_LACKS
    void SetTensorA(typename A::T /*scalar*/) { NotEmulated("Matmul with a scalar as A"); }
    void SetTensorB(typename B::T /*scalar*/) { NotEmulated("Matmul with a scalar as B"); }

private:
    static constexpr MatmulConfig CONFIG = AscendC::ToMatmulConfig(options);

    // Made at the first call, as a kernel may declare objects that it never uses.
    const isa::MatmulHandle& Handle()
    {
        if (handle_.index >= 0) {
            return handle_;
        }
        constexpr bool COPIES = CallBacks::COPY_A != nullptr || CallBacks::COPY_B != nullptr;
        if (CallBacks::COPY_OUT != nullptr || (COPIES && !cubeOnly)) {
            NotEmulated("a MatmulCallBackFunc for C, or in a call of a vector core,");
        }
        if (CONFIG.intraBlockPartSum || (CONFIG.enableMixDualMaster && !cubeOnly)) {
            NotEmulated("Matmul with intraBlockPartSum or enableMixDualMaster");
        }
        const isa::MatmulConfig config(cubeOnly, CONFIG.intrinsicsCheck, CONFIG.isBiasBatch,
                                       CONFIG.isPartialOutput, CONFIG.isEnableChannelSplit,
                                       CONFIG.enableRelu, tiles);
        handle_ = isa::adv::Matmul(Described<A>(), Described<B>(), Described<C>(),
                                   Described<Bias>(), config, reinterpret_cast<int64_t>(this));
        if constexpr (COPIES) {
            context_.task = aicore_task;
            isa::adv::Matmul_copiers(handle_, CopierOf<CallBacks::COPY_A>(),
                                     CopierOf<CallBacks::COPY_B>(),
                                     reinterpret_cast<int64_t>(&context_), isa::get_block_idx());
        }
        return handle_;
    }

    CopierContext context_;
    isa::MatmulHandle handle_{-1};
    int64_t batchA_ = 1;
    int64_t batchB_ = 1;
    int64_t subBlock_ = -1;
};

inline void InitObjects() {}

template <typename Object>
void InitObjects(Object& /*withoutTiling*/)
{
}

template <typename Object, typename Tiling, typename... Others>
void InitObjects(Object& object, const Tiling& tiling, Others&&... others)
{
    if constexpr (std::is_class_v<Tiling>) {
        object.Init(&tiling);
    } else {
        object.Init(tiling);
    }
    InitObjects(others...);
}

// While this lives on a vector core, the cube core serves it.
class MatmulService {
public:
    MatmulService() : hasServed_(isa::adv::register_matmul()) {}
    MatmulService(const MatmulService&) = delete;
    MatmulService& operator=(const MatmulService&) = delete;
    ~MatmulService() { isa::adv::release_matmul(); }

    [[nodiscard]] bool HasServed() const { return hasServed_; }

private:
    bool hasServed_;
};

#ifdef ASCENDC_CUBE_ONLY
constexpr bool CUBE_ONLY = true;
#else
constexpr bool CUBE_ONLY = false;
#endif

}  // namespace aicore

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MATMUL_POLICY_DEFAULT_OF(DEFAULT) \
    template <const auto&, typename...>   \
    class MATMUL_POLICY = AscendC::Impl::Detail::DEFAULT

#define AICORE_MATMUL_CLASS(Name, cubeOnly)                                                   \
    template <class A, class B, class C, class Bias = C, const auto& options = CFG_NORM,      \
              class CallBacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)> \
    using Name = aicore::Multiplier<cubeOnly, A, B, C, Bias, options, CallBacks,              \
                                    MATMUL_POLICY<options>::TILES>;
// NOLINTEND(bugprone-macro-parentheses)

namespace AscendC {

AICORE_MATMUL_CLASS(MatmulImpl, true)
AICORE_MATMUL_CLASS(Matmul, aicore::CUBE_ONLY)

// Undocumented arithmetic that kernels take from this header.
template <typename T>
constexpr T Ceil(T value, T unit)
{
    return unit == 0 ? 0 : (value + unit - 1) / unit;
}

template <typename T>
constexpr T CeilAlign(T value, T unit)
{
    return Ceil<T>(value, unit) * unit;
}

constexpr uint16_t CeilAlign(uint16_t value, uint16_t unit)
{
    return CeilAlign<uint16_t>(value, unit);
}

}  // namespace AscendC

#undef AICORE_MATMUL_CLASS

namespace matmul = AscendC;

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) aicore::InitObjects(__VA_ARGS__)
#else
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    const aicore::MatmulService aicoreService;  \
    if (aicoreService.HasServed()) {            \
        return;                                 \
    }                                           \
    aicore::InitObjects(__VA_ARGS__)
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
