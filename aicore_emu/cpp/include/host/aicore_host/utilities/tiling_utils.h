// Two questions that many tilings begin with.
#pragma once

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace aicore {

inline bool HasVectorRegisters(fe::PlatFormInfos* chip)
{
    return platform_ascendc::PlatformAscendC(chip).GetCurNpuArch() == NpuArch::DAV_3510;
}

}  // namespace aicore

namespace Ops::Base {

inline bool IsRegbaseSocVersion(const gert::TilingContext* context)
{
    return aicore::HasVectorRegisters(context->GetPlatformInfo());
}

inline bool IsRegbaseSocVersion(const gert::TilingParseContext* context)
{
    return aicore::HasVectorRegisters(context->GetPlatformInfo());
}

// The host library defines it, since ATVOSS has a definition of its own.
const gert::Shape& EnsureNotScalar(const gert::Shape& shape);

}  // namespace Ops::Base
