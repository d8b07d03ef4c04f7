"""The full checks on a vector function's loads and stores.

A load of whole registers often takes in bytes that the kernel then masks off. So a load reports
nothing: where its bytes are undefined, or in a race, it gives them a code. A store of such a byte
makes UB undefined there, or reports the race.
"""

import ctypes
from functools import cache
from typing import Annotated

import numpy as np

from aicore_emu.checks import defined_runs, races, step, undefined
from aicore_emu.checks.access_history import ALL_LOGS, find_history, logs_of_pipe
from aicore_emu.checks.accesses import PastAccess, Use
from aicore_emu.checks.findings import Origin, Stage
from aicore_emu.checks.memory_barriers import (
    LOAD_AFTER_SCALAR_STORE,
    LOAD_AFTER_STORE,
    Blocks,
    bits_of_block,
    blocks_of,
)
from aicore_emu.checks.state import Checker, Shared
from aicore_emu.checks.strided_ranges import contiguous
from aicore_emu.jit import lanes, words
from aicore_emu.jit.cache import Native
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import call_native, cold, fill_bytes, lowest_bit, peek
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import BLOCK, Memory, PipeID
from aicore_emu.machine.registers import (
    MIXED,
    SCALAR_STORE,
    STORE,
    UNKNOWN,
    UNSET,
    WIDTH,
    RegisterFile,
    file_of,
)
from aicore_emu.machine.state import Access, Core

_LINES, _FOR_A_LINE = 24, 8
"""Each line that loads undefined bytes has some codes, and gives them out in turn."""
_FIRST_ORIGIN = UNKNOWN + 1
_FIRST_RACE = _FIRST_ORIGIN + _LINES * _FOR_A_LINE
_RACES = UNSET - _FIRST_RACE
_V = int(PipeID.PIPE_V)
_SCALAR_LOGS = logs_of_pipe(PipeID.PIPE_S)


@struct
class _Line(Struct):
    site: int
    newest: int
    origins: Annotated[list[int], _FOR_A_LINE]


@struct
class _Race(Struct):
    """A load that is in a race if its bytes are used."""

    site: int
    form: int
    other_site: int
    check: int
    """If the other is a store of the same function; 0 for another pipe's write."""
    buffer: int
    dtype: int
    start: int
    stop: int


@struct
class _Watch(Struct):
    observe: int
    blocks: Blocks
    begun: int
    """That of the function to which the rest belongs."""
    line_count: int
    race_count: int
    lines: Annotated[list[_Line], _LINES]
    races: Annotated[list[_Race], _RACES]


@cache
def _native() -> Native:
    return Native(check_transfer, Core, "the checks of registers")


def watch(core: Core, file: RegisterFile, checker: Checker, observe: int) -> object:
    """Returns what must live as long as the core runs."""
    state = _Watch(observe=observe)
    memory = state.blocks.allocate(core.capacity[Memory.UB])
    file.checker, file.check_state = ctypes.addressof(checker), address_of(state)
    file.check_transfer = _native().address
    return state, memory


def check_transfer(core: Core) -> None:
    file = file_of(core)
    checker, watch = Checker.at(file.checker), _Watch.at(file.check_state)
    if watch.begun != file.begun:
        watch.begun, watch.line_count, watch.race_count = file.begun, 0, 0
        if not checker.started or checker.phase != core.phase:
            step.begin_phase(checker, core)
    if not file.transfer.register:
        watch.blocks.scalar(core, file.transfer.start, file.transfer.stop)
    elif file.transfer.write:
        _store(checker, core, watch)
    else:
        _load(checker, core, watch)


def _access(core: Core, start: int, stop: int, write: bool) -> Access:
    """Makes these bytes of the transfer's buffer the present instruction's only access."""
    transfer, access = file_of(core).transfer, core.accesses[0]
    core.access_count, core.sync_count = 1, 0
    access.buffer, access.dtype = max(transfer.buffer, 0), transfer.dtype
    access.start, access.stop, access.memory, access.pipe = 8 * start, 8 * stop, Memory.UB, _V
    access.extent = access.length = access.last_length = stop - start
    access.block_stride, access.rows, access.planes = BLOCK, 1, 1
    access.row_stride = access.plane_stride = access.undefined_head = access.undefined_tail = 0
    access.write, access.sparse = write, False
    return access


def _observe(core: Core, watch: _Watch) -> None:
    core.observing = file_of(core).checker
    call_native(watch.observe, core)


