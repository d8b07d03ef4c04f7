// Shapes that a graph does not know yet, and axes.
#pragma once

#include "exe_graph/runtime/shape.h"

namespace aicore {

constexpr int64_t UNKNOWN_SIZE = -1;
// A shape of unknown rank has this as its only size.
constexpr int64_t UNKNOWN_RANK_MARK = -2;

}  // namespace aicore

namespace Ops::Base {

inline void SetUnknownRank(gert::Shape& shape) { shape = {aicore::UNKNOWN_RANK_MARK}; }

inline bool IsUnknownRank(const gert::Shape& shape)
{
    return shape == gert::Shape{aicore::UNKNOWN_RANK_MARK};
}

inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    shape = gert::Shape();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(aicore::UNKNOWN_SIZE);
    }
}

// One unknown size is enough.
inline bool IsUnknownShape(const gert::Shape& shape)
{
    size_t axis = 0;
    while (axis < shape.GetDimNum() && shape.GetDim(axis) != aicore::UNKNOWN_SIZE) {
        ++axis;
    }
    return axis < shape.GetDimNum();
}

// A negative axis counts from the end, and a scalar has the axis 0 alone.
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis)
{
    const auto count = static_cast<int64_t>(rank);
    const auto index = static_cast<int64_t>(axis);
    return index == 0 || (-count <= index && index < count);
}

}  // namespace Ops::Base
