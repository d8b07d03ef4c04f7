"""The cache through which a core's scalar unit reaches GM. A line may stay in it for ever."""

import ctypes

from aicore_emu.checks import visits
from aicore_emu.checks.patches import Patch, solid
from aicore_emu.checks.state import Checker, Party, Problem, Use
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.state import MAX_TENSORS, Access, Core
from aicore_emu.native.primitives import lowest_bit, rarely
from aicore_emu.native.structs import Struct, address_of, struct

LINE = 64


@struct
class Line(Struct):
    tensor: int
    start: int
    present: bool
    listed: bool
    loaded: int
    """The core's count of signals when it was loaded."""
    stored: int
    """And at the first scalar store."""
    dirty: int
    """A bit for each byte that GM does not have yet."""
    stale: int
    """A bit for each byte that this core has since changed in GM."""
    storer: Party
    copier: Party


_LINE_SIZE = ctypes.sizeof(Line)


def _key(tensor: int, address: int) -> int:
    return (address & -LINE) * MAX_TENSORS + tensor


def _bytes_in(line: Line, start: int, stop: int) -> int:
    return -1 << max(start - line.start, 0) & ~(-2 << min(stop - line.start, LINE) - 1)


def _first_run(line: Line, mask: int) -> tuple[int, int]:
    first = lowest_bit(mask)
    return line.start + first, line.start + min(first + lowest_bit(~(mask >> first)), LINE)


@rarely
def _object(
    checker: Checker, core: Core, problem: int, access: Access, line: Line, mask: int, other: Party
) -> None:
    start, stop = _first_run(line, mask)
    note = checker.note(core, problem, access, start, stop, other.site)
    note.other.site, note.other.form, note.other.pipe = other.site, other.form, other.pipe


def _load(checker: Checker, tensor: int, address: int) -> Line:
    key = _key(tensor, address)
    if not checker.line_of.get(key):
        checker.line_of.put(checker.arena, key, checker.arena.take(_LINE_SIZE))
    line = Line.at(checker.line_of.get(key))
    if not line.listed:
        checker.lines.push(checker.arena, address_of(line))
        line.tensor, line.start, line.listed = tensor, address & -LINE, True
    if not line.present:
        line.present, line.loaded, line.dirty, line.stale = True, checker.signals, 0, 0
        checker.cached[tensor] += 1
    return line


@rarely
def use_scalar(checker: Checker, core: Core, access: Access, patch: Patch) -> None:
    for address in range(patch.start & -LINE, patch.stop, LINE):
        line = _load(checker, access.buffer, address)
        mask = _bytes_in(line, patch.start, patch.stop)
        if access.write:
            if not line.dirty:
                line.stored = checker.signals
            line.dirty |= mask
            line.stale &= ~mask
            line.storer.site, line.storer.form = core.site, core.form
        elif line.stale & mask:
            _object(checker, core, Problem.STALE, access, line, line.stale & mask, line.copier)
        elif line.loaded != checker.signals:
            use, pipe, site = Use.CACHED_READ, PipeID.PIPE_S, core.site
            visits.add(checker, core, line.tensor, use, pipe, patch, site, core.form, line.loaded)


@rarely
def bypass(checker: Checker, core: Core, access: Access, patch: Patch) -> None:
    """A copy goes straight to GM, whatever the cache holds."""
    for start in range(patch.start, patch.stop, patch.stride):
        for address in range(start & -LINE, start + patch.length, LINE):
            found = checker.line_of.get(_key(access.buffer, address))
            if found and Line.at(found).present:
                line = Line.at(found)
                mask = _bytes_in(line, start, start + patch.length)
                if line.dirty & mask:
                    unseen = line.dirty & mask
                    _object(checker, core, Problem.UNFLUSHED, access, line, unseen, line.storer)
                elif access.write:
                    line.stale |= mask
                    line.copier.site, line.copier.form = core.site, core.form
                    line.copier.pipe = access.pipe


@rarely
def clean(checker: Checker, core: Core, subject: int) -> None:
    """`subject` is that of `SyncKind.CLEAN`."""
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


@rarely
def _drop(checker: Checker, core: Core, line: Line) -> None:
    if not line.present:
        return
    line.present = False
    checker.cached[line.tensor] -= 1
    tensor, pipe, site, form = line.tensor, PipeID.PIPE_S, line.storer.site, line.storer.form
    if line.dirty:
        whole = solid(line.start, line.start + LINE)
        visits.add(checker, core, tensor, Use.DIRTY_LINE, pipe, whole, site, form, line.loaded)
    while line.dirty and line.stored != checker.signals:
        start, stop = _first_run(line, line.dirty)
        line.dirty &= ~_bytes_in(line, start, stop)
        run = solid(start, stop)
        visits.add(checker, core, tensor, Use.UNFLUSHED, pipe, run, site, form, line.stored)
