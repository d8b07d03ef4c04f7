"""Following undefined bytes from what an instruction reads to what it writes."""

import ctypes

from aicore_emu.checks.heap import mix
from aicore_emu.checks.patches import is_dense, patch_at, piece, place, row_count, row_length
from aicore_emu.checks.state import ORIGIN_SIZE, Checker, Origin, Problem, Shared, Stage, Use
from aicore_emu.checks.visits import use_of
from aicore_emu.machine.flow import Flow
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import Access, Core
from aicore_emu.machine.variants import Decoded
from aicore_emu.native.primitives import call_native, rarely
from aicore_emu.native.structs import Struct, address_of, struct

_WHOLE_ROW = 1 << 56


@struct
class _Spoilt(Struct):
    """Held back until the sources have all been looked at, since dst may be one of them."""

    access: int
    start: int
    stop: int
    origin: int


_SPOILT_SIZE = ctypes.sizeof(_Spoilt)


def track(checker: Checker, core: Core) -> None:
    tainted = False
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write:
            tainted |= access.junk_head + access.junk_tail != 0
        else:
            tainted |= _reads_junk(checker, access, index)
    if tainted:
        _trace(checker, core)
    for index in range(core.access_count):
        access = core.accesses[index]
        if use_of(core, access) == Use.WRITE:
            shadow = checker.shadow(access)
            for number in range(checker.patch_ends[index], checker.patch_ends[index + 1]):
                patch = patch_at(checker.patches, number)
                start = patch.start
                while start < patch.stop:
                    shadow.define(start, start + patch.length)
                    start += patch.stride
        elif access.write:
            _check_total(checker, core, index)
        if tainted and access.write:  # in order, since a result may land in its own scratch
            _apply(checker, core, access)


def _reads_junk(checker: Checker, access: Access, index: int) -> bool:
    stop = access.address + access.extent
    if checker.shadow(access).first_undefined(access.address, stop) == stop:
        return False
    return is_dense(access) or _first_junk(checker, access, index) >= 0


@rarely
def _first_junk(checker: Checker, access: Access, index: int) -> int:
    """The address of an undefined byte that the access touches, or -1."""
    shadow = checker.shadow(access)
    for number in range(checker.patch_ends[index], checker.patch_ends[index + 1]):
        patch = patch_at(checker.patches, number)
        for start in range(patch.start, patch.stop, patch.stride):
            found = shadow.first_undefined(start, start + patch.length)
            if found < start + patch.length:
                return found
    return -1


@rarely
def _check_total(checker: Checker, core: Core, index: int) -> None:
    """An atomic write defines nothing: it needs the bytes to hold something already."""
    access = core.accesses[index]
    if Shared.at(checker.shared).results[access.buffer]:
        start = _first_junk(checker, access, index)
        if 0 <= start < core.buffers[access.buffer].stop:
            origin, stop = checker.shadow(access).junk_at(start, access.address + access.extent)
            if not origin:
                checker.note(core, Problem.UNDEFINED_TOTAL, access, start, stop, 0)


@rarely
def _origin(
    checker: Checker, core: Core, stage: int, before: int, access: Access, start: int, stop: int
) -> int:
    key = mix(mix(mix(mix(mix(0, stage), core.site), before), core.form), access.buffer)
    if stage == Stage.READ:  # whose bytes the report names
        key = mix(mix(key, start), stop)
    address = checker.origins.get(key)
    if not address:
        address = Shared.at(checker.shared).arena.take(ORIGIN_SIZE)
        checker.origins.put(checker.arena, key, address)
        origin = Origin.at(address)
        origin.stage, origin.before, origin.core = stage, before, core.index
        origin.mention.point_at(core, access, start, stop)
    return address


@rarely
def _read(checker: Checker, core: Core, source: Access, start: int, stop: int) -> tuple[int, int]:
    """The origin of an undefined byte once it has been read, and where the bytes like it end."""
    shadow = checker.shadow(source)
    origin, stop = shadow.junk_at(start, stop)
    if origin and Origin.at(origin).stage != Stage.LEFT:
        return origin, stop
    # A flow may ask for a stretch piece by piece, and the report should name all of it.
    if checker.recent_source == address_of(source):
        recent = Origin.at(checker.recent_origin).mention
        if recent.start <= start - core.buffers[source.buffer].start < recent.stop:
            return checker.recent_origin, stop
    _, end = shadow.junk_at(start, source.address + source.extent)
    checker.recent_source = address_of(source)
    checker.recent_origin = _origin(checker, core, Stage.READ, origin, source, start, end)
    return checker.recent_origin, stop


@rarely
def _trace(checker: Checker, core: Core) -> None:
    variant = Decoded.at(core.variant)
    checker.spoilt.count = checker.recent_source = 0
    if variant.flow == Flow.CUSTOM:
        call_native(variant.custom_flow, core)
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write:
            if access.junk_head + access.junk_tail:
                _leave_junk(checker, core, access)
        elif variant.flow != Flow.CUSTOM:
            start = _first_junk(checker, access, index)
            if start >= 0:
                _trace_source(checker, core, access, variant.flow, start)


