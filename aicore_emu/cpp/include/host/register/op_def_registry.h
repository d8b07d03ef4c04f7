// Makes an OpDef known, and a chip's config that is kept in a file of its own.
#pragma once

#include "register/op_def.h"

namespace aicore::host {

bool RegisterConfig(const char* opType, const char* soc, const ops::OpAICoreConfig& config);

}  // namespace aicore::host

#define OP_ADD(opType, ...) \
    static const bool AICORE_UNIQUE(aicoreDefinition) = opType(#opType).Register(__FILE__)

#define REGISTER_OP_AICORE_CONFIG(opType, soc, makeConfig) \
    static const bool AICORE_UNIQUE(aicoreConfig) =        \
        aicore::host::RegisterConfig(#opType, #soc, (makeConfig)())
