// The masks, scalars and strides that all vector calls take.
#pragma once

#include <type_traits>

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

// The widest operand decides how many lanes a repeat has.
template <typename T, typename U = T>
using MaskFor = LaneMask<(sizeof(ScalarFor<T>) > sizeof(ScalarFor<U>) ? sizeof(ScalarFor<T>)
                                                                      : sizeof(ScalarFor<U>))>;

}  // namespace aicore

namespace AscendC {

using aicore::isa::BinaryRepeatParams;
using aicore::isa::UnaryRepeatParams;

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
