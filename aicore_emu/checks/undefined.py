"""Following undefined bytes from what an instruction reads to what it writes."""

import ctypes

import numpy as np

from aicore_emu.checks import defined_runs
from aicore_emu.checks.accesses import Use
from aicore_emu.checks.arena import mix
from aicore_emu.checks.findings import ORIGIN_SIZE, Origin, Problem, Stage
from aicore_emu.checks.footprints import (
    ACCESS_SIZE,
    byte_address,
    element_at,
    element_offset,
    elements_in,
    is_dense,
    is_one_run,
    next_piece,
    range_at,
    row_count,
    row_length,
)
from aicore_emu.checks.gm_accesses import use_of
from aicore_emu.checks.state import Checker, Shared
from aicore_emu.dtypes import bits_of, bytes_of
from aicore_emu.jit.primitives import call_native, cold, inlined, move_bytes, peek
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import BLOCK, Memory, PipeID
from aicore_emu.machine.propagation import ALL_BITS, DependenceKind, Overlap, Propagation
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.state import COMPARE_MASK_BITS, Access, Core
from aicore_emu.machine.variants import Decoded

_WHOLE_ROW = 1 << 56


@struct
class _PendingMark(Struct):
    """Bytes of a dst that will become undefined. They are marked only after all the sources have
    been looked at, since dst may be one of them."""

    access: int
    start: int
    stop: int
    origin: int
    defined_bits: int


_MARK_SIZE = ctypes.sizeof(_PendingMark)


@inlined
def note_registers(checker: Checker, core: Core) -> None:
    """What the present instruction means for the mask and the accumulator, whatever its data."""
    if core.mask_site and core.pipe == PipeID.PIPE_V:
        mask = checker.last_mask
        mask.buffer, mask.site = core.accesses[0].buffer, core.mask_site
        mask.counter_mode_site = core.counter_mode_site if core.counter_mode else 0
    if Decoded.at(core.variant).propagation == Propagation.INTO_ACCUMULATOR:
        checker.sum_origin = 0


@cold
def define_run(checker: Checker, access: Access) -> None:
    checker.shadow(access).define(access.address, access.address + access.extent)
    defined_runs.add(checker, access)


def _define(checker: Checker, access: Access, index: int) -> None:
    if defined_runs.hold(checker, access):
        return
    if is_one_run(access):
        define_run(checker, access)
        return
    shadow = checker.shadow(access)
    for number in range(checker.range_ends[index], checker.range_ends[index + 1]):
        byte_range = range_at(checker.ranges, number)
        start = byte_range.start
        while start < byte_range.stop:
            shadow.define(start, start + byte_range.length)
            start += byte_range.stride


def track(checker: Checker, core: Core) -> None:
    """Update the shadows for the present instruction."""
    note_registers(checker, core)
    tainted = checker.compare_mask_tainted
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write:
            tainted |= access.undefined_head + access.undefined_tail != 0
        else:
            tainted |= _reads_undefined(checker, access, index)
    if tainted:
        _propagate(checker, core)
    for index in range(core.access_count):
        access = core.accesses[index]
        if use_of(core, access) == Use.WRITE:
            _define(checker, access, index)
        elif access.write:
            _check_atomic_write(checker, core, index)
        if tainted and access.write:  # in order, since a result may land in its own scratch
            _apply_marks(checker, core, access)


def _reads_undefined(checker: Checker, access: Access, index: int) -> bool:
    if defined_runs.hold(checker, access):
        return False
    stop = access.address + access.extent
    if checker.shadow(access).first_undefined(access.address, stop) == stop:
        defined_runs.add(checker, access)
        return False
    return is_dense(access) or _first_undefined(checker, access, index) >= 0


