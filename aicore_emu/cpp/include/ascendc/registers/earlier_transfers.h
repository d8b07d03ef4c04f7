// The names that loads and stores had under MicroAPI.
#pragma once

#include "ascendc/registers/scattered.h"
#include "ascendc/registers/stores.h"
#include "ascendc/registers/unaligned.h"

namespace aicore {

template <typename First>
constexpr bool IS_LOAD = !std::is_pointer_v<std::decay_t<First>>;

// Keeps these from the calls on tensors that share their names.
template <typename... Args>
using IfAnyPointer = std::enable_if_t<(std::is_pointer_v<std::decay_t<Args>> || ...)>;

}  // namespace aicore

// The earlier name passes on its element type, if one is given, and its options.
#define AICORE_PASS_ON(Later, ...)                  \
    if constexpr (std::is_same_v<T, DefaultType>) { \
        Later(__VA_ARGS__);                         \
    } else {                                        \
        Later<T, options...>(__VA_ARGS__);          \
    }
#define AICORE_EARLIER_NAME(Earlier, Load, Store)                                          \
    template <typename T = DefaultType, auto... options, typename First, typename... Rest, \
              typename = aicore::IfAnyPointer<First, Rest...>>                             \
    inline void Earlier(First&& first, Rest&&... rest)                                     \
    {                                                                                      \
        if constexpr (aicore::IS_LOAD<First>) {                                            \
            AICORE_PASS_ON(Load, first, rest...)                                           \
        } else {                                                                           \
            AICORE_PASS_ON(Store, first, rest...)                                          \
        }                                                                                  \
    }

namespace AscendC::Reg {

AICORE_EARLIER_NAME(DataCopy, LoadAlign, StoreAlign)
AICORE_EARLIER_NAME(DataCopyUnAlign, LoadUnAlign, StoreUnAlign)
AICORE_EARLIER_NAME(DataCopyUnAlignPre, LoadUnAlignPre, LoadUnAlignPre)
AICORE_EARLIER_NAME(DataCopyUnAlignPost, StoreUnAlignPost, StoreUnAlignPost)
AICORE_EARLIER_NAME(DataCopyGatherB, GatherB, GatherB)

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
#undef AICORE_PASS_ON
