// Shapes that a graph does not know yet, and axes.
#pragma once

#include "exe_graph/runtime/shape.h"

namespace Ops::Base {

inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

inline bool IsUnknownRank(const gert::Shape& shape)
{
    return shape == gert::Shape{ge::UNKNOWN_DIM_NUM};
}

inline void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    shape = gert::Shape();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

// One unknown size is enough.
inline bool IsUnknownShape(const gert::Shape& shape)
{
    size_t axis = 0;
    while (axis < shape.GetDimNum() && shape.GetDim(axis) != ge::UNKNOWN_DIM) {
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
