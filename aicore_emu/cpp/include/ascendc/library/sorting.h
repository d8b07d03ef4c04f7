// Sorting, and the k best of each row.
#pragma once

#include "aicore/fields.h"
#include "aicore/sort_options.h"
#include "ascendc/vector_sort.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

struct TopKInfo : aicore::isa::TopKInfo {
    using Bound = aicore::isa::TopKInfo;
    using Bound::Bound;
    AICORE_BOUND_FIELD(int32_t, outter);
    AICORE_BOUND_FIELD(int32_t, inner);
    AICORE_BOUND_FIELD(int32_t, n);
};

inline constexpr TopKConfig defaultTopKConfig;

template <typename T>
uint32_t GetSortLen(int64_t elemCount)
{
    return aicore::isa::adv::get_sort_len(elemCount, aicore::DTypeOf<T>());
}

template <typename T>
uint32_t GetSortOffset(int64_t elemOffset)
{
    return aicore::isa::adv::get_sort_offset(elemOffset, aicore::DTypeOf<T>());
}

template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& tmp,
            int64_t repeatTime)
{
#ifndef __DAV_CUBE__
    concat = LocalTensor<T>(aicore::isa::adv::concat(src, tmp, repeatTime));
#endif
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat,
          const LocalTensor<uint32_t>& index, const LocalTensor<T>& tmp, int64_t repeatTime)
{
    aicore::isa::adv::sort(dst, concat, index, tmp, repeatTime, isFullSort);
}

template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex,
             const LocalTensor<T>& sorted, int64_t repeatTime)
{
    aicore::isa::adv::extract(dstValue, dstIndex, sorted, repeatTime);
}

// The library's spelling, for every chip.
template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList,
             const uint16_t* elementCountList, uint32_t* sortedNum, int64_t validBit,
             int64_t repeatTime)
{
    const MrgSort4Info params(elementCountList, isExhaustedSuspension, validBit, repeatTime);
    if constexpr (__NPU_ARCH__ == 2002) {
        MrgSort4(dst, sortList, params);
    } else {
        MrgSort(dst, sortList, params);
    }
    if constexpr (isExhaustedSuspension) {
        const auto counts = aicore::isa::get_mrg_sort_result();
        for (int list = 0; list < MRG_SORT_ELEMENT_LEN; list++) {
            sortedNum[list] = counts.items[list];
        }
    }
}

// The tiling is not read: all that it holds follows from the other arguments.
template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode topkMode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>
void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,
          const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,
          const LocalTensor<bool>& finish, const LocalTensor<uint8_t>& tmp, int64_t k,
          const tiling::TopkTiling& /*tiling*/, const TopKInfo& topKInfo, bool isLargest = true)
{
    if constexpr (config.algo != TopKAlgo::MERGE_SORT) {
        aicore::NotEmulated("TopK with RADIX_SELECT");
    }
    if constexpr (config.order != TopKOrder::UNSET) {
        isLargest = config.order == TopKOrder::LARGEST;
    }
    const auto given = [](bool isGiven, const aicore::Operand& tensor) {
        return isGiven ? tensor : aicore::isa::SPARE_UB;
    };
    aicore::isa::adv::top_k(dstValue, dstIndex, src, k, topKInfo, isLargest,
                            given(isInitIndex, srcIndex), given(isHasfinish, finish),
                            aicore::Sized(tmp), static_cast<aicore::isa::TopKMode>(topkMode));
}

template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode topkMode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig>
void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,
          const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,
          const LocalTensor<bool>& finish, int64_t k, const tiling::TopkTiling& tiling,
          const TopKInfo& topKInfo, bool isLargest = true)
{
    TopK<T, isInitIndex, isHasfinish, isReuseSrc, topkMode, config>(
        dstValue, dstIndex, src, srcIndex, finish, LocalTensor<uint8_t>(aicore::isa::SPARE_UB), k,
        tiling, topKInfo, isLargest);
}

}  // namespace AscendC
