// Calls on tensors that only the 950 has run as vector functions over its registers.
#pragma once

#include "aicore/vector_arguments.h"

#define AICORE_REG_CALL(Name) \
    [](auto& result, const auto&... operands) { Name(result, operands...); }

namespace aicore {

// A source that is the first element of a tensor.
template <typename T>
struct FirstOf {
    AscendC::LocalTensor<T> tensor;
};

// Calls `compute(result, sources..., mask)` for each register's worth of `count` elements. A source
// is a tensor, a FirstOf or a number. The calls in `compute` are found by their arguments, in Reg.
template <typename T, typename Compute, typename... Sources>
void OnRegisters(const AscendC::LocalTensor<T>& dst, int64_t count, Compute compute,
                 const Sources&... sources)
#if __NPU_ARCH__ == 3510
    ;
#else
{
    NotEmulated("on this chip, an overload of the 950's");
}
#endif

// Either source is the scalar. Of two tensors, `config` says which holds it.
template <const AscendC::BinaryConfig& config, typename T, typename Compute, typename First,
          typename Second>
void WithOneScalar(const AscendC::LocalTensor<T>& dst, int64_t count, Compute compute,
                   const First& src0, const Second& src1)
{
    if constexpr (!std::is_class_v<First> || !std::is_class_v<Second>) {
        OnRegisters(dst, count, compute, src0, src1);
    } else if constexpr (config.scalarTensorIndex == 0) {
        OnRegisters(dst, count, compute, FirstOf<T>{src0}, src1);
    } else {
        OnRegisters(dst, count, compute, src0, FirstOf<T>{src1});
    }
}

}  // namespace aicore
