"""Following undefined bytes from what an instruction reads to what it writes."""

import ctypes

from aicore_emu.checks.arena import mix
from aicore_emu.checks.gm_accesses import use_of
from aicore_emu.checks.state import ORIGIN_SIZE, Checker, Origin, Problem, Shared, Stage, Use
from aicore_emu.checks.strided_ranges import is_dense, patch_at, piece, place, row_count, row_length
from aicore_emu.jit.primitives import call_native, cold, move_bytes
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.propagation import ALL_BITS, Link, Overlap, Propagation
from aicore_emu.machine.state import Access, Core
from aicore_emu.machine.variants import Decoded

_WHOLE_ROW = 1 << 56


@struct
class _Spoilt(Struct):
    """Held back until the sources have all been looked at, since dst may be one of them."""

    access: int
    start: int
    stop: int
    origin: int
    good_bits: int


_SPOILT_SIZE, _ACCESS_SIZE = ctypes.sizeof(_Spoilt), ctypes.sizeof(Access)


def track(checker: Checker, core: Core) -> None:
    if core.mask_site and core.pipe == PipeID.PIPE_V:
        mask = checker.last_mask
        mask.buffer, mask.site = core.accesses[0].buffer, core.mask_site
        mask.counter_mode_site = core.counter_mode_site if core.counter_mode else 0
    if Decoded.at(core.variant).propagation == Propagation.INTO_ACCUMULATOR:
        checker.sum_origin = 0
    tainted = False
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write:
            tainted |= access.undefined_head + access.undefined_tail != 0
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


@cold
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


@cold
def _check_total(checker: Checker, core: Core, index: int) -> None:
    """An atomic write defines nothing: it needs the bytes to hold something already."""
    access = core.accesses[index]
    shadow, end = checker.shadow(access), core.buffers[access.buffer].stop
    for number in range(checker.patch_ends[index], checker.patch_ends[index + 1]):
        patch = patch_at(checker.patches, number)
        for run in range(patch.start, patch.stop, patch.stride):
            limit = min(run + patch.length, end)
            start = shadow.first_undefined(run, limit)
            while start < limit:
                start = shadow.first_undefined(_combine(checker, core, access, start, limit), limit)


@cold
def _combine(checker: Checker, core: Core, access: Access, start: int, stop: int) -> int:
    """An atomic write meets undefined bytes. Returns where those like the first end."""
    shared, shadow = Shared.at(checker.shared), checker.shadow(access)
    if shared.results[access.buffer]:
        origin, stop = shadow.junk_at(start, stop)
        if not origin:
            note = checker.note(core, Problem.UNDEFINED_TOTAL, access, start, stop, 0)
            note.mention.party.use, note.other.site = use_of(core, access), core.atomic_site
        return stop
    # A workspace's junk may yet be dropped. The lowest core is blamed, whichever came first.
    shared.blaming.acquire()
    origin, stop = shadow.junk_at(start, stop)
    earlier = Origin.at(origin)
    if not origin or (earlier.stage == Stage.COMBINED and earlier.core > core.index):
        shadow.spoil(start, stop, _origin(checker, core, Stage.COMBINED, 0, access, start, stop), 0)
    shared.blaming.release()
    return stop


@cold
def _origin(
    checker: Checker, core: Core, stage: int, before: int, access: Access, start: int, stop: int
) -> int:
    key = mix(mix(mix(mix(mix(0, stage), core.site), before), core.form), access.buffer)
    if stage == Stage.READ or stage == Stage.COMBINED:  # whose bytes the report names
        key = mix(mix(key, start), stop)
    address = checker.origins.get(key)
    if not address:
        address = Shared.at(checker.shared).arena.take(ORIGIN_SIZE)
        checker.origins.put(checker.arena, key, address)
        origin = Origin.at(address)
        origin.stage, origin.before, origin.core = stage, before, core.index
        origin.mention.point_at(core, access, start, stop)
        origin.mention.party.use, origin.mode_site = use_of(core, access), core.atomic_site
        mask = checker.last_mask
        if mask.buffer == access.buffer:
            origin.mask.site, origin.mask.counter_mode_site = mask.site, mask.counter_mode_site
    return address


