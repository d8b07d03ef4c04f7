// The compiler's own vector instructions, on raw pointers. All obey the mask register.
#pragma once

#include "aicore/vector_arguments.h"
#include "ascendc/raw_copies.h"

#define AICORE_RAW_UNARY(name, instruction)                                              \
    template <typename T>                                                                \
    void name(__ubuf__ T* dst, const __ubuf__ T* src, int64_t repeats, int64_t dstBlock, \
              int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat)                    \
    {                                                                                    \
        aicore::isa::instruction(aicore::Pointee<T>(dst), aicore::Pointee<T>(src),       \
                                 aicore::MaskOf(0), repeats,                             \
                                 {dstBlock, srcBlock, dstRepeat, srcRepeat}, false);     \
    }

#define AICORE_RAW_WITH_SCALAR(name, instruction)                                      \
    template <typename T>                                                              \
    void name(__ubuf__ T* dst, const __ubuf__ T* src, aicore::ScalarFor<T> scalar,     \
              int64_t repeats, int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat,  \
              int64_t srcRepeat)                                                       \
    {                                                                                  \
        aicore::isa::instruction(aicore::Pointee<T>(dst), aicore::Pointee<T>(src),     \
                                 aicore::NumberOf(scalar), aicore::MaskOf(0), repeats, \
                                 {dstBlock, srcBlock, dstRepeat, srcRepeat}, false);   \
    }

#define AICORE_RAW_BINARY(name, instruction)                                                    \
    template <typename T>                                                                       \
    void name(__ubuf__ T* dst, const __ubuf__ T* src0, const __ubuf__ T* src1, int64_t repeats, \
              int64_t dstBlock, int64_t src0Block, int64_t src1Block, int64_t dstRepeat,        \
              int64_t src0Repeat, int64_t src1Repeat)                                           \
    {                                                                                           \
        aicore::isa::instruction(                                                               \
            aicore::Pointee<T>(dst), aicore::Pointee<T>(src0), aicore::Pointee<T>(src1),        \
            aicore::MaskOf(0), repeats,                                                         \
            {dstBlock, src0Block, src1Block, dstRepeat, src0Repeat, src1Repeat}, false);        \
    }

#define AICORE_RAW_EXTREME(name, instruction)                                                \
    template <typename T>                                                                    \
    void name(__ubuf__ T* dst, const __ubuf__ T* src, int64_t repeats, int64_t dstRepeat,    \
              int64_t srcBlock, int64_t srcRepeat, Order_t order = VALUE_INDEX)              \
    {                                                                                        \
        aicore::isa::instruction(aicore::Pointee<T>(dst), aicore::Pointee<T>(src),           \
                                 aicore::MaskOf(0), repeats, dstRepeat, srcBlock, srcRepeat, \
                                 static_cast<aicore::isa::ReduceOrder>(order), false);       \
    }

#define AICORE_RAW_GROUPS(name, instruction)                                                \
    template <typename T>                                                                   \
    void name(__ubuf__ T* dst, const __ubuf__ T* src, int64_t repeats, int64_t dstRepeat,   \
              int64_t srcBlock, int64_t srcRepeat)                                          \
    {                                                                                       \
        aicore::isa::instruction(aicore::Pointee<T>(dst), aicore::Pointee<T>(src), repeats, \
                                 aicore::MaskOf(0), dstRepeat, srcBlock, srcRepeat, false); \
    }

enum Order_t : uint8_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

AICORE_RAW_UNARY(vabs, abs)
AICORE_RAW_UNARY(vcopy, copy)
AICORE_RAW_UNARY(vexp, exp)
AICORE_RAW_UNARY(vln, ln)
AICORE_RAW_UNARY(vnot, bitwise_not)
AICORE_RAW_UNARY(vrec, reciprocal)
AICORE_RAW_UNARY(vrelu, relu)
AICORE_RAW_UNARY(vrsqrt, rsqrt)
AICORE_RAW_UNARY(vsqrt, sqrt)

AICORE_RAW_WITH_SCALAR(vadds, adds)
AICORE_RAW_WITH_SCALAR(vaxpy, axpy)
AICORE_RAW_WITH_SCALAR(vlrelu, leaky_relu)
AICORE_RAW_WITH_SCALAR(vmaxs, maxs)
AICORE_RAW_WITH_SCALAR(vmins, mins)
AICORE_RAW_WITH_SCALAR(vmuls, muls)

