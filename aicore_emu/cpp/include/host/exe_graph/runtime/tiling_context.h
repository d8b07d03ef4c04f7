// The contexts of a tiling function and of its TilingParse.
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/tiling_data.h"
#include "platform/platform_infos_def.h"

namespace aicore::host {

// What a tiling decides besides its bytes.
struct Launch {
    static constexpr int64_t NEVER_SET = -1;
    static constexpr size_t MOST_WORKSPACES = 16;

    int64_t blockDim = NEVER_SET;
    uint64_t tilingKey = 0;
    uint32_t scheduleMode = 0;
    size_t workspaceCount = 0;
    size_t workspaces[MOST_WORKSPACES] = {};
    // These change nothing in an emulated launch, and are kept for their getters.
    uint32_t localMemorySize = 0;
    uint32_t aicpuBlockDim = 0;
    int32_t tilingCond = 0;
    bool needAtomic = false;
};

}  // namespace aicore::host

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
public:
    TilingParseContext(const ComputeNodeInfo& node, void* compileInfo)
        : ExtendedKernelContext(node), compileInfo_(compileInfo)
    {
    }

    fe::PlatFormInfos* GetPlatformInfo() const { return aicore::host::CurrentPlatform(); }
    const char* GetCompiledJson() const { return "{}"; }
    template <typename T>
    T* GetCompiledInfo()
    {
        return static_cast<T*>(compileInfo_);
    }

private:
    void* compileInfo_;
};

class TilingContext : public ExtendedKernelContext {
public:
    TilingContext(const ComputeNodeInfo& node, const void* compileInfo, TilingData& data,
                  aicore::host::Launch& launch)
        : ExtendedKernelContext(node), compileInfo_(compileInfo), data_(data), launch_(launch)
    {
    }

    const StorageShape* GetInputShape(size_t index) const;
    const StorageShape* GetRequiredInputShape(size_t index) const;
    const StorageShape* GetOptionalInputShape(size_t index) const;
    const StorageShape* GetDynamicInputShape(size_t index, size_t instance) const;
    const StorageShape* GetOutputShape(size_t index) const;

    // Every tensor of a case is contiguous.
    bool InputIsView(size_t /*index*/) const { return false; }
    bool OutputIsView(size_t /*index*/) const { return false; }
    const Stride* GetInputStride(size_t /*index*/) const { return nullptr; }
    const Stride* GetOutputStride(size_t /*index*/) const { return nullptr; }

    fe::PlatFormInfos* GetPlatformInfo() const { return aicore::host::CurrentPlatform(); }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }
    const void* GetCompileInfo() const { return compileInfo_; }
    template <typename T>
    const T* GetCompileInfo() const
    {
        return static_cast<const T*>(compileInfo_);
    }

    TilingData* GetRawTilingData() { return &data_; }
    template <typename T>
    T* GetTilingData()
    {
        if (sizeof(T) > data_.GetCapacity()) {
            return nullptr;
        }
        data_.SetDataSize(sizeof(T));
        aicore::host::NoteStruct(data_.GetData(), aicore::host::PlainStruct<T>());
        return static_cast<T*>(data_.GetData());
    }

    size_t* GetWorkspaceSizes(size_t count);
    size_t GetWorkspaceNum() const { return launch_.workspaceCount; }

    ge::graphStatus SetBlockDim(uint32_t count) { return Set(launch_.blockDim, count); }
    ge::graphStatus SetSimdNumBlocks(uint32_t count) { return SetBlockDim(count); }
    ge::graphStatus SetTilingKey(uint64_t key) { return Set(launch_.tilingKey, key); }
    ge::graphStatus SetScheduleMode(uint32_t mode) { return Set(launch_.scheduleMode, mode); }
    ge::graphStatus SetLocalMemorySize(uint32_t size) { return Set(launch_.localMemorySize, size); }
    ge::graphStatus SetDynUBufSize(uint32_t size) { return SetLocalMemorySize(size); }
    ge::graphStatus SetAicpuBlockDim(uint32_t count) { return Set(launch_.aicpuBlockDim, count); }
    ge::graphStatus SetAicpuNumBlocks(uint32_t count) { return SetAicpuBlockDim(count); }
    ge::graphStatus SetTilingCond(int32_t value) { return Set(launch_.tilingCond, value); }
    ge::graphStatus SetNeedAtomic(bool needed) { return Set(launch_.needAtomic, needed); }

    uint32_t GetBlockDim() const { return launch_.blockDim > 0 ? launch_.blockDim : 0; }
    uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
    uint64_t GetTilingKey() const { return launch_.tilingKey; }
    uint32_t GetScheduleMode() const { return launch_.scheduleMode; }
    uint32_t GetLocalMemorySize() const { return launch_.localMemorySize; }
    uint32_t GetDynUBufSize() const { return launch_.localMemorySize; }
    uint32_t GetAicpuBlockDim() const { return launch_.aicpuBlockDim; }
    uint32_t GetAicpuNumBlocks() const { return launch_.aicpuBlockDim; }
    int32_t GetTilingCond() const { return launch_.tilingCond; }
    bool NeedAtomic() const { return launch_.needAtomic; }

private:
    template <typename Setting, typename Value>
    static ge::graphStatus Set(Setting& setting, Value value)
    {
        setting = value;
        return ge::GRAPH_SUCCESS;
    }

    const void* compileInfo_;
    TilingData& data_;
    aicore::host::Launch& launch_;
};

}  // namespace gert
