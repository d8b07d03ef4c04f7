"""A vector function with the kinds of its operands settled: what it computes and what it costs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from aicore_emu.dtypes import DType
from aicore_emu.isa.vector_functions.folds import Fold, Term, folds_raw
from aicore_emu.isa.vector_functions.registers import LANES, Arithmetic, Registers, magnitude_of
from aicore_emu.isa.vector_functions.tiles import Per
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes
from aicore_emu.jit.words import value_class


@value_class
class Slot:
    """An operand that was given."""

    place: int
    """Among the arguments."""
    access: int | None
    """Among `core.accesses`; None for a number."""
    per: Per
    dtype: DType


@value_class
class Job:
    arithmetic: Arithmetic
    results: tuple[Slot, ...]
    sources: tuple[Slot | None, ...]
    merge: bool
    saturate: bool
    folds: tuple[Fold, ...] = ()
    """One for each result, unless this is a map."""
    trace: str = ""
    """What the arithmetic did in its trial trace. The loop is cached under this too."""

    @property
    def given(self) -> list[Slot]:
        return [slot for slot in self.sources if slot]

    @property
    def goes_down(self) -> bool:
        """Whether a line of the loop is 64 columns, from top to bottom, and not a row.

        A reduction follows its results. A map follows its last operand per row or per column.
        """
        leading = self.results if self.folds else self.given
        lines = [slot.per for slot in leading if slot.per in (Per.ROW, Per.COLUMN)]
        return lines[-1:] == [Per.COLUMN]

    def is_held(self, slot: Slot) -> bool:
        """Whether it stays in a register for a whole line."""
        return slot.per in (Per.TILE, Per.COLUMN if self.goes_down else Per.ROW)


class Work(NamedTuple):
    """Register operations: the first four for each step of 64 lanes, the last for each line."""

    plain: int
    slow_casts: int
    divisions: int
    stores: int
    per_line: int


def trial_trace(job: Job, result_count: int, reductions: tuple[str, ...]) -> tuple[Job, Work]:
    """Trace the arithmetic once, into code that is thrown away, to see what it does."""
    registers, sources, values = _trace(job)
    job = replace(job, trace=_text(registers, values))
    if len(values) != result_count:
        raise TypeError(f"it returns {len(values)} values, for {result_count} results")
    if any(values[slot.place] is None for slot in job.results):
        raise TypeError("it returns None for a result that was given a tensor")
    if reductions:
        job = replace(job, folds=tuple(_folds(job, reductions, sources, values)))
    return job, _work(job, registers)


def traces_alike(job: Job) -> bool:
    """Whether the arithmetic still does what it did in the job's trial trace."""
    try:
        registers, _, values = _trace(job)
    except Exception:  # the next rehearsal reports it
        return False
    return _text(registers, values) == job.trace


def _trace(job: Job) -> tuple[Registers, list[Lanes | None], list[Any]]:
    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "scratch")
    with lanes.tracing(ir.IRBuilder(scratch.append_basic_block())):
        registers, nowhere = Registers(), lanes.constant(0, np.int64)
        sources = [lanes.load(nowhere, np.float32, LANES) if s else None for s in job.sources]
        return registers, sources, registers.compute(job.arithmetic, sources)


def _text(registers: Registers, values: list[Any]) -> str:
    results = [None if lane is None else lane.value.get_reference() for lane in values]
    return f"{registers.builder.module}{results}"


def _folds(
    job: Job, reductions: tuple[str, ...], sources: list[Lanes | None], values: list[Lanes]
) -> Iterator[Fold]:
    for result in job.results:
        reduction, value = reductions[result.place], values[result.place]
        signed = magnitude_of(value)
        # Equal terms share their accumulators.
        first = next(index for index, other in enumerate(values) if other is value)
        term = Term(first, False, DType.float32, signed is not None)
        for index, (slot, source) in enumerate(zip(job.sources, sources, strict=True)):
            is_it = source is not None and source.value is (signed or value.value)
            if is_it and slot and slot.per == Per.ELEMENT and folds_raw(reduction, slot.dtype):
                term = Term(index, True, slot.dtype, signed is not None)
        yield Fold(reduction, term)


def _casts(dtype: DType) -> tuple[int, int]:
    """The plain and the slow operations between float32 and a dtype."""
    if dtype.is_float:
        return int(dtype.bits == 16), int(dtype.bits == 8)
    # Bytes go through int16 and float16, and int4 is packed as well.
    return {16: 0, 8: 2, 4: 3}[dtype.bits], 1


def _work(job: Job, registers: Registers) -> Work:
    loaded = [slot for slot in job.given if not job.is_held(slot)]
    stored = () if job.folds else job.results
    casts = [_casts(slot.dtype) for slot in (*loaded, *stored)]
    plain = len(loaded) + registers.operations + len(job.folds) + sum(cast[0] for cast in casts)
    per_line = sum(slot.per != Per.TILE for slot in job.given if job.is_held(slot))
    # A fold fills its accumulator and stores it. Along a row it also reduces the lanes, and flushes
    # an unaligned store. Merging loads and combines.
    per_line += len(job.folds) * ((2 if job.goes_down else 4) + 2 * job.merge)
    return Work(plain, sum(cast[1] for cast in casts), registers.divisions, len(stored), per_line)
