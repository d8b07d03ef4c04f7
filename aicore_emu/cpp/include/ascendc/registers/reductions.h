// Reductions, running totals and histograms within one register.
#pragma once

#include "ascendc/registers/arithmetic.h"
#include "ascendc/vector_reduce.h"

namespace AscendC::Reg {

using aicore::reg::HistogramsBinType;
using aicore::reg::HistogramsType;
using AscendC::ReduceType;

enum class PairReduce : uint8_t { SUM };

// Each has one spelling with a single element type, and one with two.
#define AICORE_REG_REDUCE(Name, name)                                                            \
    template <ReduceType type = ReduceType::SUM, typename T = DefaultType,                       \
              typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, \
              typename V>                                                                        \
    inline void Name(S& dstReg, const V& srcReg, const MaskReg& mask)                            \
    {                                                                                            \
        static_assert(type != ReduceType::NONE, #Name " takes SUM, MAX or MIN");                 \
        aicore::reg::name(dstReg, aicore::Numbers(srcReg), mask,                                 \
                          static_cast<aicore::reg::ReduceType>(type), mode);                     \
    }                                                                                            \
    template <ReduceType type, typename T, MaskMergeMode mode, typename U>                       \
    inline void Name(U& dstReg, const U& srcReg, const MaskReg& mask)                            \
    {                                                                                            \
        Name<type, T, T, mode>(dstReg, srcReg, mask);                                            \
    }
AICORE_REG_REDUCE(Reduce, reduce)
AICORE_REG_REDUCE(ReduceDataBlock, reduce_data_block)
#undef AICORE_REG_REDUCE

#define AICORE_REG_OLD_REDUCE(Name, NewName, type)                                 \
    template <typename T = DefaultType, typename U = DefaultType,                  \
              MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V> \
    inline void Name(S& dstReg, const V& srcReg, const MaskReg& mask)              \
    {                                                                              \
        NewName<ReduceType::type, T, U, mode>(dstReg, srcReg, mask);               \
    }                                                                              \
    template <typename T, MaskMergeMode mode, typename U>                          \
    inline void Name(U& dstReg, const U& srcReg, const MaskReg& mask)              \
    {                                                                              \
        NewName<ReduceType::type, T, T, mode>(dstReg, srcReg, mask);               \
    }
AICORE_REG_OLD_REDUCE(ReduceSum, Reduce, SUM)
AICORE_REG_OLD_REDUCE(ReduceMax, Reduce, MAX)
AICORE_REG_OLD_REDUCE(ReduceMin, Reduce, MIN)
AICORE_REG_OLD_REDUCE(ReduceSumWithDataBlock, ReduceDataBlock, SUM)
AICORE_REG_OLD_REDUCE(ReduceMaxWithDataBlock, ReduceDataBlock, MAX)
AICORE_REG_OLD_REDUCE(ReduceMinWithDataBlock, ReduceDataBlock, MIN)
#undef AICORE_REG_OLD_REDUCE

template <PairReduce type = PairReduce::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
inline void PairReduceElem(U& dstReg, const U& srcReg, const MaskReg& mask)
{
    aicore::reg::pair_reduce_elem(dstReg, srcReg, mask, mode);
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
inline void PairReduceSum(U& dstReg, const U& srcReg, const MaskReg& mask)
{
    aicore::reg::pair_reduce_elem(dstReg, srcReg, mask, mode);
}

template <typename T = DefaultType, typename U>
inline void Unsqueeze(U& dstReg, const MaskReg& mask)
{
    aicore::reg::unsqueeze(dstReg, mask);
}

template <typename T = DefaultType, typename U>
inline void PrefixSum(U& dstReg, const MaskReg& mask)
{
    aicore::reg::unsqueeze(dstReg, mask);
}

template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType mode,
          HistogramsType type, typename S, typename V>
inline void Histograms(V& dstReg, const S& srcReg, const MaskReg& mask)
{
    aicore::reg::histograms(dstReg, srcReg, mask, mode, type);
}

}  // namespace AscendC::Reg
