"""Element-wise arithmetic: one row for each instruction."""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.rules import (
    BFLOAT,
    BYTES,
    FLOATS,
    LONGS,
    SIGNED,
    UNSIGNED,
    DTypes,
    everywhere,
)
from aicore_emu.isa.vector.lanewise import (
    BINARY,
    UNARY,
    WITH_SCALAR,
    BinaryCount,
    lanewise_loop,
    scalar_of,
)
from aicore_emu.jit.lanes import Lanes, constant, larger, opaque, where
from aicore_emu.machine.forms import Call, Cost, Variant, not_emulated
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.queueing import Fold
from aicore_emu.numerics import elementary, formats
from aicore_emu.numerics.formats import maximum, minimum
from aicore_emu.numerics.ranking import Ranking

Compute = Callable[..., Lanes]


def leaky(values: Lanes, slope: Lanes) -> Lanes:
    """The sign bit decides, so -0 counts as negative."""
    return where(values.view(np.int32) < 0, values * slope, values)


def rectified(values: Lanes) -> Lanes:
    """NaN stays, and -0 becomes +0."""
    return where(values <= 0, 0, values)


_IN_ORDER = (operator.sub, elementary.divide, maximum, minimum, leaky)
"""These must see both operands, or which of two NaNs they give is already certain."""


def _one_nan_at_most(first: Lanes, second: Lanes) -> list[Lanes]:
    """Of two NaNs a CPU keeps the first, and LLVM may swap them. So one gives way to 0."""
    if second.count:
        return [first, opaque(where(first == first, second, 0))]
    kept = where(second == second, constant(-1, np.int32), 0)
    return [(first.view(np.int32) & kept).view(np.float32), second]


def in_steps(steps: Sequence[Compute], dtype: DType, saturate: bool, flushes: bool) -> Compute:
    """A function of raw lanes. Each step works on wide ones, and its result is rounded."""

    def flushed(raw: Lanes) -> Lanes:
        return elementary.flush(raw, dtype) if flushes else raw

    def on_raw(*raws: Lanes) -> Lanes:
        for step in steps:
            operands = [formats.widen(flushed(raw), dtype) for raw in raws]
            if len(operands) == 2 and dtype.is_float and step not in _IN_ORDER:
                operands = _one_nan_at_most(*operands)
            wide = step(*operands)
            raws = (elementary.rounded(wide, dtype, saturate and step is steps[-1]),)
        return flushed(raws[0])

    return on_raw


def elementwise(
    name: str,
    summary: str,
    forms: tuple[type, ...],
    dtypes: DTypes,
    compute: Compute,
    cost: Cost | None = None,
    *,
    accumulates: bool = False,
    on_950: Sequence[Compute] = (),
) -> Instruction[None]:
    """`compute` works on wide lanes; its result is rounded to the operands' dtype.

    The steps of `on_950` take its place on that chip. Each is rounded, with subnormal operands
    and results flushed to zero.
    """

    def decode(call: Call) -> Variant:
        dtype = rules.shared_dtype(call, dtypes)
        saturate = rules.saturates(call, dtype)
        flushing = on_950 if call.family == Family.A950 else ()
        flushes = bool(flushing) and dtype.is_float
        on_raw = in_steps(flushing or (compute,), dtype, saturate, flushes)
        fold = Fold(on_raw) if accumulates else None
        if fold and compute in (maximum, minimum) and not saturate:
            ranking = Ranking(dtype, compute is maximum)
            fold = Fold(larger, ranking.keys, ranking.values)
        sources = [dtype] * (2 if forms is BINARY else 1)
        scalar = scalar_of(dtype) if forms is WITH_SCALAR else None
        folds = accumulates and dtype in (*FLOATS, DType.int32)
        return Variant(
            loop=lanewise_loop(on_raw, dtype, sources, scalar, fold, fuses=True),
            cost=cost or (Cost.BINARY if forms is BINARY else Cost.UNARY),
            propagation=Propagation.LANES,
            overlap=Overlap.ACCUMULATE if folds else Overlap.IN_PLACE,
        )

    ascend_c = name.title().replace("_", "")
    return rules.vector_instruction(name, ascend_c, summary, *forms, decode=decode, dtypes=dtypes)


def _accumulating(name: str, summary: str, dtypes: DTypes, compute: Compute) -> Instruction[None]:
    return elementwise(name, summary, BINARY, dtypes, compute, accumulates=True)


def _function(name: str, summary: str, compute: Compute) -> Instruction[None]:
    return elementwise(name, summary, UNARY, _REALS, compute, Cost.TRANSCENDENTAL, on_950=[compute])


