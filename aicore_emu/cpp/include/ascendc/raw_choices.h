// The compiler's own instructions that compare, select and gather, on raw pointers.
#pragma once

#include "aicore/vector_arguments.h"
#include "ascendc/modes.h"
#include "ascendc/raw_copies.h"

namespace aicore {

// The bits of this mode lie at the address that the compare mask holds.
inline void SelectByAddress(const Operand& dst, const Operand& src0, const Operand& src1,
                            int64_t repeats, const isa::BinaryRepeatParams& strides)
{
    const int64_t address = isa::read_register(isa::RegisterID::COMPARE_MASK);
    isa::select_by_address(dst, OperandAt(Memory::UB, address, DType::uint8), src0, src1, repeats,
                           strides);
}

}  // namespace aicore

#define AICORE_RAW_COMPARISONS(suffix, mode)                                                      \
    template <typename T>                                                                         \
    void vcmp_##suffix(const __ubuf__ T* src0, const __ubuf__ T* src1, int64_t repeats,           \
                       int64_t dstBlock, int64_t src0Block, int64_t src1Block, int64_t dstRepeat, \
                       int64_t src0Repeat, int64_t src1Repeat)                                    \
    {                                                                                             \
        if (repeats != 1) {                                                                       \
            aicore::NotEmulated("vcmp with other than one repeat");                               \
        }                                                                                         \
        aicore::isa::compare(aicore::Pointee<T>(src0), aicore::Pointee<T>(src1),                  \
                             aicore::isa::CMPMODE::mode, aicore::MaskOf(0),                       \
                             {dstBlock, src0Block, src1Block, dstRepeat, src0Repeat, src1Repeat}, \
                             false);                                                              \
    }                                                                                             \
    template <typename T>                                                                         \
    void vcmpv_##suffix(__ubuf__ void* dst, const __ubuf__ T* src0, const __ubuf__ T* src1,       \
                        int64_t repeats, int64_t dstBlock, int64_t src0Block, int64_t src1Block,  \
                        int64_t dstRepeat, int64_t src0Repeat, int64_t src1Repeat)                \
    {                                                                                             \
        aicore::isa::compare(                                                                     \
            aicore::Pointee<uint8_t>(dst), aicore::Pointee<T>(src0), aicore::Pointee<T>(src1),    \
            aicore::isa::CMPMODE::mode, aicore::MaskOf(0), repeats,                               \
            {dstBlock, src0Block, src1Block, dstRepeat, src0Repeat, src1Repeat}, false);          \
    }                                                                                             \
    template <typename T>                                                                         \
    void vcmpvs_##suffix(__ubuf__ void* dst, const __ubuf__ T* src, aicore::ScalarFor<T> scalar,  \
                         int64_t repeats, int64_t dstBlock, int64_t srcBlock, int64_t dstRepeat,  \
                         int64_t srcRepeat)                                                       \
    {                                                                                             \
        aicore::isa::compare_scalar(aicore::Pointee<uint8_t>(dst), aicore::Pointee<T>(src),       \
                                    aicore::NumberOf(scalar), aicore::isa::CMPMODE::mode,         \
                                    aicore::MaskOf(0), repeats,                                   \
                                    {dstBlock, srcBlock, dstRepeat, srcRepeat}, false);           \
    }
AICORE_RAW_COMPARISONS(eq, EQ)
AICORE_RAW_COMPARISONS(ge, GE)
AICORE_RAW_COMPARISONS(gt, GT)
AICORE_RAW_COMPARISONS(le, LE)
AICORE_RAW_COMPARISONS(lt, LT)
AICORE_RAW_COMPARISONS(ne, NE)
#undef AICORE_RAW_COMPARISONS

inline void set_cmpmask(const __ubuf__ void* src)
{
    aicore::isa::set_cmp_mask(aicore::Pointee<uint8_t>(src));
}

inline void get_cmpmask(__ubuf__ void* dst)
{
    aicore::isa::get_cmp_mask(aicore::Pointee<uint8_t>(dst));
}

