// The library's math calls.
#pragma once

#include "aicore/elementwise.h"
#include "ascendc/library/math_configs.h"

#if __NPU_ARCH__ == 3510
#include "ascendc/library/math_950.h"
#endif

namespace aicore {

// Whether a call's config asks for another algorithm than the default.
template <typename Config>
constexpr bool HasOtherAlgorithm(const Config& config)
{
    if constexpr (std::is_class_v<Config>) {
        return config.algo != Config().algo;
    }
    return false;
}

}  // namespace aicore

// The calls whose config sets their last option. Each stands for a binding in AICORE_ELEMENTWISE.
#define AICORE_COS(...) cos(__VA_ARGS__, aicore::HasOtherAlgorithm(config))
#define AICORE_FMOD(...) fmod(__VA_ARGS__, aicore::HasOtherAlgorithm(config))
#define AICORE_POWER(...) power(__VA_ARGS__, aicore::HasOtherAlgorithm(config))
#define AICORE_SIN(...) sin(__VA_ARGS__, aicore::HasOtherAlgorithm(config))

namespace AscendC {

AICORE_OF_ONE_TENSOR(Acos, acos)
AICORE_OF_ONE_TENSOR(Acosh, acosh)
AICORE_OF_ONE_TENSOR(Asin, asin)
AICORE_OF_ONE_TENSOR(Asinh, asinh)
AICORE_OF_ONE_TENSOR(Atan, atan)
AICORE_OF_ONE_TENSOR(Atanh, atanh)
AICORE_OF_ONE_TENSOR(Ceil, ceil)
AICORE_OF_ONE_TENSOR(Cos, AICORE_COS)
AICORE_OF_ONE_TENSOR(Cosh, cosh)
AICORE_OF_ONE_TENSOR(Digamma, digamma)
AICORE_OF_ONE_TENSOR(Erf, erf)
AICORE_OF_ONE_TENSOR(Erfc, erfc)
AICORE_OF_ONE_TENSOR(Floor, floor)
AICORE_OF_ONE_TENSOR(Frac, frac)
AICORE_OF_ONE_TENSOR(Lgamma, lgamma)
AICORE_OF_ONE_TENSOR(Log, log)
AICORE_OF_ONE_TENSOR(Log10, log10)
AICORE_OF_ONE_TENSOR(Log2, log2)
AICORE_OF_ONE_TENSOR(Round, round)
AICORE_OF_ONE_TENSOR(Sign, sign)
AICORE_OF_ONE_TENSOR(Sin, AICORE_SIN)
AICORE_OF_ONE_TENSOR(Sinh, sinh)
AICORE_OF_ONE_TENSOR(Tan, tan)
AICORE_OF_ONE_TENSOR(Tanh, tanh)
AICORE_OF_ONE_TENSOR(Trunc, trunc)

AICORE_OF_TWO_TENSORS(Fmod, AICORE_FMOD)
AICORE_OF_TWO_TENSORS(Power, AICORE_POWER)
AICORE_OF_TWO_TENSORS(Xor, xor_)

AICORE_ELEMENTWISE(Power, AICORE_POWER,
                   (const LocalTensor<T>& dst, const LocalTensor<T>& base, const T& exponent),
                   ({dst}, {base}, aicore::ValueOf(exponent)), base)
AICORE_ELEMENTWISE(Power, AICORE_POWER,
                   (const LocalTensor<T>& dst, const T& base, const LocalTensor<T>& exponent),
                   ({dst}, aicore::ValueOf(base), {exponent}), exponent)

#define AICORE_CLAMP(Name, call)                                                                  \
    template <typename T, bool isReuseSource = false>                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& tmp,   \
              aicore::ScalarFor<T> scalar, uint32_t count)                                        \
    {                                                                                             \
        aicore::isa::adv::call({dst}, {src}, aicore::ValueOf(scalar), count, aicore::Sized(tmp)); \
    }                                                                                             \
    template <typename T, bool isReuseSource = false>                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::ScalarFor<T> scalar,  \
              uint32_t count)                                                                     \
    {                                                                                             \
        aicore::isa::adv::call({dst}, {src}, aicore::ValueOf(scalar), count);                     \
    }

AICORE_CLAMP(ClampMax, clamp_max)
AICORE_CLAMP(ClampMin, clamp_min)

// Axpy and Exp share their names with instructions.
template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::ScalarFor<U> scalar,
          const aicore::Scratch& tmp, uint32_t count)
{
    aicore::isa::adv::axpy({dst}, {src}, aicore::ValueOf(scalar), count, aicore::Sized(tmp));
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Operand& tmp,
         uint32_t count)
{
    using aicore::isa::TaylorLevel;
    constexpr auto LEVEL = static_cast<TaylorLevel>(taylorExpandLevel);
    aicore::isa::adv::exp({dst}, {src}, count, tmp, isReuseSource,
                          LEVEL < TaylorLevel::L12 ? LEVEL : TaylorLevel::L12);
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const aicore::Scratch& tmp,
         uint32_t count)
{
    Exp<T, taylorExpandLevel, isReuseSource>(dst, src, aicore::Sized(tmp), count);
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count)
{
    Exp<T, taylorExpandLevel, isReuseSource>(dst, src, aicore::isa::SPARE_UB, count);
}

}  // namespace AscendC

#undef AICORE_CLAMP
#undef AICORE_COS
#undef AICORE_FMOD
#undef AICORE_POWER
#undef AICORE_SIN
