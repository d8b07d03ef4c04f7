// What published kernels write beyond the documented calls. Each part turns 64 floats into 64 more.
#ifdef __clang_analyzer__  // the build deals with these two, and clang-tidy cannot
#define OLD_QUALIFIER
#else
#include "graph/c_types.h"
#define OLD_QUALIFIER [aicore]
#endif
#include "kernel_operator.h"

using namespace AscendC;

using Tile = LocalTensor<float>;
using ByCount = void(const Tile&, const Tile&, const Tile&, const int32_t&);
using ByRepeats = void(const Tile&, const Tile&, const Tile&, uint64_t, uint8_t,
                       const BinaryRepeatParams&);

template <ByCount* first, ByRepeats* second>
__aicore__ inline __inout_pipe__(V) void Chain(const Tile& dst, const Tile& src)
{
    first(dst, src, src, 64);
    second(dst, dst, src, 64, 1, {1, 1, 1, 8, 8, 8});
}

// It is chosen over the compiler's own.
template <typename T>
OLD_QUALIFIER T max(T a, T b)
{
    return a + b;
}

template <typename T>
__aicore__ inline T RoundUp(T value, T unit)
{
    return (value + unit - 1) / unit * unit;
}

__aicore__ inline void Halve(uint16_t& count) { count /= 2; }

// Fields have their documented types. This doubles every other block, and copies the rest.
__aicore__ inline void WithFields(const Tile& dst, const Tile& src, int stride)
{
    DataCopyParams copy;
    copy.blockLen = 13;
    copy.blockLen = RoundUp(copy.blockLen, uint16_t{8});
    Halve(copy.blockLen);
    DataCopy(dst, src, copy);

    UnaryRepeatParams strides;
    strides.srcRepStride = strides.dstRepStride = 1;
    strides.srcRepStride++;
    strides.dstRepStride += stride;
    Muls(dst, src, 2.0F, 8, 4, strides);

    constexpr Nd2NzParams LAYOUT = {1, 20, 30, 0, 30, 32, 1, 0};
    constexpr FixpipeParamsV220 ROWS = {16, 16, 16, 70000, false};
    static_assert(std::is_same_v<decltype(LAYOUT.nValue), uint16_t> && LAYOUT.nValue == 20);
    static_assert(std::is_same_v<decltype(ROWS.dstStride), uint32_t> && ROWS.dstStride == 70000);
}

// An entry may have the name of one of the compiler's functions.
extern "C" __global__ __aicore__ void abs(GM_ADDR x, GM_ADDR y, int part)
{
    PRELOAD(2);
    TPipe pipe;
    GlobalTensor<float> in;
    GlobalTensor<float> out;
    in.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    out.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    if (part == 0) {
        InitOutput<float>(out, 61);
        PipeBarrier<PIPE_ALL>();
        InitGlobalMemory(out[61], 3, 2.0F);
        return;
    }
    TQue<TPosition::VECIN, 1> queue;
    TBuf<> buffer;
    pipe.InitBuffer(queue, 1, 256);
    pipe.InitBuffer(buffer, 256);
    Tile src = queue.AllocTensor<float>();
    const Tile dst = buffer.Get<float>();
    auto* from = reinterpret_cast<__ubuf__ float*>(src.GetPhyAddr());
    auto* to = reinterpret_cast<__ubuf__ float*>(dst.GetPhyAddr());
    const DataCopyPadExtParams padding = {false, 0, 0, 0.0F};
    const struct DataCopyExtParams whole = {1, 256, 0, 0, 0};
    DataCopyPadGm2UBImpl(from, in.GetPhyAddr(), whole, padding);
    queue.EnQue(src);
    queue.DeQue();
    if (part == 1) {
        Chain<Mul, Sub>(dst, src);
    } else if (part == 2) {
        ArithProgression<float>(dst, sqrt(6.25F), min(max(1.0F, 2.0F), 4.0F), 64);
    } else if (part == 3) {
        ResetMask();
        vector_dup(to, 3, 1, 1, 1, 8, 8);
        vmul(to, to, from, 1, 1, 1, 1, 8, 8, 8);
        vadds(to, to, -20, 1, 1, 1, 8, 8);
        vabs(to, to, 1, 1, 1, 8, 8);
    } else if (part == 4) {
        TBuf<> bits;
        pipe.InitBuffer(bits, 32);
        CompareScalar(bits.Get<int8_t>(), src, 9.0F, CMPMODE::LT, 64);
        Select(dst, bits.Get<int8_t>(), src, -1.0F, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    } else if (part == 10) {
        // Both counts are of 16-bit lanes, so each call covers all 256 bytes.
        Duplicate(dst, 0.0F, 64);
        const auto bytes = dst.ReinterpretCast<uint8_t>();
        const auto words = dst.ReinterpretCast<int32_t>();
        Or(bytes, bytes, src.ReinterpretCast<uint8_t>(), 128);
        And(words, words, src.ReinterpretCast<int32_t>(), 128);
    } else if (part == 6 || part == 7) {
        WithFields(dst, src, part == 6 ? 1 : 257);
    } else if (part == 8) {
        int unset;
        Duplicate(dst, 0.0F, unset * part);  // NOLINT(clang-analyzer-core.*)
    } else {
        ReduceSum(dst, src, dst, 64);
        PipeBarrier<PIPE_ALL>();
        Duplicate(dst.ReinterpretCast<uint32_t>(), GetAccVal(), 64);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopyUB2GMImpl(out.GetPhyAddr(), to, {1, 8, 0, 0});
    queue.FreeTensor(src);
    queue.FreeAllEvent();
    part == 9 ? pipe.DestroyWithoutPipeAll() : pipe.Destroy();

    // A second pipe takes the same bytes, which the first one's copy may still be reading.
    TPipe second;
    TBuf<> again;
    second.InitBuffer(again, 512);
    Duplicate(again.Get<float>(), 0.0F, 128);
}
