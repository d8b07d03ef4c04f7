// DataCopy of slices. The chip has no such instruction, so this is a loop of plain copies.
#pragma once

#include "ascendc/copies.h"

namespace AscendC {

// One dimension, innermost first: runs from startIndex to endIndex, with gaps of `stride`.
// A run is burstLen blocks in the first dimension, and one index in the others.
struct SliceInfo {
    int64_t startIndex = 0;
    int64_t endIndex = 31;
    int64_t stride = 0;
    int64_t burstLen = 32;
    int64_t shapeValue = 0;
};

}  // namespace AscendC

namespace aicore {

inline int64_t CountRuns(const AscendC::SliceInfo& slice, int64_t run)
{
    return (slice.endIndex - slice.startIndex + 1 + slice.stride) / (run + slice.stride);
}

// The elements from one index of that dimension to the next.
inline int64_t PitchOf(const AscendC::SliceInfo slices[], int64_t dimension)
{
    int64_t pitch = 1;
    for (int64_t inner = 0; inner < dimension; ++inner) {
        if (slices[inner].shapeValue == 0) {
            NotEmulated("a SliceInfo with no shapeValue", "give each its shapeValue");
        }
        pitch *= slices[inner].shapeValue;
    }
    return pitch;
}

template <typename Dst, typename Src>
inline void CopySlices(const Dst& dst, const Src& src, const AscendC::SliceInfo to[],
                       const AscendC::SliceInfo from[], int64_t dimension)
{
    const AscendC::SliceInfo& target = to[dimension];
    const AscendC::SliceInfo& source = from[dimension];
    const int64_t run = dimension == 0 ? source.burstLen * 256 / BITS<typename Src::PrimType> : 1;
    const bool fits = source.burstLen > 0 && source.stride >= 0 && target.stride >= 0 &&
                      source.burstLen == target.burstLen &&
                      (dimension == 0 || source.burstLen == 1);
    if (!fits || CountRuns(source, run) != CountRuns(target, run)) {
        NotEmulated(
            "a DataCopy between slices that do not match",
            "give both sides as many runs, and one burstLen, which is 1 in outer dimensions");
    }
    for (int64_t index = 0; index < CountRuns(source, run); ++index) {
        const Dst into =
            dst[(target.startIndex + index * (run + target.stride)) * PitchOf(to, dimension)];
        const Src outOf =
            src[(source.startIndex + index * (run + source.stride)) * PitchOf(from, dimension)];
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
