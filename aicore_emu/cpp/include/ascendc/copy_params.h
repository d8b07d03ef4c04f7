// The parameter structs of DataCopy and DataCopyPad.
#pragma once

#include "aicore/fields.h"
#include "aicore/types.h"

// The vendor's compiler declares this one, outside the namespace.
enum pad_t : uint8_t {
    PAD_NONE,
    PAD_MODE1,
    PAD_MODE2,
    PAD_MODE3,
    PAD_MODE4,
    PAD_MODE5,
    PAD_MODE6,
    PAD_MODE7,
    PAD_MODE8
};

namespace aicore {

template <typename Struct, int count>
struct AllOrNone : Struct {
    using Bound = Struct;

    constexpr AllOrNone() = default;
    template <typename... Fields, typename = std::enable_if_t<sizeof...(Fields) == count>>
    constexpr AllOrNone(Fields... fields)
        : Struct(fields...)  // NOLINT(google-explicit-constructor)
    {
    }
};

}  // namespace aicore

namespace AscendC {

struct DataCopyPadParams : aicore::isa::DataCopyPadParams {
    using Bound = aicore::isa::DataCopyPadParams;
    using Bound::Bound;
    AICORE_BOUND_FIELD(uint8_t, leftPadding);
    AICORE_BOUND_FIELD(uint8_t, rightPadding);
    AICORE_BOUND_FIELD(uint64_t, paddingValue);
};

// These structs take all their fields or none, so that a list in braces picks its overload.
struct DataCopyExtParams : aicore::AllOrNone<aicore::isa::DataCopyExtParams, 5> {
    using AllOrNone::AllOrNone;
    AICORE_BOUND_FIELD(uint16_t, blockCount);
    AICORE_BOUND_FIELD(uint32_t, blockLen);
    AICORE_BOUND_FIELD(uint32_t, rsv);
#if __NPU_ARCH__ != 3510
    AICORE_BOUND_FIELD(uint32_t, srcStride);
    AICORE_BOUND_FIELD(uint32_t, dstStride);
#endif
};

struct Nd2NzParams : aicore::AllOrNone<aicore::isa::Nd2NzParams, 8> {
    using AllOrNone::AllOrNone;
    AICORE_BOUND_FIELD(uint16_t, ndNum);
    AICORE_BOUND_FIELD(uint16_t, nValue);
    AICORE_BOUND_FIELD(uint16_t, dstNzC0Stride);
    AICORE_BOUND_FIELD(uint16_t, dstNzNStride);
#if __NPU_ARCH__ == 3510
    AICORE_BOUND_FIELD(uint32_t, dValue);
    AICORE_BOUND_FIELD(uint32_t, dstNzMatrixStride);
    AICORE_BOUND_FIELD(uint64_t, srcNdMatrixStride);
    AICORE_BOUND_FIELD(uint64_t, srcDValue);
#else
    AICORE_BOUND_FIELD(uint16_t, dValue);
    AICORE_BOUND_FIELD(uint16_t, dstNzMatrixStride);
    AICORE_BOUND_FIELD(uint16_t, srcNdMatrixStride);
    AICORE_BOUND_FIELD(uint16_t, srcDValue);
#endif
};

struct Nz2NdParamsFull : aicore::AllOrNone<aicore::isa::Nz2NdParamsFull, 7> {
    using AllOrNone::AllOrNone;
    AICORE_BOUND_FIELD(uint16_t, ndNum);
    AICORE_BOUND_FIELD(uint16_t, nValue);
    AICORE_BOUND_FIELD(uint16_t, dValue);
    AICORE_BOUND_FIELD(uint16_t, srcNdMatrixStride);
    AICORE_BOUND_FIELD(uint16_t, srcNStride);
    AICORE_BOUND_FIELD(uint16_t, dstDStride);
    AICORE_BOUND_FIELD(uint16_t, dstNdMatrixStride);
};

struct DataCopyParams : aicore::isa::DataCopyParams {
    using Bound = aicore::isa::DataCopyParams;

    constexpr DataCopyParams() = default;
    constexpr DataCopyParams(int64_t count, int64_t length, int64_t srcGap, int64_t dstGap)
        : Bound(count, length, srcGap, dstGap)
    {
    }

    AICORE_BOUND_FIELD(uint16_t, blockCount);
    AICORE_BOUND_FIELD(uint16_t, blockLen);
    AICORE_BOUND_FIELD(uint16_t, srcStride);
    AICORE_BOUND_FIELD(uint16_t, dstStride);
    // Each gap has two names.
    AICORE_FIELD_AT(uint16_t, srcGap, Bound::srcStride);
    AICORE_FIELD_AT(uint16_t, dstGap, Bound::dstStride);
};

template <typename T>
struct DataCopyPadExtParams {
    // The types with no arithmetic are padded with a bit pattern.
    using Value = std::conditional_t<std::is_enum_v<T> || std::is_class_v<T>, uint8_t, T>;

    constexpr DataCopyPadExtParams() = default;
    template <typename Given = Value>
    constexpr DataCopyPadExtParams(bool isPad, int64_t left, int64_t right, Given value)
        : isPad(isPad),
          leftPadding_(left),
          rightPadding_(right),
          paddingValue(static_cast<Value>(value))
    {
    }

    bool isPad = false;
    AICORE_FIELD(uint8_t, leftPadding) = 0;
    AICORE_FIELD(uint8_t, rightPadding) = 0;
    Value paddingValue = 0;
};

template <typename T>
DataCopyPadExtParams(bool, int64_t, int64_t, T) -> DataCopyPadExtParams<T>;

enum class PaddingMode : uint8_t { Normal, Compact };

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
    BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE
};

enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t padValue = 0;
    uint64_t deqTensorAddr = 0;
};

}  // namespace AscendC
