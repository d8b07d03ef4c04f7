"""Which loops of a window need not run, because those that read their results can compute them.

Every map starts as *skipped*. A loop that runs takes the expressions of skipped ones in place of
their results, down to bytes that are really in memory. Whatever stands in the way of that has to
run after all, and the window is gone through again.
"""

import ctypes
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from aicore_emu.dtypes import DType
from aicore_emu.fusion.loops import Apply, Formula, Leaf, Node, Read
from aicore_emu.fusion.queue import Queue, Shape, Values
from aicore_emu.fusion.window import NOBODY, STEP, QueuedLoop, Writers, separate_rows
from aicore_emu.machine.hardware import BLOCK

_MOST_NODES = 48
_MOST_ROWS = 1 << 15
"""In a window. More would take too long to follow, and are too short to gain."""
_ENDLESS = 1 << 40
_UB, _OWN_VALUES, _VALUES = (getattr(Queue, name).offset for name in ("ub", "own_values", "values"))
_IN_GM = _VALUES + getattr(Values, "in_gm").offset  # noqa: B009
_VALUES_SIZE = ctypes.sizeof(Values)


class Piece(NamedTuple):
    formula: Formula
    words: list[int]


class _Blocked(Exception):
    """These loops have to run. With none named, those that the root reads directly."""

    def __init__(self, loops: Iterable[int] = ()) -> None:
        self.loops = set(loops)


def schedule(queued: Sequence[tuple[Shape, int]], ends: bool) -> tuple[list[int | Piece], int]:
    """The loops to run as they are and the fused pieces, in order; and the bytes not stored.

    `ends` says that nothing will read UB afterwards.
    """
    if sum(separate_rows(shape) for shape, _ in queued) > _MOST_ROWS:
        return list(range(len(queued))), 0
    loops = [QueuedLoop(index, *each) for index, each in enumerate(queued)]
    skipped = _candidates(loops, ends)
    while True:
        attempt = _Attempt(loops, skipped)
        if not attempt.blocked:
            return attempt.steps, sum(_size(loops[index]) for index in skipped)
        skipped -= attempt.blocked


def _size(loop: QueuedLoop) -> int:
    return sum(run.stop - run.start for run in loop.runs)


def _candidates(loops: Sequence[QueuedLoop], ends: bool) -> set[int]:
    """The maps whose results only maps and folds read. Also fills in each loop's `origins`."""
    writers, needed = Writers(), set()
    changing = {loop.dst.tensor for loop in loops} - {None}
    for loop in loops:
        if loop.runs or loop.folds:
            loop.origins = [writers.part(source.start, source.stop) for source in loop.sources]
        else:
            for span in loop.needed():
                needed.update(writers.of(*span))
        if not loop.runs or any(each.tensor in changing for each in (loop.dst, *loop.sources)):
            needed.add(loop.index)
        for span in loop.written():
            writers.assign(*span, loop.index)
    return set(range(len(loops))) - needed - set(() if ends else writers.loops)


class _Attempt:
    """One pass over the window. Its steps are valid if nothing was blocked."""

    def __init__(self, loops: Sequence[QueuedLoop], skipped: set[int]) -> None:
        self.loops, self.skipped = loops, skipped
        self.stored = Writers()
        """Counts only the loops that run."""
        self.steps: list[int | Piece] = []
        self.blocked: set[int] = set()
        self.computed: Counter[int] = Counter()
        """For each skipped loop, the bits of its result that others compute."""
        for loop in loops:
            if loop.index not in skipped:
                self._add(loop)
        for index, bits in self.computed.items():
            loop = loops[index]
            is_free = not (loop.function and loop.sources) or loop.sources[0].block_stride == 0
            if bits > 8 * _size(loop) * (1 if loop.is_costly else _ENDLESS if is_free else 2):
                self.blocked.add(index)

    def _add(self, loop: QueuedLoop) -> None:
        inlined = {
            writer
            for source, origins in zip(loop.sources, loop.origins, strict=False)
            if source.tensor is None
            for writer in self.skipped.intersection(origins.loops)
        }
        try:
            if not inlined:
                self.steps.append(loop.index)
            elif loop.folds:
                self.steps.append(_Expression(self, loop, loop.dst.start).fold())
            else:
                self._add_pieces(loop)
        except _Blocked as blocked:
            self.blocked |= blocked.loops & self.skipped or inlined
        for span in loop.written():
            self.stored.assign(*span, loop.index)

    def _add_pieces(self, loop: QueuedLoop) -> None:
        for run in loop.runs:
            start = run.start
            while start < run.stop:
                piece = _Expression(self, loop, start).map()
                self.steps.append(piece)
                stop = start + piece.words[0] * piece.formula.dtype.bits // 8
                if loop.dst.tensor is None:
                    self.stored.assign(start, stop, loop.index)
                start = stop


