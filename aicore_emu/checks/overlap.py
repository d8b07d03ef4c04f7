"""Operands of one instruction that overlap in a way the chip does not allow."""

from aicore_emu.checks.patches import (
    is_dense,
    patch_at,
    piece,
    place,
    row_count,
    row_length,
    shared,
)
from aicore_emu.checks.state import Checker, Problem
from aicore_emu.machine.flow import Flow, Overlap
from aicore_emu.machine.hardware import BLOCK, Memory
from aicore_emu.machine.state import Access, Core, Walk
from aicore_emu.machine.variants import Decoded
from aicore_emu.native.primitives import rarely


def check(checker: Checker, core: Core, rule: int) -> None:
    dst = core.accesses[0]
    for index in range(1, core.access_count):
        source = core.accesses[index]
        if (
            (source.address < dst.address + dst.extent)
            & (dst.address < source.address + source.extent)
            & (source.memory == dst.memory)
            & (source.memory != Memory.GM)
            & (not source.write)
        ):
            in_step = (source.start == dst.start) & (dst.length <= source.length)
            if rule == Overlap.NONE or not (in_step & is_dense(dst) & is_dense(source)):
                _examine(checker, core, rule, index)


@rarely
def _examine(checker: Checker, core: Core, rule: int, index: int) -> None:
    dst, source = core.accesses[0], core.accesses[index]
    if rule == Overlap.NONE:
        # Lane by lane, only what widens has this rule. A source as wide as dst is then dst itself.
        if Decoded.at(core.variant).flow == Flow.LANES and source.dtype == dst.dtype:
            return
        start, stop = _any_shared(checker, index)
    elif _is_harmless(dst, source, rule == Overlap.ACCUMULATE and index == core.access_count - 1):
        return
    else:
        start, stop = _clobbered(dst, source, core.walk)
    if stop:
        checker.note(core, Problem.OVERLAP, dst, start, stop, 0).detail = rule


def _any_shared(checker: Checker, index: int) -> tuple[int, int]:
    ends = checker.patch_ends
    for written in range(ends[0], ends[1]):
        for read in range(ends[index], ends[index + 1]):
            both = shared(patch_at(checker.patches, written), patch_at(checker.patches, read))
            if both[1]:
                return both
    return 0, 0


def _reach(access: Access) -> int:
    """From the start of a row to its end."""
    return place(access, 0, access.length - 1) + 1 - access.address


def _coincide(dst: Access, source: Access, row: int) -> bool:
    same_blocks = dst.block_stride == source.block_stride or source.length <= BLOCK
    same_start = place(dst, row, 0) == place(source, row, 0)
    return same_start and same_blocks and dst.length <= source.length


def _is_harmless(dst: Access, source: Access, may_accumulate: bool) -> bool:
    if not _coincide(dst, source, 0):
        return False
    if may_accumulate and (dst.row_stride == 0 or source.row_stride == 0):
        return True
    return dst.planes == 1 and dst.row_stride == source.row_stride >= _reach(source)


def _clobbered(dst: Access, source: Access, walk: Walk) -> tuple[int, int]:
    """Bytes that one repeat writes, and it or a later one reads."""
    written_reach, read_reach = _reach(dst), _reach(source)
    for row in range(row_count(source)):
        start = place(source, row, 0)
        last = row - 1 if _coincide(dst, source, row) else row
        first = 0
        if dst.planes == 1 and dst.row_stride:
            first = max((start - dst.address - written_reach) // dst.row_stride + 1, 0)
            last = min(last, (start + read_reach - dst.address) // dst.row_stride)
        for earlier in range(first, min(last + 1, row_count(dst))):
            both = _rows_share(dst, earlier, source, row, walk)
            if both[1]:
                return both
    return 0, 0


def _rows_share(
    dst: Access, written: int, source: Access, read: int, walk: Walk
) -> tuple[int, int]:
    start, stop = piece(dst, walk, 0, row_length(dst, written))
    while start < stop:
        target = place(dst, written, start)
        first, last = piece(source, walk, 0, row_length(source, read))
        while first < last:
            origin = place(source, read, first)
            low, high = max(target, origin), min(target + stop - start, origin + last - first)
            if low < high:
                return low, high
            first, last = piece(source, walk, last, row_length(source, read))
        start, stop = piece(dst, walk, stop, row_length(dst, written))
    return 0, 0
