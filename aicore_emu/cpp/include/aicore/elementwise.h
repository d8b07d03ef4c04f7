// The spellings that the library's element-wise calls share.
#pragma once

#include "aicore/vector_arguments.h"

namespace aicore {

using Scratch = AscendC::LocalTensor<uint8_t>;

// A source that is one number.
template <typename T>
isa::Value ValueOf(T scalar)
{
    return {isa::SPARE_UB, NumberOf(scalar), true};
}

// The default of a `config` that only chooses among the vendor's formulas.
inline constexpr int ANY_FORMULA = 0;

}  // namespace aicore

// With and without a scratch, and with and without a count. Kernels take the addresses of these,
// so each is an overload of its own, with the vendor's exact types.
// `parameters` and `operands` are in parentheses, and the size of `source` is the default count.
#define AICORE_ELEMENTWISE(Name, call, parameters, operands, source)                     \
    AICORE_OVERLOAD(Name, call,                                                          \
                    (AICORE_ALL parameters, const aicore::Scratch& tmp, uint32_t count), \
                    (AICORE_ALL operands, count, aicore::Sized(tmp)))                    \
    AICORE_OVERLOAD(Name, call, (AICORE_ALL parameters, const aicore::Scratch& tmp),     \
                    (AICORE_ALL operands, (source).GetSize(), aicore::Sized(tmp)))       \
    AICORE_OVERLOAD(Name, call, (AICORE_ALL parameters, uint32_t count),                 \
                    (AICORE_ALL operands, count, aicore::isa::SPARE_UB))                 \
    AICORE_OVERLOAD(Name, call, parameters,                                              \
                    (AICORE_ALL operands, (source).GetSize(), aicore::isa::SPARE_UB))

#define AICORE_ALL(...) __VA_ARGS__
#define AICORE_OVERLOAD(Name, call, parameters, arguments)                                      \
    template <typename T, bool isReuseSource = false, const auto& config = aicore::ANY_FORMULA> \
    void Name parameters                                                                        \
    {                                                                                           \
        aicore::isa::adv::call(AICORE_ALL arguments, isReuseSource);                            \
    }

#define AICORE_OF_ONE_TENSOR(Name, call)                                                   \
    AICORE_ELEMENTWISE(Name, call, (const LocalTensor<T>& dst, const LocalTensor<T>& src), \
                       ({dst}, {src}), src)

#define AICORE_OF_TWO_TENSORS(Name, call)                                                    \
    AICORE_ELEMENTWISE(                                                                      \
        Name, call,                                                                          \
        (const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1), \
        ({dst}, {src0}, {src1}), src0)
