// The 950's loop mode, which repeats each copy between GM and UB in two outer loops.
#pragma once

#include "aicore/fields.h"
#include "aicore/refusals.h"

namespace AscendC {

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

// Loop 1 is the inner one. Strides are bytes, from start to start.
struct LoopModeParams {
    constexpr LoopModeParams() = default;
    constexpr LoopModeParams(int64_t size1, int64_t size2, int64_t src1, int64_t dst1, int64_t src2,
                             int64_t dst2)
        : loop1Size_(size1),
          loop2Size_(size2),
          loop1SrcStride_(src1),
          loop1DstStride_(dst1),
          loop2SrcStride_(src2),
          loop2DstStride_(dst2)
    {
    }

    AICORE_FIELD(uint32_t, loop1Size) = 0;
    AICORE_FIELD(uint32_t, loop2Size) = 0;
    AICORE_FIELD(uint64_t, loop1SrcStride) = 0;
    AICORE_FIELD(uint64_t, loop1DstStride) = 0;
    AICORE_FIELD(uint64_t, loop2SrcStride) = 0;
    AICORE_FIELD(uint64_t, loop2DstStride) = 0;
};

}  // namespace AscendC

namespace aicore {

#if __NPU_ARCH__ == 3510
constexpr AscendC::LoopModeParams ONCE = {1, 1, 0, 0, 0, 0};
inline AscendC::LoopModeParams loopModes[2] = {ONCE, ONCE};

template <typename Copy>
inline void InLoopMode(const Operand& dst, const Operand& src, Copy copy)
{
    const bool inward = src.memory == isa::Memory::GM && dst.memory == isa::Memory::UB;
    const bool outward = src.memory == isa::Memory::UB && dst.memory == isa::Memory::GM;
    const AscendC::LoopModeParams loops = inward || outward ? loopModes[inward ? 1 : 0] : ONCE;
    if (loops.loop1Size_ != 1 || loops.loop2Size_ != 1) {
        isa::repeat_copy(inward);
    }
    for (int64_t outer = 0; outer < loops.loop2Size_; ++outer) {
        for (int64_t inner = 0; inner < loops.loop1Size_; ++inner) {
            Operand to = dst;
            Operand from = src;
            to.start += 8 * (outer * loops.loop2DstStride_ + inner * loops.loop1DstStride_);
            from.start += 8 * (outer * loops.loop2SrcStride_ + inner * loops.loop1SrcStride_);
            copy(to, from);
        }
    }
}
#else
template <typename Copy>
inline void InLoopMode(const Operand& dst, const Operand& src, Copy copy)
{
    copy(dst, src);
}
#endif

}  // namespace aicore

#if __NPU_ARCH__ == 3510
namespace AscendC {

inline void SetLoopModePara(const LoopModeParams& loopParams, DataCopyMVType type)
{
    aicore::isa::set_loop_mode(type == DataCopyMVType::OUT_TO_UB, loopParams.loop1Size_,
                               loopParams.loop2Size_, loopParams.loop1SrcStride_,
                               loopParams.loop1DstStride_, loopParams.loop2SrcStride_,
                               loopParams.loop2DstStride_);
    aicore::loopModes[static_cast<int>(type)] = loopParams;
}

inline void ResetLoopModePara(DataCopyMVType type)
{
    aicore::isa::reset_loop_mode(type == DataCopyMVType::OUT_TO_UB);
    aicore::loopModes[static_cast<int>(type)] = aicore::ONCE;
}

}  // namespace AscendC
#endif
