// Where a buffer lies, under each name that positions have had.
#pragma once

#include "aicore/operands.h"
#include "aicore/refusals.h"

namespace AscendC {

enum class TPosition : uint8_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX,
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

}  // namespace AscendC

namespace aicore {

constexpr AscendC::Hardware HardwareOf(AscendC::TPosition position)
{
    using AscendC::Hardware, AscendC::TPosition;
    switch (position) {
        case TPosition::GM:
            return Hardware::GM;
        case TPosition::A1:
        case TPosition::B1:
        case TPosition::C1:
        case TPosition::SPM:
        case TPosition::TSCM:
            return Hardware::L1;
        case TPosition::A2:
            return Hardware::L0A;
        case TPosition::B2:
            return Hardware::L0B;
        case TPosition::CO1:
            return Hardware::L0C;
        case TPosition::C2:
            return Hardware::BIAS;
        case TPosition::C2PIPE2GM:
            return Hardware::FIXBUF;
        default:
            return Hardware::UB;
    }
}

// The machine numbers positions as the chip does, and lacks a few.
inline isa::TPosition PositionOf(AscendC::TPosition position)
{
    using AscendC::TPosition;
    if (position == TPosition::CO2 && __NPU_ARCH__ == 2002) {
        return isa::TPosition::VECOUT;  // both are UB that leaves through MTE3
    }
    if (position == TPosition::CO2) {
        return isa::TPosition::GM;
    }
#ifdef __DAV_CUBE__
    if (position == TPosition::TSCM) {
        return isa::TPosition::A1;
    }
#endif
    if (position == TPosition::SPM || position == TPosition::TSCM ||
        position >= TPosition::C2PIPE2LOCAL) {
        NotEmulated("a buffer at SPM or C2PIPE2LOCAL, or on a vector core at TSCM,");
    }
    return static_cast<isa::TPosition>(position);
}

}  // namespace aicore
