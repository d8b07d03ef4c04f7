"""Element-wise arithmetic: one row for each instruction."""

import operator
from collections.abc import Callable

from aicore_emu.dtypes import DType
from aicore_emu.isa import numerics, rules
from aicore_emu.isa.lanewise import BINARY, UNARY, WITH_SCALAR, Fold, lanewise_loop
from aicore_emu.isa.numerics import maximum, minimum
from aicore_emu.isa.ranking import Ranking
from aicore_emu.isa.rules import BFLOAT, BYTES, FLOATS, LONGS, SIGNED, UNSIGNED, DTypes, everywhere
from aicore_emu.machine.flow import Flow, Overlap
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.instruction import Call, Cost, Instruction, Variant
from aicore_emu.native.lanes import Lanes, larger


def elementwise(
    name: str,
    ascend_c: str,
    summary: str,
    forms: tuple[type, ...],
    dtypes: DTypes,
    compute: Callable[..., Lanes],
    cost: Cost | None = None,
    accumulates: bool = False,
) -> Instruction[None]:
    """`compute` works on wide lanes; its result is rounded to the operands' dtype."""

    def decode(call: Call) -> Variant:
        if rules.lacks_vector_unit(call):
            return Variant(ignored=True)
        rules.require_ub(call)
        dtype = rules.require_dtype(call, rules.common_dtype(call), dtypes)
        saturate = call.saturate and dtype in numerics.FORMATS

        def on_raw(*raws: Lanes) -> Lanes:
            wide = compute(*(numerics.widen(raw, dtype) for raw in raws))
            return numerics.narrow(wide, dtype, saturate=saturate)

        def scalar(real: Lanes, whole: Lanes) -> Lanes:
            return numerics.encode(real, whole, dtype)

        fold = Fold(on_raw) if accumulates else None
        if fold and compute in (maximum, minimum) and not saturate:
            ranking = Ranking(dtype, compute is maximum)
            fold = Fold(larger, ranking.keys, ranking.values)
        sources = [dtype] * (2 if forms is BINARY else 1)
        loop = lanewise_loop(on_raw, dtype, sources, scalar if forms is WITH_SCALAR else None, fold)
        folds = accumulates and dtype in (*FLOATS, DType.int32)
        return Variant(
            PipeID.PIPE_V,
            loop,
            cost or (Cost.BINARY if forms is BINARY else Cost.UNARY),
            flow=Flow.LANES,
            overlap=Overlap.ACCUMULATE if folds else Overlap.IN_PLACE,
        )

    return Instruction(name, ascend_c, summary, *forms, decode=decode, dtypes=dtypes)


_ADDITIVE = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *BYTES, *UNSIGNED, *LONGS))
_MULTIPLICATIVE = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *UNSIGNED, *LONGS))
_BY_SCALAR = everywhere((*FLOATS, *SIGNED), (*BFLOAT, *LONGS))

add = elementwise("add", "Add", "src0 + src1", BINARY, _ADDITIVE, operator.add, accumulates=True)
sub = elementwise("sub", "Sub", "src0 - src1", BINARY, _ADDITIVE, operator.sub, accumulates=True)
mul = elementwise(
    "mul", "Mul", "src0 * src1", BINARY, _MULTIPLICATIVE, operator.mul, accumulates=True
)
div = elementwise(
    "div", "Div", "src0 / src1", BINARY, everywhere(FLOATS), operator.truediv, Cost.DIVIDE
)
max_ = elementwise(
    "max", "Max", "The larger; NaN wins", BINARY, _ADDITIVE, maximum, accumulates=True
)
min_ = elementwise(
    "min", "Min", "The smaller; NaN wins", BINARY, _ADDITIVE, minimum, accumulates=True
)
adds = elementwise("adds", "Adds", "src + scalar", WITH_SCALAR, _BY_SCALAR, operator.add)
muls = elementwise("muls", "Muls", "src * scalar", WITH_SCALAR, _BY_SCALAR, operator.mul)
maxs = elementwise("maxs", "Maxs", "The larger of src and scalar", WITH_SCALAR, _BY_SCALAR, maximum)
mins = elementwise(
    "mins", "Mins", "The smaller of src and scalar", WITH_SCALAR, _BY_SCALAR, minimum
)
abs_ = elementwise("abs", "Abs", "The magnitude", UNARY, everywhere(FLOATS), operator.abs)
