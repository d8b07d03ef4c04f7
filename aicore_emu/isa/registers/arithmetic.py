"""Element-wise arithmetic on registers: one row for each instruction."""

import math
import operator
from collections.abc import Sequence

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.common.rules import BFLOAT, BYTES, FLOATS, LONGS, SIGNED, UNSIGNED, WORDS
from aicore_emu.isa.registers.operands import MaskMergeMode, MaskRegister, VectorRegister
from aicore_emu.isa.registers.steps import Compute, operation, register_instruction, shared_dtype
from aicore_emu.isa.vector.arithmetic import in_steps, leaky, rectified
from aicore_emu.jit.lanes import Lanes
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.registers import Step, Work
from aicore_emu.numerics import elementary, formats
from aicore_emu.numerics.formats import maximum, minimum

NUMBERS = (*BYTES, *WORDS, *LONGS)


@form_class
class Unary:
    dst: VectorRegister
    src: VectorRegister
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.ZEROING


@form_class
class Binary:
    dst: VectorRegister
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.ZEROING


@form_class
class WithScalar:
    dst: VectorRegister
    src: VectorRegister
    scalar: Number
    mask: MaskRegister
    mode: MaskMergeMode = MaskMergeMode.ZEROING


@form_class
class Function(Unary):
    keep_subnormals: bool = False


@form_class
class Quotient(Binary):
    keep_subnormals: bool = False


def sources(call: Call) -> list[str]:
    return [name for name in ("src", "src0", "src1", "scalar") if hasattr(call.op, name)]


def zeroing(call: Call) -> MaskMergeMode:
    """For the many instructions that cannot merge."""
    if getattr(call.op, "mode", None) == MaskMergeMode.MERGING:
        raise not_on_chip(call, f"run {call.name} with MERGING", "merge with reg.move afterwards")
    return MaskMergeMode.ZEROING


def ascend_c_name(name: str) -> str:
    return name.title().replace("_", "")


def _work(dtype: DType, step: Compute, divides: bool) -> Work:
    if divides:
        return Work(divisions=2 if dtype.bits == 16 else 1)
    return Work(plain=1 if dtype.is_float or step in (maximum, minimum, rectified) else 2)


def _row(
    name: str,
    summary: str,
    form: type,
    dtypes: Sequence[DType],
    *steps: Compute,
    merges: bool = False,
) -> Instruction[None]:
    """The steps work on wide lanes, and each is rounded."""
    divides = form in (Function, Quotient)

    def decode(call: Call) -> Step:
        dtype = shared_dtype(call, dtypes)
        flushes = divides and dtype.is_float and not call.op.keep_subnormals
        compute = in_steps(steps, dtype, rules.saturates(call, dtype), flushes)
        mode, work = call.op.mode if merges else zeroing(call), _work(dtype, steps[0], divides)
        return operation(call, compute, sources(call), masked=mode, work=work)

    return register_instruction(
        name, ascend_c_name(name), summary, form, decode=decode, dtypes=dtypes
    )


def _multiply_add(
    name: str, summary: str, form: type, dtypes: Sequence[DType], *terms: str
) -> Instruction[None]:
    """`terms` names the two factors and the addend."""

    def decode(call: Call) -> Step:
        dtype = shared_dtype(call, dtypes)
        saturate = rules.saturates(call, dtype)

        def compute(*raws: Lanes) -> Lanes:
            if not dtype.is_float:
                return raws[0] * raws[1] + raws[2]
            total = elementary.fused(*(formats.widen(raw, dtype) for raw in raws))
            return elementary.rounded(total, dtype, saturate)

        work = _work(dtype, operator.mul, divides=False)
        return operation(call, compute, terms, masked=zeroing(call), work=work)

    return register_instruction(
        name, ascend_c_name(name), summary, form, decode=decode, dtypes=dtypes
    )


def _logarithm(name: str, summary: str, base: float) -> Instruction[None]:
    return _row(name, summary, Function, FLOATS, lambda wide: elementary.ln(wide) / math.log(base))


_WITH_SIGN = (*FLOATS, DType.int8, *SIGNED, DType.int64)
_DIVISIBLE = (*FLOATS, *SIGNED, *UNSIGNED, *LONGS)
_MULTIPLIED = (*_DIVISIBLE, *BFLOAT)

