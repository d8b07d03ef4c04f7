// Cast, which converts a tensor to another type.
#pragma once

#include "aicore/vector_arguments.h"

namespace AscendC {

using aicore::isa::RoundMode;

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, int64_t count)
{
    aicore::isa::cast(dst, src, roundMode, count);
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode,
          aicore::MaskFor<T, U> mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams)
{
    aicore::isa::cast(dst, src, roundMode, mask, repeatTime, repeatParams, isSetMask);
}

// The factor of a Cast from int32_t to half, and of AddDeqRelu.
inline void SetDeqScale(half scale) { aicore::isa::set_deq_scale(static_cast<double>(scale)); }

// The other overloads serve only CastDequant.
inline void SetDeqScale(float scale, int64_t offset, bool signMode)
{
    aicore::isa::set_deq_scale(scale, offset, signMode);
}

constexpr int32_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    VdeqInfo() = default;
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* signModes)
    {
        __builtin_memcpy(vdeqScale, scales, sizeof(vdeqScale));
        __builtin_memcpy(vdeqOffset, offsets, sizeof(vdeqOffset));
        __builtin_memcpy(vdeqSignMode, signModes, sizeof(vdeqSignMode));
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

template <typename T>
void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& info)
{
    for (int index = 0; index < VDEQ_TENSOR_SIZE; index++) {
        SetDeqScale(info.vdeqScale[index], info.vdeqOffset[index], info.vdeqSignMode[index]);
        vdeq.SetValue(index, aicore::isa::read_register(aicore::isa::RegisterID::DEQ_WORD));
    }
    aicore::isa::order_pipes(aicore::isa::HardEvent::S_V);
    aicore::isa::set_deq_scale(vdeq);
}

// From int32_t it is a Cast.
#define AICORE_CAST_DEQ(Name)                                                                   \
    template <typename T, typename U, bool isVecDeq = true, bool halfBlock = true>              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count)              \
    {                                                                                           \
        if constexpr (std::is_same_v<U, int32_t>) {                                             \
            Cast(dst, src, RoundMode::CAST_NONE, count);                                        \
        } else {                                                                                \
            aicore::isa::cast_deq(dst, src, count, isVecDeq, halfBlock);                        \
        }                                                                                       \
    }                                                                                           \
    template <typename T, typename U, bool isSetMask = true, bool isVecDeq = true,              \
              bool halfBlock = true>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, aicore::MaskFor<T, U> mask, \
              int64_t repeatTime, const UnaryRepeatParams& params)                              \
    {                                                                                           \
        if constexpr (std::is_same_v<U, int32_t>) {                                             \
            Cast<T, U, isSetMask>(dst, src, RoundMode::CAST_NONE, mask, repeatTime, params);    \
        } else {                                                                                \
            aicore::isa::cast_deq(dst, src, mask, repeatTime, params, isSetMask, isVecDeq,      \
                                  halfBlock);                                                   \
        }                                                                                       \
    }
AICORE_CAST_DEQ(CastDeq)
AICORE_CAST_DEQ(CastDequant)
#undef AICORE_CAST_DEQ

}  // namespace AscendC
