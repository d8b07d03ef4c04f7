"""How undefined data passes through a job: by the sources that each element of a result uses."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from aicore_emu.dtypes import log2_bits
from aicore_emu.isa.vector_functions.jobs import Job
from aicore_emu.isa.vector_functions.loops import Operands
from aicore_emu.isa.vector_functions.registers import LANES, Registers
from aicore_emu.isa.vector_functions.tiles import ARGUMENT_BYTES, Per
from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, traced, where
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.propagation import Propagation, depends
from aicore_emu.machine.state import Access, Core

_ON_EVERY_SOURCE = {
    Per.ELEMENT: Propagation.LANES,
    Per.ROW: Propagation.ROWS,
    Per.COLUMN: Propagation.COLUMNS,
    Per.TILE: Propagation.ALL,
}


def propagation_of(job: Job, arguments: int) -> Propagation | Callable[[Core], None]:
    """The record holds so many arguments, and then the rows and the columns."""
    scratch = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "scratch")
    with lanes.tracing(ir.IRBuilder(scratch.append_basic_block())):
        nowhere = lanes.constant(0, np.int64)
        sources = [lanes.load(nowhere, np.float32, LANES) if s else None for s in job.sources]
        always_used = _uses(job, sources, lambda _, chosen, otherwise: chosen & otherwise)
    every_source = sum(1 << slot.access for slot in job.given if slot.access is not None)
    if all(used == every_source for used in always_used):
        return _ON_EVERY_SOURCE[job.results[0].per]
    return _element_by_element(job, arguments)


def _uses(
    job: Job, sources: Sequence[Lanes | None], choose: Callable[[ir.Value, Any, Any], Any]
) -> list[Any]:
    """Trace the arithmetic. For each result, a bit for each access that goes into it.

    `choose` gets the condition of a `where` and the bits of its two sides.
    """
    used: dict[int, Any] = {
        id(source.value): 1 << slot.access
        for slot, source in zip(job.sources, sources, strict=True)
        if slot and slot.access is not None and source is not None
    }
    steps = lanes.builder().block.instructions
    first = len(steps)
    values = Registers().compute(job.arithmetic, sources)
    for step in steps[first:]:
        parts = [used.get(id(operand), 0) for operand in step.operands]
        if isinstance(step, ir.SelectInstr):
            parts[1:] = [choose(step.cond, *parts[1:])]
        used[id(step)] = 0
        for part in parts:
            used[id(step)] |= part
    return [used.get(id(values[slot.place].value), 0) for slot in job.results]


def _in_lanes(bits: Lanes | int) -> Lanes:
    return bits if isinstance(bits, Lanes) else lanes.constant([bits] * LANES, np.int32)


def _choose_in_lanes(condition: ir.Value, chosen: Lanes | int, otherwise: Lanes | int) -> Lanes:
    count = getattr(condition.type, "count", 0)
    return where(Lanes(condition, bool, count), _in_lanes(chosen), _in_lanes(otherwise))


def _offset(access: Access, per: int, row: int, column: int) -> int:
    across = (
        column << log2_bits(access.dtype) >> 3 if per == Per.ELEMENT or per == Per.COLUMN else 0
    )
    return row * access.row_stride + across


def _element_by_element(job: Job, arguments: int) -> Callable[[Core], None]:
    tensors = [*job.results, *(slot for slot in job.given if slot.access is not None)]
    pers, results, merges = tuple(int(slot.per) for slot in tensors), len(job.results), job.merge
    count, shape = len(tensors), arguments * ARGUMENT_BYTES // words.WORD

    @traced
    def lanes_using(
        accesses: Lanes, record: Lanes, row: Lanes, column: Lanes, result: Lanes, source: Lanes
    ) -> Lanes:
        """A bit for each of 64 columns, set where that access goes into that result."""
        operands, registers = Operands(job, accesses, record), Registers()
        sources = [
            registers.widen(operands.load(slot, row, column), slot.dtype) if slot else None
            for slot in job.sources
        ]
        used = _in_lanes(0)
        for index, bits in enumerate(_uses(job, sources, _choose_in_lanes)):
            used = where(result == index, _in_lanes(bits), used)
        return (used >> source.astype(np.int32) & 1 != 0).view(np.int64)[0]

    def follow_row(core: Core, result: int, source: int, row: int, columns: int) -> None:
        dst, src = core.accesses[result], core.accesses[source]
        accesses, record = address_of(core.accesses), address_of(core.operands)
        for first in range(0, columns, LANES):
            using = lanes_using(accesses, record, row, first, result, source)
            for column in range(first, min(first + LANES, columns)):
                if using >> column - first & 1:
                    target = _offset(dst, pers[result], row, column)
                    offset = _offset(src, pers[source], row, column)
                    depends(core, dst, target, dst.element_size, src, offset, src.element_size)

    def propagation(core: Core) -> None:
        rows, columns = core.operands[shape], core.operands[shape + 1]
        for result in range(results):
            for source in range(results, count):
                for row in range(rows):
                    follow_row(core, result, source, row, columns)
            if merges:
                dst, size = core.accesses[result], core.accesses[result].element_size
                for row in range(dst.rows):
                    for at in range(row * dst.row_stride, row * dst.row_stride + dst.length, size):
                        depends(core, dst, at, size, core.accesses[count + result], at, size)

    return propagation
