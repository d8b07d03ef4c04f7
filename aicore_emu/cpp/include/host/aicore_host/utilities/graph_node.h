// A graph's node. An OpDef's support checks take one, and no launch calls those.
#pragma once

#include "aicore_host/log.h"
#include "graph_shape.h"

#define AICORE_OF_GRAPHS(Result, Name)                 \
    template <typename... Arguments>                   \
    Result Name(const Arguments&...) const             \
    {                                                  \
        aicore::host::NotEmulated("A graph's " #Name); \
    }

namespace ge {

class TensorDesc {
public:
    AICORE_OF_GRAPHS(DataType, GetDataType)
    AICORE_OF_GRAPHS(Format, GetFormat)
    AICORE_OF_GRAPHS(Format, GetOriginFormat)
    AICORE_OF_GRAPHS(Shape, GetShape)
    AICORE_OF_GRAPHS(Shape, GetOriginShape)
};

class Operator {
public:
    AICORE_OF_GRAPHS(graphStatus, GetName)
    AICORE_OF_GRAPHS(graphStatus, GetOpType)
    AICORE_OF_GRAPHS(graphStatus, GetAttr)
    AICORE_OF_GRAPHS(size_t, GetInputsSize)
    AICORE_OF_GRAPHS(size_t, GetOutputsSize)
    AICORE_OF_GRAPHS(TensorDesc, GetInputDesc)
    AICORE_OF_GRAPHS(TensorDesc, GetInputDescByName)
    AICORE_OF_GRAPHS(TensorDesc, GetDynamicInputDesc)
    AICORE_OF_GRAPHS(TensorDesc, GetOutputDesc)
    AICORE_OF_GRAPHS(TensorDesc, GetOutputDescByName)
};

}  // namespace ge

#undef AICORE_OF_GRAPHS
