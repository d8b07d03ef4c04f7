// Transposes of 16 by 16 elements, whose rows lie together or in a list of blocks.
#pragma once

#include "aicore/fields.h"
#include "aicore/vector_arguments.h"

namespace aicore {

constexpr int BLOCKS_IN_A_LIST = 16;

// Packs tensors as BlockList.from_tuple does in isa/vector/transpose.py.
template <typename TensorAt>
inline isa::BlockList PackBlocks(TensorAt tensorAt)
{
    isa::BlockList list;
    for (int index = 0; index < BLOCKS_IN_A_LIST; ++index) {
        const Operand tensor = tensorAt(index);
        list.places.items[index / 4].items[index % 4] = {
            {tensor.buffer, tensor.generation, tensor.start}};
        list.dtype = tensor.dtype;
        list.isValid = (index == 0 || list.isValid) && tensor.memory == Memory::UB;
        if (index == 0 || tensor.stop - tensor.start < list.shortestStop - list.shortestStart) {
            list.shortestStart = tensor.start;
            list.shortestStop = tensor.stop;
        }
    }
    return list;
}

template <typename T>
inline isa::BlockList BlockListOf(const AscendC::LocalTensor<T>* tensors)
{
    return PackBlocks([=](int index) -> Operand { return tensors[index]; });
}

template <typename T>
inline isa::BlockList BlockListAt(const uint64_t* addresses)
{
    return PackBlocks(
        [=](int index) { return OperandAt(Memory::UB, addresses[index], DTypeOf<T>()); });
}

}  // namespace aicore

namespace AscendC {

struct TransDataTo5HDParams : aicore::isa::TransDataTo5HDParams {
    using Bound = aicore::isa::TransDataTo5HDParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint8_t, repeatTimes);
    AICORE_BOUND_FIELD(uint16_t, dstRepStride);
    AICORE_BOUND_FIELD(uint16_t, srcRepStride);
};

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW,
    TRANSPOSE_ND2ND_021,
    TRANSPOSE_ND2ND_102,
    TRANSPOSE_ND2ND_210,
    TRANSPOSE_ND2NZ_WITH_INTLV,
};

struct TransposeParamsExt {
    uint16_t nSize = 0;
    uint16_t cSize = 0;
    uint16_t hSize = 0;
    uint16_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src)
{
    aicore::isa::transpose(dst, src);
}

template <typename T>
void Transpose(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/,
               const LocalTensor<uint8_t>& /*sharedTmpBuffer*/,
               const TransposeParamsExt& /*params*/)
{
    aicore::NotEmulated("Transpose with TransposeParamsExt");
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[aicore::BLOCKS_IN_A_LIST],
                    const LocalTensor<T> (&srcList)[aicore::BLOCKS_IN_A_LIST],
                    const TransDataTo5HDParams& params)
{
    aicore::isa::trans_data_to_5hd(aicore::BlockListOf<T>(dstList), aicore::BlockListOf<T>(srcList),
                                   params);
}

// The lists hold addresses from GetPhyAddr.
template <typename T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList,
                    const TransDataTo5HDParams& params)
{
    aicore::isa::trans_data_to_5hd(aicore::BlockListAt<T>(dstList), aicore::BlockListAt<T>(srcList),
                                   params);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& /*dstList*/,
                    const LocalTensor<uint64_t>& /*srcList*/,
                    const TransDataTo5HDParams& /*params*/)
{
    aicore::NotEmulated("TransDataTo5HD with its addresses in tensors");
}

}  // namespace AscendC
