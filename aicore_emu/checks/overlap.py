"""Operands of one instruction that overlap in a way the chip does not allow."""

from aicore_emu.checks.findings import Problem
from aicore_emu.checks.footprints import (
    byte_address,
    is_dense,
    next_piece,
    range_at,
    row_count,
    row_length,
)
from aicore_emu.checks.state import Checker
from aicore_emu.checks.strided_ranges import first_overlap
from aicore_emu.dtypes import log2_bits
from aicore_emu.jit.primitives import cold, inlined
from aicore_emu.machine import kept_plans
from aicore_emu.machine.hardware import BLOCK, Memory
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import Access, Core, Iteration
from aicore_emu.machine.variants import Decoded


@inlined
def check(checker: Checker, core: Core) -> None:
    rule = Decoded.at(core.variant).overlap
    if rule == Overlap.IN_PLAN or (kept_plans.moved_as_one(core) and not checker.overlapped):
        return
    checker.overlapped = False
    for written in range(core.access_count):
        dst = core.accesses[written]
        # Outside UB an instruction reads what it writes only to accumulate. Scratch is no operand.
        if not dst.write or dst.memory != Memory.UB or dst.undefined_head == dst.length:
            continue
        for read in range(core.access_count):
            source = core.accesses[read]
            if source.write:
                continue
            if (
                (source.address < dst.address + dst.extent)
                & (dst.address < source.address + source.extent)
                & (source.memory == Memory.UB)
            ):
                own = _rule_for(rule, dst, source, read)
                if not _plainly_allowed(dst, source, own):
                    _examine(checker, core, own, written, read)


def _rule_for(rule: int, dst: Access, source: Access, read: int) -> int:
    if rule != Overlap.OVER_OFFSETS:
        return rule
    is_own_offsets = read == 1 and source.element_size == dst.element_size
    return int(Overlap.IN_PLACE) if is_own_offsets else int(Overlap.NONE)


def _plainly_allowed(dst: Access, source: Access, rule: int) -> bool:
    dense = is_dense(dst) & is_dense(source)
    if rule == Overlap.WIDENING:
        return dense & (source.address + source.extent >= dst.address + dst.extent)
    in_step = (source.start == dst.start) & (dst.length <= source.length)
    return dense & in_step & (rule != Overlap.NONE) & (rule != Overlap.LISTS)


@cold
def _examine(checker: Checker, core: Core, rule: int, written: int, read: int) -> None:
    dst, source = core.accesses[written], core.accesses[read]
    if rule == Overlap.NONE:
        # Lane by lane, only what widens has this rule. A source as wide as dst is then dst itself.
        if Decoded.at(core.variant).propagation == Propagation.LANES and source.dtype == dst.dtype:
            return
        checker.list_ranges(core)  # which the shortcut has not done
        start, stop = _any_shared(checker, written, read)
    elif _is_harmless(core, rule, dst, source, read == core.access_count - 1):
        return
    else:
        start, stop = _clobbered(core, rule, dst, source)
    if stop:
        # What the report suggests for a widening holds only for dense operands.
        strided = rule == Overlap.WIDENING and not (is_dense(dst) and is_dense(source))
        checker.overlapped = True
        finding = checker.report(core, Problem.OVERLAP, dst, start, stop, 0)
        finding.detail = int(Overlap.IN_PLACE) if strided else rule


def _any_shared(checker: Checker, written: int, read: int) -> tuple[int, int]:
    ends = checker.range_ends
    for first in range(ends[written], ends[written + 1]):
        for second in range(ends[read], ends[read + 1]):
            both = first_overlap(range_at(checker.ranges, first), range_at(checker.ranges, second))
            if both[1]:
                return both
    return 0, 0


def _reach(access: Access) -> int:
    """From the start of a row to its end."""
    return byte_address(access, 0, access.length - 1) + 1 - access.address


def _coincide(dst: Access, source: Access, row: int) -> bool:
    """A block is read whole before it is written, so a dst of one block need only start there."""
    in_step = dst.block_stride == source.block_stride and dst.length <= source.length
    return byte_address(dst, row, 0) == byte_address(source, row, 0) and (
        in_step or dst.length <= BLOCK
    )


def _is_harmless(core: Core, rule: int, dst: Access, source: Access, is_last: bool) -> bool:
    if not (rule == Overlap.IN_PLACE or rule == Overlap.ACCUMULATE):
        return False
    if not _coincide(dst, source, 0):
        return False
    if rule == Overlap.ACCUMULATE and is_last and (dst.row_stride == 0 or source.row_stride == 0):
        return True
    return dst.planes == 1 and dst.row_stride == source.row_stride >= _reach(source)


@cold
def _clobbered(core: Core, rule: int, dst: Access, source: Access) -> tuple[int, int]:
    """Bytes that one repeat writes, and it or a later one has yet to read."""
    written_reach, read_reach = _reach(dst), _reach(source)
    for row in range(row_count(source)):
        start = byte_address(source, row, 0)
        first, last = 0, row
        if dst.planes == 1 and dst.row_stride:
            first = max((start - dst.address - written_reach) // dst.row_stride + 1, 0)
            last = min(last, (start + read_reach - dst.address) // dst.row_stride)
        for earlier in range(first, min(last + 1, row_count(dst))):
            lengths = row_length(dst, earlier), row_length(source, row)
            both = _rows_share(dst, earlier, lengths[0], source, row, 0, lengths[1], core.iteration)
            if both[1] and (earlier < row or not _is_in_place(core, rule, dst, source, row)):
                return both
    return 0, 0


@cold
def _is_in_place(core: Core, rule: int, dst: Access, source: Access, row: int) -> bool:
    """Whether the rule lets this repeat write over its own source as it does."""
    if rule == Overlap.WIDENING:
        return not _overtakes(dst, source, row, core.iteration)
    if rule == Overlap.IN_RUNS:
        return core.figures.dst_start + row * dst.row_stride == byte_address(source, row, 0)
    if rule == Overlap.LISTS:
        return _lists_coincide(core, row)
    return _coincide(dst, source, row)


def _overtakes(dst: Access, source: Access, row: int, iteration: Iteration) -> bool:
    """Whether a lane of this repeat is read from where an earlier lane is written."""
    size = source.element_size
    for start in range(size, row_length(source, row), size):
        written = start << log2_bits(dst.dtype) >> log2_bits(source.dtype)
        if _rows_share(dst, row, written, source, row, start, start + size, iteration)[1]:
            return True
    return False


def _lists_coincide(core: Core, row: int) -> bool:
    """Whether each block that this repeat writes is one that it reads."""
    for written in range(core.access_count):
        dst = core.accesses[written]
        is_read = False
        for read in range(core.access_count):
            source = core.accesses[read]
            is_read |= not source.write and byte_address(source, row, 0) == byte_address(
                dst, row, 0
            )
        if not is_read:
            return False
    return True


@cold
def _rows_share(
    dst: Access,
    written: int,
    length: int,
    source: Access,
    read: int,
    low: int,
    high: int,
    iteration: Iteration,
) -> tuple[int, int]:
    """What `length` bytes of a row of dst share with bytes `low` to `high` of one of the source."""
    start, stop = next_piece(dst, iteration, 0, length)
    while start < stop:
        target = byte_address(dst, written, start)
        first, last = next_piece(source, iteration, low, high)
        while first < last:
            origin = byte_address(source, read, first)
            both = max(target, origin), min(target + stop - start, origin + last - first)
            if both[0] < both[1]:
                return both
            first, last = next_piece(source, iteration, last, high)
        start, stop = next_piece(dst, iteration, stop, length)
    return 0, 0
