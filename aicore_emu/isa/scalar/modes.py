"""The registers for scaling and padding, and the warnings for modes that a kernel leaves set."""

from enum import IntEnum
from typing import Annotated

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.common.rules import BYTES, LONGS, WORDS
from aicore_emu.isa.scalar.narrowing import f16
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, When, form_class
from aicore_emu.machine.hardware import (
    Operand,
    Range,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats
from aicore_emu.numerics.quantisation_words import OFFSET_AT, SCALE_MASK, SIGNED_AT


class DeqSource(IntEnum):
    """What `set_deq_scale` was last given. They share one register."""

    FACTOR = 0
    WORD = 1
    TABLE = 2


@form_class
class DeqScale:
    scale: float

    def plan(self, core: Core) -> None:
        core.deq_scale, core.deq_scale_set = f16(self.scale), True
        core.unit_deq_scale = core.deq_scale == 1
        core.deq_source = DeqSource.FACTOR
        core.rekey()


@traced
def _bits_of_single(value: Lanes) -> Lanes:
    return value.astype(np.float32).view(np.uint32).astype(np.int64)


@form_class
class DeqWord:
    scale: float
    offset: Annotated[int, Range(-256, 255)]
    sign_mode: bool

    def plan(self, core: Core) -> None:
        scale, offset = _bits_of_single(self.scale) & SCALE_MASK, self.offset & 0x1FF
        core.deq_word = scale | offset << OFFSET_AT | int(self.sign_mode) << SIGNED_AT
        core.deq_source, core.deq_scale_set = DeqSource.WORD, False


@form_class
class DeqTable:
    vdeq: Operand

    def plan(self, core: Core) -> None:
        table, vdeq = core.deq_table, self.vdeq
        table[0], table[1], table[2] = vdeq.buffer, vdeq.generation, vdeq.start
        core.deq_source, core.deq_scale_set = DeqSource.TABLE, False


set_deq_scale: Instruction[None] = Instruction(
    "set_deq_scale",
    "SetDeqScale",
    "The float16 factor of casts from int32 to float16. For `cast_deq`, a scale, an offset and a "
    "sign, or 16 words in UB as `trans_quant_param` packs them",
    DeqScale,
    DeqWord,
    DeqTable,
)


@form_class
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


def report_modes_left_set(core: Core) -> None:
    if core.mask_site:
        core.report(MASK_LEFT_SET, site=core.mask_site)
    if core.atomic_site:
        core.report(ATOMIC_LEFT_SET, site=core.atomic_site)
    if core.saturation_site:
        core.report(SATURATION_LEFT_SET, site=core.saturation_site)
    if core.wrap_casts_site:
        core.report(WRAPPING_LEFT_SET, site=core.wrap_casts_site)
    if core.cast_control_site:
        core.report(CAST_CONTROL_LEFT_SET, site=core.cast_control_site)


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
CAST_CONTROL_LEFT_SET = Check(
    FaultKind.MODE_LEFT_SET,
    "the kernel ends with bit 50 or 60 of CTRL changed, and the next kernel inherits that",
    "set it back before the end",
    severity=Severity.WARNING,
)
WRAPPING_LEFT_SET = Check(
    FaultKind.MODE_LEFT_SET,
    "the kernel ends with the saturation of integer casts off, and the next kernel inherits that",
    "turn it on again before the end",
    severity=Severity.WARNING,
)
