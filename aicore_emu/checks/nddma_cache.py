"""The cache through which the 950's multi-dimensional copy reads GM. Only NdDmaDci empties it.

A core's latest reads stand for what it holds.
"""

from aicore_emu.checks import cross_core, gm_accesses
from aicore_emu.checks.accesses import Use
from aicore_emu.checks.findings import Problem
from aicore_emu.checks.footprints import range_at
from aicore_emu.checks.state import KEPT_NDDMA_READS, Checker, NdDmaRead
from aicore_emu.checks.strided_ranges import StridedRange, contiguous, first_overlap
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.state import Access, Core

_MTE2, _SOURCE = int(PipeID.PIPE_MTE2), 1


@cold
def drop(checker: Checker, core: Core) -> None:
    checker.nddma.count, checker.nddma.dropped = 0, cross_core.view_number(checker, core, _MTE2)


@cold
def read(checker: Checker, core: Core) -> None:
    access, cache = core.accesses[_SOURCE], checker.nddma
    if core.buffers[access.buffer].read_only:
        return
    view = cross_core.view_number(checker, core, _MTE2)
    for number in range(checker.range_ends[_SOURCE], checker.range_ends[_SOURCE + 1]):
        byte_range, is_held = range_at(checker.ranges, number), False
        for index in range(min(cache.count, KEPT_NDDMA_READS)):
            if cache.reads[index].tensor == access.buffer:
                is_held |= _read_again(checker, core, cache.reads[index], byte_range, view)
        if cache.dropped != view and not is_held:
            _read_since(checker, core, Use.UNREFRESHED_READ, byte_range, cache.dropped)
        newest = cache.reads[cache.count % KEPT_NDDMA_READS]
        newest.read.cover(byte_range)
        newest.tensor, newest.view, newest.changed.stop = access.buffer, view, 0
        cache.count += 1


def _read_again(
    checker: Checker, core: Core, earlier: NdDmaRead, byte_range: StridedRange, view: int
) -> bool:
    """Returns whether the earlier read took just the same bytes."""
    old, changed = earlier.read, earlier.changed
    start, stop = first_overlap(old.byte_range, byte_range)
    same_ends = old.start == byte_range.start and old.stop == byte_range.stop
    is_same = same_ends and old.length == byte_range.length and old.stride == byte_range.stride
    if start < stop and earlier.view != view:
        shared = byte_range if is_same else contiguous(start, stop)
        _read_since(checker, core, Use.CACHED_READ, shared, earlier.view)
    start, stop = first_overlap(changed.byte_range, byte_range)
    if start < stop:
        access = core.accesses[_SOURCE]
        finding = checker.report(core, Problem.STALE, access, start, stop, changed.site)
        finding.other.site, finding.other.form = changed.site, changed.form
    return is_same


def _read_since(
    checker: Checker, core: Core, use: int, byte_range: StridedRange, view: int
) -> None:
    """For the checks between cores: the present read may give the bytes of that earlier view."""
    tensor = core.accesses[_SOURCE].buffer
    gm_accesses.add(checker, core, tensor, use, _MTE2, byte_range, core.site, core.form, view, 0)


@cold
def write(checker: Checker, core: Core, access: Access, byte_range: StridedRange) -> None:
    """The core's own write goes past the cache."""
    for index in range(min(checker.nddma.count, KEPT_NDDMA_READS)):
        earlier = checker.nddma.reads[index]
        if earlier.tensor == access.buffer:
            start, stop = first_overlap(earlier.read.byte_range, byte_range)
            if start < stop:
                earlier.changed.cover(contiguous(start, stop))
                earlier.changed.site, earlier.changed.form = core.site, core.form
