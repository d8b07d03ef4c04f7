"""From a formula's vectors to a list of instructions, each with a place for its result."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aicore_emu.dtypes import DType
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.library.formulas import Op, Vector
from aicore_emu.jit import words
from aicore_emu.numerics.formats import RoundMode

MOST_OPERANDS = 4
"""The places below this are the call's operands, results first. The rest are slots of scratch."""
NO_PLACE = -1


@dataclass(frozen=True)
class Step:
    op: Op
    target: int
    first: int
    second: int
    """The place of the second source, or of a scalar operand. With neither, `constant` counts."""
    constant: Number
    dtype: DType
    source_dtype: DType
    mode: RoundMode
    lanes: int
    """For each element: a bitwise instruction takes a wide one as several lanes."""


class Schedule(NamedTuple):
    steps: list[Step]
    slots: int
    widest: int
    """The bytes of the widest element in a slot."""


def schedule(results: Sequence[Vector], in_place: bool) -> Schedule:
    """A single dst also holds intermediate values; `in_place`, only once the sources are read."""
    results = [_behind(result) for result in results]
    if len(results) > 1 or results[0].op == Op.TENSOR:
        results = [result | result for result in results]  # copies, made after all else
    reached = _reached(results)
    places = {vector: int(vector.number) for vector in reached if vector.op == Op.TENSOR}
    order = [vector for vector in reached if vector.op < Op.TENSOR]
    last_use = {_behind(read): at for at, vector in enumerate(order) for read in vector.inputs}
    in_dst = (last_use[tensor] for tensor, place in places.items() if in_place or place == 0)
    busy_until = {0: max(in_dst, default=-1) if len(results) == 1 else len(order)}
    widths = {0: results[0].dtype.bits}

    def is_free(place: int, at: int, bits: int) -> bool:
        """An instruction may overwrite its own source, if the two are equally wide."""
        until = busy_until.get(place, -1)
        return (until <= at and widths[place] == bits) if place == 0 or until == at else until < at

    for at, vector in enumerate(order):
        if vector in results:
            places[vector] = results.index(vector)
            continue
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


def _reached(results: Sequence[Vector]) -> list[Vector]:
    found, pending = set(results), list(results)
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
    yield NO_PLACE


def _step(vector: Vector, places: dict[Vector, int]) -> Step:
    first, second, *_ = _sources(vector, places)
    dtype, source_dtype, lanes = vector.dtype, vector.inputs[0].dtype, 1
    if vector.op in (Op.AND, Op.OR, Op.NOT):
        dtype = source_dtype = DType.uint8 if dtype.bits == 8 else DType.uint16
        lanes = vector.dtype.bits // dtype.bits
    value = vector.inputs[-1].number
    constant = Number(float(value), 0 if dtype.is_float else words.signed(int(value)))
    target = places[vector]
    return Step(vector.op, target, first, second, constant, dtype, source_dtype, vector.mode, lanes)
