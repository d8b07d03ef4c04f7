"""From a formula's vectors to a list of instructions, each with a place for its result."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from aicore_emu.dtypes import DType
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.library.formulas import Op, Vector
from aicore_emu.jit import words
from aicore_emu.jit.words import value_class
from aicore_emu.numerics.formats import RoundMode

MOST_OPERANDS = 4
"""The places below this are the call's operands, dst first. The rest are slots of scratch."""
NO_PLACE = -1


@value_class
class Step:
    op: Op
    target: int
    first: int
    second: int
    """The place of the second source, or of a scalar operand. With neither, `constant` counts."""
    third: int
    constant: Number
    dtype: DType
    source_dtype: DType
    mode: RoundMode
    lanes: int
    """For each element: a bitwise instruction takes a wide one as several lanes."""

    def inputs(self) -> list[tuple[int, DType]]:
        """The place and the dtype of each."""
        first, second = (self.first, self.source_dtype), (self.second, self.source_dtype)
        if self.op == Op.MULTIPLY_ADD:
            return [first, second, (self.third, self.dtype)]
        if self.op == Op.DUPLICATE:
            return [second]
        return [first, second] if self.op < Op.DUPLICATE else [first]


class Schedule(NamedTuple):
    steps: list[Step]
    slots: int
    widest: int
    """The bytes of the widest element in a slot."""


def schedule(result: Vector, in_place: bool) -> Schedule:
    """dst also holds intermediate values; `in_place`, only once the sources have been read."""
    result = _behind(result)
    if result.op == Op.TENSOR:
        result = result | result  # a copy
    reached = _reached(result)
    places = {vector: int(vector.number) for vector in reached if vector.op == Op.TENSOR}
    order = [vector for vector in reached if vector.op < Op.TENSOR]
    last_use = {_behind(read): at for at, vector in enumerate(order) for read in vector.inputs}
    in_dst = (last_use[tensor] for tensor, place in places.items() if in_place or place == 0)
    busy_until, widths = {0: max(in_dst, default=-1)}, {0: result.dtype.bits}

    def is_free(place: int, at: int, bits: int) -> bool:
        """An instruction may overwrite its own source, if the two are equally wide."""
        until = busy_until.get(place, -1)
        return (until <= at and widths[place] == bits) if place == 0 or until == at else until < at

    places[result] = 0
    for at, vector in enumerate(order[:-1]):
        bits, candidates = vector.dtype.bits, itertools.chain([0], itertools.count(MOST_OPERANDS))
        place = places[vector] = next(each for each in candidates if is_free(each, at, bits))
        busy_until[place], widths[place] = last_use[vector], bits
    in_slots = [vector for vector in order if places[vector] >= MOST_OPERANDS]
    return Schedule(
        [_step(vector, places) for vector in order],
        slots=len(widths) - 1,
        widest=max((vector.dtype.sizeof() for vector in in_slots), default=0),
    )


def _behind(vector: Vector) -> Vector:
    """The vector whose bytes a view shows."""
    return _behind(vector.inputs[0]) if vector.op == Op.VIEW else vector


def _reached(result: Vector) -> list[Vector]:
    found, pending = {result}, [result]
    while pending:
        new = set(pending.pop().inputs) - found
        found |= new
        pending += new
    return sorted(found, key=lambda vector: vector.serial)


def _sources(vector: Vector, places: dict[Vector, int]) -> Iterator[int]:
    if vector.op == Op.DUPLICATE:
        yield NO_PLACE
    for read in map(_behind, vector.inputs):
        yield int(read.number) if read.op == Op.SCALAR else places.get(read, NO_PLACE)
    yield from (NO_PLACE, NO_PLACE)


def _step(vector: Vector, places: dict[Vector, int]) -> Step:
    first, second, third, *_ = _sources(vector, places)
    dtype, source_dtype, lanes = vector.dtype, vector.inputs[0].dtype, 1
    if vector.op in (Op.AND, Op.OR, Op.NOT):
        dtype = source_dtype = DType.uint8 if dtype.bits == 8 else DType.uint16
        lanes = vector.dtype.bits // dtype.bits
    value = vector.inputs[-1].number
    constant = Number(float(value), 0 if dtype.is_float else words.signed(int(value)))
    where = places[vector], first, second, third
    return Step(vector.op, *where, constant, dtype, source_dtype, vector.mode, lanes)
