// lint: -Itests/cpp/folders/repository -Itests/cpp/folders/repository/common/inc
#include "list_tiling.h"

uint32_t optiling::ListMeasure::Longest(gert::TilingContext* context, size_t input)
{
    int64_t longest = 0;
    for (size_t index = 0; auto* shape = context->GetDynamicInputShape(input, index); index++) {
        const int64_t size = shape->GetStorageShape().GetShapeSize();
        longest = size > longest ? size : longest;
    }
    return longest;
}
