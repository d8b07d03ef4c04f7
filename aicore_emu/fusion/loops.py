"""One loop for a whole expression, made of the instructions' own lane functions."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.fusion.queue import Queue
from aicore_emu.fusion.window import STEP
from aicore_emu.host_memory import LINE
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, splat, traced, where
from aicore_emu.jit.primitives import peek, prefetch
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import BLOCK, REPEAT
from aicore_emu.machine.variants import LANE_FUNCTIONS
from aicore_emu.numerics import formats

_STORES_AHEAD = 16 * LINE


class Read(IntEnum):
    DENSE = 0
    BLOCK = 1
    """One block, over and over."""
    STREAM = 2
    """Dense, in GM. The operand after it is what will probably be read in the next turn."""
    ELEMENT = 3
    """A block that is one element over and over, read from where that element came."""

    @property
    def repeats(self) -> bool:
        return self in (Read.BLOCK, Read.ELEMENT)


class Leaf(NamedTuple):
    operand: int
    read: Read
    dtype: DType


class Apply(NamedTuple):
    function: Any
    """A key of `LANE_FUNCTIONS`, or while compiling its value."""
    scalar: int
    """The operand that leads to its scalar, or 0."""
    arguments: "tuple[Leaf | Apply, ...]"


Node = Leaf | Apply


class Formula(NamedTuple):
    """Operand 0 is dst. A piece is its count of lanes, and two words for each operand: the offset
    of an address in the `Queue`, and a distance from that address."""

    root: Node
    dtype: DType
    operands: int
    folds: bool


def _with_functions(node: Node) -> Node:
    if isinstance(node, Leaf):
        return node
    arguments = tuple(map(_with_functions, node.arguments))
    return Apply(LANE_FUNCTIONS[node.function], node.scalar, arguments)


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for argument in node.arguments if isinstance(node, Apply) else ():
        yield from _nodes(argument)


def _locate(formula: Formula, queue: Lanes, piece: Lanes) -> tuple[Lanes, ...]:
    """Each operand's address, or its value where that is the same for every lane."""
    words = [lanes.load(piece + 8 + 8 * word, np.int64) for word in range(2 * formula.operands)]
    addresses = [
        lanes.load(queue + base, np.int64) + distance
        for base, distance in zip(words[::2], words[1::2], strict=True)
    ]
    found = list(addresses)
    for node in _nodes(formula.root):
        if isinstance(node, Apply) and node.scalar:
            at = addresses[node.scalar]
            real, whole = lanes.load(at, np.float64), lanes.load(at + 8, np.int64)
            found[node.scalar] = node.function.scalar(real, whole)
        elif isinstance(node, Leaf) and node.read == Read.BLOCK:
            width = 8 * BLOCK // node.dtype.bits
            found[node.operand] = formats.load_raw(addresses[node.operand], node.dtype, width)
        elif isinstance(node, Leaf) and node.read == Read.ELEMENT:
            found[node.operand] = lanes.load(addresses[node.operand], formats.raw_type(node.dtype))
    return tuple(found)


def _evaluate(node: Node, dtype: DType, at: tuple[Lanes, ...], lane: Lanes, count: int) -> Lanes:
    """Raw lanes, just as a store and a load would have passed them on."""
    if isinstance(node, Leaf):
        if node.read == Read.ELEMENT:
            return splat(at[node.operand], count)
        if node.read == Read.BLOCK:
            block = at[node.operand]
            return block[[index % block.count for index in range(count)]]
        return formats.load_raw(at[node.operand] + (lane * dtype.bits >> 3), dtype, count)
    function, compute, inner = node.function, node.function.compute, node
    if function.of_integers:
        (argument,) = node.arguments
        if isinstance(argument, Apply) and argument.function.keeps_bytes:
            compute, inner = function.of_integers, argument
    raws = [
        _evaluate(argument, source, at, lane, count)
        for argument, source in zip(inner.arguments, inner.function.sources, strict=True)
    ]
    raw = splat(compute(*raws, *([at[node.scalar]] if node.scalar else [])), count)
    raw = formats.unpack(formats.pack(raw, function.dst), dtype)
    # Simplifying across two instructions could change the sign or the payload of a NaN.
    return lanes.opaque(raw) if raw.dtype.kind == "f" else raw


