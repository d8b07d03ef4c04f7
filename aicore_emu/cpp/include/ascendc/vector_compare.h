// Comparisons, which give a bit for each lane, and Select, which picks by such bits.
#pragma once

#include "aicore/vector_arguments.h"
#include "ascendc/raw_choices.h"

namespace aicore {

// The mode that gives the same bit with the sources swapped.
constexpr isa::CMPMODE Mirrored(isa::CMPMODE mode)
{
    using isa::CMPMODE;
    switch (mode) {
        case CMPMODE::LT:
            return CMPMODE::GT;
        case CMPMODE::GT:
            return CMPMODE::LT;
        case CMPMODE::LE:
            return CMPMODE::GE;
        case CMPMODE::GE:
            return CMPMODE::LE;
        default:
            return mode;
    }
}

// Compares takes its scalar on either side.
template <typename T, typename Scalar, typename... Extent>
inline void CompareWithScalar(const Operand& dst, const AscendC::LocalTensor<T>& src,
                              const Scalar& scalar, isa::CMPMODE mode, const Extent&... extent)
{
    if constexpr (std::is_class_v<Scalar>) {
        NotEmulated("Compares with its scalar in a tensor");
    } else {
        isa::compare_scalar(dst, src, NumberOf(static_cast<ScalarFor<T>>(scalar)), mode, extent...);
    }
}

// The reference lists only unsigned masks, but a build for a chip takes the int8_t of a Compare
// too.
template <typename U>
inline Operand MaskBits(Operand bits)
{
    if constexpr (std::is_integral_v<U>) {
        bits.dtype = UnsignedDType<U>();
    }
    return bits;
}

template <typename T, typename First, typename Second, typename... Extent>
inline void SelectFrom(const Operand& dst, const Operand& bits, const First& src0,
                       const Second& src1, isa::SelMode mode, const Extent&... extent)
{
    if constexpr (!std::is_class_v<First>) {
        NotEmulated("Select with the scalar first");
    } else if constexpr (!std::is_class_v<Second>) {
        isa::select(dst, bits, src0, NumberOf(static_cast<ScalarFor<T>>(src1)), mode, extent...);
    } else if (__NPU_ARCH__ == 3510 && mode == isa::SelMode::VSEL_TENSOR_SCALAR_MODE) {
        NotEmulated("Select with its scalar in a tensor");
    } else {
        isa::select(dst, bits, src0, src1, mode, extent...);
    }
}

}  // namespace aicore

namespace AscendC {

using aicore::isa::CMPMODE;
using SELMODE = aicore::isa::SelMode;

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, int64_t count)
{
    aicore::isa::compare(dst, src0, src1, cmpMode, count);
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, aicore::MaskFor<T> mask, int64_t repeatTime,
             const BinaryRepeatParams& repeatParams)
{
    aicore::isa::compare(dst, src0, src1, cmpMode, mask, repeatTime, repeatParams, isSetMask);
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             aicore::MaskFor<T> mask, const BinaryRepeatParams& repeatParams)
{
    aicore::isa::compare(src0, src1, cmpMode, mask, repeatParams, isSetMask);
}

template <typename T, typename U>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src0,
                   aicore::ScalarFor<T> src1Scalar, CMPMODE cmpMode, int64_t count)
{
    aicore::CompareWithScalar(dst, src0, src1Scalar, cmpMode, count);
}

template <typename T, typename U, bool isSetMask = true>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& src0,
                   aicore::ScalarFor<T> src1Scalar, CMPMODE cmpMode, aicore::MaskFor<T> mask,
                   int64_t repeatTime, const UnaryRepeatParams& repeatParams)
{
    aicore::CompareWithScalar(dst, src0, src1Scalar, cmpMode, mask, repeatTime, repeatParams,
                              isSetMask);
}

// The newer spelling, with the 950's template arguments.
template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename U, typename Scalar>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Scalar& src1,
              CMPMODE cmpMode, int64_t count)
{
    aicore::CompareWithScalar(dst, src0, src1, cmpMode, count);
}

template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename U, typename Scalar>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Scalar& src1,
              CMPMODE cmpMode, aicore::MaskFor<T> mask, int64_t repeatTime,
              const UnaryRepeatParams& repeatParams)
{
    aicore::CompareWithScalar(dst, src0, src1, cmpMode, mask, repeatTime, repeatParams, isSetMask);
}

template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename U>
void Compares(const LocalTensor<U>& dst, aicore::ScalarFor<T> src0, const LocalTensor<T>& src1,
              CMPMODE cmpMode, int64_t count)
{
    aicore::CompareWithScalar(dst, src1, src0, aicore::Mirrored(cmpMode), count);
}

template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename U>
void Compares(const LocalTensor<U>& dst, aicore::ScalarFor<T> src0, const LocalTensor<T>& src1,
              CMPMODE cmpMode, aicore::MaskFor<T> mask, int64_t repeatTime,
              const UnaryRepeatParams& repeatParams)
{
    aicore::CompareWithScalar(dst, src1, src0, aicore::Mirrored(cmpMode), mask, repeatTime,
                              repeatParams, isSetMask);
}

template <typename = BinaryDefaultType, typename = BinaryDefaultType,
          const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename U, typename First,
          typename Second>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const First& src0,
            const Second& src1, SELMODE selMode, int64_t count)
{
    aicore::SelectFrom<T>(dst, aicore::MaskBits<U>(selMask), src0, src1, selMode, count);
}

template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& = DEFAULT_BINARY_CONFIG, typename T, typename U, typename First,
          typename Second>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const First& src0,
            const Second& src1, SELMODE selMode, aicore::MaskFor<T> mask, int64_t repeatTime,
            const BinaryRepeatParams& repeatParams)
{
    aicore::SelectFrom<T>(dst, aicore::MaskBits<U>(selMask), src0, src1, selMode, mask, repeatTime,
                          repeatParams, isSetMask);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            int64_t repeatTime, const BinaryRepeatParams& repeatParams)
{
    aicore::isa::select(dst, aicore::MaskBits<U>(selMask), src0, repeatTime, repeatParams);
}

template <typename T, SELMODE selMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            int64_t repeatTime, const BinaryRepeatParams& repeatParams)
{
    if constexpr (selMode == SELMODE::VSEL_TENSOR_TENSOR_MODE) {
        aicore::SelectByAddress(dst, src0, src1, repeatTime, repeatParams);
    } else {
        aicore::isa::select(dst, src0, src1, repeatTime, repeatParams, selMode);
    }
}

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst)
{
    aicore::isa::get_cmp_mask(dst);
}

template <typename T>
void SetCmpMask(const LocalTensor<T>& src)
{
    aicore::isa::set_cmp_mask(src);
}

}  // namespace AscendC
