"""The cache through which a core's scalar unit reaches GM. A line may stay in it for ever.

The cache reads and writes back whole lines, and copies go past it."""

import ctypes

from aicore_emu.checks import cross_core, gm_accesses, races
from aicore_emu.checks.accesses import PastAccess, Use
from aicore_emu.checks.arena import mix
from aicore_emu.checks.findings import InstructionRef, Problem
from aicore_emu.checks.state import Checker
from aicore_emu.checks.strided_ranges import StridedRange, contiguous
from aicore_emu.jit.primitives import cold, lowest_bit
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.state import MAX_TENSORS, Access, Core, Poll

LINE = 64


@struct
class Line(Struct):
    """The state of one cache line."""

    tensor: int
    start: int
    present: bool
    listed: bool
    loaded: int
    """The core's count of signals when it was loaded."""
    stored: int
    """The same count at the first scalar store."""
    dirty: int
    """A bit for each byte that GM does not have yet."""
    stale: int
    """A bit for each byte that this core has since changed in GM."""
    fill: int
    """A digest of its stores, while all of them were constants."""
    storer: InstructionRef
    copier: InstructionRef


_LINE_SIZE = ctypes.sizeof(Line)


def _key(tensor: int, address: int) -> int:
    return (address & -LINE) * MAX_TENSORS + tensor


def _bytes_in(line: Line, start: int, stop: int) -> int:
    """A bit for each byte of the line that lies between these addresses."""
    return -1 << max(start - line.start, 0) & ~(-2 << min(stop - line.start, LINE) - 1)


def _first_run(line: Line, mask: int) -> tuple[int, int]:
    """The addresses of the first contiguous bytes in a mask of the line."""
    first = lowest_bit(mask)
    return line.start + first, line.start + min(first + lowest_bit(~(mask >> first)), LINE)


@cold
def _report(
    checker: Checker,
    core: Core,
    problem: int,
    access: Access,
    line: Line,
    mask: int,
    other: InstructionRef,
) -> None:
    start, stop = _first_run(line, mask)
    finding = checker.report(core, problem, access, start, stop, other.site)
    finding.other.site, finding.other.form, finding.other.pipe = other.site, other.form, other.pipe


def _load(checker: Checker, tensor: int, address: int, view: int) -> Line:
    key = _key(tensor, address)
    if not checker.line_of.get(key):
        checker.line_of.put(checker.arena, key, checker.arena.take(_LINE_SIZE))
    line = Line.at(checker.line_of.get(key))
    if not line.listed:
        checker.lines.push(checker.arena, address_of(line))
        line.tensor, line.start, line.listed = tensor, address & -LINE, True
    if not line.present:
        line.present, line.loaded, line.dirty, line.stale = True, view, 0, 0
        checker.cached[tensor] += 1
        if races.unfinished_copy(checker, tensor, contiguous(line.start, line.start + LINE))[0]:
            _mark_unfinished_copies(checker, line)
    return line


@cold
def _mark_unfinished_copies(checker: Checker, line: Line) -> None:
    """The line may be loaded before the copies that are under way have landed."""
    for byte in range(LINE):
        address = line.start + byte
        found, pipe = races.unfinished_copy(checker, line.tensor, contiguous(address, address + 1))
        if found:
            line.stale |= 1 << byte
            line.copier.site, line.copier.form = (
                PastAccess.at(found).site,
                PastAccess.at(found).form,
            )
            line.copier.pipe = pipe


