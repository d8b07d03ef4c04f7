// What every context knows of its case.
//
// A plain index counts the tensors that are present. The index of a Required, Optional or Dynamic
// getter counts those of the OpDef. Each getter gives null where there is no such tensor.
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

// Which of the tensors present belong to one of the OpDef's.
class AnchorInstanceInfo {
public:
    AnchorInstanceInfo(uint32_t start, uint32_t count) : start_(start), count_(count) {}

    size_t GetInstanceStart() const { return start_; }
    size_t GetInstanceNum() const { return count_; }

private:
    uint32_t start_;
    uint32_t count_;
};

}  // namespace gert

namespace aicore::host {

// The inputs of a case, or its outputs.
struct Tensors {
    gert::Tensor* present;
    size_t presentCount;
    const gert::AnchorInstanceInfo* declared;
    size_t declaredCount;

    gert::Tensor* At(size_t index) const;
    gert::Tensor* At(size_t index, size_t instance) const;
    const gert::AnchorInstanceInfo* Instances(size_t index) const;
};

}  // namespace aicore::host

namespace gert {

struct ComputeNodeInfo {
    const char* type;
    aicore::host::Tensors inputs;
    aicore::host::Tensors outputs;
    RuntimeAttrs attributes;

    const char* GetNodeType() const { return type; }
    const char* GetNodeName() const { return type; }
    size_t GetIrInputsNum() const { return inputs.declaredCount; }
    size_t GetIrOutputsNum() const { return outputs.declaredCount; }
    size_t GetInputsNum() const { return inputs.presentCount; }
    size_t GetOutputsNum() const { return outputs.presentCount; }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t i) const { return inputs.Instances(i); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t i) const { return outputs.Instances(i); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return inputs.At(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return outputs.At(index); }
    const RuntimeAttrs* GetAttrs() const { return &attributes; }
};

class KernelContext {};

class ExtendedKernelContext : public KernelContext {
public:
    explicit ExtendedKernelContext(const ComputeNodeInfo& node) : node_(node) {}

    const char* GetNodeType() const { return node_.type; }
    const char* GetNodeName() const { return node_.type; }
    const ComputeNodeInfo* GetComputeNodeInfo() const { return &node_; }
    size_t GetComputeNodeInputNum() const { return node_.inputs.presentCount; }
    size_t GetComputeNodeOutputNum() const { return node_.outputs.presentCount; }
    const RuntimeAttrs* GetAttrs() const { return &node_.attributes; }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const;
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const;

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const;
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const;
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const;
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t index, size_t instance) const;
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const;

    const Tensor* GetInputTensor(size_t index) const;
    const Tensor* GetRequiredInputTensor(size_t index) const;
    const Tensor* GetOptionalInputTensor(size_t index) const;
    const Tensor* GetDynamicInputTensor(size_t index, size_t instance) const;

protected:
    const ComputeNodeInfo& node_;
};

}  // namespace gert
