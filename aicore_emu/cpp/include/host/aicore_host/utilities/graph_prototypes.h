// An operator's prototype for graphs. The OpDef says the same, so these declare nothing.
#pragma once

#include "graph_node.h"

namespace aicore {

// A prototype is a chain of `.INPUT(...)` and the like, each of which becomes this one call.
struct Prototype {
    constexpr Prototype Entry() const { return {}; }
};

}  // namespace aicore

#define REG_OP(type) \
    inline constexpr ::aicore::Prototype PROTOTYPE_OF_##type = ::aicore::Prototype()
#define INPUT(...) Entry()
#define OPTIONAL_INPUT(...) Entry()
#define DYNAMIC_INPUT(...) Entry()
#define OUTPUT(...) Entry()
#define DYNAMIC_OUTPUT(...) Entry()
#define ATTR(...) Entry()
#define REQUIRED_ATTR(...) Entry()
#define DATATYPE(...) Entry()
#define OP_END_FACTORY_REG(type) Entry();
