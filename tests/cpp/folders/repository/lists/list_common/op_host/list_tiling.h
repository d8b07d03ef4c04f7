#pragma once

#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(ListTiling)
TILING_DATA_FIELD_DEF(uint32_t, longest);
TILING_DATA_FIELD_DEF(int32_t, amount);
END_TILING_DATA_DEF;

// Its virtual table lies in a source that the operators which use it do not name.
struct ListMeasure {
    virtual uint32_t Longest(gert::TilingContext* context, size_t input);
};
}  // namespace optiling