@cold
def scalar_access(
    checker: Checker, core: Core, access: Access, byte_range: StridedRange, view: int, fill: int
) -> None:
    """A scalar read or store, which goes through the cache."""
    for address in range(byte_range.start & -LINE, byte_range.stop, LINE):
        line = _load(checker, access.buffer, address, view)
        mask = _bytes_in(line, byte_range.start, byte_range.stop)
        if access.write:
            if not line.dirty:
                line.stored, line.fill = view, 1
            line.dirty |= mask
            line.stale &= ~mask
            line.fill = mix(mix(line.fill, mask), fill) | 1 if line.fill and fill else 0
            line.storer.site, line.storer.form = core.site, core.form
            if line.stale:
                _report(checker, core, Problem.STALE_STORE, access, line, line.stale, line.copier)
        elif core.poll == Poll.FRESH and not line.dirty:
            line.loaded = view  # or the poll would not have seen the word
            line.stale &= ~mask
        elif line.stale & mask:
            _report(checker, core, Problem.STALE, access, line, line.stale & mask, line.copier)
        elif line.loaded != view:
            use, pipe, site, form = Use.CACHED_READ, PipeID.PIPE_S, core.site, core.form
            gm_accesses.add(
                checker, core, line.tensor, use, pipe, byte_range, site, form, line.loaded, 0
            )


@cold
def bypass(checker: Checker, core: Core, access: Access, byte_range: StridedRange) -> None:
    """A copy goes straight to GM, whatever the cache holds."""
    for start in range(byte_range.start, byte_range.stop, byte_range.stride):
        for address in range(start & -LINE, start + byte_range.length, LINE):
            found = checker.line_of.get(_key(access.buffer, address))
            if found and Line.at(found).present:
                line = Line.at(found)
                mask = _bytes_in(line, start, start + byte_range.length)
                if line.dirty & mask:
                    unseen = line.dirty & mask
                    _report(checker, core, Problem.UNFLUSHED, access, line, unseen, line.storer)
                elif access.write and line.dirty:
                    _report(
                        checker, core, Problem.COPY_IN_DIRTY_LINE, access, line, mask, line.storer
                    )
                elif access.write:
                    line.stale |= mask
                    line.copier.site, line.copier.form = core.site, core.form
                    line.copier.pipe = access.pipe


@cold
def clean(checker: Checker, core: Core, subject: int) -> None:
    """Write back and drop cache lines. `subject` is that of `SyncKind.CLEAN`."""
    if subject >= 0:
        found = checker.line_of.get(_key(subject % MAX_TENSORS, subject // MAX_TENSORS))
        if found:
            _drop(checker, core, Line.at(found))
    else:
        for index in range(checker.lines.count):
            line = Line.at(checker.lines.word(index))
            _drop(checker, core, line)
            line.listed = False
        checker.lines.count = 0
    checker.clocks.now += 1


@cold
def _drop(checker: Checker, core: Core, line: Line) -> None:
    """Evict a line, and write it back if it is dirty."""
    if not line.present:
        return
    line.present = False
    checker.cached[line.tensor] -= 1
    tensor, pipe, site, form = line.tensor, PipeID.PIPE_S, line.storer.site, line.storer.form
    if line.dirty:
        whole, use = contiguous(line.start, line.start + LINE), Use.DIRTY_LINE
        gm_accesses.add(checker, core, tensor, use, pipe, whole, site, form, line.loaded, line.fill)
    waited = line.stored != checker.signals
    while line.dirty and (waited or core.may_poll):
        start, stop = _first_run(line, line.dirty)
        line.dirty &= ~_bytes_in(line, start, stop)
        run = contiguous(start, stop)
        if waited:
            gm_accesses.add(
                checker, core, tensor, Use.UNFLUSHED, pipe, run, site, form, line.stored, 0
            )
        if core.may_poll:
            cross_core.post(checker, core, tensor, pipe, run)


def unflushed(checker: Checker, tensor: int, byte_range: StridedRange) -> InstructionRef | None:
    """A scalar store to these bytes that is still in the core's cache. For Python code only."""
    for start in (
        range(byte_range.start, byte_range.stop, byte_range.stride)
        if checker.cached[tensor]
        else ()
    ):
        for address in range(start & -LINE, start + byte_range.length, LINE):
            found = checker.line_of.get(_key(tensor, address))
            line = Line.at(found) if found else Line()
            if line.present and line.dirty & _bytes_in(line, start, start + byte_range.length):
                return line.storer
    return None
