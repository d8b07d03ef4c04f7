"""On the 950 a formula is one vector instruction, whose steps pass their values in registers."""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import iterate_count, touch_dense
from aicore_emu.isa.library.chunks import VALUE_BYTES, Value
from aicore_emu.isa.library.formulas import Op, Vector
from aicore_emu.isa.library.steps import NO_PLACE, Step
from aicore_emu.isa.vector import repeats
from aicore_emu.isa.vector.cast import convert
from aicore_emu.isa.vector.lanewise import lanewise_loop
from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, splat
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, Cost, Variant
from aicore_emu.machine.hardware import Operand, PipeID
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import elementary, formats

_OPERANDS, _READ, _WIDEST, _PLAIN, _SLOW = range(5)
"""A variant's constants. `_READ` has a bit for each place that is read; `_WIDEST` is a place."""
_NUMBER_OFFSET = words.packing(Operand).size

_ON_BITS: dict[Op, Callable[..., Lanes]] = {
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.NOT: operator.invert,
    Op.DUPLICATE: lambda raw: raw,
}
_ON_VALUES: dict[Op, Callable[..., Lanes]] = {
    **dict.fromkeys((Op.ADD, Op.ADDS), operator.add),
    **dict.fromkeys((Op.MUL, Op.MULS), operator.mul),
    **dict.fromkeys((Op.MAX, Op.MAXS), formats.maximum),
    **dict.fromkeys((Op.MIN, Op.MINS), formats.minimum),
    Op.SUB: operator.sub,
    Op.ABS: operator.abs,
    Op.MULTIPLY_ADD: elementary.fused,
}
_FLUSHING: dict[Op, Callable[..., Lanes]] = {
    Op.DIV: elementary.divide,
    Op.EXP: elementary.exp,
    Op.LN: elementary.ln,
    Op.SQRT: elementary.sqrt,
}
"""These are slow, and take and give subnormals as zero."""


def plan(op: object, core: Core) -> None:
    """For any element-wise form."""
    record, operands = address_of(core.operands), constant(core, _OPERANDS)
    widest = words.read(Value, record + constant(core, _WIDEST) * VALUE_BYTES).tensor
    iterate_count(core, core.operands[operands * VALUE_BYTES // words.WORD], widest.dtype)
    touch_dense(core, words.read(Value, record).tensor, True)
    for place in range(operands):
        if constant(core, _READ) >> place & 1:
            touch_dense(core, words.read(Value, record + place * VALUE_BYTES).tensor, False)
    work = core.figures.vector_function
    work.plain, work.divisions = constant(core, _PLAIN), constant(core, _SLOW)
    work.stores, work.slow_casts, work.per_line, work.lines = 1, 0, 0, 1


def variant(call: Call, operands: Sequence[Vector], steps: Sequence[Step]) -> Variant:
    dst, steps = operands[0].dtype, tuple(steps)
    tensors = [place for place, operand in enumerate(operands) if operand.op == Op.TENSOR]
    read = tuple(tensors if _reads_dst(steps) else tensors[1:])
    sources = [operands[place].dtype for place in read]
    count = repeats.lanes_of(dst, *sources)
    saturating = tuple(step.dtype for step in steps if rules.saturates(call, step.dtype))

    def compute(*raws: Lanes) -> Lanes:
        *loaded, record = raws
        held = dict(zip(read, loaded, strict=True))
        for step in steps:
            inputs = [
                held[place].view(formats.raw_type(dtype))
                if place in held
                else splat(_number(step, place, dtype, record), count)
                for place, dtype in step.inputs()
            ]
            held[step.target] = _result(step, inputs, step.dtype in saturating)
        return held[0].view(formats.raw_type(dst))

    over_lanes = lanewise_loop(compute, dst, sources, lambda _, record: record)

    def loop(core: Core) -> None:
        core.scalar_int = address_of(core.operands)
        over_lanes(core)

    widest = max(tensors, key=lambda place: operands[place].dtype.bits)
    work = [(step.op, -(-step.dtype.bits // operands[widest].dtype.bits)) for step in steps]
    slow = sum(registers for op, registers in work if op in _FLUSHING)
    plain = len(read) + sum(registers for _, registers in work) - slow
    return Variant(
        PipeID.PIPE_V,
        loop,
        Cost.VECTOR_FUNCTION,
        constants=(len(operands), sum(1 << place for place in read), widest, plain, slow),
        propagation=Propagation.LANES,
        overlap=Overlap.IN_PLACE,
    )


def _reads_dst(steps: Sequence[Step]) -> bool:
    """Whether it is read before any step has written it."""
    until = 1 + next(at for at, step in enumerate(steps) if step.target == 0)
    return any(place == 0 for step in steps[:until] for place, _ in step.inputs())


def _number(step: Step, place: int, dtype: DType, record: Lanes) -> Lanes:
    if place == NO_PLACE:
        real, whole = step.constant.real, step.constant.whole
        given = lanes.constant(real, np.float64), lanes.constant(whole, np.int64)
    else:
        address = record + place * VALUE_BYTES + _NUMBER_OFFSET
        given = lanes.load(address, np.float64), lanes.load(address + words.WORD, np.int64)
    return formats.encode(*given, dtype)


def _result(step: Step, raws: Sequence[Lanes], saturate: bool) -> Lanes:
    if step.op in _ON_BITS:
        return _ON_BITS[step.op](*raws)
    if step.op == Op.CAST:
        return convert(raws[0], step.source_dtype, step.dtype, step.mode, saturate)
    if step.op in _FLUSHING:
        wide = [formats.widen(elementary.flush(raw, step.dtype), step.dtype) for raw in raws]
        raw = elementary.rounded(_FLUSHING[step.op](*wide), step.dtype, saturate)
        return elementary.flush(raw, step.dtype)
    wide = [*map(formats.widen, raws, (dtype for _, dtype in step.inputs()))]
    return elementary.rounded(_ON_VALUES[step.op](*wide), step.dtype, saturate)
