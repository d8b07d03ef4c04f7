"""Logic, shifts, comparisons and selection, on vector registers and on masks."""

import functools
import operator
from collections.abc import Sequence

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.registers.arithmetic import (
    NUMBERS,
    Binary,
    Unary,
    ascend_c_name,
    sources,
    zeroing,
)
from aicore_emu.isa.registers.operands import (
    Field,
    MaskMergeMode,
    MaskRegister,
    VectorRegister,
    enabled,
    mask_codes,
    stretch,
    unsigned,
)
from aicore_emu.isa.registers.steps import Compute, operation, register_instruction, shared_dtype
from aicore_emu.isa.vector.compare import CMPMODE, TESTS
from aicore_emu.isa.vector.shifts import shifted
from aicore_emu.jit.lanes import Lanes, larger, smaller, where
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.registers import Step
from aicore_emu.numerics import formats

INTEGERS = tuple(dtype for dtype in NUMBERS if not dtype.is_float)


@form_class
class UnaryOnMasks:
    dst: MaskRegister
    src: MaskRegister
    mask: MaskRegister


@form_class
class BinaryOnMasks:
    dst: MaskRegister
    src0: MaskRegister
    src1: MaskRegister
    mask: MaskRegister


def on_masks(call: Call, dtypes: Sequence[DType] = tuple(DType)) -> bool:
    """Whether the registers are all masks. If not, the others must be of one kind."""
    if any(isinstance(value, VectorRegister) for value in vars(call.op).values()):
        shared_dtype(call, dtypes)
        return False
    return True


def _bitwise(
    name: str, summary: str, compute: Compute, decisive: int | None = None
) -> Instruction[None]:
    """A byte of the value `decisive` settles the result, whatever the other source holds."""
    inverts = compute is operator.invert
    dtypes = (*INTEGERS, *rules.FLOATS) if inverts else INTEGERS

    def decode(call: Call) -> Step:
        ones = 1 if on_masks(call, dtypes) else 0xFF

        def on_bytes(*raws: Lanes) -> Lanes:
            result: Lanes = compute(*(raw.view(np.uint8) for raw in raws))
            return result & ones

        def follow(codes: list[Lanes], values: list[Lanes]) -> Lanes:
            found = functools.reduce(larger, (code.view(np.uint8) for code in codes))
            if decisive is not None:
                for code, value in zip(codes, values, strict=True):
                    settles = (code.view(np.uint8) == 0) & (value.view(np.uint8) == decisive & ones)
                    found = where(settles, 0, found)
            return found

        return operation(call, on_bytes, sources(call), masked=zeroing(call), follow=follow)

    forms = (Unary, UnaryOnMasks) if inverts else (Binary, BinaryOnMasks)
    return register_instruction(
        f"bitwise_{name}", name.title(), summary, *forms, decode=decode, dtypes=dtypes
    )


bitwise_and = _bitwise("and", "Bits set in both", operator.and_, decisive=0)
bitwise_or = _bitwise("or", "Bits set in either", operator.or_, decisive=0xFF)
bitwise_xor = _bitwise("xor", "Bits set in only one", operator.xor)
bitwise_not = _bitwise("not", "Every bit flipped", operator.invert)


@form_class
class ShiftByScalar:
    dst: VectorRegister
    src: VectorRegister
    scalar: int
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.ZEROING


def _shift(name: str, summary: str, form: type, left: bool) -> Instruction[None]:
    def decode(call: Call) -> Step:
        reads = sources(call)
        dtype = shared_dtype(call, INTEGERS, "dst", reads[0])
        if form is Binary:
            rules.require_operand(call, "src1", DType[f"int{dtype.bits}"])
            if call.op.src1.pair != call.op.dst.pair:
                raise not_on_chip(call, f"mix a pair with a single register in {call.name}")

        def compute(raw: Lanes, amount: Lanes) -> Lanes:
            amount = smaller(amount.view(unsigned(amount.dtype.itemsize)), dtype.bits)
            return shifted(raw, amount.astype(raw.dtype), left)

        return operation(call, compute, reads, masked=zeroing(call))

    ascend_c = ascend_c_name(name)
    return register_instruction(name, ascend_c, summary, form, decode=decode, dtypes=INTEGERS)


shift_left = _shift("shift_left", "`src0 << src1`, with src1 signed", Binary, left=True)
shift_right = _shift("shift_right", "`src0 >> src1`, with src1 signed", Binary, left=False)
shift_lefts = _shift("shift_lefts", "`src << scalar`", ShiftByScalar, left=True)
shift_rights = _shift("shift_rights", "`src >> scalar`", ShiftByScalar, left=False)


@form_class
class Compare:
    dst: MaskRegister
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister
    cmp_mode: CMPMODE = CMPMODE.EQ


@form_class
class CompareWithScalar:
    dst: MaskRegister
    src: VectorRegister
    scalar: Number
    mask: MaskRegister
    cmp_mode: CMPMODE = CMPMODE.EQ


def _decode_compare(call: Call) -> Step:
    dtype, test = shared_dtype(call, NUMBERS), TESTS[call.op.cmp_mode]

    def compute(first: Lanes, second: Lanes) -> Lanes:
        return test(formats.widen(first, dtype), formats.widen(second, dtype))

    return operation(call, compute, sources(call), masked=MaskMergeMode.ZEROING)


compare = register_instruction(
    "compare",
    "Compare",
    "Enable the elements where the comparison holds",
    Compare,
    decode=_decode_compare,
    dtypes=NUMBERS,
)
compares = register_instruction(
    "compares",
    "Compares",
    "As `compare`, with a scalar",
    CompareWithScalar,
    decode=_decode_compare,
    dtypes=NUMBERS,
)


@form_class
class Select:
    dst: VectorRegister
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister


def _select(first: Lanes, second: Lanes, mask: Lanes) -> Lanes:
    return where(enabled(mask, first.count), first, second)


def _decode_select(call: Call) -> Step:
    on_masks(call)
    count, size = Field.of(call, "dst").lane_count, Field.of(call, "dst").size

    def follow(codes: list[Lanes], values: list[Lanes]) -> Lanes:
        chosen = _select(codes[0], codes[1], values[2]).view(np.uint8)
        return larger(chosen, stretch(mask_codes(codes[2], count), size))

    return operation(call, _select, ("src0", "src1", "mask"), follow=follow)


select = register_instruction(
    "select",
    "Select",
    "src0 where the mask is set, and src1 elsewhere",
    Select,
    BinaryOnMasks,
    decode=_decode_select,
)