AICORE_RAW_BINARY(vadd, add)
AICORE_RAW_BINARY(vaddrelu, add_relu)
AICORE_RAW_BINARY(vand, bitwise_and)
AICORE_RAW_BINARY(vdiv, div)
AICORE_RAW_BINARY(vmadd, fused_mul_add)
AICORE_RAW_BINARY(vmaddrelu, fused_mul_add_relu)
AICORE_RAW_BINARY(vmax, max)
AICORE_RAW_BINARY(vmin, min)
AICORE_RAW_BINARY(vmla, mul_add_dst)
AICORE_RAW_BINARY(vmul, mul)
AICORE_RAW_BINARY(vor, bitwise_or)
AICORE_RAW_BINARY(vsub, sub)
AICORE_RAW_BINARY(vsubrelu, sub_relu)

AICORE_RAW_EXTREME(vcmax, whole_reduce_max)
AICORE_RAW_EXTREME(vcmin, whole_reduce_min)

AICORE_RAW_GROUPS(vcgadd, block_reduce_sum)
AICORE_RAW_GROUPS(vcgmax, block_reduce_max)
AICORE_RAW_GROUPS(vcgmin, block_reduce_min)
AICORE_RAW_GROUPS(vcpadd, pair_reduce_sum)

template <typename T>
void vcadd(__ubuf__ T* dst, const __ubuf__ T* src, int64_t repeats, int64_t dstRepeat,
           int64_t srcBlock, int64_t srcRepeat, bool accumulates = false)
{
    if (accumulates) {
        aicore::NotEmulated("vcadd into the accumulator", "use ReduceSum and GetAccVal");
    }
    aicore::isa::whole_reduce_sum(aicore::Pointee<T>(dst), aicore::Pointee<T>(src),
                                  aicore::MaskOf(0), repeats, dstRepeat, srcBlock, srcRepeat,
                                  false);
}

template <typename T>
void vshl(__ubuf__ T* dst, const __ubuf__ T* src, int64_t distance, int64_t repeats,
          int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat)
{
    aicore::isa::shift_left(aicore::Pointee<T>(dst), aicore::Pointee<T>(src), distance,
                            aicore::MaskOf(0), repeats, {dstBlock, srcBlock, dstRepeat, srcRepeat},
                            false);
}

template <typename T>
void vshr(__ubuf__ T* dst, const __ubuf__ T* src, int64_t distance, int64_t repeats,
          int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat, int64_t srcRepeat,
          bool rounds = false)
{
    aicore::isa::shift_right(aicore::Pointee<T>(dst), aicore::Pointee<T>(src), distance,
                             aicore::MaskOf(0), repeats, {dstBlock, srcBlock, dstRepeat, srcRepeat},
                             rounds, false);
}

template <typename T>
void vbrcb(__ubuf__ T* dst, const __ubuf__ T* src, int64_t dstBlock, int64_t dstRepeat,
           int64_t repeats)
{
    aicore::isa::brcb(aicore::Pointee<T>(dst), aicore::Pointee<T>(src), repeats,
                      {dstBlock, dstRepeat});
}

template <typename T>
void vtranspose(__ubuf__ T* dst, const __ubuf__ T* src)
{
    aicore::isa::transpose(aicore::Pointee<T>(dst), aicore::Pointee<T>(src));
}

template <typename T>
void vector_dup(__ubuf__ T* dst, aicore::ScalarFor<T> scalar, int64_t repeats, int64_t dstBlock,
                int64_t /*srcBlock*/, int64_t dstRepeat, int64_t /*srcRepeat*/)
{
    aicore::isa::duplicate(aicore::Pointee<T>(dst), aicore::NumberOf(scalar), aicore::MaskOf(0),
                           repeats, dstBlock, dstRepeat, false);
}

#undef AICORE_RAW_UNARY
#undef AICORE_RAW_WITH_SCALAR
#undef AICORE_RAW_BINARY
#undef AICORE_RAW_EXTREME
#undef AICORE_RAW_GROUPS