add = _row("add", "`src0 + src1`", Binary, NUMBERS, operator.add, merges=True)
sub = _row("sub", "`src0 - src1`", Binary, NUMBERS, operator.sub)
mul = _row("mul", "`src0 * src1`", Binary, _MULTIPLIED, operator.mul)
div = _row("div", "`src0 / src1`", Quotient, _DIVISIBLE, elementary.divide)
max_ = _row("max", "The larger; NaN wins", Binary, NUMBERS, maximum, merges=True)
min_ = _row("min", "The smaller; NaN wins", Binary, NUMBERS, minimum, merges=True)
prelu = _row("prelu", "`src0 * src1` where src0 is negative, else src0", Binary, FLOATS, leaky)
abs_sub = _row(
    "abs_sub", "`abs(src0 - src1)`", Binary, (*FLOATS, DType.int64), operator.sub, operator.abs
)

adds = _row("adds", "`src + scalar`", WithScalar, NUMBERS, operator.add)
muls = _row("muls", "`src * scalar`", WithScalar, _DIVISIBLE, operator.mul)
maxs = _row("maxs", "The larger of src and scalar", WithScalar, NUMBERS, maximum)
mins = _row("mins", "The smaller of src and scalar", WithScalar, NUMBERS, minimum)
leaky_relu = _row(
    "leaky_relu", "`src * scalar` where src is negative, else src", WithScalar, FLOATS, leaky
)

abs_ = _row("abs", "The magnitude", Unary, _WITH_SIGN, operator.abs)
neg = _row("neg", "`-src`", Unary, _WITH_SIGN, operator.neg)
relu = _row("relu", "`max(src, 0)`", Unary, (*FLOATS, DType.int32, DType.int64), rectified)
exp = _row("exp", "e to the power src", Function, FLOATS, elementary.exp)
sqrt = _row("sqrt", "The square root", Function, FLOATS, elementary.sqrt)
ln = _row("ln", "The natural logarithm; `Log` is the same", Function, FLOATS, elementary.ln)
log2 = _logarithm("log2", "The logarithm to base 2", 2)
log10 = _logarithm("log10", "The logarithm to base 10", 10)

axpy = _multiply_add(
    "axpy", "`dst += src * scalar`", WithScalar, (*FLOATS, *LONGS), "src", "scalar", "dst"
)
mul_add_dst = _multiply_add(
    "mul_add_dst", "`dst += src0 * src1`", Binary, _MULTIPLIED, "src0", "src1", "dst"
)
mul_dst_add = _multiply_add(
    "mul_dst_add", "`dst = dst * src0 + src1`", Binary, (*FLOATS, *BFLOAT), "dst", "src0", "src1"
)

_WORDS_OF_32 = (DType.int32, DType.uint32)
_TWO_CYCLES = Work(plain=2)


@form_class
class LongProduct:
    low: VectorRegister
    high: VectorRegister
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister


def _long_product(first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    product = first.astype(np.int64) * second.astype(np.int64)
    return product.astype(np.uint32), (product >> 32).astype(np.uint32)


def _decode_mull(call: Call) -> Step:
    shared_dtype(call, _WORDS_OF_32)
    return operation(
        call, _long_product, sources(call), ("low", "high"), masked=zeroing(call), work=_TWO_CYCLES
    )


mull = register_instruction(
    "mull",
    "Mull",
    "The low and the high half of `src0 * src1`",
    LongProduct,
    decode=_decode_mull,
    dtypes=_WORDS_OF_32,
)


@form_class
class CarryOut:
    carry: MaskRegister
    dst: VectorRegister
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister


@form_class
class CarryThrough:
    carry: MaskRegister
    dst: VectorRegister
    src0: VectorRegister
    src1: VectorRegister
    carry_src: MaskRegister
    mask: MaskRegister


def _carrying(name: str, summary: str, subtracts: bool) -> Instruction[None]:
    def compute(first: Lanes, second: Lanes, carry: Lanes | None = None) -> tuple[Lanes, Lanes]:
        terms = [first, ~second if subtracts else second]
        left, right = (term.view(np.uint32).astype(np.uint64) for term in terms)
        carried = int(subtracts) if carry is None else (carry.view(np.uint32) & 1).astype(np.uint64)
        total = left + right + carried
        return total >> 32 != 0, total.astype(np.uint32)

    def decode(call: Call) -> Step:
        shared_dtype(call, _WORDS_OF_32)
        reads = sources(call) + ["carry_src"] * isinstance(call.op, CarryThrough)
        return operation(
            call, compute, reads, ("carry", "dst"), masked=zeroing(call), work=_TWO_CYCLES
        )

    ascend_c = ascend_c_name(name)
    return register_instruction(
        name, ascend_c, summary, CarryOut, CarryThrough, decode=decode, dtypes=_WORDS_OF_32
    )


add_c = _carrying("add_c", "`src0 + src1 + carry_src`, and its carry", subtracts=False)
sub_c = _carrying("sub_c", "`src0 - src1`, where a carry of 0 stands for a borrow", subtracts=True)