@cold
def _read(checker: Checker, core: Core, source: Access, start: int, stop: int) -> tuple[int, int]:
    """The origin of an undefined byte once it has been read, and where the bytes like it end."""
    shadow = checker.shadow(source)
    origin, stop = shadow.junk_at(start, stop)
    if origin and Origin.at(origin).stage == Stage.STORED:
        origin = Origin.at(origin).before
    if origin and Origin.at(origin).stage != Stage.LEFT:
        return origin, stop
    # A propagation may ask for a stretch piece by piece, and the report should name all of it.
    if checker.recent_source == address_of(source):
        recent = Origin.at(checker.recent_origin).mention
        if recent.start <= start - core.buffers[source.buffer].start < recent.stop:
            return checker.recent_origin, stop
    _, end = shadow.junk_at(start, source.address + source.extent)
    checker.recent_source = address_of(source)
    checker.recent_origin = _origin(checker, core, Stage.READ, origin, source, start, end)
    return checker.recent_origin, stop


@cold
def _trace(checker: Checker, core: Core) -> None:
    variant = Decoded.at(core.variant)
    checker.spoilt.count = checker.recent_source = 0
    if variant.propagation == Propagation.CUSTOM:
        call_native(variant.custom_propagation, core)
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write:
            if access.undefined_head + access.undefined_tail:
                _leave_junk(checker, core, access)
        elif variant.propagation != Propagation.CUSTOM:
            start = _first_junk(checker, access, index)
            if start >= 0:
                _trace_source(checker, core, access, variant.propagation, start)


@cold
def _take(
    checker: Checker, core: Core, problem: int, source: Access, start: int, stop: int, origin: int
) -> None:
    """Junk has reached the scalar unit, where it cannot be followed."""
    note = checker.note(core, problem, source, start, stop, Origin.at(origin).mention.party.site)
    if note.count == 1:
        note.detail = origin


@cold
def take_accumulator(checker: Checker, core: Core) -> None:
    if checker.sum_origin:
        _take(checker, core, Problem.UNDEFINED_SUM, checker.summed, 0, 0, checker.sum_origin)


def _trace_source(
    checker: Checker, core: Core, source: Access, propagation: int, start: int
) -> None:
    if propagation == Propagation.SCALAR:
        origin, stop = _read(checker, core, source, start, source.address + source.extent)
        _take(checker, core, Problem.UNDEFINED_SCALAR, source, start, stop, origin)
        return
    if propagation == Propagation.INTO_ACCUMULATOR:
        checker.sum_origin, _ = _read(checker, core, source, start, start + 1)
        move_bytes(address_of(checker.summed), address_of(source), _ACCESS_SIZE)
    for index in range(core.access_count):
        dst = core.accesses[index]
        if dst.write and dst.undefined_head + dst.undefined_tail < dst.length:
            if propagation == Propagation.ALL or propagation == Propagation.INTO_ACCUMULATOR:
                origin, _ = _read(checker, core, source, start, start + 1)
                _spoil(checker, core, dst, 0, row_count(dst), 0, _WHOLE_ROW, origin)
            else:
                _spread(checker, core, dst, source, propagation)


def _leave_junk(checker: Checker, core: Core, dst: Access) -> None:
    origin = _origin(checker, core, Stage.LEFT, 0, dst, dst.address, dst.address + dst.length)
    _spoil(checker, core, dst, 0, row_count(dst), 0, dst.undefined_head, origin)
    _spoil(
        checker, core, dst, 0, row_count(dst), dst.length - dst.undefined_tail, dst.length, origin
    )


@cold
def _hold(
    checker: Checker, dst: Access, start: int, stop: int, origin: int, good_bits: int
) -> None:
    if checker.spoilt.count:
        last = _Spoilt.at(checker.spoilt.address, checker.spoilt.count - 1)
        if last.access == address_of(dst) and last.start <= start <= last.stop:
            if start == last.start and stop == last.stop:
                last.good_bits &= good_bits
                return
            if last.good_bits == good_bits and (stop <= last.stop or origin == last.origin):
                last.stop = max(last.stop, stop)
                return
    spoilt = _Spoilt.at(checker.spoilt.append(checker.arena, _SPOILT_SIZE))
    spoilt.access, spoilt.start, spoilt.stop = address_of(dst), start, stop
    spoilt.origin, spoilt.good_bits = origin, good_bits


@cold
def _spoil(
    checker: Checker,
    core: Core,
    dst: Access,
    row: int,
    rows: int,
    low: int,
    high: int,
    origin: int,
    good_bits: int = 0,
) -> None:
    """Bytes `low` to `high` of each of these rows will be undefined."""
    for each in range(row, min(row + rows, row_count(dst))):
        limit = min(high, row_length(dst, each))
        start, stop = piece(dst, core.iteration, low, limit)
        while start < stop:
            address = place(dst, each, start)
            _hold(checker, dst, address, address + stop - start, origin, good_bits)
            start, stop = piece(dst, core.iteration, stop, limit)