class _Expression:
    """What a loop that runs computes from one address on, for as many lanes as that holds."""

    def __init__(self, attempt: _Attempt, root: QueuedLoop, start: int) -> None:
        self.attempt, self.root, self.start = attempt, root, start
        self.lanes, self.nodes = _ENDLESS, 0
        self.addresses = [_address(root, root.dst.tensor, start)]
        self.known: dict[tuple[object, ...], int] = {}
        self.unchecked: list[tuple[int, int, Leaf]] = []
        """Leaves in UB, each with the loop that reads it and its address."""
        self.inlined: set[tuple[int, int, int]] = set()

    def map(self) -> Piece:
        root = self.root
        dtype = root.function.dst if root.function else self._copied_dtype()
        node = self._result(root, self.start, dtype)
        if self.lanes < STEP or self.lanes * dtype.bits % 8:
            raise _Blocked
        self._check(dtype)
        return self._piece(node, dtype, self.lanes)

    def fold(self) -> Piece:
        root, nodes = self.root, []
        assert root.function
        dtype = root.function.dst
        for slot, source in enumerate(root.sources):
            self.lanes = wanted = 8 * (source.stop - source.start) // dtype.bits
            nodes.append(self._source(root, slot, source.start, dtype))
            if self.lanes < wanted:
                raise _Blocked
            self._check(None)
        lanes = 8 * (root.sources[0].stop - root.sources[0].start) // dtype.bits
        return self._piece(Apply(root.code, 0, tuple(nodes)), dtype, lanes)

    def _piece(self, node: Node, dtype: DType, lanes: int) -> Piece:
        formula = Formula(node, dtype, len(self.addresses), self.root.folds)
        return Piece(formula, [lanes, *(word for pair in self.addresses for word in pair)])

    def _copied_dtype(self) -> DType:
        run = self.root.run_at(self.start)
        address = run.sources[0] + self.start - run.start
        (writer,) = self.root.origins[0].of(address, address + 1)
        function = self.attempt.loops[writer].function if writer in self.attempt.skipped else None
        return function.dst if function else DType.uint8

    def _result(self, loop: QueuedLoop, address: int, dtype: DType) -> Node:
        run, function = loop.run_at(address), loop.function
        self.lanes = min(self.lanes, 8 * (run.stop - address) // dtype.bits)
        self.nodes += 1
        if self.nodes > _MOST_NODES:
            raise _Blocked
        if not function:
            return self._source(loop, 0, run.sources[0] + address - run.start, dtype)
        lane, misfit = divmod(8 * (address - run.start), dtype.bits)
        if misfit or function.dst.bits != dtype.bits:
            raise _Blocked([loop.index])
        arguments = []
        for slot, (start, source) in enumerate(zip(run.sources, function.sources, strict=True)):
            repeats_block = loop.sources[slot].block_stride == 0
            if lane * source.bits % (8 * BLOCK if repeats_block else 8):
                raise _Blocked([loop.index])
            if repeats_block:
                arguments.append(self._block(loop, slot, start, source))
            else:
                arguments.append(self._source(loop, slot, start + lane * source.bits // 8, source))
        scalar = 0
        if function.scalar:
            scalar = self._operand(None, (_OWN_VALUES, loop.values * _VALUES_SIZE))
        return Apply(loop.code, scalar, tuple(arguments))

    def _block(self, loop: QueuedLoop, slot: int, address: int, dtype: DType) -> Node:
        """A broadcast's source is read where it lasts, since its dst is often soon used again."""
        attempt, writers = self.attempt, loop.origins[slot].of(address, address + BLOCK)
        if waiting := attempt.skipped.intersection(writers):
            raise _Blocked(waiting)
        if len(writers) == 1 and writers != [NOBODY] and dtype.bits >= 8:
            writer, size = attempt.loops[writers[0]], dtype.sizeof()
            at = writer.element_behind(address, size)
            if at is not None and max(attempt.stored.of(at, at + size)) < writer.index:
                return self._leaf(writer, at, Read.ELEMENT, dtype)
        return self._leaf(loop, address, Read.BLOCK, dtype)

    def _source(self, loop: QueuedLoop, slot: int, address: int, dtype: DType) -> Node:
        source, skipped = loop.sources[slot], self.attempt.skipped
        if source.tensor is not None:
            here = _address(loop, source.tensor, address)
            next_turn = _address(loop, source.tensor, address + source.stop)
            return Leaf(self._operand(dtype, here, next_turn), Read.STREAM, dtype)
        starts, writers = loop.origins[slot].starts, loop.origins[slot].loops
        after = bisect_right(starts, address)
        writer = writers[after - 1]
        while writer not in skipped and after < len(starts) and writers[after] not in skipped:
            after += 1
        if after < len(starts):
            self.lanes = min(self.lanes, 8 * (starts[after] - address) // dtype.bits)
        if writer not in skipped:
            return self._leaf(loop, address, Read.DENSE, dtype)
        self.inlined.add((writer, address, dtype.bits))
        return self._result(self.attempt.loops[writer], address, dtype)

    def _leaf(self, reader: QueuedLoop, address: int, read: Read, dtype: DType) -> Node:
        leaf = Leaf(self._operand((read, dtype), (_UB, address)), read, dtype)
        self.unchecked.append((reader.index, address, leaf))
        return leaf

    def _operand(self, use: object, *addresses: tuple[int, int]) -> int:
        index = self.known.setdefault((use, *addresses), len(self.addresses))
        if index == len(self.addresses):
            self.addresses += addresses
        return index

    def _check(self, stored: DType | None) -> None:
        """Each leaf must hold what its reader would have seen, until the root has read it."""
        in_ub = stored is not None and self.root.dst.tensor is None
        stored_bits = stored.bits if stored is not None else 0
        for reader, start, leaf in self.unchecked:
            bits, is_block = self.lanes * leaf.dtype.bits, leaf.read.repeats
            if bits % (8 * BLOCK if is_block else 8):
                raise _Blocked([reader])
            sizes = {Read.BLOCK: BLOCK, Read.ELEMENT: leaf.dtype.bits // 8}
            stop = start + sizes.get(leaf.read, bits // 8)
            if max(self.attempt.stored.of(start, stop)) >= reader:
                raise _Blocked([reader])
            if in_ub and self.start < stop and start < self.start + self.lanes * stored_bits // 8:
                trails = self.start <= start and stored_bits <= leaf.dtype.bits
                if not (trails or is_block):  # a block is read before anything is stored
                    raise _Blocked([reader])
        for writer, _, bits in self.inlined:
            if self.lanes * bits % 8:
                raise _Blocked([writer])
            self.attempt.computed[writer] += self.lanes * bits
        self.unchecked.clear()
        self.inlined.clear()


def _address(loop: QueuedLoop, tensor: int | None, address: int) -> tuple[int, int]:
    return _UB if tensor is None else _IN_GM + loop.values * _VALUES_SIZE, address
