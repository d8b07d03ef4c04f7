// The registers that later instructions obey: the mask, atomic copies and saturation.
#pragma once

#include "aicore/types.h"
#include "ascendc/constants.h"
#include "ascendc/loop_mode.h"

namespace aicore {

// How many elements the last GatherMask or vreducev2 kept.
inline int64_t keptByReduce = 0;

}  // namespace aicore

// The compiler's own spellings.
using aicore::isa::set_atomic_none;
using aicore::isa::set_mask_count;
using aicore::isa::set_mask_norm;
using aicore::isa::set_vector_mask;

namespace AscendC {

using aicore::isa::SaturationMode;

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() { aicore::isa::reset_mask(); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow)
{
    set_vector_mask(static_cast<int64_t>(maskHigh), static_cast<int64_t>(maskLow));
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int64_t len)
{
    if constexpr (mode == MaskMode::COUNTER) {
        set_vector_mask(0, len);
    } else {
        set_vector_mask(len);
    }
}

template <typename T>
void SetAtomicAdd()
{
    aicore::isa::set_atomic_add(aicore::DTypeOf<T>());
}

template <typename T>
void SetAtomicMax()
{
    aicore::isa::set_atomic_max(aicore::DTypeOf<T>());
}

template <typename T>
void SetAtomicMin()
{
    aicore::isa::set_atomic_min(aicore::DTypeOf<T>());
}

template <typename T>
void SetAtomicType()
{
    aicore::isa::set_atomic_type(aicore::DTypeOf<T>());
}

inline void SetAtomicNone() { set_atomic_none(); }
inline void DisableDmaAtomic() { set_atomic_none(); }

template <SaturationMode mode>
void SetSaturationFlag(bool enable)
{
    aicore::isa::set_saturation_flag(mode, enable);
}

template <SaturationMode mode>
bool GetSaturationFlag()
{
    return aicore::isa::get_saturation_flag(mode) != 0;
}

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value)
{
    aicore::isa::set_ctrl_spr(startBit, endBit, value);
}

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr()
{
    return aicore::isa::get_ctrl_spr(startBit, endBit);
}

inline void InitSocState()
{
    SetAtomicNone();
#if __NPU_ARCH__ != 2002
    SetMaskNorm();
    ResetMask();
#endif
#if __NPU_ARCH__ == 3510
    aicore::isa::set_deq_scale(1);
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
    ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
    SetSaturationFlag<SaturationMode::CAST>(true);
#endif
}

// Undocumented, but common in published kernels.
class AscendCUtils {
public:
    template <typename T, bool isSetMask = true>
    static void SetMask(uint64_t maskHigh, uint64_t maskLow)
    {
        if constexpr (isSetMask) {
            SetVectorMask<T>(maskHigh, maskLow);
        }
    }

    template <typename T, bool isSetMask = true>
    static void SetMask(int64_t len)
    {
        if constexpr (isSetMask) {
            SetVectorMask<T>(len);
        }
    }

    static void ResetMask() { AscendC::ResetMask(); }
    static int64_t GetRsvdCnt() { return aicore::keptByReduce; }
    static void SetOverflow(int64_t ctrlValue) { aicore::isa::set_overflow(ctrlValue); }
    static constexpr int32_t GetBitSize(int32_t byteSize) { return 8 * byteSize; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t dtypeSize) { return GetC0Size() / dtypeSize; }
};

}  // namespace AscendC
