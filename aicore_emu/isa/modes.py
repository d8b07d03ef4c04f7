"""Registers that change what later instructions do."""

from dataclasses import dataclass

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa import rules
from aicore_emu.isa.addressing import Mask, set_mask
from aicore_emu.isa.narrowing import f16
from aicore_emu.isa.rules import BFLOAT, FLOATS, SIGNED, DTypes
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import Atomic
from aicore_emu.machine.instruction import Call, Instruction, Variant
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_MASK_BITS = 128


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
        core.counter_mode = constant(core, 0) != 0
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


@dataclass(frozen=True)
class AtomicOn:
    dtype: DType

    def plan(self, core: Core) -> None:
        core.atomic, core.atomic_dtype, core.atomic_site = constant(core, 0), self.dtype, core.site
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
