"""Registers that change what later instructions do."""

from dataclasses import dataclass

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Mask, Number, set_mask
from aicore_emu.isa.common.rules import BFLOAT, BYTES, FLOATS, LONGS, SIGNED, WORDS, DTypes
from aicore_emu.isa.scalar.narrowing import f16
from aicore_emu.jit import words
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, When, not_emulated, not_on_chip
from aicore_emu.machine.hardware import (
    Atomic,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import formats

_MASK_BITS = 128
_COUNTS = _HAS_CAST_BIT = _OPERATION = 0
"""The one constant of a mask mode, of a call on CTRL, and of an atomic mode."""


def _note_mask(core: Core) -> None:
    default = core.mask_low == -1 and core.mask_high == -1 and not core.counter_mode
    core.mask_site = 0 if default else core.site


@dataclass(frozen=True)
class MaskLength:
    length: int

    def plan(self, core: Core) -> None:
        set_mask(core, Mask.from_int(self.length), _MASK_BITS)
        _note_mask(core)


@dataclass(frozen=True)
class MaskBits:
    high: int
    low: int

    def plan(self, core: Core) -> None:
        set_mask(core, Mask(self.low, self.high, 1), _MASK_BITS)
        _note_mask(core)


@dataclass(frozen=True)
class ResetMask:
    def plan(self, core: Core) -> None:
        core.mask_low = core.mask_high = -1
        _note_mask(core)


@dataclass(frozen=True)
class MaskMode:
    def plan(self, core: Core) -> None:
        core.counter_mode = constant(core, _COUNTS) != 0
        core.counter_mode_site = core.site
        _note_mask(core)


set_vector_mask: Instruction[None] = Instruction(
    "set_vector_mask",
    "SetVectorMask",
    "The mask for calls with `is_set_mask=False`",
    MaskLength,
    MaskBits,
)
reset_mask: Instruction[None] = Instruction(
    "reset_mask", "ResetMask", "Enable all lanes", ResetMask
)
set_mask_count: Instruction[None] = Instruction(
    "set_mask_count",
    "SetMaskCount",
    "Make the mask a total count of elements",
    MaskMode,
    decode=lambda _: Variant(constants=(1,)),
)
set_mask_norm: Instruction[None] = Instruction(
    "set_mask_norm", "SetMaskNorm", "Make the mask choose lanes again", MaskMode
)


@dataclass(frozen=True)
class DeqScale:
    scale: float

    def plan(self, core: Core) -> None:
        core.deq_scale, core.deq_scale_set = f16(self.scale), True
        core.unit_deq_scale = core.deq_scale == 1
        core.rekey()


set_deq_scale: Instruction[None] = Instruction(
    "set_deq_scale", "SetDeqScale", "The float16 factor of casts from int32 to float16", DeqScale
)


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


@dataclass(frozen=True)
class SetSaturation:
    mode: Template[SaturationMode]
    enable: bool

    def plan(self, core: Core) -> None:
        if self.mode == SaturationMode.FLOAT:
            _saturate_floats(core, self.enable)
        elif self.mode == SaturationMode.CAST:
            _saturate_casts(core, self.enable)


@dataclass(frozen=True)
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
"""Of CTRL. Each turns its saturation off, and only the 950 has the second."""


def _is_cast_bit(core: Core, start_bit: int, end_bit: int) -> bool:
    is_cast_bit = start_bit == _CAST_BIT and constant(core, _HAS_CAST_BIT) != 0
    if start_bit != end_bit or not (is_cast_bit or start_bit == _FLOAT_BIT):
        core.fail(OTHER_CONTROL, start_bit, end_bit)
    return is_cast_bit


@dataclass(frozen=True)
class SetControl:
    start_bit: Template[int]
    end_bit: Template[int]
    value: int

    def plan(self, core: Core) -> None:
        if _is_cast_bit(core, self.start_bit, self.end_bit):
            _saturate_casts(core, self.value & 1 == 0)
        else:
            _saturate_floats(core, self.value & 1 == 0)


@dataclass(frozen=True)
class GetControl:
    start_bit: Template[int]
    end_bit: Template[int]

    def plan(self, core: Core) -> None:
        for_casts = _is_cast_bit(core, self.start_bit, self.end_bit)
        words.write(core.result_address, int(core.wrap_casts if for_casts else not core.saturate))


def _decode_control(call: Call) -> Variant:
    if call.family == Family.P310:
        raise not_on_chip(call, f"run {call.name}", "use set_overflow")
    return Variant(constants=(call.family == Family.A950,))


set_ctrl_spr: Instruction[None] = Instruction(
    "set_ctrl_spr",
    "SetCtrlSpr",
    "Saturate floats with 0 in bit 48 of CTRL, and on the 950 integer casts with 0 in bit 59",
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


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class PadValue:
    padding_value: Number
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.padding_value.real, self.padding_value.whole
        core.pad_set = True
        if self.dtype.sizeof() == 8 and self.padding_value.real != 0:
            core.fail(_WIDE_PAD_VALUE)


_WIDE_PAD_VALUE = Check(
    FaultKind.NOT_EMULATED, "a pad value other than 0 is not emulated for 64-bit elements"
)
_PADDINGS = dict.fromkeys((Family.A2, Family.A950), (*BYTES, *WORDS, *LONGS))


def _decode_pad_value(call: Call) -> Variant:
    dtype = rules.require_dtype(call, call.op.dtype, _PADDINGS)

    @traced
    def bits(real: Lanes, whole: Lanes) -> Lanes:
        return formats.encode(real, whole, dtype).view(f"i{dtype.sizeof()}").astype(np.int64)

    def loop(core: Core) -> None:
        core.pad = bits(core.scalar_float, core.scalar_int)

    return Variant(loop=loop, when=When.ALWAYS)


set_pad_value: Instruction[None] = Instruction(
    "set_pad_value",
    "SetPadValue",
    "The padding of `data_copy_pad` with `is_pad=False`",
    PadValue,
    decode=_decode_pad_value,
    dtypes=_PADDINGS,
)


@dataclass(frozen=True)
class AtomicOn:
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        core.atomic, core.atomic_dtype, core.atomic_site = (
            constant(core, _OPERATION),
            self.dtype,
            core.site,
        )
        core.rekey()


@dataclass(frozen=True)
class AtomicOff:
    def plan(self, core: Core) -> None:
        core.atomic, core.atomic_dtype, core.atomic_site = Atomic.NONE, DType.float32, 0
        core.rekey()


def _atomic(operation: Atomic, dtypes: DTypes) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        rules.require_dtype(call, call.op.dtype, dtypes)
        return Variant(constants=(operation,))

    name = operation.name.lower()
    summary = f"Copies to GM combine with what is there, by {name}"
    return Instruction(
        f"set_atomic_{name}",
        f"SetAtomic{name.title()}",
        summary,
        AtomicOn,
        decode=decode,
        dtypes=dtypes,
    )


_ATOMICS = dict.fromkeys((Family.A2, Family.A950), (*FLOATS, *BFLOAT, DType.int8, *SIGNED))
set_atomic_add = _atomic(Atomic.ADD, {**_ATOMICS, Family.P310: (*FLOATS, DType.int16)})
set_atomic_max = _atomic(Atomic.MAX, _ATOMICS)
set_atomic_min = _atomic(Atomic.MIN, _ATOMICS)
set_atomic_none: Instruction[None] = Instruction(
    "set_atomic_none", "SetAtomicNone", "Copies to GM overwrite again", AtomicOff
)


def report_modes_left_set(core: Core) -> None:
    if core.mask_site:
        core.report(MASK_LEFT_SET, site=core.mask_site)
    if core.atomic_site:
        core.report(ATOMIC_LEFT_SET, site=core.atomic_site)
    if core.saturation_site:
        core.report(SATURATION_LEFT_SET, site=core.saturation_site)
    if core.wrap_casts_site:
        core.report(WRAPPING_LEFT_SET, site=core.wrap_casts_site)


MASK_LEFT_SET = Check(
    FaultKind.MODE_LEFT_SET,
    "the kernel ends with the vector mask changed, and the next kernel inherits it",
    "end with set_mask_norm() and reset_mask()",
    severity=Severity.WARNING,
)
ATOMIC_LEFT_SET = Check(
    FaultKind.MODE_LEFT_SET,
    "the kernel ends with copies still atomic, and the next kernel inherits that",
    "end with set_atomic_none()",
    severity=Severity.WARNING,
)
SATURATION_LEFT_SET = Check(
    FaultKind.MODE_LEFT_SET,
    "the kernel ends with the saturation of floats changed, and the next kernel inherits that",
    "set it back before the end",
    severity=Severity.WARNING,
)
WRAPPING_LEFT_SET = Check(
    FaultKind.MODE_LEFT_SET,
    "the kernel ends with the saturation of integer casts off, and the next kernel inherits that",
    "turn it on again before the end",
    severity=Severity.WARNING,
)
OTHER_CONTROL = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("using bits {a} to {b} of CTRL").message,
    "only bit 48 is emulated, and on the 950 bit 59",
)
