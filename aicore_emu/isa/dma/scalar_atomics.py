"""The 950's atomic operations on one element of GM, which return what it held."""

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.dma import transfers
from aicore_emu.jit.primitives import peek, poke
from aicore_emu.jit.words import WORD
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import Atomic, Memory, Operand
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core


class ScalarAtomic(Named):
    ADD = Atomic.ADD.value
    MAX = Atomic.MAX.value
    MIN = Atomic.MIN.value
    EXCHANGE = 4
    COMPARE_AND_SWAP = 5


_OLD, _NEW, _EXPECTED = range(3)
"""Words of the result, which also take the operands to the loop."""


@form_class
class UpdateElement:
    operation: ScalarAtomic
    element: Operand
    bits: int
    expected_bits: int

    def plan(self, core: Core) -> None:
        size = self.element.dtype.sizeof()
        core.touch(self.element, True, size, size)
        core.result[_OLD], core.result[_NEW] = 0, self.bits
        core.result[_EXPECTED] = self.expected_bits
        if core.dry:
            core.report(ZERO_FOR_DATA)


_SWAPPED = DType.uint32, DType.uint64
_COMBINED = *_SWAPPED, DType.int32, DType.int64, DType.float32


def _decode(call: Call) -> Variant:
    dtype, operation = call.op.element.dtype, call.op.operation
    swaps, compares = operation > ScalarAtomic.MIN, operation == ScalarAtomic.COMPARE_AND_SWAP
    rules.require_memory(call, "element", Memory.GM)
    rules.require_dtype(call, dtype, {Family.A950: _SWAPPED if swaps else _COMBINED})
    atomic, raw = Atomic.ADD if swaps else Atomic(operation), np.dtype(f"u{dtype.sizeof()}").type
    combine = transfers.combining(atomic, dtype, False, 1)

    def loop(core: Core) -> None:
        target = core.accesses[0].host
        transfers.begin_atomic(core, True)
        core.result[_OLD] = peek(target, raw)
        if not swaps:
            combine(target, core.result_address + WORD * _NEW)
        elif not compares or core.result[_OLD] == core.result[_EXPECTED]:
            poke(target, raw, core.result[_NEW])
        transfers.end_atomic(core)

    return Variant(loop=loop, cost=Cost.SCALAR_ACCESS, past_cache=True, scalar_atomic=atomic)


update_element: Instruction[int] = Instruction(
    "update_element",
    "Atomic",
    "Change one element of GM atomically, and give the bits that it held",
    UpdateElement,
    decode=_decode,
    returns=int,
)

ZERO_FOR_DATA = Check(
    FaultKind.DATA_NEEDED,
    "an atomic operation returns an element of GM, which a dry run does not have; it went on with "
    "0, so whatever the value decides is not checked",
    "run with data",
    severity=Severity.WARNING,
)
