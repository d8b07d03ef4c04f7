"""What a position means: a memory, and the pipes that its queue orders."""

from aicore_emu.chips import Family
from aicore_emu.machine.forms import Call, not_on_chip
from aicore_emu.machine.hardware import HardEvent, Memory, TPosition

MEMORIES = {
    TPosition.VECIN: Memory.UB,
    TPosition.VECOUT: Memory.UB,
    TPosition.VECCALC: Memory.UB,
    TPosition.A1: Memory.L1,
    TPosition.B1: Memory.L1,
    TPosition.C1: Memory.L1,
    TPosition.A2: Memory.L0A,
    TPosition.B2: Memory.L0B,
    TPosition.CO1: Memory.L0C,
    TPosition.C2: Memory.BT,
    TPosition.C2PIPE2GM: Memory.FB,
}
_READY = {
    TPosition.VECIN: HardEvent.MTE2_V,
    TPosition.VECOUT: HardEvent.V_MTE3,
    TPosition.VECCALC: HardEvent.V_V,
    TPosition.A1: HardEvent.MTE2_MTE1,
    TPosition.B1: HardEvent.MTE2_MTE1,
    TPosition.C1: HardEvent.MTE2_MTE1,
    TPosition.A2: HardEvent.MTE1_M,
    TPosition.B2: HardEvent.MTE1_M,
    TPosition.C2: HardEvent.MTE1_M,
    TPosition.CO1: HardEvent.M_FIX,
}


def home(call: Call, src: TPosition, dst: TPosition) -> TPosition:
    """Where the buffers of a queue from `src` to `dst` lie."""
    position = src if dst == TPosition.GM else dst
    if position not in MEMORIES:
        raise not_on_chip(call, "keep a local buffer in GM")
    return position


def ready_event(call: Call, src: TPosition, dst: TPosition) -> HardEvent:
    """What `enque` sets. `free_tensor` sets the event that runs the other way."""
    if (src, dst) == (TPosition.VECIN, TPosition.VECOUT):
        return HardEvent.MTE2_MTE3
    if (src, dst) == (TPosition.VECIN, TPosition.VECCALC):
        return HardEvent.MTE2_V
    position = home(call, src, dst)
    if position == TPosition.CO1 and call.family == Family.P310:
        return HardEvent.M_V
    if position not in _READY:
        raise not_on_chip(call, f"queue tensors at {position}", "use a TBuf")
    return _READY[position]