def _load(checker: Checker, core: Core, watch: _Watch) -> None:
    transfer = file_of(core).transfer
    start, stop = transfer.low, transfer.high
    if stop - start < transfer.stop - transfer.start and not core.dry:
        _mark_outside(checker, core, watch)
    while start < stop:
        access, end = _access(core, start, stop, False), stop
        if not (core.dry or defined_runs.hold(checker, access)):
            end = checker.memories[Memory.UB].first_undefined(start, stop)
        if end < stop and transfer.probing:
            transfer.code = MIXED
            return
        if start < end:
            _load_defined(checker, core, watch, start, end)
        start = _mark_undefined(checker, core, watch, end, stop) if end < stop else stop


def _load_defined(checker: Checker, core: Core, watch: _Watch, start: int, stop: int) -> None:
    file = file_of(core)
    history = find_history(checker, core, file.transfer.buffer)
    doubtful = races.may_race(checker, history, _V, Use.READ, contiguous(start, stop))
    if doubtful and _unfinished_write(checker, core, start, stop):
        _mark_pipe_races(checker, core, watch, start, stop)
    else:
        _access(core, start, stop, False)
        _observe(core, watch)
    if watch.blocks.load(core, start, stop):
        _mark_unbarred(core, watch, STORE, LOAD_AFTER_STORE, start, stop)
        _mark_unbarred(core, watch, SCALAR_STORE, LOAD_AFTER_SCALAR_STORE, start, stop)


@cold
def _unfinished_write(checker: Checker, core: Core, start: int, stop: int) -> int:
    """The line of another pipe's write to these bytes that the kernel has not waited for, or 0."""
    among = ALL_LOGS & ~_SCALAR_LOGS if Shared.at(checker.shared).auto_sync else ALL_LOGS
    buffer, byte_range = file_of(core).transfer.buffer, contiguous(start, stop)
    found, _ = races.latest_conflict(checker, buffer, _V, Use.READ, byte_range, among)
    return PastAccess.at(found).site if found else 0


@cold
def _mark(core: Core, start: int, stop: int, code: int) -> None:
    transfer = file_of(core).transfer
    if not transfer.probing:
        codes = address_of(transfer.codes)
        if transfer.code != MIXED:
            fill_bytes(codes, transfer.code, 2 * WIDTH)
        fill_bytes(codes + start - transfer.start, code, stop - start)
    transfer.code = MIXED


@cold
def _mark_pipe_races(checker: Checker, core: Core, watch: _Watch, start: int, stop: int) -> None:
    if file_of(core).transfer.probing:
        _mark(core, start, stop, 0)
        return
    while start < stop:
        end = min((start | BLOCK - 1) + 1, stop)
        other_site = _unfinished_write(checker, core, start, end)
        if other_site:
            _mark(core, start, end, _race_code(core, watch, other_site, 0, start, end))
        else:
            _access(core, start, end, False)
            _observe(core, watch)
        start = end


@cold
def _mark_unbarred(core: Core, watch: _Watch, kind: int, check: int, start: int, stop: int) -> None:
    for block in blocks_of(start, stop):
        bits = watch.blocks.overtaken(core, kind, block) & bits_of_block(block, start, stop)
        while bits:
            low = lowest_bit(bits)
            high = low + lowest_bit(~(bits >> low))
            first, end, bits = BLOCK * block + low, BLOCK * block + high, bits >> high << high
            other_site = watch.blocks.past(kind, block).site
            _mark(core, first, end, _race_code(core, watch, other_site, check, first, end))


def _race_code(
    core: Core, watch: _Watch, other_site: int, check: int, start: int, stop: int
) -> int:
    transfer = file_of(core).transfer
    for index in range(watch.race_count):
        race = watch.races[index]
        if race.site == core.site and race.other_site == other_site:
            if race.stop == start and race.buffer == transfer.buffer:
                race.stop = stop
            return _FIRST_RACE + index
    watch.race_count = min(watch.race_count + 1, _RACES)
    race = watch.races[watch.race_count - 1]
    race.site, race.form, race.other_site = core.site, core.form, other_site
    race.buffer, race.dtype, race.check = transfer.buffer, transfer.dtype, check
    race.start, race.stop = start, stop
    return _FIRST_RACE + watch.race_count - 1