def _look_ahead(root: Node, at: tuple[Lanes, ...], lane: Lanes, count: int) -> None:
    """Prefetch so many lanes of the next turn's streams."""
    for node in dict.fromkeys(_nodes(root)):
        if isinstance(node, Leaf) and node.read == Read.STREAM:
            for line in range(0, count * node.dtype.bits // 8, LINE):
                prefetch(at[node.operand + 1] + (lane * node.dtype.bits >> 3) + line)


def fused_loop(formula: Formula) -> Callable[[Queue], None]:
    formula = formula._replace(root=_with_functions(formula.root))
    return (_folding_loop if formula.folds else _mapping_loop)(formula)


def _mapping_loop(formula: Formula) -> Callable[[Queue], None]:
    root, dtype, size = formula.root, formula.dtype, 8 + 16 * formula.operands

    @traced
    def locate(queue: Lanes, piece: Lanes) -> tuple[Lanes, ...]:
        return _locate(formula, queue, piece)

    @traced
    def step(at: tuple[Lanes, ...], lane: Lanes, last: Lanes, tail: Lanes) -> None:
        target = where(lane < 0, tail, at[0] + (lane * dtype.bits >> 3))
        lane = where(lane < 0, last, lane)
        _look_ahead(root, at, lane, STEP)
        prefetch(target + _STORES_AHEAD)
        formats.store_raw(target, _evaluate(root, dtype, at, lane, STEP), dtype)

    @traced
    def store_tail(at: tuple[Lanes, ...], last: Lanes, tail: Lanes) -> None:
        data = lanes.load(tail, np.uint8, STEP * dtype.bits // 8)
        lanes.store(at[0] + (last * dtype.bits >> 3), data)

    def loop(queue: Queue) -> None:
        tail = address_of(queue.tail)
        for piece in range(queue.pieces, queue.pieces + queue.piece_count * size, size):
            at, last = locate(address_of(queue), piece), peek(piece, np.int64) - STEP
            # A ragged end overlaps the step before it. As dst may be a source, it is computed
            # first, at lane -STEP, and stored last.
            ragged = last % STEP != 0
            for lane in range(-STEP if ragged else 0, last + 1, STEP):
                step(at, lane, last, tail)
            if ragged:
                store_tail(at, last, tail)

    return loop


def _folding_loop(formula: Formula) -> Callable[[Queue], None]:
    assert isinstance(formula.root, Apply)
    (many, first), fold = formula.root.arguments, formula.root.function.fold
    dtype, size = formula.dtype, 8 + 16 * formula.operands
    count = 8 * REPEAT // dtype.bits

    @traced
    def locate(queue: Lanes, piece: Lanes) -> tuple[Lanes, ...]:
        return _locate(formula, queue, piece)

    @traced
    def begin(at: tuple[Lanes, ...]) -> Lanes:
        total: Lanes = fold.enter(_evaluate(first, dtype, at, lanes.constant(0, np.int64), count))
        return total

    @traced
    def step(at: tuple[Lanes, ...], lane: Lanes, total: Lanes) -> Lanes:
        # Half, as a map usually reads the stream next, and memory is best kept busy in both.
        _look_ahead(many, at, lane >> 1, count // 2)
        total = fold.combine(fold.enter(_evaluate(many, dtype, at, lane, count)), total)
        return total

    @traced
    def end(at: tuple[Lanes, ...], total: Lanes) -> None:
        formats.store_raw(at[0], fold.leave(total), dtype)

    def loop(queue: Queue) -> None:
        for piece in range(queue.pieces, queue.pieces + queue.piece_count * size, size):
            at = locate(address_of(queue), piece)
            total = begin(at)
            for lane in range(0, peek(piece, np.int64), count):
                total = step(at, lane, total)
            end(at, total)

    return loop
