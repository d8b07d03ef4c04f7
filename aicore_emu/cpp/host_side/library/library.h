// What the parts of the host library share. It is built once, and linked into every folder.
#pragma once

#include <map>
#include <set>
#include <string>

#include "aicore/task.h"
#include "aicore_host/log.h"
#include "register/op_def.h"

namespace aicore::host {

// All that is registered under one op type. Of two functions for one purpose, the first counts.
struct Registered {
    gert::OpImplRegisterV2::InferShapeKernelFunc inferShape = nullptr;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc inferDataType = nullptr;
    gert::OpImplRegisterV2::TilingKernelFunc tiling = nullptr;
    gert::OpImplRegisterV2::TilingParseFunc parse = nullptr;
    void* (*createCompileInfo)() = nullptr;
    void (*destroyCompileInfo)(void*) = nullptr;
    size_t mostTilingBytes = 0;
    std::set<int32_t> readInputs;
    std::list<ops::OpAttrDef> privateAttributes;
    std::string definition;  // as JSON
    std::string moreConfigs;
};

// The call that is under way.
struct Call {
    const gert::ComputeNodeInfo* node;
    const void* platform;
    // What memory holds that nothing has written. Only a trial call has another byte than 0.
    uint8_t unsetByte;
    const void* tilingBuffer;
    const char* tilingStruct;
    int64_t inputWithoutValues;
    std::string log;
};

inline Call call;
inline std::map<std::string, Registered, std::less<>> registry;
inline std::map<std::string, const char*> structsByKey;

inline std::string Quoted(const std::string& text)
{
    std::string quoted = "\"";
    for (const char letter : text) {
        quoted += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
    }
    return quoted + '"';
}

// The registry and the registered structs, as JSON.
std::string Describe();

// The blocks that the constructors of globals hold so far, with their sizes. Null at other times.
inline std::map<void*, size_t>* constructorsBlocks;

void RestoreGlobals();

}  // namespace aicore::host
