// The base of a tiling that is written as a class, with a method for each step.
#pragma once

#include <memory>

#include "checks.h"
#include "exe_graph/runtime/tiling_context.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

struct AiCoreParams {
    uint64_t ubSize = 0, numBlocks = 0, aicNum = 0;
    uint64_t l1Size = 0, l0aSize = 0, l0bSize = 0, l0cSize = 0;
};

struct CompileInfoCommon {
    uint32_t aivNum, aicNum;
    uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
    int64_t coreNum;
    int32_t socVersion;
    uint32_t rsvd;
};

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual ~TilingBaseClass() = default;

    virtual void Reset(gert::TilingContext* context) { context_ = context; }

    // The first step that fails ends it. GRAPH_PARAM_INVALID asks a registry to try the next class.
    ge::graphStatus DoTiling()
    {
        OP_CHECK_NULL_WITH_CONTEXT(context_, context_);
        ge::graphStatus status = ge::GRAPH_SUCCESS;
        const auto passes = [&status](ge::graphStatus step) {
            status = step;
            return step == ge::GRAPH_SUCCESS;
        };
        if (passes(GetShapeAttrsInfo()) && passes(GetPlatformInfo()) &&
            passes(IsCapable() ? ge::GRAPH_SUCCESS : ge::GRAPH_PARAM_INVALID) &&
            passes(DoOpTiling()) && passes(DoLibApiTiling()) && passes(GetWorkspaceSize()) &&
            passes(PostTiling())) {
            context_->SetTilingKey(GetTilingKey());
            DumpTilingInfo();
        }
        return status;
    }

protected:
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;

    // These write to the debug log, which is off.
    virtual void DumpTilingInfo() {}
    static int64_t DefaultTilingInfoDump() { return 0; }

    // The block dim that gives each slice a vector core, where a block has several.
    static uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores)
    {
        const uint32_t perBlock = cubeCores > 0 ? vectorCores / cubeCores : 0;
        return perBlock > 1 ? (slices + perBlock - 1) / perBlock : slices;
    }

    static std::string GetShapeDebugStr(const gert::Shape& shape) { return ToString(shape); }

    static std::string GetTensorDebugStr(const gert::StorageShape* shape,
                                         const gert::CompileTimeTensorDesc* tensor)
    {
        if (shape == nullptr || tensor == nullptr) {
            return "absent";
        }
        return ToString(tensor->GetDataType()).append(ToString(shape->GetStorageShape()));
    }

    std::string GetTilingContextDebugStr() const
    {
        std::string text = "inputs:";
        for (size_t index = 0; index < context_->GetComputeNodeInputNum(); ++index) {
            text += ' ';
            text +=
                GetTensorDebugStr(context_->GetInputShape(index), context_->GetInputDesc(index));
        }
        return text;
    }

    std::string GetTilingDataDebugStr() const
    {
        return std::to_string(context_->GetRawTilingData()->GetDataSize()).append(" bytes");
    }

    gert::TilingContext* context_;
    std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
    AiCoreParams aicoreParams_;
    uint32_t blockDim_ = 0;
    uint64_t workspaceSize_ = 0, tilingKey_ = 0;
};

}  // namespace Ops::Base
