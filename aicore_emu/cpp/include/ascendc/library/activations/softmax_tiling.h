// The tiling that a kernel computes for itself. It is constexpr, so it cannot ask for
// `flash_v2_tiling` of aicore_emu.library.softmax, and must give the same.
#pragma once

#include "aicore/fields.h"
#include "aicore/vector_arguments.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

struct SoftMaxShapeInfo : aicore::isa::SoftMaxShapeInfo {
    using Bound = aicore::isa::SoftMaxShapeInfo;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint32_t, srcM);
    AICORE_BOUND_FIELD(uint32_t, srcK);
    AICORE_BOUND_FIELD(uint32_t, oriSrcM);
    AICORE_BOUND_FIELD(uint32_t, oriSrcK);
};

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t typeSize,
                                                 uint32_t statisticSize, uint32_t scratchSize,
                                                 bool /*isUpdate*/ = false,
                                                 bool isBasicBlock = false,
                                                 bool /*isDataFormatNZ*/ = false,
                                                 bool withoutBrc = false)
{
    const uint32_t m = shape.srcM;
    const uint32_t k = shape.srcK;
    const uint32_t block = 32 / statisticSize;
    const bool isBasic = isBasicBlock && k % 64 == 0 && m % 8 == 0;
    uint32_t floatsPerRow = block + (isBasic && k == 1024 ? 128 : 64);
    if (typeSize == 2) {
        floatsPerRow += isBasic ? k : k + block;
    }
    uint32_t rows = scratchSize / 4 / floatsPerRow < m ? scratchSize / 4 / floatsPerRow : m;
    if (isBasic && rows > 8) {
        while (rows % 8 != 0 || m % rows != 0) {
            rows--;
        }
        while (rows * k >= 16384) {
            rows /= 2;
        }
    }
    const uint32_t multiple = withoutBrc ? 32 / typeSize : 8;
    if (multiple < rows && rows < m) {
        rows -= rows % multiple;
    }
    const uint32_t turns = rows == 0 ? 0 : m / rows;
    const uint32_t tail = rows == 0 ? 0 : m % rows;
    // clang-format off
    return {m, k, m * k, m, block, m * block,
            rows, k, rows * k, rows, block, rows * block,
            turns, tail, tail * k, tail * block};
    // clang-format on
}

// Attention kernels call it by this name too.
template <typename... Arguments>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(const SoftMaxShapeInfo& shape,
                                                     Arguments... arguments)
{
    return SoftMaxFlashV2TilingFunc(shape, arguments...);
}

}  // namespace AscendC
