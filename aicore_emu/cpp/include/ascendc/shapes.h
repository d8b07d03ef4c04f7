// The shapes and layouts that a tensor can carry. They only describe it, and move no data.
#pragma once

#include "aicore/axes.h"
#include "ascendc/positions.h"
#include "ascendc/standard.h"

namespace AscendC {

constexpr int32_t K_MAX_DIM = 8;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims,
              const uint32_t originalSizes[], DataFormat format)
        : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format)
    {
        if (dims > K_MAX_DIM || originalDims > K_MAX_DIM) {
            aicore_fail("a ShapeInfo holds at most %d dimensions", K_MAX_DIM);
        }
        __builtin_memcpy(shape, sizes, dims * sizeof(uint32_t));
        __builtin_memcpy(originalShape, originalSizes, originalDims * sizeof(uint32_t));
    }
    ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dims, sizes, dims, sizes, format)
    {
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    DataFormat dataFormat = DataFormat::ND;
    // Spelt out, since `{}` is a loop, whose turns would be counted for every tensor that is made.
    uint32_t shape[K_MAX_DIM] = {0, 0, 0, 0, 0, 0, 0, 0};
    uint32_t originalShape[K_MAX_DIM] = {0, 0, 0, 0, 0, 0, 0, 0};
};

inline int GetShapeSize(const ShapeInfo& shapeInfo)
{
    uint32_t size = 1;
    for (int dim = 0; dim < shapeInfo.shapeDim; dim++) {
        size *= shapeInfo.shape[dim];
    }
    return static_cast<int>(size);
}

template <typename... Sizes>
using Shape = Std::tuple<Sizes...>;
template <typename... Steps>
using Stride = Std::tuple<Steps...>;
template <typename... Indices>
using Coord = Std::tuple<Indices...>;

template <typename... Sizes>
constexpr Shape<Sizes...> MakeShape(const Sizes&... sizes)
{
    return {sizes...};
}

template <typename... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... steps)
{
    return {steps...};
}

template <typename... Indices>
constexpr Coord<Indices...> MakeCoord(const Indices&... indices)
{
    return {indices...};
}

}  // namespace AscendC

namespace aicore {

// Shapes nest, so each of these takes a number or a tuple.
template <typename Shape>
constexpr int64_t ElementsOf(const Shape& shape)
{
    if constexpr (std::is_same_v<Shape, AscendC::Shape<>>) {
        return 1;
    } else if constexpr (AscendC::Std::is_tuple_v<Shape>) {
        return ElementsOf(shape.first) * ElementsOf(shape.rest);
    } else {
        return shape;
    }
}

// One number for several dimensions counts through the first of them fastest.
template <typename Coord, typename Shape, typename Stride>
constexpr int64_t OffsetOf(const Coord& coord, const Shape& shape, const Stride& stride)
{
    if constexpr (std::is_same_v<Shape, AscendC::Shape<>>) {
        return 0;
    } else if constexpr (!AscendC::Std::is_tuple_v<Shape>) {
        return static_cast<int64_t>(coord) * static_cast<int64_t>(stride);
    } else if constexpr (AscendC::Std::is_tuple_v<Coord>) {
        return OffsetOf(coord.first, shape.first, stride.first) +
               OffsetOf(coord.rest, shape.rest, stride.rest);
    } else if constexpr (AscendC::Std::tuple_size_v<Shape> == 1) {
        return OffsetOf(coord, shape.first, stride.first);
    } else {
        const int64_t inner = ElementsOf(shape.first);
        return OffsetOf(coord % inner, shape.first, stride.first) +
               OffsetOf(coord / inner, shape.rest, stride.rest);
    }
}

}  // namespace aicore

namespace AscendC {

template <typename ShapeType, typename StrideType>
class Layout {
public:
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {})
        : shape_(shape), stride_(stride)
    {
    }

    constexpr const Layout& layout() const { return *this; }
    constexpr const ShapeType& GetShape() const { return shape_; }
    constexpr const StrideType& GetStride() const { return stride_; }

    template <typename CoordType>
    constexpr int64_t operator()(const CoordType& coord) const
    {
        return aicore::OffsetOf(coord, shape_, stride_);
    }

private:
    ShapeType shape_;
    StrideType stride_;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape, const StrideType& stride)
{
    return {shape, stride};
}

template <typename CoordType, typename ShapeType, typename StrideType>
constexpr int64_t Crd2Idx(const CoordType& coord, const Layout<ShapeType, StrideType>& layout)
{
    return layout(coord);
}

template <typename CoordType, typename ShapeType, typename StrideType>
constexpr int64_t Crd2Idx(const CoordType& coord, const ShapeType& shape, const StrideType& stride)
{
    return aicore::OffsetOf(coord, shape, stride);
}

template <typename T>
struct is_layout : Std::false_type {};
template <typename ShapeType, typename StrideType>
struct is_layout<Layout<ShapeType, StrideType>> : Std::true_type {};

template <typename T, TPosition pos = TPosition::GM,
          typename LayoutType = Layout<Shape<>, Stride<>>>
class TensorTrait {
public:
    using LiteType = T;
    using LiteLayoutType = LayoutType;
    static constexpr TPosition tPos = pos;

    constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}

    LayoutType& GetLayout() { return layout_; }
    const LayoutType& GetLayout() const { return layout_; }
    void SetLayout(const LayoutType& layout) { layout_ = layout; }

private:
    LayoutType layout_;
};

template <typename T, TPosition pos, typename LayoutType>
constexpr TensorTrait<T, pos, LayoutType> MakeTensorTrait(const LayoutType& layout)
{
    return {layout};
}

template <typename T>
struct is_tensorTrait : Std::false_type {
    using Element = T;
};
template <typename T, TPosition pos, typename LayoutType>
struct is_tensorTrait<TensorTrait<T, pos, LayoutType>> : Std::true_type {
    using Element = T;
};

// The type of a tensor's elements.
template <typename T>
using PrimT = typename is_tensorTrait<T>::Element;

}  // namespace AscendC
