// Lets a vector call stand for a function pointer that has the vendor's parameter types, which are
// narrower than ours.
#pragma once

#include "ascendc/vector_arithmetic.h"
#include "ascendc/vector_scalar.h"

// Only the type of a pointer can tell the compiler `Result`, so no call picks this overload.
#define AICORE_AS_POINTER(Name)                                       \
    template <typename T, int&..., typename Result, typename... Rest> \
    Result Name(const LocalTensor<T>& dst, Rest... rest)              \
    {                                                                 \
        Name(dst, rest...);                                           \
    }

namespace AscendC {

AICORE_AS_POINTER(Abs)
AICORE_AS_POINTER(Add)
AICORE_AS_POINTER(AddRelu)
AICORE_AS_POINTER(Adds)
AICORE_AS_POINTER(And)
AICORE_AS_POINTER(Axpy)
AICORE_AS_POINTER(Div)
AICORE_AS_POINTER(Exp)
AICORE_AS_POINTER(FusedMulAdd)
AICORE_AS_POINTER(LeakyRelu)
AICORE_AS_POINTER(Ln)
AICORE_AS_POINTER(Max)
AICORE_AS_POINTER(Maxs)
AICORE_AS_POINTER(Min)
AICORE_AS_POINTER(Mins)
AICORE_AS_POINTER(Mul)
AICORE_AS_POINTER(MulAddDst)
AICORE_AS_POINTER(Muls)
AICORE_AS_POINTER(Not)
AICORE_AS_POINTER(Or)
AICORE_AS_POINTER(Reciprocal)
AICORE_AS_POINTER(Relu)
AICORE_AS_POINTER(Rsqrt)
AICORE_AS_POINTER(ShiftLeft)
AICORE_AS_POINTER(ShiftRight)
AICORE_AS_POINTER(Sqrt)
AICORE_AS_POINTER(Sub)
AICORE_AS_POINTER(SubRelu)

}  // namespace AscendC

#undef AICORE_AS_POINTER