@cold
def _first_undefined(checker: Checker, access: Access, index: int) -> int:
    """The address of an undefined byte that the access touches, or -1."""
    shadow = checker.shadow(access)
    for number in range(checker.range_ends[index], checker.range_ends[index + 1]):
        byte_range = range_at(checker.ranges, number)
        for start in range(byte_range.start, byte_range.stop, byte_range.stride):
            found = shadow.first_undefined(start, start + byte_range.length)
            if found < start + byte_range.length:
                return found
    return -1


@cold
def _check_atomic_write(checker: Checker, core: Core, index: int) -> None:
    """An atomic write defines nothing: it needs the bytes to hold something already."""
    access = core.accesses[index]
    shadow, end = checker.shadow(access), core.buffers[access.buffer].stop
    for number in range(checker.range_ends[index], checker.range_ends[index + 1]):
        byte_range = range_at(checker.ranges, number)
        for run in range(byte_range.start, byte_range.stop, byte_range.stride):
            limit = min(run + byte_range.length, end)
            start = shadow.first_undefined(run, limit)
            while start < limit:
                start = shadow.first_undefined(_combine(checker, core, access, start, limit), limit)


@cold
def _combine(checker: Checker, core: Core, access: Access, start: int, stop: int) -> int:
    """An atomic write lands on undefined bytes. Returns where those with the first one's origin
    end."""
    shared, shadow = Shared.at(checker.shared), checker.shadow(access)
    if shared.is_result[access.buffer]:
        origin, stop = shadow.origin_at(start, stop)
        if not origin:
            finding = checker.report(core, Problem.ATOMIC_ON_UNDEFINED, access, start, stop, 0)
            finding.location.instruction.use, finding.other.site = (
                use_of(core, access),
                core.atomic_site,
            )
        return stop
    # Undefined bytes in a workspace may never be used.
    # The lowest core is named, whichever came first.
    shared.origin_lock.acquire()
    origin, stop = shadow.origin_at(start, stop)
    earlier = Origin.at(origin)
    if not origin or (earlier.stage == Stage.COMBINED and earlier.core > core.index):
        shadow.mark_undefined(
            start, stop, origin_of(checker, core, Stage.COMBINED, 0, access, start, stop), 0
        )
    shared.origin_lock.release()
    return stop


@cold
def origin_of(
    checker: Checker, core: Core, stage: int, before: int, access: Access, start: int, stop: int
) -> int:
    """The address of the `Origin` with these values, which is made if it is new."""
    key = mix(mix(mix(mix(mix(0, stage), core.site), before), core.form), access.buffer)
    if stage == Stage.READ or stage == Stage.COMBINED:  # whose bytes the report names
        key = mix(mix(key, start), stop)
    address = checker.origins.get(key)
    if not address:
        address = Shared.at(checker.shared).arena.take(ORIGIN_SIZE)
        checker.origins.put(checker.arena, key, address)
        origin = Origin.at(address)
        origin.stage, origin.before, origin.core = stage, before, core.index
        origin.location.point_at(core, access, start, stop)
        origin.location.instruction.use, origin.mode_site = use_of(core, access), core.atomic_site
        mask = checker.last_mask
        if mask.buffer == access.buffer:
            origin.mask.site, origin.mask.counter_mode_site = mask.site, mask.counter_mode_site
    return address


@cold
def read(checker: Checker, core: Core, source: Access, start: int, stop: int) -> tuple[int, int]:
    """The origin of an undefined byte once it has been read, and where the bytes like it end."""
    shadow = checker.shadow(source)
    origin, stop = shadow.origin_at(start, stop)
    if origin and Origin.at(origin).stage == Stage.STORED:
        origin = Origin.at(origin).before
    if origin and Origin.at(origin).stage != Stage.FILLER:
        return origin, stop
    # A propagation may ask for a range piece by piece, and the report should name all of it.
    if checker.recent_source == address_of(source):
        recent = Origin.at(checker.recent_origin).location
        if recent.start <= start - core.buffers[source.buffer].start < recent.stop:
            return checker.recent_origin, stop
    _, end = shadow.origin_at(start, source.address + source.extent)
    checker.recent_source = address_of(source)
    checker.recent_origin = origin_of(checker, core, Stage.READ, origin, source, start, end)
    return checker.recent_origin, stop


