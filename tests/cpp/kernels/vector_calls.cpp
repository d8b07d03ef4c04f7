// Every overload of the vector calls, in the order of test_vector_calls.py. Only what they issue
// is compared, so the numbers are merely distinct.
#include "kernel_operator.h"

using namespace AscendC;

#define UNARY(Name)                  \
    Name(a, b, 100);                 \
    Name(a, b, 50, 2, {2, 3, 4, 5}); \
    Name<half, false>(a, b, bits, 2, unary)

#define BINARY(Name)                          \
    Name(a, b, c, 100);                       \
    Name(a, b, c, 50, 2, {2, 3, 4, 5, 6, 7}); \
    Name<half, false>(a, b, c, bits, 2, binary)

#define NARROWING(Name)                 \
    Name(a, wide, wide, 100);           \
    Name(a, wide, wide, 50, 2, binary); \
    Name<half, float, false>(a, wide, wide, bits, 2, binary)

#define WITH_SCALAR(Name, T, dst, src)           \
    Name(dst, src, T(3), 100);                   \
    Name<T, false>(dst, src, 3, 100);            \
    Name<T, T, false>(dst, src, T(3), 100);      \
    Name(dst, src, T(3), 50, 2, {2, 3, 4, 5});   \
    Name<T, false>(dst, src, 3, bits, 2, unary); \
    Name<T, T, false>(dst, src, T(3), bits, 2, unary)

#define SCALAR_FIRST(Name)    \
    Name(a, half(3), b, 100); \
    Name<BinaryDefaultType, false>(a, half(3), b, bits, 2, {2, 3, 4, 5})

#define EXTREME(Name)               \
    Name(a, b, c, 100);             \
    Name<half>(a, b, c, 100, true); \
    Name(a, b, c, 50, 2, 7);        \
    Name(a, b, c, bits, 2, 7, true)

#define REPEAT_EXTREME(Name, type)                                            \
    Name(a, b, 50, 2, 3, 4, 5);                                               \
    Name<half, false>(a, b, bits, 2, 3, 4, 5, ReduceOrder::ORDER_ONLY_INDEX); \
    ReduceRepeat<type>(a, b, 50, 2, 3, 4, 5);                                 \
    ReduceRepeat<type, half, half, false>(a, b, bits, 2, 3, 4, 5, ReduceOrder::ORDER_ONLY_INDEX)

#define GROUPS(Name, NewName, type)            \
    Name(a, b, 2, 50, 3, 4, 5);                \
    Name<half, false>(a, b, 2, bits, 3, 4, 5); \
    NewName<type>(a, b, 50, 2, 3, 4, 5);       \
    NewName<type, half, half, false>(a, b, bits, 2, 3, 4, 5)

constexpr DivConfig PLAIN_DIVISION = {DivAlgo::PRECISION_1ULP_FTZ_TRUE};
constexpr DivConfig EXACT_DIVISION = {DivAlgo::PRECISION_0ULP_FTZ_FALSE};

class Calls {
public:
    __aicore__ Calls()
    {
        TBuf<> buffers[3];
        for (auto& buffer : buffers) {
            pipe.InitBuffer(buffer, 1024);
        }
        a = buffers[0].Get<half>();
        b = buffers[1].Get<half>();
        c = buffers[2].Get<half>();
    }

    __aicore__ void Arithmetic()
    {
        UNARY(Abs);
        UNARY(Exp);
        UNARY(Ln);
        UNARY(Not);
        UNARY(Reciprocal);
        UNARY(Relu);
        UNARY(Rsqrt);
        UNARY(Sqrt);
        BINARY(Add);
        BINARY(AddRelu);
        BINARY(And);
        BINARY(Div);
        BINARY(FusedMulAdd);
        BINARY(FusedMulAddRelu);
        BINARY(MulAddRelu);
        BINARY(Max);
        BINARY(Min);
        BINARY(Mul);
        BINARY(Or);
        BINARY(Sub);
        BINARY(SubRelu);
        Div<half, PLAIN_DIVISION>(a, b, c, 100);
        Exp<half, false, DEFAULT_EXP_CONFIG>(a, b, MASK_PLACEHOLDER, 2, unary);
        // One word is enough for 64 lanes, and a second is passed on only if it is known to be
        // there.
        const auto floats = As<float>(a);
        uint64_t word[1] = {5};
        Abs(floats, floats, word, 2, unary);
        Abs(floats, floats, &bits[0], 2, unary);
        Abs(floats, floats, bits, 2, unary);
        Abs(a, a, &bits[0], 2, unary);
    }

    __aicore__ void Operators()
    {
        a = b + c;
        a = b - c;
        a = b * c;
        a = b / c;
        a = b & c;
        a = b | c;
        auto flags = As<uint8_t>(a);
        flags = b < c;
        flags = b > c;
        flags = b == c;
        flags = b <= c;
        flags = b >= c;
        flags = b != c;
    }

