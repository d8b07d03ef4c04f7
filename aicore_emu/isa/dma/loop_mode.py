"""The 950's loop mode. C++ repeats the copies, and the machine checks the fields and the reset."""

from typing import Annotated

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class
from aicore_emu.machine.hardware import Range
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core, LoopMode

_IN_UB, _IN_GM = Range(0, 2**21 - 1), Range(0, 2**40 - 1)
Turns = Annotated[int, Range(0, 2**21 - 1)]


@form_class
class SetLoopMode:
    inward: bool
    loop1_size: Turns
    loop2_size: Turns
    loop1_src_stride: int
    loop1_dst_stride: int
    loop2_src_stride: int
    loop2_dst_stride: int

    def plan(self, core: Core) -> None:
        mode = core.loop_modes[int(self.inward)]
        if mode.later_copy:
            core.report(SET_AGAIN, site=mode.later_copy, other_site=mode.site)
        _restart(mode, 0 if self.loop1_size == 1 and self.loop2_size == 1 else core.site)


@form_class
class ResetLoopMode:
    inward: bool

    def plan(self, core: Core) -> None:
        _restart(core.loop_modes[int(self.inward)], 0)


@form_class
class RepeatCopy:
    inward: bool

    def plan(self, core: Core) -> None:
        mode = core.loop_modes[int(self.inward)]
        if not mode.first_copy:
            mode.first_copy = core.site
        elif not mode.later_copy and core.site != mode.first_copy:
            mode.later_copy = core.site


def _restart(mode: LoopMode, site: int) -> None:
    mode.site, mode.first_copy, mode.later_copy = site, 0, 0


def _decode_set(call: Call) -> Variant:
    src, dst = (_IN_GM, _IN_UB) if call.op.inward else (_IN_UB, _IN_GM)
    strides = {"src_stride": src, "dst_stride": dst}
    return Variant(
        ranges={f"loop{n}_{name}": allowed for n in (1, 2) for name, allowed in strides.items()}
    )


set_loop_mode: Instruction[None] = Instruction(
    "set_loop_mode",
    "SetLoopModePara",
    "Repeat each copy of one route between GM and UB",
    SetLoopMode,
    decode=_decode_set,
)
reset_loop_mode: Instruction[None] = Instruction(
    "reset_loop_mode", "ResetLoopModePara", "End the loop mode of one route", ResetLoopMode
)
repeat_copy: Instruction[None] = Instruction(
    "repeat_copy", "DataCopy", "The loop mode is about to repeat this line's copy", RepeatCopy
)


def report_left_set(core: Core) -> None:
    for route in range(2):
        mode = core.loop_modes[route]
        if mode.later_copy:
            core.report(NEVER_RESET, site=mode.later_copy, other_site=mode.site)
        elif mode.site:
            core.report(LEFT_SET, site=mode.site)


_RESET = "call ResetLoopModePara after the copies that are meant to repeat"
_REPEATED = "this copy is repeated by a loop mode that an earlier copy has used, and that is "
LEFT_SET = Check(
    FaultKind.MODE_LEFT_SET,
    "the kernel ends with the loop mode on, and the next kernel inherits that",
    _RESET,
    severity=Severity.WARNING,
)
NEVER_RESET = Check(FaultKind.MODE_LEFT_SET, _REPEATED + "never reset", _RESET)
SET_AGAIN = Check(
    FaultKind.MODE_LEFT_SET,
    _REPEATED + "set again without a reset",
    _RESET,
    severity=Severity.WARNING,
)
