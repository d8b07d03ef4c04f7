// The masks, scalars and strides that all vector calls take.
#pragma once

#include <type_traits>

#include "aicore/fields.h"
#include "aicore/refusals.h"
#include "aicore/types.h"
#include "ascendc/tensors.h"

namespace aicore {

// A number of lanes, or an array with a bit for each lane. One overload thus serves both.
template <size_t laneSize>
struct LaneMask : isa::Mask {
    LaneMask(uint64_t lanes) : Mask(MaskOf(lanes)) {}  // NOLINT(google-explicit-constructor)

    // A repeat of 64 lanes or fewer may come with only one word.
    template <typename Words, typename = std::enable_if_t<std::is_pointer_v<std::decay_t<Words>>>>
    LaneMask(const Words& bits)  // NOLINT(google-explicit-constructor)
        : Mask(ToWord(bits[0]), laneSize < 4 || std::extent_v<Words> > 1 ? ToWord(bits[1]) : 0, 1)
    {
    }
};

// A scalar that is converted to the element type of a tensor.
template <typename T>
using ScalarFor = typename AscendC::LocalTensor<T>::PrimType;

// The library takes a scratch, and a source that has no count, to be as long as GetSize says.
template <typename T>
Operand Sized(const AscendC::LocalTensor<T>& tensor)
{
    Operand operand = tensor;
    if (const int64_t size = tensor.GetSize()) {  // it is 0 for a view from past a SetSize
        operand.stop = operand.start + size * BITS<ScalarFor<T>>;
    }
    return operand;
}

// The widest operand decides how many lanes a repeat has.
template <typename T, typename U = T>
using MaskFor = LaneMask<(sizeof(ScalarFor<T>) > sizeof(ScalarFor<U>) ? sizeof(ScalarFor<T>)
                                                                      : sizeof(ScalarFor<U>))>;

}  // namespace aicore

namespace AscendC {

struct BinaryRepeatParams : aicore::isa::BinaryRepeatParams {
    using Bound = aicore::isa::BinaryRepeatParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint8_t, dstBlkStride);
    AICORE_BOUND_FIELD(uint8_t, src0BlkStride);
    AICORE_BOUND_FIELD(uint8_t, src1BlkStride);
    AICORE_BOUND_FIELD(uint8_t, dstRepStride);
    AICORE_BOUND_FIELD(uint8_t, src0RepStride);
    AICORE_BOUND_FIELD(uint8_t, src1RepStride);
};

struct UnaryRepeatParams : aicore::isa::UnaryRepeatParams {
    using Bound = aicore::isa::UnaryRepeatParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint16_t, dstBlkStride);
    AICORE_BOUND_FIELD(uint16_t, srcBlkStride);
    AICORE_BOUND_FIELD(uint8_t, dstRepStride);
    AICORE_BOUND_FIELD(uint8_t, srcRepStride);
};

// What a call takes as its mask when isSetMask is false.
inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

// The 950's calls with a scalar take it on either side, and deduce their types.
struct BinaryDefaultType {};
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;

}  // namespace AscendC