def _lanes_of(
    dst: Access, source: Access, propagation: int, low: int, high: int
) -> tuple[int, int]:
    """The bytes of a row of dst that come from those bytes of a row of the source."""
    if propagation == Propagation.BYTES:
        return low, high
    narrow, wide = source.dtype & 7, dst.dtype & 7
    first, last = 8 * low >> narrow, (8 * high - 1 >> narrow) + 1
    return first << wide >> 3, (last << wide) + 7 >> 3


def _feeds_back(core: Core, dst: Access) -> bool:
    """Whether every repeat accumulates onto what the first one wrote."""
    total = core.accesses[core.access_count - 1]
    accumulates = Decoded.at(core.variant).overlap == Overlap.ACCUMULATE
    return accumulates and total.address == dst.address and total.row_stride == 0


@cold
def _spread(checker: Checker, core: Core, dst: Access, source: Access, propagation: int) -> None:
    shadow, rows = checker.shadow(source), row_count(source)
    lone = source.length == source.element_size and source.dtype & 7 > 2
    whole_rows = propagation == Propagation.ROWS or (propagation != Propagation.BYTES and lone)
    every_row = propagation == Propagation.COLUMNS or rows == 1
    feeds_back = _feeds_back(core, dst)
    # Dense operands that run side by side count as one long row.
    joined = not (whole_rows or every_row or feeds_back) and is_dense(dst) and is_dense(source)
    joined &= _lanes_of(dst, source, propagation, 0, source.length)[1] == dst.length
    for row in range(1 if joined else rows):
        length = source.extent if joined else row_length(source, row)
        start, stop = piece(source, core.iteration, 0, length)
        while start < stop:
            shift = place(source, row, start) - start
            start = shadow.first_undefined(start + shift, stop + shift) - shift
            if start < stop:
                origin, stop = _read(checker, core, source, start + shift, stop + shift)
                stop -= shift
                good = shadow.good_bits(start + shift) if propagation == Propagation.BYTES else 0
                low, high = _lanes_of(dst, source, propagation, start, stop)
                if whole_rows:
                    low, high, stop = 0, _WHOLE_ROW, length
                if joined:
                    high = min(high, dst.extent)
                    _hold(checker, dst, dst.address + low, dst.address + high, origin, good)
                elif every_row or (feeds_back and row == 0):
                    _spoil(checker, core, dst, 0, row_count(dst), low, high, origin, good)
                else:
                    _spoil(checker, core, dst, row, 1, low, high, origin, good)
            start, stop = piece(source, core.iteration, stop, length)


def follow(core: Core) -> None:
    """What the functions of `machine.propagation` call."""
    checker = Checker.at(core.observing)
    link = checker.dependence
    source = Access.at(link.source)
    # Neither range has been admitted, and the shadows are host memory.
    shadow, first = checker.shadow(source), source.address + link.source_offset
    stop = min(first + link.source_length, source.address + source.extent)
    start = shadow.first_undefined(max(first, source.address), stop)
    if start >= stop or not link.source_bits & ~shadow.good_bits(start):
        return
    if link.kind == Link.STEERS:
        origin, stop = _read(checker, core, source, start, stop)
        _take(checker, core, Problem.UNDEFINED_CHOICE, source, start, stop, origin)
        return
    dst = Access.at(link.target)
    while start < stop:
        origin, end = _read(checker, core, source, start, stop)
        low = dst.address + link.target_offset
        high, good_bits = low + link.target_length, ALL_BITS & ~link.target_bits
        if link.kind == Link.COPIES:
            low, high, good_bits = low + start - first, low + end - first, shadow.good_bits(start)
        low, high = max(low, dst.address), min(high, dst.address + dst.extent)
        if low < high:
            _hold(checker, dst, low, high, origin, good_bits)
        start = shadow.first_undefined(end, stop) if link.kind == Link.COPIES else stop


@cold
def _apply(checker: Checker, core: Core, dst: Access) -> None:
    shadow = checker.shadow(dst)
    for index in range(checker.spoilt.count):
        spoilt = _Spoilt.at(checker.spoilt.address, index)
        origin = spoilt.origin
        if spoilt.access != address_of(dst):
            continue
        if dst.memory == Memory.GM:
            origin = _origin(checker, core, Stage.STORED, origin, dst, spoilt.start, spoilt.stop)
        if not spoilt.good_bits:
            shadow.spoil(spoilt.start, spoilt.stop, origin, 0)
            continue
        for byte in range(spoilt.start, spoilt.stop):  # another source may have spoilt other bits
            shadow.spoil(byte, byte + 1, origin, spoilt.good_bits & shadow.good_bits(byte))
