// Vector functions, and their barriers.
#pragma once

#include "ascendc/registers/types.h"

#define __VEC_SCOPE__ if (const aicore::VectorFunction aicoreScope; true)

template <auto function, typename... Args>
inline void asc_vf_call(Args&&... args)
{
    const aicore::VectorFunction scope;
    function(args...);
}

namespace AscendC {

using ::asc_vf_call;

template <auto function, typename... Args>
inline void VF_CALL(Args&&... args)
{
    asc_vf_call<function>(args...);
}

namespace Reg {

using aicore::reg::MemType;

template <MemType src, MemType dst>
inline void LocalMemBar()
{
    aicore::reg::local_mem_bar(src, dst);
}

}  // namespace Reg
}  // namespace AscendC
