// The names that loads and stores had under MicroAPI.
#pragma once

#include "ascendc/registers/scattered.h"
#include "ascendc/registers/stores.h"
#include "ascendc/registers/unaligned.h"

namespace aicore {

// Tells loads, which start with a register, from stores, and both from the calls on tensors.
template <bool loads, typename First, typename... Rest>
using IfTransfer = std::enable_if_t<loads != std::is_pointer_v<std::decay_t<First>> &&
                                        (!loads || (std::is_pointer_v<std::decay_t<Rest>> || ...)),
                                    int>;

}  // namespace aicore

// The earlier name passes on its element type, if one is given, and its options.
#define AICORE_EARLIER_NAME(Earlier, Later, loads)                                         \
    template <typename T = DefaultType, auto... options, typename First, typename... Rest, \
              aicore::IfTransfer<loads, First, Rest...> = 0>                               \
    inline void Earlier(First&& first, Rest&&... rest)                                     \
    {                                                                                      \
        if constexpr (std::is_same_v<T, DefaultType> && sizeof...(options) == 0) {         \
            Later(first, rest...);                                                         \
        } else {                                                                           \
            Later<T, options...>(first, rest...);                                          \
        }                                                                                  \
    }

namespace AscendC::Reg {

AICORE_EARLIER_NAME(DataCopy, LoadAlign, true)
AICORE_EARLIER_NAME(DataCopy, StoreAlign, false)
AICORE_EARLIER_NAME(DataCopyUnAlign, LoadUnAlign, true)
AICORE_EARLIER_NAME(DataCopyUnAlign, StoreUnAlign, false)
AICORE_EARLIER_NAME(DataCopyUnAlignPre, LoadUnAlignPre, true)
AICORE_EARLIER_NAME(DataCopyUnAlignPost, StoreUnAlignPost, false)
AICORE_EARLIER_NAME(DataCopyGatherB, GatherB, true)

template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename T3,
          typename T4>
inline void DataCopyGather(T3& dstReg, __ubuf__ T1* baseAddr, const T4& index, const MaskReg& mask)
{
    Gather(dstReg, baseAddr, index, mask);
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
inline void DataCopyScatter(__ubuf__ T* baseAddr, const S& srcReg, const V& index,
                            const MaskReg& mask)
{
    Scatter(baseAddr, srcReg, index, mask);
}

template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
inline void GatherMask(U& dstReg, const U& srcReg, const MaskReg& mask)
{
    Squeeze<T, store>(dstReg, srcReg, mask);
}

}  // namespace AscendC::Reg

#undef AICORE_EARLIER_NAME