    __aicore__ void Scalars()
    {
        WITH_SCALAR(Adds, half, a, b);
        WITH_SCALAR(Divs, half, a, b);
        WITH_SCALAR(LeakyRelu, half, a, b);
        WITH_SCALAR(Maxs, half, a, b);
        WITH_SCALAR(Mins, half, a, b);
        WITH_SCALAR(Muls, half, a, b);
        WITH_SCALAR(Subs, half, a, b);
        const auto dst = As<int16_t>(a);
        const auto src = As<int16_t>(b);
        WITH_SCALAR(ShiftLeft, int16_t, dst, src);
        WITH_SCALAR(ShiftRight, int16_t, dst, src);
        ShiftRight(dst, src, int16_t(3), 50, 2, unary, true);
        SCALAR_FIRST(Adds);
        SCALAR_FIRST(Maxs);
        SCALAR_FIRST(Mins);
        SCALAR_FIRST(Muls);
    }

    __aicore__ void MixedTypes()
    {
        const auto wide = As<float>(a);
        Cast(wide, b, RoundMode::CAST_NONE, 100);
        Cast(b, wide, RoundMode::CAST_ODD, 50, 2, {2, 3, 4, 5});
        Cast<float, half, false>(wide, b, RoundMode::CAST_NONE, bits, 2, unary);
        Axpy(wide, b, half(3), 100);
        Axpy(wide, b, half(3), 50, 2, unary);
        Axpy<float, half, false>(wide, b, 3, bits, 2, unary);
        MulAddDst(wide, b, c, 100);
        MulAddDst(wide, b, c, 50, 2, binary);
        MulAddDst<float, half, false>(wide, b, c, bits, 2, binary);
        NARROWING(AddReluCast);
        NARROWING(SubReluCast);
        NARROWING(MulCast);
        const auto first = As<int32_t>(b);
        const auto second = As<int32_t>(c);
        AddDeqRelu(a, first, second, 100);
        AddDeqRelu(a, first, second, 50, 2, binary);
        AddDeqRelu<half, int32_t, false>(a, first, second, bits, 2, binary);
        AddDeqRelu<false>(a, first, second, bits, 2, binary);
    }

    __aicore__ void Reductions()
    {
        EXTREME(ReduceMax);
        EXTREME(ReduceMin);
        REPEAT_EXTREME(WholeReduceMax, ReduceType::MAX);
        REPEAT_EXTREME(WholeReduceMin, ReduceType::MIN);
        GROUPS(BlockReduceMax, ReduceDataBlock, ReduceType::MAX);
        GROUPS(BlockReduceMin, ReduceDataBlock, ReduceType::MIN);
        GROUPS(BlockReduceSum, ReduceDataBlock, ReduceType::SUM);
        GROUPS(PairReduceSum, ReducePairElem, ReduceType::SUM);
        WholeReduceSum(a, b, 50, 2, 3, 4, 5);
        ReduceRepeat<ReduceType::SUM>(a, b, 50, 2, 3, 4, 5);
        RepeatReduceSum(a, b, 2, 50, 0, 4, 3, 5);
        WholeReduceSum<half, false>(a, b, bits, 2, 3, 4, 5);
        ReduceSum(a, b, c, 100);
        ReduceSum(a, b, c, 50, 2, 7);
        ReduceSum(a, b, c, bits, 2, 7);
        GetAccVal<half>();
        GetReduceRepeatSumSpr<half>();
    }

    __aicore__ void Choices()
    {
        const auto flags = As<uint8_t>(a);
        Compare(flags, b, c, CMPMODE::LE, 128);
        Compare(flags, b, c, CMPMODE::LE, 50, 2, binary);
        Compare<half, uint8_t, false>(flags, b, c, CMPMODE::LE, bits, 2, binary);
        CompareScalar(flags, b, half(3), CMPMODE::LE, 128);
        Compares(flags, b, half(3), CMPMODE::LE, 128);
        Compares(flags, half(3), b, CMPMODE::GE, 128);
        CompareScalar<half, uint8_t, false>(flags, b, 3, CMPMODE::LT, bits, 2, unary);
        Compares<half, uint8_t, false>(flags, b, 3, CMPMODE::LT, bits, 2, unary);
        Compares<half, uint8_t, false>(flags, half(3), b, CMPMODE::GT, bits, 2, unary);
        Compare(b, c, CMPMODE::GE, 50, {2, 3, 4, 5, 6, 7});
        Compare<half, false>(b, c, CMPMODE::GE, bits, binary);
        GetCmpMask(a);
        SetCmpMask(a);
        Select<half, SELMODE::VSEL_CMPMASK_SPR>(a, b, c, 2, binary);
        Select(b, flags, c, 2, binary);
        Select(b, flags, b, c, SELMODE::VSEL_CMPMASK_SPR, 100);
        Select<half, uint8_t>(b, flags, b, c, SELMODE::VSEL_TENSOR_TENSOR_MODE, bits, 2, binary);
        Select(b, flags, c, half(3), SELMODE::VSEL_TENSOR_SCALAR_MODE, 100);
        Select(b, flags, c, half(3), SELMODE::VSEL_TENSOR_SCALAR_MODE, 50, 2, {2, 3, 4, 5, 6, 7});
    }

