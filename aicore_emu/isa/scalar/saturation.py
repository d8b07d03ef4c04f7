"""The calls that turn saturation on and off, for floats and for casts to integers."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import Named
from aicore_emu.errors import FaultKind
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import (
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_IS_950 = 0
"""Which constant says that CTRL has the bits for casts."""


class SaturationMode(Named):
    FLOAT = 0
    """float16 and bfloat16 results: infinity becomes the largest value, and NaN 0."""
    INT = 1
    CAST = 2
    """Casts to integers, which wrap when this is off."""


def _saturate_floats(core: Core, on: bool) -> None:
    core.saturate = on
    core.saturation_site = core.site if on != core.saturates_at_launch else 0
    core.rekey()


def _saturate_casts(core: Core, on: bool) -> None:
    core.wrap_casts, core.wrap_casts_site = not on, 0 if on else core.site
    core.rekey()


@form_class
class SetSaturation:
    mode: Template[SaturationMode]
    enable: bool

    def plan(self, core: Core) -> None:
        if self.mode == SaturationMode.FLOAT:
            _saturate_floats(core, self.enable)
        elif self.mode == SaturationMode.CAST:
            _saturate_casts(core, self.enable)


@form_class
class GetSaturation:
    mode: Template[SaturationMode]

    def plan(self, core: Core) -> None:
        on = self.mode == SaturationMode.FLOAT and core.saturate
        on |= self.mode == SaturationMode.CAST and not core.wrap_casts
        words.write(core.result_address, int(on))


def _decode_saturation(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, f"run {call.name}", "use set_overflow")
    if isinstance(call.op, SetSaturation) and call.op.mode == SaturationMode.INT and call.op.enable:
        raise not_emulated("saturating integer arithmetic", "compute in a wider type, then cast")
    return Variant()


set_saturation_flag: Instruction[None] = Instruction(
    "set_saturation_flag",
    "SetSaturationFlag",
    "Turn saturation on or off, for `FLOAT` results or for a `CAST` to integers",
    SetSaturation,
    decode=_decode_saturation,
)

get_saturation_flag: Instruction[int] = Instruction(
    "get_saturation_flag",
    "GetSaturationFlag",
    "1 where that saturation is on",
    GetSaturation,
    decode=_decode_saturation,
    returns=int,
)

_FLOAT_BIT, _CAST_BIT = 48, 59
"""Of CTRL. Each turns its saturation off."""
_NAN_BIT, _GLOBAL_BIT = 50, 60
"""With 1 in the first, NaN outlives saturation to 8-bit floats. With 0 in the second, each cast
says whether it saturates."""


def _require_bit(core: Core, start_bit: int, end_bit: int) -> None:
    only_950 = start_bit in (_CAST_BIT, _NAN_BIT, _GLOBAL_BIT)
    known = start_bit == _FLOAT_BIT or (only_950 and constant(core, _IS_950) != 0)
    if start_bit != end_bit or not known:
        core.fail(OTHER_CONTROL, start_bit, end_bit)


@form_class
class SetControl:
    start_bit: Template[int]
    end_bit: Template[int]
    value: int

    def plan(self, core: Core) -> None:
        _require_bit(core, self.start_bit, self.end_bit)
        clear = self.value & 1 == 0
        if self.start_bit == _CAST_BIT:
            _saturate_casts(core, clear)
        elif self.start_bit == _FLOAT_BIT:
            _saturate_floats(core, clear)
        else:
            if self.start_bit == _NAN_BIT:
                core.keep_float8_nan = not clear
            else:
                core.casts_choose = clear
            core.cast_control_site = core.site if core.keep_float8_nan or core.casts_choose else 0
            core.rekey()


@form_class
class GetControl:
    start_bit: Template[int]
    end_bit: Template[int]

    def plan(self, core: Core) -> None:
        _require_bit(core, self.start_bit, self.end_bit)
        bits = int(not core.saturate) << _FLOAT_BIT | int(core.wrap_casts) << _CAST_BIT
        bits |= int(core.keep_float8_nan) << _NAN_BIT | int(not core.casts_choose) << _GLOBAL_BIT
        words.write(core.result_address, bits >> self.start_bit & 1)


def _decode_control(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, f"run {call.name}", "use set_overflow")
    return Variant(constants=(call.family == Family.A950,))


set_ctrl_spr: Instruction[None] = Instruction(
    "set_ctrl_spr",
    "SetCtrlSpr",
    "Saturate floats with 0 in bit 48 of CTRL. The 950 has bits 50, 59 and 60 for casts",
    SetControl,
    decode=_decode_control,
)

get_ctrl_spr: Instruction[int] = Instruction(
    "get_ctrl_spr",
    "GetCtrlSpr",
    "One of the bits that `set_ctrl_spr` sets",
    GetControl,
    decode=_decode_control,
    returns=int,
)


@form_class
class SetOverflow:
    ctrl_value: int

    def plan(self, core: Core) -> None:
        _saturate_floats(core, self.ctrl_value == 0)


set_overflow: Instruction[None] = Instruction(
    "set_overflow",
    "SetOverflow",
    "Saturate floats with 0, and let them overflow with 1",
    SetOverflow,
)

OTHER_CONTROL = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("using bits {a} to {b} of CTRL").message,
    "only bit 48 is emulated, and on the 950 bits 50, 59 and 60",
)