@cold
def _mark_outside(checker: Checker, core: Core, watch: _Watch) -> None:
    transfer = file_of(core).transfer
    for start, stop in ((transfer.start, transfer.low), (transfer.high, transfer.stop)):
        if start < stop:
            access = _access(core, start, stop, False)
            origin = undefined.origin_of(checker, core, Stage.READ, 0, access, start, stop)
            if transfer.buffer < 0:
                _rename(origin, words.text_address("UB, in no live buffer"), start, stop)
            _mark(core, start, stop, _origin_code(core, watch, origin))


@cold
def _mark_undefined(checker: Checker, core: Core, watch: _Watch, start: int, stop: int) -> int:
    """Returns where the bytes like the first end."""
    checker.recent_source = 0
    origin, stop = undefined.read(checker, core, _access(core, start, stop, False), start, stop)
    _mark(core, start, stop, _origin_code(core, watch, origin))
    return stop


def _rename(origin: int, name: int, start: int, stop: int) -> None:
    location = Origin.at(origin).location
    location.buffer_name, location.start, location.stop = name, start, stop


def _origin_code(core: Core, watch: _Watch, origin: int) -> int:
    index = 0
    while index < min(watch.line_count, _LINES - 1) and watch.lines[index].site != core.site:
        index += 1
    line = watch.lines[index]
    line.site, watch.line_count = core.site, max(watch.line_count, index + 1)
    if line.origins[line.newest] != origin:
        line.newest = (line.newest + 1) % _FOR_A_LINE
        line.origins[line.newest] = origin
    return _FIRST_ORIGIN + index * _FOR_A_LINE + line.newest


@traced
def _unlike(address: Lanes, byte: Lanes) -> Lanes:
    """A bit for each of 64 bytes."""
    return (lanes.load(address, np.uint8, 64) != byte.astype(np.uint8)).view(np.int64)[0]


def _end_of_run(array: int, start: int, stop: int) -> int:
    """Where the bytes like the one at `array + start` end."""
    byte = peek(array + start, np.uint8)
    while start < stop:
        same = lowest_bit(_unlike(array + start, byte))
        start += same
        if same < 64:
            break
    return min(start, stop)


def _store(checker: Checker, core: Core, watch: _Watch) -> None:
    transfer = file_of(core).transfer
    buffer, enabled = core.buffers[transfer.buffer], address_of(transfer.enabled) - transfer.start
    start, stop = max(transfer.start, buffer.start), min(transfer.stop, buffer.stop)
    while start < stop:
        end = _end_of_run(enabled, start, stop)
        if peek(enabled + start, np.uint8):
            _access(core, start, end, True)
            _observe(core, watch)
            watch.blocks.store(core, start, end)
            if transfer.code:
                _store_codes(checker, core, watch, start, end)
        start = end


@cold
def _store_codes(checker: Checker, core: Core, watch: _Watch, start: int, stop: int) -> None:
    transfer = file_of(core).transfer
    codes = address_of(transfer.codes) - transfer.start
    while start < stop:
        code, end = peek(codes + start, np.uint8), _end_of_run(codes, start, stop)
        if _FIRST_RACE <= code < _FIRST_RACE + watch.race_count:
            _report_race(core, watch, watch.races[code - _FIRST_RACE])
        elif code and not core.dry:
            origin = _origin_for(checker, core, watch, code, start, end)
            defined_runs.drop(checker, Memory.UB, start, end)
            checker.memories[Memory.UB].mark_undefined(start, end, origin, 0)
        start = end


def _origin_for(
    checker: Checker, core: Core, watch: _Watch, code: int, start: int, stop: int
) -> int:
    line, index = divmod(code - _FIRST_ORIGIN, _FOR_A_LINE)
    if 0 <= line < watch.line_count and watch.lines[line].origins[index]:
        return watch.lines[line].origins[index]
    first = file_of(core).transfer.start
    access = _access(core, start, stop, False)
    origin = undefined.origin_of(checker, core, Stage.READ, 0, access, start, stop)
    name = words.text_address("a register that was never set")
    _rename(origin, name, start - first, stop - first)
    return origin


@cold
def _report_race(core: Core, watch: _Watch, race: _Race) -> None:
    """At the line of the load."""
    site, form = core.site, core.form
    core.site, core.form = race.site, race.form
    if race.check:
        first = core.buffers[race.buffer].start
        start, stop = race.start - first, race.stop - first
        core.report(race.check, start, stop - 1, 0, 0, race.buffer, start, stop, 0, race.other_site)
    else:
        access = _access(core, race.start, race.stop, False)
        access.buffer, access.dtype = race.buffer, race.dtype
        _observe(core, watch)
    core.site, core.form = site, form