    __aicore__ void Moves()
    {
        Duplicate(a, half(3), 100);
        Duplicate(a, half(3), 50, 2, 3, 4);
        Duplicate<half, false>(a, 3, bits, 2, 3, 4);
        CreateVecIndex(a, half(3), 100);
        CreateVecIndex(a, half(3), bits, 2, 3, 4);
        Brcb(a, b, 2, {3, 4});
        Copy(a, b, 50, 2, {2, 3, 4, 5});
        Copy<half, false>(a, b, bits, 2, {2, 3, 4, 5});
        Gather(a, b, As<uint32_t>(c), 32, 100);
        Gather(a, b, As<uint32_t>(c), 32, bits, 2, 7);
        uint64_t kept = 0;
        GatherMask(a, b, 2, true, 100, {2, 3, 4, 5}, kept);
        GatherMask(a, b, As<uint16_t>(c), false, 0, {2, 3, 4, 5}, kept);
        Transpose(a, b);
        LocalTensor<half> dstList[16];
        LocalTensor<half> srcList[16];
        for (int row = 0; row < 16; ++row) {
            dstList[row] = a[16 * row];
            srcList[row] = b[32 * (15 - row)];
        }
        TransDataTo5HD<half>(dstList, srcList, {true, false, 2, 3, 4});
        const uint32_t matrix[] = {4, 16};
        const uint32_t column[] = {4, 1};
        Broadcast<half, 2, 1>(a, b, matrix, column);
        BroadCast<half, 2, 1>(a, b, matrix, column);
        BroadCast<half, 1, 0>(a, b, &matrix[1], &column[1], As<uint8_t>(c));
        Arange(a, half(3), half(2), 100);
        ArithProgression<half>(a, 3, 2, 100);
    }

    __aicore__ void Records()
    {
        Sort32(a, b, As<uint32_t>(c), 2);
        uint16_t lengths[] = {2, 3, 4, 5};
        const MrgSortSrcList<half> lists(b, c, b[32], c[64]);
        MrgSort(a, lists, {lengths, true, 0b111, 6});
        MrgSort4(a, lists, {lengths, true, 0b111, 6});
        GetMrgSortResult(lengths[0], lengths[1], lengths[2], lengths[3]);
        RpSort16(a, b, 2);
        ProposalConcat(a, b, 2, 3);
        ProposalExtract(a, b, 2, 3);
        Gatherb(a, b, As<uint32_t>(c), 2, {3, 4});
        half extreme = 0;
        GetReduceMaxMinCount(extreme);
        CastDeq<int8_t, int16_t, false, true>(As<int8_t>(a), As<int16_t>(b), 100);
        CastDeq<int8_t, int16_t, false, true, false>(As<int8_t>(a), As<int16_t>(b), bits, 2, unary);
    }

    __aicore__ void Refused(int which)
    {
        const auto flags = As<uint8_t>(a);
        switch (which) {
            case 0:
                return Div<half, true, EXACT_DIVISION>(a, b, c, 100, 1, {});
            case 1:
                return Subs(a, half(3), b, 100, 1, unary);
            case 2:
                return Adds(a, b, c[0], 100, 1, unary);
            case 3:
                return Compares(flags, b, c[0], CMPMODE::LT, 128);
            case 4:
                return Select(b, flags, half(3), c, SELMODE::VSEL_TENSOR_SCALAR_MODE, 100);
            default:
                return Transpose(a, b, flags, {1, 2, 4, 4, TransposeType::TRANSPOSE_NCHW2NHWC});
        }
    }

private:
    template <typename T>
    __aicore__ static LocalTensor<T> As(const LocalTensor<half>& tensor)
    {
        return tensor.ReinterpretCast<T>();
    }

    TPipe pipe;
    LocalTensor<half> a, b, c;
    uint64_t bits[2] = {5, 9};
    UnaryRepeatParams unary{2, 3, 4, 5};
    BinaryRepeatParams binary{2, 3, 4, 5, 6, 7};
};

extern "C" __global__ __aicore__ void vector_calls(int32_t part)
{
    Calls calls;
    switch (part) {
        case 0:
            return calls.Arithmetic();
        case 1:
            return calls.Operators();
        case 2:
            return calls.Scalars();
        case 3:
            return calls.MixedTypes();
        case 4:
            return calls.Reductions();
        case 5:
            return calls.Choices();
        case 6:
            return calls.Moves();
        case 7:
            return calls.Records();
        default:
            return calls.Refused(part - 100);
    }
}
