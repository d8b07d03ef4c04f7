"""The queued loops of one window, as the bytes that each reads and writes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aicore_emu.fusion.queue import HALF, LOW, Geometry, Shape
from aicore_emu.machine.forms import Cost
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.queueing import Queueing
from aicore_emu.machine.variants import LANE_FUNCTIONS, Decoded

STEP = 64
"""The lanes that a fused loop computes at once, and so the fewest that it takes."""
NOBODY = -1
Span = tuple[int, int]


class Writers:
    """For each byte of UB, the last loop that wrote it."""

    def __init__(self, starts: Sequence[int] = (0,), loops: Sequence[int] = (NOBODY,)) -> None:
        self.starts, self.loops = list(starts), list(loops)

    def assign(self, start: int, stop: int, loop: int) -> None:
        first, last = bisect_left(self.starts, start), bisect_right(self.starts, stop)
        self.loops[first:last] = loop, self.loops[last - 1]
        self.starts[first:last] = start, stop

    def _indices(self, start: int, stop: int) -> slice:
        return slice(bisect_right(self.starts, start) - 1, bisect_left(self.starts, stop))

    def of(self, start: int, stop: int) -> list[int]:
        return self.loops[self._indices(start, stop)]

    def part(self, start: int, stop: int) -> "Writers":
        indices = self._indices(start, stop)
        return Writers(self.starts[indices], self.loops[indices])


class Operand(NamedTuple):
    tensor: int | None
    """The buffer of an operand in GM, whose addresses then count from its own start."""
    start: int
    stop: int
    rows: int
    length: int
    last_length: int
    row_stride: int
    block_stride: int

    @staticmethod
    def unpack(packed: Geometry) -> "Operand":
        place, rows = divmod(packed.place_and_rows, 1 << HALF)
        block_stride, extent = divmod(packed.block_stride_and_extent, 1 << HALF)
        length, last_length = divmod(packed.lengths, 1 << HALF)
        tensor, start = (-1 - place, 0) if place < 0 else (None, place)
        geometry = rows, length, last_length, packed.row_stride, block_stride
        return Operand(tensor, start, start + extent, *geometry)

    @property
    def is_dense(self) -> bool:
        return self.block_stride == BLOCK and (self.rows == 1 or self.row_stride == self.length)

    @property
    def is_one_block(self) -> bool:
        return self.block_stride == 0 and (self.rows == 1 or self.row_stride == 0)

    def row(self, index: int) -> Span:
        start = self.start + index * self.row_stride
        return start, start + (self.last_length if index == self.rows - 1 else self.length)

    def spans(self) -> list[Span]:
        """They hold all of its bytes, and no others if its blocks are adjacent."""
        if self.is_dense or self.block_stride != BLOCK:
            return [(self.start, self.stop)]
        return [self.row(index) for index in range(self.rows if self.row_stride else 1)]

    def meets(self, other: "Operand") -> bool:
        return self.tensor == other.tensor and self.start < other.stop and other.start < self.stop


def separate_rows(shape: Shape) -> int:
    operands = map(Operand.unpack, shape.operands[: shape.flags & 3])
    return max(1 if each.is_dense or not each.row_stride else each.rows for each in operands)


class Run(NamedTuple):
    """Adjacent bytes of dst, and where each source starts for them."""

    start: int
    stop: int
    sources: tuple[int, ...]


def written_out(queued: Sequence[Shape]) -> list[tuple[Shape, int]]:
    """A shape for every loop that the entries stand for, and the index of its `Values`."""
    loops: list[tuple[Shape, int]] = []
    for entry, shape in enumerate(queued):
        if shape.variant:
            loops.append((Shape.from_buffer_copy(shape), entry))
            continue
        for _ in range(shape.repeats):
            before, values = loops[-1]
            moved = Shape.from_buffer_copy(before)
            for operand, step in zip(moved.operands, shape.operands, strict=True):
                operand.place_and_rows += step.row_stride << HALF
            loops.append((moved, values))
    return loops


class QueuedLoop:
    def __init__(self, index: int, shape: Shape, values: int) -> None:
        variant = Decoded.at(shape.variant)
        self.index, self.values, self.code = index, values, variant.loop
        self.function = LANE_FUNCTIONS.get(variant.loop)
        self.is_costly = variant.cost in (Cost.DIVIDE, Cost.TRANSCENDENTAL)
        self.dst, *self.sources = map(Operand.unpack, shape.operands[: shape.flags & 3])
        self.is_sparse = bool(shape.flags & 4)
        self.folds = self._folds(shape.repeats & LOW)
        self.broadcasts = variant.queueing == Queueing.BROADCAST
        is_known = not (variant.queueing == Queueing.OPAQUE or self.broadcasts or self.is_sparse)
        self.runs = self._runs() if is_known and self._is_a_map() else []
        """Empty unless each lane of dst is a function of what the sources held before the loop."""
        self.origins: list[Writers] = []
        """For each source of a map or a fold, who had written it."""

    def _folds(self, full_repeats: int) -> bool:
        if not (self.function and self.function.fold and full_repeats == self.dst.rows > 1):
            return False
        dst, (many, total) = self.dst, self.sources
        return dst.row_stride == 0 and total == dst and many.is_dense and not many.meets(dst)

    def _is_a_map(self) -> bool:
        dst, function = self.dst, self.function
        if len(self.sources) != (len(function.sources) if function else 1):
            return False
        if dst.block_stride != BLOCK or (dst.rows > 1 and dst.row_stride < dst.length):
            return False
        for source in self.sources:
            narrows = source.is_dense and dst.is_dense and dst.length <= source.length
            in_place = source == dst or (narrows and source.start == dst.start)
            if source.block_stride > BLOCK or (source.meets(dst) and not in_place):
                return False
            if source.row_stride < 0 or not (function or source.length == dst.length):
                return False
        return True

    def _runs(self) -> list[Run]:
        dst, sources = self.dst, self.sources
        if dst.is_dense and all(
            source.is_dense or (source.is_one_block and source.length % BLOCK == 0)
            for source in sources
        ):
            runs = [Run(dst.start, dst.stop, tuple(source.start for source in sources))]
        else:
            runs = [
                Run(*dst.row(row), tuple(each.start + row * each.row_stride for each in sources))
                for row in range(dst.rows)
            ]
        bits = self.function.dst.bits if self.function else 8
        return runs if 8 * (runs[-1].stop - runs[-1].start) >= STEP * bits else []

    def element_behind(self, block: int, size: int) -> int | None:
        """The address of the element, of that size, with which it fills the block at `block`."""
        if not (self.broadcasts and self.dst.is_dense):
            return None
        source = self.sources[0]
        element = source.start + (block - self.dst.start) // BLOCK * size
        return element if source.length == 8 * size else None

    def run_at(self, address: int) -> Run:
        row = (address - self.dst.start) // self.dst.row_stride if len(self.runs) > 1 else 0
        return self.runs[row]

    def written(self) -> Iterator[Span]:
        """All that it may write in UB."""
        if self.dst.tensor is None:
            yield from self.dst.spans()

    def needed(self) -> Iterator[Span]:
        """What must be in UB if it runs as it is, with what it may leave as it was."""
        for source in self.sources:
            if source.tensor is None:
                yield from source.spans()
        if self.is_sparse or self.dst.block_stride != BLOCK:
            yield from self.written()
