// How host code calls a function of the Python package aicore_emu.library:
//     Ask("math.tanh.sizes", shape, typeSize).Into(maxValue, minValue);
// cpp/library_requests.py answers.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "aicore_host/log.h"
#include "aicore_host/utilities/graph_shape.h"
#include "aicore_library_structs.h"

namespace aicore::host {

// The function's results, which are read in order: integers, and tiling structs of either kind.
class Answer {
public:
    explicit Answer(const char* bytes) : next_(bytes) {}

    template <typename... Results>
    void Into(Results&... results)
    {
        (Read(results, 0), ...);
    }

    template <typename Result>
    Result Next()
    {
        Result result = {};
        Read(result, 0);
        return result;
    }

private:
    // A struct of the TilingData macros is filled from its plain twin.
    template <typename Result, typename Plain = typename Result::Plain>
    void Read(Result& result, int /*preferred*/)
    {
        result.CopyFrom(Next<Plain>());
    }

    template <typename Result>
    void Read(Result& result, long /*otherwise*/)
    {
        std::conditional_t<std::is_class_v<Result>, Result, int64_t> stored = {};
        memcpy(&stored, next_, sizeof(stored));
        next_ += sizeof(stored);
        result = static_cast<Result>(stored);
    }

    const char* next_;
};

template <typename Integer>
std::string AsJson(Integer value)
{
    static_assert(std::is_integral_v<Integer> || std::is_enum_v<Integer>);
    return std::to_string(static_cast<int64_t>(value));
}

template <typename Item>
std::string AsJson(const std::vector<Item>& items)
{
    std::string text;
    for (const Item& item : items) {
        text += (text.empty() ? "" : ",") + AsJson(item);
    }
    return '[' + text + ']';
}

inline std::string AsJson(const ge::Shape& shape) { return AsJson(shape.GetDims()); }

template <typename... Arguments>
Answer Ask(const char* function, const Arguments&... arguments)
{
    std::string question = std::string("[\"") + function + '"';
    ((question += ',' + AsJson(arguments)), ...);
    return Answer(AnswerTo((question + ']').c_str()));
}

}  // namespace aicore::host

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

}  // namespace AscendC

// The two size functions of an element-wise call, from a `Copies` such as math.tanh.
#define AICORE_COPIES(Name, copies)                                                           \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& srcShape, uint32_t typeSize,        \
                                         bool isReuseSource, uint32_t& maxValue,              \
                                         uint32_t& minValue)                                  \
    {                                                                                         \
        aicore::host::Ask(#copies ".sizes", srcShape, typeSize, isReuseSource)                \
            .Into(maxValue, minValue);                                                        \
    }                                                                                         \
    inline void Get##Name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& maxLiveNodeCount, \
                                               uint32_t& extraBuf)                            \
    {                                                                                         \
        aicore::host::Ask(#copies ".factor", typeSize).Into(maxLiveNodeCount, extraBuf);      \
    }