// In the mode with a scalar, that is in the compare mask, and src1 holds the bits.
template <typename T>
void vsel(__ubuf__ T* dst, const __ubuf__ T* src0, const __ubuf__ void* src1, int64_t repeats,
          int64_t dstBlock, int64_t src0Block, int64_t src1Block, int64_t dstRepeat,
          int64_t src0Repeat, int64_t src1Repeat, int64_t mode = 0)
{
    using aicore::Pointee;
    using aicore::isa::SelMode;
    const aicore::isa::BinaryRepeatParams strides(dstBlock, src0Block, src1Block, dstRepeat,
                                                  src0Repeat, src1Repeat);
    switch (static_cast<SelMode>(mode)) {
        case SelMode::VSEL_CMPMASK_SPR:
            return aicore::isa::select(Pointee<T>(dst), Pointee<T>(src0), Pointee<T>(src1), repeats,
                                       strides, SelMode::VSEL_CMPMASK_SPR);
        case SelMode::VSEL_TENSOR_SCALAR_MODE:
            return aicore::isa::select(Pointee<T>(dst), Pointee<uint8_t>(src1), Pointee<T>(src0),
                                       repeats, strides);
        case SelMode::VSEL_TENSOR_TENSOR_MODE:
            return aicore::SelectByAddress(Pointee<T>(dst), Pointee<T>(src0), Pointee<T>(src1),
                                           repeats, strides);
    }
    aicore_fail("the mode of vsel is %ld, and the chip has 0, 1 and 2", mode);
}

// The offsets count from `base`, an address in UB.
template <typename T>
void vgather(__ubuf__ T* dst, const __ubuf__ uint32_t* offsets, uint64_t base, int64_t dstRepeat,
             int64_t repeats)
{
    const uint64_t inBlock = base % AscendC::ONE_BLK_SIZE;
    aicore::isa::gather(aicore::Pointee<T>(dst),
                        aicore::OperandAt(aicore::Memory::UB, base - inBlock, aicore::DTypeOf<T>()),
                        aicore::Pointee<uint32_t>(offsets), inBlock, aicore::MaskOf(0), repeats,
                        dstRepeat, false);
}

template <typename T>
void vgatherb(__ubuf__ T* dst, const __ubuf__ uint32_t* offsets, uint64_t base, int64_t dstRepeat,
              int64_t dstBlock, int64_t repeats)
{
    aicore::isa::gatherb(aicore::Pointee<T>(dst),
                         aicore::OperandAt(aicore::Memory::UB, base, aicore::DTypeOf<T>()),
                         aicore::Pointee<uint32_t>(offsets), repeats, {dstBlock, dstRepeat});
}

// GatherMask. With pattern 0, src1 holds the bits. Unlike GatherMask, it leaves the mask as it was.
template <typename T>
void vreducev2(__ubuf__ T* dst, const __ubuf__ T* src0, const __ubuf__ T* src1, int64_t repeats,
               int64_t src0Block, int64_t pattern, int64_t src0Repeat, int64_t src1Repeat)
{
    const int64_t count = aicore::isa::read_register(aicore::isa::RegisterID::MASK_COUNT);
    const auto pack = [&](const auto& kept) {
        return aicore::isa::gather_mask(aicore::Pointee<T>(dst), aicore::Pointee<T>(src0), kept,
                                        count >= 0, count >= 0 ? count : 0,
                                        {src0Block, repeats, src0Repeat, src1Repeat});
    };
    aicore::keptByReduce = pattern == 0 ? pack(aicore::Pointee<T>(src1)) : pack(pattern);
    if (count >= 0) {
        aicore::isa::set_mask_count();
        aicore::isa::set_vector_mask(0, count);
    }
}

inline int64_t get_rsvd_cnt() { return aicore::keptByReduce; }

template <typename T>
void vbitsort(__ubuf__ T* dst, const __ubuf__ T* scores, const __ubuf__ uint32_t* indices,
              int64_t repeats)
{
    aicore::isa::sort32(aicore::Pointee<T>(dst), aicore::Pointee<T>(scores),
                        aicore::Pointee<uint32_t>(indices), repeats);
}