@cold
def _propagate(checker: Checker, core: Core) -> None:
    """Work out which written bytes become undefined, as pending marks."""
    variant = Decoded.at(core.variant)
    checker.pending_marks.count = checker.recent_source = 0
    if variant.propagation == Propagation.CUSTOM:
        call_native(variant.custom_propagation, core)
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write:
            if access.undefined_head + access.undefined_tail:
                _mark_filler(checker, core, access)
        elif variant.propagation != Propagation.CUSTOM:
            start = _first_undefined(checker, access, index)
            if start >= 0:
                _propagate_source(checker, core, access, variant.propagation, start)


@cold
def _report_use(
    checker: Checker, core: Core, problem: int, source: Access, start: int, stop: int, origin: int
) -> None:
    """Report undefined data that reaches the scalar unit, where it cannot be followed further."""
    finding = checker.report(
        core, problem, source, start, stop, Origin.at(origin).location.instruction.site
    )
    if finding.count == 1:
        finding.detail = origin


@cold
def take_accumulator(checker: Checker, core: Core) -> None:
    if checker.sum_origin:
        _report_use(checker, core, Problem.UNDEFINED_SUM, checker.summed, 0, 0, checker.sum_origin)


def _propagate_source(
    checker: Checker, core: Core, source: Access, propagation: int, start: int
) -> None:
    if propagation == Propagation.SCALAR:
        origin, stop = read(checker, core, source, start, source.address + source.extent)
        _report_use(checker, core, Problem.UNDEFINED_SCALAR, source, start, stop, origin)
        return
    if propagation == Propagation.INTO_ACCUMULATOR:
        checker.sum_origin, _ = read(checker, core, source, start, start + 1)
        move_bytes(address_of(checker.summed), address_of(source), ACCESS_SIZE)
    for index in range(core.access_count):
        dst = core.accesses[index]
        if dst.write and dst.undefined_head + dst.undefined_tail < dst.length:
            if propagation == Propagation.ALL or propagation == Propagation.INTO_ACCUMULATOR:
                origin, _ = read(checker, core, source, start, start + 1)
                _mark_rows(checker, core, dst, 0, row_count(dst), 0, _WHOLE_ROW, origin)
            else:
                _spread(checker, core, dst, source, propagation)


def _mark_filler(checker: Checker, core: Core, dst: Access) -> None:
    origin = origin_of(checker, core, Stage.FILLER, 0, dst, dst.address, dst.address + dst.length)
    _mark_rows(checker, core, dst, 0, row_count(dst), 0, dst.undefined_head, origin)
    _mark_rows(
        checker, core, dst, 0, row_count(dst), dst.length - dst.undefined_tail, dst.length, origin
    )


@cold
def _add_mark(
    checker: Checker, dst: Access, start: int, stop: int, origin: int, defined_bits: int
) -> None:
    """Add a pending mark, or extend the last one."""
    if checker.pending_marks.count:
        last = _PendingMark.at(checker.pending_marks.address, checker.pending_marks.count - 1)
        if last.access == address_of(dst) and last.start <= start <= last.stop:
            if start == last.start and stop == last.stop:
                last.defined_bits &= defined_bits
                return
            if last.defined_bits == defined_bits and (stop <= last.stop or origin == last.origin):
                last.stop = max(last.stop, stop)
                return
    mark = _PendingMark.at(checker.pending_marks.append(checker.arena, _MARK_SIZE))
    mark.access, mark.start, mark.stop = address_of(dst), start, stop
    mark.origin, mark.defined_bits = origin, defined_bits


