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
              int64_t srcBlock, int64_t srcRepeat, Order_t order)                            \
    {                                                                                        \
        aicore::isa::instruction(aicore::Pointee<T>(dst), aicore::Pointee<T>(src),           \
                                 aicore::MaskOf(0), repeats, dstRepeat, srcBlock, srcRepeat, \
                                 static_cast<aicore::isa::ReduceOrder>(order), false);       \
    }

enum class Order_t : uint8_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

AICORE_RAW_UNARY(vabs, abs)
AICORE_RAW_UNARY(vexp, exp)
AICORE_RAW_UNARY(vln, ln)
AICORE_RAW_UNARY(vnot, bitwise_not)
AICORE_RAW_UNARY(vrec, reciprocal)
AICORE_RAW_UNARY(vrelu, relu)
AICORE_RAW_UNARY(vrsqrt, rsqrt)
AICORE_RAW_UNARY(vsqrt, sqrt)

AICORE_RAW_WITH_SCALAR(vadds, adds)
AICORE_RAW_WITH_SCALAR(vmaxs, maxs)
AICORE_RAW_WITH_SCALAR(vmins, mins)
AICORE_RAW_WITH_SCALAR(vmuls, muls)

AICORE_RAW_BINARY(vadd, add)
AICORE_RAW_BINARY(vand, bitwise_and)
AICORE_RAW_BINARY(vdiv, div)
AICORE_RAW_BINARY(vmax, max)
AICORE_RAW_BINARY(vmin, min)
AICORE_RAW_BINARY(vmul, mul)
AICORE_RAW_BINARY(vor, bitwise_or)
AICORE_RAW_BINARY(vsub, sub)

AICORE_RAW_EXTREME(vcmax, whole_reduce_max)
AICORE_RAW_EXTREME(vcmin, whole_reduce_min)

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
