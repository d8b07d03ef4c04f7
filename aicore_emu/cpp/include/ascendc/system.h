// A core's place in the launch, and the workspace.
#pragma once

#include "aicore/operands.h"
#include "ascendc/constants.h"

namespace aicore {

inline GM_ADDR systemWorkspace = nullptr;

}  // namespace aicore

namespace AscendC {

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

}  // namespace AscendC

#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif

// Each follows a bare `if`.
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

// The compiler's own spellings. Its block index is one for all the cores of a block.
inline int64_t get_block_num() { return aicore::isa::get_block_num(); }
inline int64_t get_subblockid() { return aicore::isa::get_sub_block_idx(); }
inline int64_t get_subblockdim() { return aicore::isa::get_sub_block_num(); }
inline int64_t get_block_idx() { return aicore::isa::get_block_idx() / get_subblockdim(); }

namespace aicore {

// What a kernel reads as a variable.
template <int64_t (*query)()>
struct Register {
    operator int64_t() const { return query(); }  // NOLINT(google-explicit-constructor)
};

}  // namespace aicore

constexpr aicore::Register<get_block_idx> block_idx;
constexpr aicore::Register<get_block_num> block_num;

inline GM_ADDR GetSysWorkSpacePtr()
{
    if (aicore::systemWorkspace != nullptr) {
        return aicore::systemWorkspace;
    }
    for (int64_t index = 0; index < aicore::isa::MAX_TENSORS; index++) {
        const auto* name = reinterpret_cast<const char*>(aicore::isa::argument_name(index));
        if (name != nullptr && __builtin_strcasecmp(name, "workspace") == 0) {
            return reinterpret_cast<GM_ADDR>(aicore::GmAddress(aicore::Operand(index)));
        }
    }
    // A chip always has one, so a launch with none gives a pointer that leads to no tensor.
    return reinterpret_cast<GM_ADDR>(aicore::FIRST_WINDOW / 2);
}

namespace AscendC {

using ::g_coreType;
using ::GetSysWorkSpacePtr;

inline int64_t GetBlockIdx() { return aicore::isa::get_block_idx(); }
inline int64_t GetBlockNum() { return aicore::isa::get_block_num(); }
inline int64_t GetSubBlockIdx() { return aicore::isa::get_sub_block_idx(); }
inline int64_t GetSubBlockNum() { return aicore::isa::get_sub_block_num(); }
inline int64_t GetTaskRatio() { return aicore::isa::get_task_ratio(); }
inline int64_t GetTaskRation() { return GetTaskRatio(); }
constexpr int16_t GetDataBlockSizeInBytes() { return 32; }

#if __NPU_ARCH__ == 3510
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
#endif
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }

// The workspace of a launch is already the kernel's own part.
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace; }
inline void SetSysWorkspace(GM_ADDR workspace) { aicore::systemWorkspace = workspace; }
inline void SetSysWorkSpace(GM_ADDR workspace) { SetSysWorkspace(workspace); }
inline void SetSysWorkspaceForce(GM_ADDR workspace) { SetSysWorkspace(workspace); }

// Refused only when it is reached, since it is often left in a branch that measures.
inline int64_t GetSystemCycle()
{
    aicore::NotEmulated("GetSystemCycle");
    return 0;
}

}  // namespace AscendC
