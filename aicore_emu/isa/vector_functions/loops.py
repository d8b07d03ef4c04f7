"""The loop of a job. All of it is traced, so operands and running values stay in registers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.host_memory import LINE
from aicore_emu.isa.common.look_ahead import next_stretch
from aicore_emu.isa.vector import repeats
from aicore_emu.isa.vector_functions.folds import COMBINE
from aicore_emu.isa.vector_functions.jobs import Job, Slot
from aicore_emu.isa.vector_functions.registers import LANES, Registers
from aicore_emu.isa.vector_functions.tiles import ARGUMENT_BYTES, Per
from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, traced, where
from aicore_emu.jit.primitives import prefetch
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats

State = Sequence[Lanes]
Stretch = tuple[Lanes, Lanes]
_LOG_LANES = LANES.bit_length() - 1


def loop_of(job: Job, arguments: int) -> Callable[[Core], None]:
    """The record holds so many arguments, and then the rows and the columns."""

    # A map is slow enough to hide the wait for the next tiles, taken to be as large as its own.
    read_pace, write_pace = (
        0 if job.folds else sum(LANES * s.dtype.bits // 8 for s in slots if s.per == Per.ELEMENT)
        for slots in (job.given, job.results)
    )

    @traced
    def over_tile(accesses: Lanes, record: Lanes, reads: Stretch, writes: Stretch) -> None:
        coming = [
            (start, pace, offset)
            for (start, pace), most in ((reads, read_pace), (writes, write_pace))
            for offset in range(0, most, LINE)
        ]
        _TileLoop(job, accesses, record, record + arguments * ARGUMENT_BYTES, coming).run()

    def loop(core: Core) -> None:
        reads = next_stretch(core, core.iteration.repeats, read_pace)
        writes = next_stretch(core, core.iteration.repeats, write_pace)
        over_tile(address_of(core.accesses), address_of(core.operands), reads, writes)

    return loop


def _repeat(times: Lanes, body: Callable[[Lanes, State], State], state: State) -> State:
    """`for index in range(times): state = body(index, state)`."""
    builder = lanes.builder()
    before, starts = builder.block, [lanes.constant(0, np.int64), *state]
    head, inside, after = (builder.append_basic_block() for _ in range(3))
    builder.branch(head)
    builder.position_at_end(head)
    index, *state = (start.like(builder.phi(start.value.type)) for start in starts)
    builder.cbranch((index < times).value, inside, after)
    builder.position_at_end(inside)
    nexts = [index + 1, *body(index, state)]
    for merged, start, following in zip((index, *state), starts, nexts, strict=True):
        merged.value.add_incoming(start.value, before)
        merged.value.add_incoming(following.value, builder.block)
    builder.branch(head)
    builder.position_at_end(after)
    return state


class Operands:
    """Where the tiles and the numbers of a job lie."""

    def __init__(self, job: Job, accesses: Lanes, record: Lanes) -> None:
        self.job, self.record = job, record
        self.cursors = repeats.cursors(accesses, len(job.results) + len(job.given))

    def address(self, slot: Slot, row: Lanes, column: Lanes) -> Lanes:
        if slot.access is None:  # no assert: pytest would rewrite it, and the cache key with it
            raise TypeError("a scalar has no address")
        start, row_stride, _ = self.cursors[slot.access]
        if slot.per in (Per.ELEMENT, Per.ROW):
            start += row * row_stride
        if slot.per in (Per.ELEMENT, Per.COLUMN):
            start += column * slot.dtype.sizeof() >> int(slot.dtype == DType.int4)
        return start

    def load(self, slot: Slot, row: Lanes, column: Lanes) -> Lanes:
        """Raw lanes, or a raw scalar."""
        if slot.access is None:
            number = lanes.load(self.record + slot.place * ARGUMENT_BYTES, np.float64)
            return number.astype(np.float32)
        if slot.per in (Per.ROW, Per.TILE):
            return lanes.load(self.address(slot, row, column), formats.raw_type(slot.dtype))
        return formats.load_raw(self.address(slot, row, column), slot.dtype, LANES)


class _TileLoop(Operands):
    """In a short last step, `on` says which lanes count. The others may read past the tile, and
    past UB into the margin that the host keeps there."""

    def __init__(
        self,
        job: Job,
        accesses: Lanes,
        record: Lanes,
        shape: Lanes,
        coming: Sequence[tuple[Lanes, Lanes, int]],
    ) -> None:
        """`coming` has a start, a pace and an offset for each line that a step prefetches."""
        super().__init__(job, accesses, record)
        self.coming = coming
        self.rows = lanes.load(shape, np.int64)
        self.columns = lanes.load(shape + words.WORD, np.int64)
        needed = (accumulator for fold in job.folds for accumulator in fold.accumulators)
        self.accumulators = list(dict.fromkeys(needed))
        self.zero = lanes.constant(0, np.int64)
        self.held: dict[Slot, Lanes] = {}

    def run(self) -> None:
        if self.job.goes_down:
            self.across(self.down, [])
        elif self.job.results[0].per == Per.TILE:
            self.finish(_repeat(self.rows, self.along, self.start()), self.zero, self.zero, None)
        else:
            _repeat(self.rows, self.whole_row, [])

    def across(self, body: Callable[[Lanes, Lanes | None, State], State], state: State) -> State:
        """`body(column, on, state)`, for every 64 columns."""
        rest = self.columns & (LANES - 1)
        on = lanes.constant(range(LANES), np.int8) < rest.astype(np.int8)
        whole = self.columns >> _LOG_LANES
        state = _repeat(whole, lambda step, state: body(step * LANES, None, state), state)
        once = (rest != 0).astype(np.int64)
        return _repeat(once, lambda _, state: body(whole * LANES, on, state), state)

    def whole_row(self, row: Lanes, _: State) -> State:
        self.finish(self.along(row, self.start()), row, self.zero, None)
        return []

    def along(self, row: Lanes, state: State) -> State:
        self.hold(row, self.zero)
        return self.across(lambda column, on, state: self.step(row, column, on, state), state)

    def down(self, column: Lanes, on: Lanes | None, _: State) -> State:
        self.hold(self.zero, column)
        state = _repeat(self.rows, lambda row, now: self.step(row, column, on, now), self.start())
        self.finish(state, self.zero, column, on)
        return []

    def start(self) -> State:
        return [accumulator.start(LANES) for accumulator in self.accumulators]

    def hold(self, row: Lanes, column: Lanes) -> None:
        """Load outside the line, so that the optimiser can hoist whatever follows from it."""
        job = self.job
        self.held = {slot: self.load(slot, row, column) for slot in job.given if job.is_held(slot)}

    def step(self, row: Lanes, column: Lanes, on: Lanes | None, state: State) -> State:
        job, registers = self.job, Registers()
        strip, strips = column >> _LOG_LANES, (self.columns + LANES - 1) >> _LOG_LANES
        steps_done = strip * self.rows + row if job.goes_down else row * strips + strip
        for start, pace, offset in self.coming:
            prefetch(start + steps_done * pace + offset)
        raw = {s: self.held[s] if s in self.held else self.load(s, row, column) for s in job.given}
        sources = [registers.widen(raw[s], s.dtype) if s else None for s in job.sources]
        values = registers.compute(job.arithmetic, sources)
        if not job.folds:
            for slot in job.results:
                narrowed = registers.narrow(values[slot.place], slot.dtype, job.saturate)
                self.store(slot, row, column, on, narrowed)
        raws: list[Any] = [slot and raw[slot] for slot in job.sources]
        updated = []
        for accumulator, running in zip(self.accumulators, state, strict=True):
            term = accumulator.term
            total = accumulator.add(running, (raws if term.is_source else values)[term.index])
            updated.append(total if on is None else where(on, total, running))
        return updated

    def finish(self, state: State, row: Lanes, column: Lanes, on: Lanes | None) -> None:
        totals = {
            accumulator: running if self.job.goes_down else accumulator.across(running)
            for accumulator, running in zip(self.accumulators, state, strict=True)
        }
        for fold, slot in zip(self.job.folds, self.job.results, strict=False):
            result = fold.result(totals)
            if self.job.merge:
                result = COMBINE[fold.reduction](self.load(slot, row, column), result)
            self.store(slot, row, column, on, result)

    def store(self, slot: Slot, row: Lanes, column: Lanes, on: Lanes | None, raw: Lanes) -> None:
        if on is not None:
            raw = where(on, raw, self.load(slot, row, column))
        formats.store_raw(self.address(slot, row, column), raw, slot.dtype)