@cold
def _mark_rows(
    checker: Checker,
    core: Core,
    dst: Access,
    row: int,
    rows: int,
    low: int,
    high: int,
    origin: int,
    defined_bits: int = 0,
) -> None:
    """Bytes `low` to `high` of each of these rows will be undefined."""
    for each in range(row, min(row + rows, row_count(dst))):
        limit = min(high, row_length(dst, each))
        start, stop = next_piece(dst, core.iteration, low, limit)
        while start < stop:
            address = byte_address(dst, each, start)
            _add_mark(checker, dst, address, address + stop - start, origin, defined_bits)
            start, stop = next_piece(dst, core.iteration, stop, limit)


def _lanes_of(
    dst: Access, source: Access, propagation: int, low: int, high: int
) -> tuple[int, int]:
    """The bytes of a row of dst that come from those bytes of a row of the source."""
    if propagation == Propagation.BYTES:
        return low, high
    first, stop = element_at(low, source.dtype), elements_in(high, source.dtype)
    return element_offset(first, dst.dtype), bytes_of(stop, dst.dtype)


def _feeds_back(core: Core, dst: Access) -> bool:
    """Whether every repeat accumulates onto what the first one wrote."""
    total = core.accesses[core.access_count - 1]
    accumulates = Decoded.at(core.variant).overlap == Overlap.ACCUMULATE
    return accumulates and total.address == dst.address and total.row_stride == 0


@cold
def _forced_bits(
    checker: Checker, core: Core, source: Access, propagation: int, row: int, start: int, stop: int
) -> tuple[int, int]:
    """The bits of an And or an Or that its other source settles, and where such bytes end."""
    other = core.accesses[2 if address_of(source) == address_of(core.accesses[1]) else 1]
    first = byte_address(other, row if row_count(other) > 1 else 0, start)
    stop = min(stop, (start | BLOCK - 1) + 1)  # the next block may lie elsewhere
    length = checker.shadow(other).first_undefined(first, first + stop - start) - first
    if length <= 0:
        return 0, start + 1
    flush(core)
    host, same = other.host + first - other.address, 1
    value = int(peek(host, np.uint8))
    while same < min(length, stop - start) and peek(host + same, np.uint8) == value:
        same += 1
    return value if propagation == Propagation.OR else ALL_BITS & ~value, start + same


@cold
def _spread(checker: Checker, core: Core, dst: Access, source: Access, propagation: int) -> None:
    shadow, rows = checker.shadow(source), row_count(source)
    logic, may_force = propagation, False
    if propagation == Propagation.AND or propagation == Propagation.OR:
        propagation, may_force = Propagation.BYTES.value, not core.dry and rows == row_count(dst)
    one_element = source.length == source.element_size and bits_of(source.dtype) >= 8
    whole_rows = propagation == Propagation.ROWS or (
        propagation != Propagation.BYTES and one_element
    )
    every_row = propagation == Propagation.COLUMNS or rows == 1
    feeds_back = _feeds_back(core, dst)
    # Dense operands that run side by side count as one long row.
    joined = not (whole_rows or every_row or feeds_back) and is_dense(dst) and is_dense(source)
    joined &= _lanes_of(dst, source, propagation, 0, source.length)[1] == dst.length
    joined &= not may_force
    for row in range(1 if joined else rows):
        length = source.extent if joined else row_length(source, row)
        start, stop = next_piece(source, core.iteration, 0, length)
        while start < stop:
            shift = byte_address(source, row, start) - start
            start = shadow.first_undefined(start + shift, stop + shift) - shift
            if start < stop:
                origin, stop = read(checker, core, source, start + shift, stop + shift)
                stop -= shift
                defined = (
                    shadow.defined_bits(start + shift) if propagation == Propagation.BYTES else 0
                )
                if may_force:
                    forced, stop = _forced_bits(checker, core, source, logic, row, start, stop)
                    defined |= forced
                low, high = _lanes_of(dst, source, propagation, start, stop)
                if defined == ALL_BITS:
                    high = low
                if whole_rows:
                    low, high, stop = 0, _WHOLE_ROW, length
                if joined:
                    high = min(high, dst.extent)
                    _add_mark(checker, dst, dst.address + low, dst.address + high, origin, defined)
                elif every_row or (feeds_back and row == 0):
                    _mark_rows(checker, core, dst, 0, row_count(dst), low, high, origin, defined)
                else:
                    _mark_rows(checker, core, dst, row, 1, low, high, origin, defined)
            start, stop = next_piece(source, core.iteration, stop, length)


