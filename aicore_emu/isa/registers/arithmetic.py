"""Element-wise arithmetic on registers: one row for each instruction."""

import operator
from collections.abc import Sequence

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.rules import BYTES, LONGS, WORDS
from aicore_emu.isa.registers.operands import MaskMergeMode, MaskRegister, VectorRegister
from aicore_emu.isa.registers.steps import Compute, operation, register_instruction, shared_dtype
from aicore_emu.jit.lanes import Lanes
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.registers import Step
from aicore_emu.numerics import elementary, formats


@form_class
class Binary:
    dst: VectorRegister
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.ZEROING


def _binary(name: str, summary: str, dtypes: Sequence[DType], wide: Compute) -> Instruction[None]:
    def decode(call: Call) -> Step:
        dtype = shared_dtype(call, dtypes)
        saturate = rules.saturates(call, dtype)

        def compute(*raws: Lanes) -> Lanes:
            result = wide(*(formats.widen(raw, dtype) for raw in raws))
            return elementary.rounded(result, dtype, saturate)

        return operation(call, compute, ("src0", "src1"), masked=call.op.mode)

    return register_instruction(name, name.title(), summary, Binary, decode=decode, dtypes=dtypes)


add = _binary("add", "`src0 + src1`", (*BYTES, *WORDS, *LONGS), operator.add)
