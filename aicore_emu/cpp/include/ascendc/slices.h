// DataCopy of slices. The chip has no such instruction, so this is a loop of plain copies.
#pragma once

#include "aicore/fields.h"
#include "ascendc/copies.h"

namespace AscendC {

// One dimension, innermost first: runs from startIndex to endIndex, with gaps of `stride`.
// A run is burstLen blocks in the first dimension, and one index in the others.
struct SliceInfo {
    AICORE_FIELD(uint32_t, startIndex) = 0;
    AICORE_FIELD(uint32_t, endIndex) = 31;
    AICORE_FIELD(uint32_t, stride) = 0;
    AICORE_FIELD(uint32_t, burstLen) = 32;
    AICORE_FIELD(uint32_t, shapeValue) = 0;
};

}  // namespace AscendC

namespace aicore {

inline int64_t CountRuns(const AscendC::SliceInfo& slice, int64_t run)
{
    return (slice.endIndex_ - slice.startIndex_ + 1 + slice.stride_) / (run + slice.stride_);
}

// The elements from one index of that dimension to the next.
inline int64_t PitchOf(const AscendC::SliceInfo slices[], int64_t dimension)
{
    int64_t pitch = 1;
    for (int64_t inner = 0; inner < dimension; ++inner) {
        if (slices[inner].shapeValue_ == 0) {
            NotEmulated("a SliceInfo with no shapeValue", "give each its shapeValue");
        }
        pitch *= slices[inner].shapeValue_;
    }
    return pitch;
}

template <typename Dst, typename Src>
inline void CopySlices(const Dst& dst, const Src& src, const AscendC::SliceInfo to[],
                       const AscendC::SliceInfo from[], int64_t dimension)
{
    const AscendC::SliceInfo& target = to[dimension];
    const AscendC::SliceInfo& source = from[dimension];
    const int64_t run = dimension == 0 ? source.burstLen_ * 256 / BITS<typename Src::PrimType> : 1;
    const bool fits = source.burstLen_ > 0 && source.stride_ >= 0 && target.stride_ >= 0 &&
                      source.burstLen_ == target.burstLen_ &&
                      (dimension == 0 || source.burstLen_ == 1);
    if (!fits || CountRuns(source, run) != CountRuns(target, run)) {
        NotEmulated(
            "a DataCopy between slices that do not match",
            "give both sides as many runs, and one burstLen, which is 1 in outer dimensions");
    }
    for (int64_t index = 0; index < CountRuns(source, run); ++index) {
        const Dst into =
            dst[(target.startIndex_ + index * (run + target.stride_)) * PitchOf(to, dimension)];
        const Src outOf =
            src[(source.startIndex_ + index * (run + source.stride_)) * PitchOf(from, dimension)];
        if (dimension == 0) {
            AscendC::DataCopy(into, outOf, run);
        } else {
            CopySlices(into, outOf, to, from, dimension - 1);
        }
    }
}

}  // namespace aicore

namespace AscendC {

template <typename T>
inline void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                     const SliceInfo dstSlices[], const SliceInfo srcSlices[],
                     int64_t dimensions = 1)
{
    aicore::CopySlices(dst, src, dstSlices, srcSlices, dimensions - 1);
}

template <typename T>
inline void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                     const SliceInfo dstSlices[], const SliceInfo srcSlices[],
                     int64_t dimensions = 1)
{
    aicore::CopySlices(dst, src, dstSlices, srcSlices, dimensions - 1);
}

}  // namespace AscendC