def follow(core: Core) -> None:
    """Apply the `Dependence` that a function of `machine.propagation` has stated."""
    checker = Checker.at(core.observing)
    dependence = checker.dependence
    if dependence.kind == DependenceKind.CLEARS_COMPARE_MASK:
        _clear_compare_mask(checker)
        return
    if dependence.kind == DependenceKind.TAKES_COMPARE_MASK:
        _take_compare_mask(checker)
        return
    source = Access.at(dependence.source)
    # Neither range has been admitted, and the shadows are host memory.
    shadow, first = checker.shadow(source), source.address + dependence.source_offset
    stop = min(first + dependence.source_length, source.address + source.extent)
    start = shadow.first_undefined(max(first, source.address), stop)
    if start >= stop or not dependence.source_bits & ~shadow.defined_bits(start):
        return
    if dependence.kind == DependenceKind.STEERS:
        origin, stop = read(checker, core, source, start, stop)
        _report_use(checker, core, Problem.UNDEFINED_CHOICE, source, start, stop, origin)
        return
    if dependence.kind == DependenceKind.FILLS_COMPARE_MASK:
        origin, _ = read(checker, core, source, start, stop)
        checker.compare_mask_origins[dependence.target_offset] = origin
        checker.compare_mask_tainted = True
        return
    dst = Access.at(dependence.target)
    while start < stop:
        origin, end = read(checker, core, source, start, stop)
        low = dst.address + dependence.target_offset
        high, defined_bits = low + dependence.target_length, ALL_BITS & ~dependence.target_bits
        if dependence.kind == DependenceKind.COPIES:
            low, high, defined_bits = (
                low + start - first,
                low + end - first,
                shadow.defined_bits(start),
            )
        low, high = max(low, dst.address), min(high, dst.address + dst.extent)
        if low < high:
            _add_mark(checker, dst, low, high, origin, defined_bits)
        start = (
            shadow.first_undefined(end, stop) if dependence.kind == DependenceKind.COPIES else stop
        )


def _clear_compare_mask(checker: Checker) -> None:
    checker.compare_mask_tainted = False
    for bit in range(COMPARE_MASK_BITS):
        checker.compare_mask_origins[bit] = 0


def _take_compare_mask(checker: Checker) -> None:
    dependence = checker.dependence
    dst, defined_bits = Access.at(dependence.target), ALL_BITS & ~dependence.target_bits
    low = dst.address + dependence.target_offset
    for bit in range(dependence.source_offset, dependence.source_offset + dependence.source_length):
        origin = checker.compare_mask_origins[bit]
        if origin:
            _add_mark(checker, dst, low, low + dependence.target_length, origin, defined_bits)
            return


@cold
def _apply_marks(checker: Checker, core: Core, dst: Access) -> None:
    """Write the pending marks of one dst into its shadow."""
    shadow = checker.shadow(dst)
    for index in range(checker.pending_marks.count):
        mark = _PendingMark.at(checker.pending_marks.address, index)
        origin = mark.origin
        if mark.access != address_of(dst):
            continue
        defined_runs.drop(checker, dst.memory, mark.start, mark.stop)
        if dst.memory == Memory.GM:
            origin = origin_of(checker, core, Stage.STORED, origin, dst, mark.start, mark.stop)
        if not mark.defined_bits:
            shadow.mark_undefined(mark.start, mark.stop, origin, 0)
            continue
        for byte in range(mark.start, mark.stop):  # another source may have marked other bits
            shadow.mark_undefined(
                byte, byte + 1, origin, mark.defined_bits & shadow.defined_bits(byte)
            )
