// Whole tensors in an assignment, as in `dst = src0 + src1`.
#pragma once

#include "aicore/vector_arguments.h"

namespace aicore {

// What an operator gives. Nothing is issued until a LocalTensor is assigned from it.
template <typename T>
struct [[nodiscard]] Arithmetic {
    void (*instruction)(const Operand&, const Operand&, const Operand&, int64_t, bool);
    Operand src0;
    Operand src1;

    void AssignTo(const AscendC::LocalTensor<T>& dst) const
    {
        instruction(dst, src0, src1, dst.GetSize(), true);
    }
};

template <typename T>
struct [[nodiscard]] Comparison {
    isa::CMPMODE mode;
    AscendC::LocalTensor<T> src0;
    AscendC::LocalTensor<T> src1;

    void AssignTo(const Operand& dst) const { isa::compare(dst, src0, src1, mode, src0.GetSize()); }
};

}  // namespace aicore

#define AICORE_OPERATOR(symbol, Result, how)                                                  \
    template <typename T>                                                                     \
    aicore::Result<T> operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) \
    {                                                                                         \
        return {aicore::isa::how, src0, src1};                                                \
    }

namespace AscendC {

AICORE_OPERATOR(+, Arithmetic, add)
AICORE_OPERATOR(-, Arithmetic, sub)
AICORE_OPERATOR(*, Arithmetic, mul)
AICORE_OPERATOR(/, Arithmetic, div)
AICORE_OPERATOR(&, Arithmetic, bitwise_and)
AICORE_OPERATOR(|, Arithmetic, bitwise_or)
AICORE_OPERATOR(<, Comparison, CMPMODE::LT)
AICORE_OPERATOR(>, Comparison, CMPMODE::GT)
AICORE_OPERATOR(<=, Comparison, CMPMODE::LE)
AICORE_OPERATOR(>=, Comparison, CMPMODE::GE)
AICORE_OPERATOR(==, Comparison, CMPMODE::EQ)
AICORE_OPERATOR(!=, Comparison, CMPMODE::NE)

}  // namespace AscendC

#undef AICORE_OPERATOR
