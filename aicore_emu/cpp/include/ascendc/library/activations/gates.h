// The activation functions, and the gated linear units.
#pragma once

#include "aicore/elementwise.h"

namespace AscendC {

AICORE_OF_ONE_TENSOR(Sigmoid, sigmoid)
AICORE_OF_TWO_TENSORS(GeGLU, geglu)
AICORE_OF_TWO_TENSORS(ReGlu, reglu)
AICORE_ELEMENTWISE(SwiGLU, swiglu,
                   (const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                    const LocalTensor<T>& src1, const float& beta),
                   ({dst}, {src0}, {src1}, aicore::ValueOf(beta)), src0)

template <typename T, bool isReuseSource = false>
void Silu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count)
{
    aicore::isa::adv::silu({dst}, {src}, count);
}

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, const T beta)
{
    aicore::isa::adv::swish({dst}, {src}, aicore::ValueOf(beta), count);
}

// The two switches only choose among the vendor's formulas.
#define AICORE_GELU(Name, call)                                                                 \
    template <typename T, bool highPrecision = false, bool highPerformance = false>             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& tmp, \
              uint32_t count)                                                                   \
    {                                                                                           \
        aicore::isa::adv::call({dst}, {src}, count, aicore::Sized(tmp));                        \
    }                                                                                           \
    template <typename T, bool highPrecision = false, bool highPerformance = false>             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count)             \
    {                                                                                           \
        aicore::isa::adv::call({dst}, {src}, count);                                            \
    }

AICORE_GELU(Gelu, gelu)
AICORE_GELU(FasterGelu, faster_gelu)
AICORE_GELU(FasterGeluV2, faster_gelu_v2)

#undef AICORE_GELU

}  // namespace AscendC
