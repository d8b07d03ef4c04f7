// Reductions: of a whole tensor, and of each repeat, block or pair.
#pragma once

#include "aicore/vector_arguments.h"

#define AICORE_REDUCE_EXTREME(Name, instruction)                                                  \
    template <typename T>                                                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
              const LocalTensor<T>& sharedTmpBuffer, int64_t count, bool calIndex = false)        \
    {                                                                                             \
        aicore::isa::instruction(dst, src, sharedTmpBuffer, count, calIndex);                     \
    }                                                                                             \
    template <typename T>                                                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                               \
              const LocalTensor<T>& sharedTmpBuffer, aicore::MaskFor<T> mask, int64_t repeatTime, \
              int64_t srcRepStride, bool calIndex = false)                                        \
    {                                                                                             \
        aicore::isa::instruction(dst, src, sharedTmpBuffer, mask, repeatTime, srcRepStride,       \
                                 calIndex);                                                       \
    }

#define AICORE_REPEAT_EXTREME(Name, instruction)                                             \
    template <typename T, bool isSetMask = true>                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, aicore::MaskFor<T> mask, \
              int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,                \
              int64_t srcRepStride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX)      \
    {                                                                                        \
        aicore::isa::instruction(dst, src, mask, repeatTime, dstRepStride, srcBlkStride,     \
                                 srcRepStride, order, isSetMask);                            \
    }

// These take repeatTime before the mask.
#define AICORE_REDUCE_GROUPS(Name, instruction)                                          \
    template <typename T, bool isSetMask = true>                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,  \
              aicore::MaskFor<T> mask, int64_t dstRepStride, int64_t srcBlkStride,       \
              int64_t srcRepStride)                                                      \
    {                                                                                    \
        aicore::isa::instruction(dst, src, repeatTime, mask, dstRepStride, srcBlkStride, \
                                 srcRepStride, isSetMask);                               \
    }

namespace aicore {

inline bool lastSumIsHalf = false;

}  // namespace aicore

namespace AscendC {

using aicore::isa::ReduceOrder;

AICORE_REDUCE_EXTREME(ReduceMax, reduce_max)
AICORE_REDUCE_EXTREME(ReduceMin, reduce_min)
AICORE_REPEAT_EXTREME(WholeReduceMax, whole_reduce_max)
AICORE_REPEAT_EXTREME(WholeReduceMin, whole_reduce_min)
AICORE_REDUCE_GROUPS(BlockReduceMax, block_reduce_max)
AICORE_REDUCE_GROUPS(BlockReduceMin, block_reduce_min)
AICORE_REDUCE_GROUPS(BlockReduceSum, block_reduce_sum)
AICORE_REDUCE_GROUPS(PairReduceSum, pair_reduce_sum)

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<T>& sharedTmpBuffer, int64_t count)
{
    if constexpr (!isSetMask && __NPU_ARCH__ == 2201) {  // the other chips ignore it
        aicore::NotEmulated("ReduceSum with isSetMask false");
    }
    aicore::lastSumIsHalf = std::is_same_v<T, half>;
    aicore::isa::reduce_sum(dst, src, sharedTmpBuffer, count);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<T>& sharedTmpBuffer, aicore::MaskFor<T> mask, int64_t repeatTime,
               int64_t srcRepStride)
{
    aicore::isa::reduce_sum(dst, src, sharedTmpBuffer, mask, repeatTime, srcRepStride);
}

template <typename T, bool isSetMask = true, typename U = T>
void WholeReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, aicore::MaskFor<T> mask,
                    int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,
                    int64_t srcRepStride)
{
    aicore::isa::whole_reduce_sum(dst, src, mask, repeatTime, dstRepStride, srcBlkStride,
                                  srcRepStride, isSetMask);
}

// dstBlkStride has no effect on a chip either.
template <typename T, bool isSetMask = true, typename U = T>
void RepeatReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, int64_t repeatTime,
                     aicore::MaskFor<T> mask, int64_t /*dstBlkStride*/, int64_t srcBlkStride,
                     int64_t dstRepStride, int64_t srcRepStride)
{
    WholeReduceSum<T, isSetMask>(dst, src, mask, repeatTime, dstRepStride, srcBlkStride,
                                 srcRepStride);
}

template <typename T>
T GetAccVal()
{
    return static_cast<T>(aicore::isa::get_acc_val());
}

// The register itself, whose low bits are those of the sum.
inline int64_t GetAccVal()
{
    return aicore::lastSumIsHalf ? __builtin_bit_cast(uint16_t, GetAccVal<half>())
                                 : __builtin_bit_cast(uint32_t, GetAccVal<float>());
}

// The index is in the bits of a T.
template <typename T>
void GetReduceMaxMinCount(T& maxMinValue, T& maxMinIndex)
{
    const auto [value, index] = aicore::isa::get_reduce_max_min_count();
    maxMinValue = static_cast<T>(value);
    __builtin_memcpy(&maxMinIndex, &index, sizeof(T));
}

template <typename T>
void GetReduceMaxMinCount(T& maxMinValue)
{
    maxMinValue = static_cast<T>(aicore::isa::get_reduce_max_min_count().value);
}

// The newer spellings, which name the operation in a template argument.
enum class ReduceType : int8_t { NONE = -1, SUM, MAX, MIN };

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::MaskFor<U> mask,
                  int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,
                  int64_t srcRepStride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX)
{
    static_assert(reduceType != ReduceType::NONE, "ReduceRepeat takes SUM, MAX or MIN");
    if constexpr (reduceType == ReduceType::SUM) {
        WholeReduceSum<U, isSetMask>(dst, src, mask, repeatTime, dstRepStride, srcBlkStride,
                                     srcRepStride);
    } else {
        constexpr auto reduce = reduceType == ReduceType::MAX ? aicore::isa::whole_reduce_max
                                                              : aicore::isa::whole_reduce_min;
        reduce(dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order,
               isSetMask);
    }
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::MaskFor<U> mask,
                     int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,
                     int64_t srcRepStride)
{
    static_assert(reduceType != ReduceType::NONE, "ReduceDataBlock takes SUM, MAX or MIN");
    constexpr auto reduce = reduceType == ReduceType::SUM   ? aicore::isa::block_reduce_sum
                            : reduceType == ReduceType::MAX ? aicore::isa::block_reduce_max
                                                            : aicore::isa::block_reduce_min;
    reduce(dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride, isSetMask);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::MaskFor<U> mask,
                    int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,
                    int64_t srcRepStride)
{
    static_assert(reduceType == ReduceType::SUM, "ReducePairElem takes only SUM");
    aicore::isa::pair_reduce_sum(dst, src, repeatTime, mask, dstRepStride, srcBlkStride,
                                 srcRepStride, isSetMask);
}

template <typename T>
T GetReduceRepeatSumSpr()
{
    return GetAccVal<T>();
}

inline int64_t GetReduceRepeatSumSpr() { return GetAccVal(); }

template <typename T, typename... Index>
void GetReduceRepeatMaxMinSpr(T& maxMinValue, Index&... maxMinIndex)
{
    GetReduceMaxMinCount<T>(maxMinValue, maxMinIndex...);
}

}  // namespace AscendC

#undef AICORE_REDUCE_EXTREME
#undef AICORE_REPEAT_EXTREME
#undef AICORE_REDUCE_GROUPS
