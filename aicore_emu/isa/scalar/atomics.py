"""The mode in which copies to GM combine with what is there."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.rules import BFLOAT, FLOATS, SIGNED, DTypes
from aicore_emu.machine.forms import Call, Variant, form_class
from aicore_emu.machine.hardware import (
    Atomic,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_OPERATION = 0
"""Which constant holds the `Atomic`."""


@form_class
class AtomicOn:
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        core.atomic, core.atomic_dtype, core.atomic_site = (
            constant(core, _OPERATION),
            self.dtype,
            core.site,
        )
        core.rekey()


@form_class
class AtomicType:
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        if core.atomic != Atomic.NONE:  # otherwise the call that turns it on gives the dtype
            core.atomic_dtype = self.dtype
            core.rekey()


@form_class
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

_SUMS = {**_ATOMICS, Family.P310: (*FLOATS, DType.int16)}


def _decode_type(call: Call) -> Variant:
    rules.require_dtype(call, call.op.dtype, _SUMS)
    return Variant()


set_atomic_type: Instruction[None] = Instruction(
    "set_atomic_type",
    "SetAtomicType",
    "Change the dtype of atomic copies",
    AtomicType,
    decode=_decode_type,
    dtypes=_SUMS,
)

set_atomic_add = _atomic(Atomic.ADD, _SUMS)

set_atomic_max = _atomic(Atomic.MAX, _ATOMICS)

set_atomic_min = _atomic(Atomic.MIN, _ATOMICS)

set_atomic_none: Instruction[None] = Instruction(
    "set_atomic_none", "SetAtomicNone", "Copies to GM overwrite again", AtomicOff
)
