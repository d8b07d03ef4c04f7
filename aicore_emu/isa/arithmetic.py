"""Element-wise arithmetic: one row for each instruction."""

import operator
from collections.abc import Callable

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa import elementary, numerics, rules
from aicore_emu.isa.lanewise import BINARY, UNARY, WITH_SCALAR, Fold, lanewise_loop, scalar_of
from aicore_emu.isa.numerics import maximum, minimum
from aicore_emu.isa.ranking import Ranking
from aicore_emu.isa.rules import BFLOAT, BYTES, FLOATS, LONGS, SIGNED, UNSIGNED, DTypes, everywhere
from aicore_emu.machine.flow import Flow, Overlap
from aicore_emu.machine.instruction import Call, Cost, Instruction, Variant
from aicore_emu.native.lanes import Lanes, larger, where

Compute = Callable[..., Lanes]


def elementwise(
    name: str,
    summary: str,
    forms: tuple[type, ...],
    dtypes: DTypes,
    compute: Compute,
    cost: Cost | None = None,
    *,
    ascend_c: str = "",
    accumulates: bool = False,
    on_950: Compute | None = None,
) -> Instruction[None]:
    """`compute` works on wide lanes; its result is rounded to the operands' dtype.

    `on_950` takes its place on that chip, with subnormal operands and results flushed to zero.
    """

    def decode(call: Call) -> Variant:
        dtype = rules.shared_dtype(call, dtypes)
        saturate = rules.saturates(call, dtype)
        flushing = on_950 if call.family == Family.A950 else None
        formula, flushes = flushing or compute, flushing is not None and dtype.is_float

        def flushed(raw: Lanes) -> Lanes:
            return elementary.flush(raw, dtype) if flushes else raw

        def on_raw(*raws: Lanes) -> Lanes:
            wide = formula(*(numerics.widen(flushed(raw), dtype) for raw in raws))
            return flushed(elementary.rounded(wide, dtype, saturate))

        fold = Fold(on_raw) if accumulates else None
        if fold and compute in (maximum, minimum) and not saturate:
            ranking = Ranking(dtype, compute is maximum)
            fold = Fold(larger, ranking.keys, ranking.values)
        sources = [dtype] * (2 if forms is BINARY else 1)
        scalar = scalar_of(dtype) if forms is WITH_SCALAR else None
        folds = accumulates and dtype in (*FLOATS, DType.int32)
        return Variant(
            loop=lanewise_loop(on_raw, dtype, sources, scalar, fold),
            cost=cost or (Cost.BINARY if forms is BINARY else Cost.UNARY),
            flow=Flow.LANES,
            overlap=Overlap.ACCUMULATE if folds else Overlap.IN_PLACE,
        )

    ascend_c = ascend_c or name.title().replace("_", "")
    return rules.vector_instruction(name, ascend_c, summary, *forms, decode=decode, dtypes=dtypes)


def _accumulating(name: str, summary: str, dtypes: DTypes, compute: Compute) -> Instruction[None]:
    return elementwise(name, summary, BINARY, dtypes, compute, accumulates=True)


def _function(
    name: str, summary: str, compute: Compute, estimate: Compute | None = None
) -> Instruction[None]:
    """Chips before the 950 give only the `estimate`, where there is one."""
    cost = Cost.UNARY if estimate else Cost.TRANSCENDENTAL
    return elementwise(name, summary, UNARY, _REALS, estimate or compute, cost, on_950=compute)


def rectified(values: Lanes) -> Lanes:
    """NaN stays, and -0 becomes +0."""
    return where(values <= 0, 0, values)


_REALS = everywhere(FLOATS)
_ADDITIVE = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *BYTES, *UNSIGNED, *LONGS))
_MULTIPLICATIVE = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *UNSIGNED, *LONGS))
_DIVISIBLE = everywhere(FLOATS, (*SIGNED, *UNSIGNED, *LONGS))
_BY_SCALAR = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *LONGS))
_WITH_SIGN = everywhere(FLOATS, (DType.int8, *SIGNED, DType.int64))
_RECTIFIED = everywhere((*FLOATS, DType.int32), (DType.int64,))
_RECTIFIED_SUMS = everywhere((*FLOATS, DType.int16))
_BITS = everywhere((DType.int16, DType.uint16), (*BYTES, DType.int32, DType.uint32, *LONGS))
_divide = elementary.divide

add = _accumulating("add", "`src0 + src1`", _ADDITIVE, operator.add)
sub = _accumulating("sub", "`src0 - src1`", _ADDITIVE, operator.sub)
mul = _accumulating("mul", "`src0 * src1`", _MULTIPLICATIVE, operator.mul)
div = elementwise("div", "`src0 / src1`", BINARY, _DIVISIBLE, _divide, Cost.DIVIDE, on_950=_divide)
max_ = _accumulating("max", "The larger; NaN wins", _ADDITIVE, maximum)
min_ = _accumulating("min", "The smaller; NaN wins", _ADDITIVE, minimum)
add_relu = _accumulating(
    "add_relu", "`max(src0 + src1, 0)`", _RECTIFIED_SUMS, lambda a, b: rectified(a + b)
)
sub_relu = _accumulating(
    "sub_relu", "`max(src0 - src1, 0)`", _RECTIFIED_SUMS, lambda a, b: rectified(a - b)
)

adds = elementwise("adds", "`src + scalar`", WITH_SCALAR, _BY_SCALAR, operator.add)
subs = elementwise("subs", "`src - scalar`", WITH_SCALAR, rules.only_950(_BY_SCALAR), operator.sub)
muls = elementwise("muls", "`src * scalar`", WITH_SCALAR, _BY_SCALAR, operator.mul)
divs = elementwise(
    "divs",
    "`src / scalar`",
    WITH_SCALAR,
    rules.only_950(_DIVISIBLE),
    _divide,
    Cost.DIVIDE,
    on_950=_divide,
)
maxs = elementwise("maxs", "The larger of src and scalar", WITH_SCALAR, _BY_SCALAR, maximum)
mins = elementwise("mins", "The smaller of src and scalar", WITH_SCALAR, _BY_SCALAR, minimum)
leaky_relu = elementwise(
    "leaky_relu",
    "`src * scalar` where src is negative, else src",
    WITH_SCALAR,
    _REALS,
    lambda x, slope: where(x < 0, x * slope, x),
)

abs_ = elementwise("abs", "The magnitude", UNARY, _WITH_SIGN, operator.abs)
relu = elementwise("relu", "`max(src, 0)`", UNARY, _RECTIFIED, rectified)
exp = _function("exp", "e to the power src", elementary.exp)
ln = _function("ln", "The natural logarithm", elementary.ln)
sqrt = _function("sqrt", "The square root", elementary.sqrt)
rsqrt = _function(
    "rsqrt",
    "`1 / sqrt(src)`; only to 8 bits before the 950",
    elementary.rsqrt,
    elementary.estimate_rsqrt,
)
reciprocal = _function(
    "reciprocal",
    "`1 / src`; only to 8 bits before the 950",
    lambda x: 1 / x,
    elementary.estimate_reciprocal,
)

bitwise_and = elementwise(
    "bitwise_and", "Bits set in both", BINARY, _BITS, operator.and_, ascend_c="And"
)
bitwise_or = elementwise(
    "bitwise_or", "Bits set in either", BINARY, _BITS, operator.or_, ascend_c="Or"
)
bitwise_not = elementwise(
    "bitwise_not", "Every bit flipped", UNARY, _BITS, operator.invert, ascend_c="Not"
)
