// Names that the vendor does not document, and that published kernels use all the same.
#pragma once

#include "ascendc/copies.h"
#include "ascendc/raw_copies.h"
#include "ascendc/sync.h"
#include "ascendc/vector_transpose.h"

// The vendor's TopK leaves these in the global scope.
namespace aicore::numbers {
constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4, FIVE = 5, SIX = 6, SEVEN = 7, EIGHT = 8, NINE = 9;
constexpr uint32_t TWELVE = 12, SIXTEEN = 16, FORTYEIGHT = 48;
// The compiler's values for a unit flag, and for an addrMode that steps forwards.
constexpr uint8_t UFMode0 = 0, UFMode2 = 2, UFMode3 = 3, inc = 0;  // NOLINT(*-identifier-naming)
}  // namespace aicore::numbers
using namespace aicore::numbers;  // NOLINT(google-build-using-namespace)

namespace AscendC {

using TrueType = std::true_type;
using FalseType = std::false_type;

// The word that ffts_cross_core_sync takes.
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t flagId)
{
    return 1 | mode << 4 | flagId << 8;
}

// Flags between the cube core and the vector cores of a block.
template <pipe_t pipe, uint8_t mode = 2>
void NotifyEvent(int64_t flagId)
{
    CrossCoreSetFlag<mode, pipe>(flagId);
}

template <pipe_t pipe = PIPE_S, uint8_t mode = 0>
void WaitEvent(int64_t flagId)
{
    CrossCoreWaitFlag<mode, pipe>(flagId);
}

// It holds back only the compiler.
inline void Barrier() {}

template <typename T>
void DataCopyGM2UBImpl(__ubuf__ T* dst, __gm__ T* src, const DataCopyParams& params)
{
    DataCopy(LocalTensor<T>(aicore::Pointee<T>(dst)), GlobalTensor<T>(aicore::Pointee<T>(src)),
             params);
}

template <typename T>
void DataCopyUB2GMImpl(__gm__ T* dst, __ubuf__ T* src, const DataCopyParams& params)
{
    DataCopy(GlobalTensor<T>(aicore::Pointee<T>(dst)), LocalTensor<T>(aicore::Pointee<T>(src)),
             params);
}

template <typename T, typename Params = DataCopyExtParams, typename Pad = DataCopyPadExtParams<T>>
void DataCopyPadGm2UBImpl(__ubuf__ T* dst, __gm__ T* src, const Params& params, const Pad& pad)
{
    DataCopyPad(LocalTensor<T>(aicore::Pointee<T>(dst)), GlobalTensor<T>(aicore::Pointee<T>(src)),
                params, pad);
}

template <typename T, typename Params = DataCopyExtParams>
void DataCopyPadUB2GMImpl(__gm__ T* dst, __ubuf__ T* src, const Params& params)
{
    DataCopyPad(GlobalTensor<T>(aicore::Pointee<T>(dst)), LocalTensor<T>(aicore::Pointee<T>(src)),
                params);
}

template <typename T>
void TransDataTo5HDImpl(__ubuf__ T* const* dstList, __ubuf__ T* const* srcList,
                        const TransDataTo5HDParams& params)
{
    aicore::isa::trans_data_to_5hd(
        aicore::PackBlocks([=](int index) { return aicore::Pointee<T>(dstList[index]); }),
        aicore::PackBlocks([=](int index) { return aicore::Pointee<T>(srcList[index]); }), params);
}

}  // namespace AscendC
