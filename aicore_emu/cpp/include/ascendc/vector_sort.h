// The instructions that sort and merge records, and the 310P's for region proposals.
#pragma once

#include "aicore/fields.h"
#include "aicore/vector_arguments.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& src1, const LocalTensor<T>& src2,
                   const LocalTensor<T>& src3, const LocalTensor<T>& src4)
        : src1(src1), src2(src2), src3(src3), src4(src4)
    {
    }

    [[nodiscard]] aicore::isa::MrgSortSrcList Bound() const { return {src1, src2, src3, src4}; }

    LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
    MrgSort4Info() = default;
    MrgSort4Info(const uint16_t* lengths, bool ifExhaustedSuspension, int64_t validBit,
                 int64_t repeatTimes)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(ifExhaustedSuspension),
          validBit_(validBit),
          repeatTimes_(repeatTimes)
    {
    }

    [[nodiscard]] aicore::isa::MrgSort4Info Bound() const
    {
        return {{{elementLengths[0], elementLengths[1], elementLengths[2], elementLengths[3]}},
                ifExhaustedSuspension,
                validBit_,
                repeatTimes_};
    }

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    AICORE_FIELD(uint16_t, validBit) = 0;
    AICORE_FIELD(uint8_t, repeatTimes) = 1;
};

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
            const LocalTensor<uint32_t>& src1, int64_t repeatTime)
{
    aicore::isa::sort32(dst, src0, src1, repeatTime);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params)
{
    aicore::isa::mrg_sort(dst, src.Bound(), params.Bound());
}

template <typename T>
void MrgSort4(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params)
{
    aicore::isa::mrg_sort4(dst, src.Bound(), params.Bound());
}

inline void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4)
{
    const auto counts = aicore::isa::get_mrg_sort_result();
    list1 = counts.items[0];
    list2 = counts.items[1];
    list3 = counts.items[2];
    list4 = counts.items[3];
}

template <typename T>
void RpSort16(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime)
{
    aicore::isa::rp_sort16(dst, src, repeatTime);
}

template <typename T>
void ProposalConcat(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,
                    int64_t modeNumber)
{
    aicore::isa::proposal_concat(dst, src, repeatTime, modeNumber);
}

template <typename T>
void ProposalExtract(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime,
                     int64_t modeNumber)
{
    aicore::isa::proposal_extract(dst, src, repeatTime, modeNumber);
}

}  // namespace AscendC
