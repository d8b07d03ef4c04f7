// DataCopy and DataCopyPad. The machine tells the route from the memories of the two tensors.
#pragma once

#include "aicore/refusals.h"
#include "ascendc/copy_params.h"
#include "ascendc/loop_mode.h"
#include "ascendc/tensors.h"

namespace aicore {

template <typename T>
inline Operand Retyped(Operand operand)
{
    operand.dtype = DTypeOf<T>();
    return operand;
}

inline isa::DataCopyExtParams Extended(const isa::DataCopyParams& params)
{
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride};
}

// Each of these is one copy, or many in the loop mode.
template <typename... Params>
inline void CopyBlocks(const Operand& dst, const Operand& src, const Params&... params)
{
    InLoopMode(dst, src, [&](auto& to, auto& from) { isa::data_copy(to, from, params...); });
}

template <typename... Params>
inline void CopyPadded(const Operand& dst, const Operand& src, const Params&... params)
{
    InLoopMode(dst, src, [&](auto& to, auto& from) { isa::data_copy_pad(to, from, params...); });
}

template <typename... Params>
inline void CopyCompact(const Operand& dst, const Operand& src, const Params&... params)
{
    InLoopMode(dst, src, [&](auto& to, auto& from) { isa::copy_compact(to, from, params...); });
}

}  // namespace aicore

namespace AscendC {

template <typename T>
inline void DataCopy(const aicore::View<T>& dst, const aicore::View<T>& src, int64_t count)
{
    aicore::CopyBlocks(dst, src, count);
}

// The types differ only on the way to the bias table.
template <typename T, typename U = T>
inline void DataCopy(const aicore::View<T>& dst, const aicore::View<U>& src,
                     const DataCopyParams& params)
{
    aicore::CopyBlocks(dst, src, aicore::isa::DataCopyParams(params));
}

template <typename T, bool enableSmallC0 = false>
inline void DataCopy(const aicore::View<T>& dst, const aicore::View<T>& src,
                     const Nd2NzParams& params)
{
    if constexpr (enableSmallC0) {
        aicore::NotEmulated("DataCopy with enableSmallC0");
    }
    aicore::isa::data_copy(dst, src, params);
}

template <typename T>
inline void DataCopy(const aicore::View<T>& dst, const aicore::View<T>& src,
                     const Nz2NdParamsFull& params)
{
    aicore::isa::data_copy(dst, src, params);
}

// The enhancements belong to the routes between L0C and UB, which the machine refuses.
template <typename T, typename U = T>
inline void DataCopy(const aicore::View<T>& dst, const aicore::View<U>& src,
                     const DataCopyParams& params, const DataCopyEnhancedParams& enhanced)
{
    if (enhanced.padMode != PAD_NONE) {
        aicore::NotEmulated("DataCopy with a padMode");
    }
    DataCopy(dst, src, params);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                        const DataCopyExtParams& params, const DataCopyPadExtParams<T>& pad)
{
    using Value = std::conditional_t<aicore::BITS<T> == 4, T, decltype(pad.paddingValue)>;
    if constexpr (mode == PaddingMode::Compact) {
        aicore::CopyCompact(dst, src, params, pad.isPad, aicore::RawBits(pad.paddingValue));
    } else {
        const aicore::isa::DataCopyPadExtParams padding = {
            pad.isPad, pad.leftPadding_, pad.rightPadding_, static_cast<double>(pad.paddingValue)};
        aicore::CopyPadded(aicore::Retyped<Value>(dst), aicore::Retyped<Value>(src), params,
                           padding);
    }
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
inline void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                        const DataCopyParams& params, const DataCopyPadParams& pad)
{
    if constexpr (mode == PaddingMode::Compact) {
        aicore::CopyCompact(dst, src, aicore::Extended(params), pad.isPad, pad.paddingValue);
    } else {
        aicore::CopyPadded(dst, src, aicore::isa::DataCopyParams(params), pad);
    }
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
inline void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                        const DataCopyExtParams& params)
{
    if constexpr (mode == PaddingMode::Compact) {
        aicore::CopyCompact(dst, src, params);
    } else {
        aicore::CopyPadded(dst, src, params);
    }
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
inline void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                        const DataCopyParams& params)
{
    if constexpr (mode == PaddingMode::Compact) {
        aicore::CopyCompact(dst, src, aicore::Extended(params));
    } else {
        aicore::CopyPadded(dst, src, aicore::isa::DataCopyParams(params));
    }
}

template <typename T, typename Params = DataCopyExtParams>
inline void DataCopyPad(const LocalTensor<T>& /*dst*/, const LocalTensor<T>& /*src*/,
                        const Params& /*params*/, const Nd2NzParams& /*layout*/)
{
    aicore::NotEmulated("DataCopyPad from UB to L1");
}

template <typename T, aicore::isa::TPosition position = aicore::isa::TPosition::VECIN>
inline void SetPadValue(T paddingValue)
{
    aicore::isa::set_pad_value(aicore::NumberOf(paddingValue), aicore::DTypeOf<T>());
}

}  // namespace AscendC