def _bitwise(
    name: str, summary: str, forms: tuple[type, ...], dtypes: DTypes, compute: Compute
) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        by_count = call.family == Family.A2 and isinstance(call.op, BinaryCount)
        if by_count and rules.common_dtype(call) in (DType.int32, DType.uint32):
            raise not_emulated(
                f"{call.name} on {call.op.dst.dtype}, whose count the chip takes as 16-bit halves,",
                "reinterpret_cast the operands to int16, and double the count",
            )
        bits = DType[f"uint{rules.shared_dtype(call, dtypes).bits}"]
        return Variant(
            loop=lanewise_loop(compute, bits, [bits] * (2 if forms is BINARY else 1), fuses=True),
            cost=Cost.BINARY if forms is BINARY else Cost.UNARY,
            propagation={"and": Propagation.AND, "or": Propagation.OR}.get(name, Propagation.BYTES),
            overlap=Overlap.IN_PLACE,
        )

    return rules.vector_instruction(
        f"bitwise_{name}", name.title(), summary, *forms, decode=decode, dtypes=dtypes
    )


_REALS = everywhere(FLOATS)
_ADDITIVE = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *BYTES, *UNSIGNED, *LONGS))
_MULTIPLICATIVE = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *UNSIGNED, *LONGS))
_DIVISIBLE = everywhere(FLOATS, (*SIGNED, *UNSIGNED, *LONGS))
_BY_SCALAR = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *LONGS))
_ADDITIVE_BY_SCALAR = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *BYTES, *LONGS))
_INVERTIBLE = everywhere(FLOATS, LONGS)
_WITH_SIGN = everywhere(FLOATS, (DType.int8, *SIGNED, DType.int64))
_RECTIFIED = everywhere((*FLOATS, DType.int32), (DType.int64,))
_RECTIFIED_SUMS = everywhere((*FLOATS, DType.int16), LONGS)
_BITS = everywhere((DType.int16, DType.uint16), (*BYTES, DType.int32, DType.uint32, *LONGS))
_NEGATABLE = {**_BITS, Family.A950: (*_BITS[Family.A950], *FLOATS)}
_divide = elementary.divide

add = _accumulating("add", "`src0 + src1`", _ADDITIVE, operator.add)
sub = _accumulating("sub", "`src0 - src1`", _ADDITIVE, operator.sub)
mul = _accumulating("mul", "`src0 * src1`", _MULTIPLICATIVE, operator.mul)
div = elementwise(
    "div", "`src0 / src1`", BINARY, _DIVISIBLE, _divide, Cost.DIVIDE, on_950=[_divide]
)
max_ = _accumulating("max", "The larger; NaN wins", _ADDITIVE, maximum)
min_ = _accumulating("min", "The smaller; NaN wins", _ADDITIVE, minimum)
add_relu = _accumulating(
    "add_relu", "`max(src0 + src1, 0)`", _RECTIFIED_SUMS, lambda a, b: rectified(a + b)
)
sub_relu = _accumulating(
    "sub_relu", "`max(src0 - src1, 0)`", _RECTIFIED_SUMS, lambda a, b: rectified(a - b)
)

adds = elementwise("adds", "`src + scalar`", WITH_SCALAR, _ADDITIVE_BY_SCALAR, operator.add)
subs = elementwise("subs", "`src - scalar`", WITH_SCALAR, rules.only_950(_BY_SCALAR), operator.sub)
muls = elementwise("muls", "`src * scalar`", WITH_SCALAR, _BY_SCALAR, operator.mul)
divs = elementwise(
    "divs",
    "`src / scalar`",
    WITH_SCALAR,
    rules.only_950(_INVERTIBLE),
    _divide,
    Cost.DIVIDE,
    on_950=[_divide],
)
maxs = elementwise(
    "maxs", "The larger of src and scalar", WITH_SCALAR, _ADDITIVE_BY_SCALAR, maximum
)
mins = elementwise(
    "mins", "The smaller of src and scalar", WITH_SCALAR, _ADDITIVE_BY_SCALAR, minimum
)
leaky_relu = elementwise(
    "leaky_relu",
    "`src * scalar` where src is negative or -0, else src",
    WITH_SCALAR,
    _REALS,
    leaky,
)

abs_ = elementwise("abs", "The magnitude", UNARY, _WITH_SIGN, operator.abs)
relu = elementwise("relu", "`max(src, 0)`", UNARY, _RECTIFIED, rectified)
exp = _function("exp", "e to the power src", elementary.exp)
ln = _function("ln", "The natural logarithm", elementary.ln)
sqrt = _function("sqrt", "The square root", elementary.sqrt)
rsqrt = elementwise(
    "rsqrt",
    "`1 / sqrt(src)`; only to 8 bits before the 950",
    UNARY,
    _REALS,
    elementary.estimate_rsqrt,
    on_950=[elementary.sqrt, elementary.reciprocal],
)
reciprocal = elementwise(
    "reciprocal",
    "`1 / src`; only to 8 bits before the 950",
    UNARY,
    _INVERTIBLE,
    elementary.estimate_reciprocal,
    on_950=[elementary.reciprocal],
)

bitwise_and = _bitwise("and", "Bits set in both", BINARY, _BITS, operator.and_)
bitwise_or = _bitwise("or", "Bits set in either", BINARY, _BITS, operator.or_)
bitwise_not = _bitwise("not", "Every bit flipped", UNARY, _NEGATABLE, operator.invert)