def _trace_source(checker: Checker, core: Core, source: Access, flow: int, start: int) -> None:
    if flow == Flow.SCALAR:
        origin, stop = _read(checker, core, source, start, source.address + source.extent)
        first_reader = Origin.at(origin).mention.party.site
        note = checker.note(core, Problem.UNDEFINED_SCALAR, source, start, stop, first_reader)
        if note.count == 1:
            note.detail = origin
        return
    for index in range(core.access_count):
        dst = core.accesses[index]
        if dst.write and dst.junk_head + dst.junk_tail < dst.length:
            if flow == Flow.ALL:
                origin, _ = _read(checker, core, source, start, start + 1)
                _spoil(checker, core, dst, 0, row_count(dst), 0, _WHOLE_ROW, origin)
            else:
                _spread(checker, core, dst, source, flow)


def _leave_junk(checker: Checker, core: Core, dst: Access) -> None:
    origin = _origin(checker, core, Stage.LEFT, 0, dst, dst.address, dst.address + dst.length)
    _spoil(checker, core, dst, 0, row_count(dst), 0, dst.junk_head, origin)
    _spoil(checker, core, dst, 0, row_count(dst), dst.length - dst.junk_tail, dst.length, origin)


def _hold(checker: Checker, dst: Access, start: int, stop: int, origin: int) -> None:
    if checker.spoilt.count:
        last = _Spoilt.at(checker.spoilt.address, checker.spoilt.count - 1)
        adjoins = last.access == address_of(dst) and last.start <= start <= last.stop
        if adjoins and (stop <= last.stop or origin == last.origin):
            last.stop = max(last.stop, stop)
            return
    spoilt = _Spoilt.at(checker.spoilt.append(checker.arena, _SPOILT_SIZE))
    spoilt.access, spoilt.start, spoilt.stop, spoilt.origin = address_of(dst), start, stop, origin


@rarely
def _spoil(
    checker: Checker, core: Core, dst: Access, row: int, rows: int, low: int, high: int, origin: int
) -> None:
    """Bytes `low` to `high` of each of these rows will be undefined."""
    for each in range(row, min(row + rows, row_count(dst))):
        limit = min(high, row_length(dst, each))
        start, stop = piece(dst, core.walk, low, limit)
        while start < stop:
            address = place(dst, each, start)
            _hold(checker, dst, address, address + stop - start, origin)
            start, stop = piece(dst, core.walk, stop, limit)


def _lanes_of(dst: Access, source: Access, flow: int, low: int, high: int) -> tuple[int, int]:
    """The bytes of a row of dst that come from those bytes of a row of the source."""
    if flow == Flow.BYTES:
        return low, high
    narrow, wide = source.dtype & 7, dst.dtype & 7
    first, last = 8 * low >> narrow, (8 * high - 1 >> narrow) + 1
    return first << wide >> 3, (last << wide) + 7 >> 3


@rarely
def _spread(checker: Checker, core: Core, dst: Access, source: Access, flow: int) -> None:
    shadow, rows = checker.shadow(source), row_count(source)
    lone = source.length == source.element_size and source.dtype & 7 > 2
    whole_rows = flow == Flow.ROWS or (flow == Flow.LANES and lone)
    every_row = flow == Flow.COLUMNS or rows == 1
    # Dense operands that run side by side count as one long row.
    joined = not (whole_rows or every_row) and is_dense(dst) and is_dense(source)
    joined &= _lanes_of(dst, source, flow, 0, source.length)[1] == dst.length
    for row in range(1 if joined else rows):
        length = source.extent if joined else row_length(source, row)
        start, stop = piece(source, core.walk, 0, length)
        while start < stop:
            shift = place(source, row, start) - start
            start = shadow.first_undefined(start + shift, stop + shift) - shift
            if start < stop:
                origin, stop = _read(checker, core, source, start + shift, stop + shift)
                stop -= shift
                low, high = _lanes_of(dst, source, flow, start, stop)
                if whole_rows:
                    low, high, stop = 0, _WHOLE_ROW, length
                if joined:
                    high = min(high, dst.extent)
                    _hold(checker, dst, dst.address + low, dst.address + high, origin)
                elif every_row:
                    _spoil(checker, core, dst, 0, row_count(dst), low, high, origin)
                else:
                    _spoil(checker, core, dst, row, 1, low, high, origin)
            start, stop = piece(source, core.walk, stop, length)


def follow(core: Core) -> None:
    """What `machine.flow.depends` calls."""
    checker = Checker.at(core.observing)
    link = checker.dependence
    source, dst = Access.at(link.source), Access.at(link.target)
    # Neither range has been admitted, and the shadows are host memory.
    start = source.address + max(link.source_offset, 0)
    stop = source.address + min(link.source_offset + link.source_length, source.extent)
    low = dst.address + max(link.target_offset, 0)
    high = dst.address + min(link.target_offset + link.target_length, dst.extent)
    if start < stop and low < high:
        start = checker.shadow(source).first_undefined(start, stop)
        if start < stop:
            _hold(checker, dst, low, high, _read(checker, core, source, start, stop)[0])


@rarely
def _apply(checker: Checker, core: Core, dst: Access) -> None:
    for index in range(checker.spoilt.count):
        spoilt = _Spoilt.at(checker.spoilt.address, index)
        origin = spoilt.origin
        if spoilt.access != address_of(dst):
            continue
        if dst.memory == Memory.GM:
            if Origin.at(origin).stage == Stage.STORED:
                origin = Origin.at(origin).before
            origin = _origin(checker, core, Stage.STORED, origin, dst, spoilt.start, spoilt.stop)
        checker.shadow(dst).spoil(spoilt.start, spoilt.stop, origin)
