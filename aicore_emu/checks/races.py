"""Races within a core: each access is held against the earlier ones that may not have finished.

A buffer has a ledger, with a log for each pipe and use. A later deed in a log stands for any
earlier one that it covers, since whatever waits for the later has waited for both.
"""

import ctypes
from typing import Annotated

from aicore_emu.checks.arena import ArenaList, Map, mix
from aicore_emu.checks.latest import Latest
from aicore_emu.checks.state import Checker, Deed, Problem, Use, conflict
from aicore_emu.checks.strided_ranges import Patch, shared, union
from aicore_emu.jit.primitives import cold, fill_bytes, lowest_bit, move_bytes
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.state import MAX_BUFFERS, Access, Core

_PRUNED_FROM = 256
"""Entries. Pruning a shorter log would cost more than it saves."""
_STEPS_FOR_A_RUN = 32
"""Of a search from entry to entry, which cost as much as putting one run into a log's index."""
_SCALAR_READS = 1 << 8 * Use.READ + PipeID.PIPE_S
_PLAIN_WRITES = 0xFF << 8 * Use.WRITE


@struct
class Entry(Struct):
    deed: Deed
    climb: int
    """From this index up to the entry's own, each starts after the one before has stopped."""


@struct
class Log(Struct):
    entries: ArenaList
    latest: int
    low: int
    high: int
    seen: Map
    """Scratch for pruning."""
    index: Latest
    """The latest entry on each byte, counted from 1. Made only once searches prove long."""
    indexed: int
    credit: int
    """Steps that searches may take before the index would have been cheaper."""

    def drop_index(self) -> None:
        self.indexed = 0
        self.index.clear()


@struct
class Ledger(Struct):
    space: int
    """A local memory, or the complement of a GM tensor's index."""
    start: int
    stop: int
    aliased: bool
    """Whether a buffer from before or after a reset of the pipe shares its bytes."""
    used: int
    """A bit for each log that holds something: `use * 8 + pipe`."""
    logs: Annotated[list[Log], 40]


_ENTRY_SIZE, _LEDGER_SIZE = ctypes.sizeof(Entry), ctypes.sizeof(Ledger)


def forget_buffers(checker: Checker) -> None:
    """A reset of the pipe gives their numbers to others, but orders nothing by itself."""
    fill_bytes(address_of(checker.ledger_of), 0, 8 * MAX_BUFFERS)


@cold
def _open_ledger(checker: Checker, core: Core, index: int) -> int:
    buffer = core.buffers[index]
    if buffer.parent >= 0:
        buffer = core.buffers[buffer.parent]
    space = ~index if buffer.memory == Memory.GM else buffer.memory
    aliased = False
    for number in range(checker.ledgers.count):
        other = Ledger.at(checker.ledgers.word(number))
        if other.space == space and other.start == buffer.start and other.stop == buffer.stop:
            return address_of(other)
        if other.space == space and other.start < buffer.stop and buffer.start < other.stop:
            aliased = other.aliased = True
    ledger = Ledger.at(checker.arena.take(_LEDGER_SIZE))
    ledger.space, ledger.start, ledger.stop = space, buffer.start, buffer.stop
    ledger.aliased = aliased
    checker.ledgers.push(checker.arena, address_of(ledger))
    return address_of(ledger)


def _is_suspect(checker: Checker, ledger: Ledger, number: int, pipe: int, patch: Patch) -> bool:
    log = ledger.logs[number]
    return (
        (log.latest > checker.clocks.known[pipe].stamps[number & 7])
        & (log.low < patch.stop)
        & (patch.start < log.high)
    )


def _rivals(checker: Checker, ledger: Ledger, pipe: int, use: int) -> int:
    """The logs that this use could race with."""
    logs = ledger.used if conflict(use, use) else ledger.used & ~(0xFF << 8 * use)
    if checker.automatic >> 9 * pipe & 1:
        logs &= ~(0x0101010101 << pipe)
    return logs


def check(checker: Checker, core: Core, access: Access, use: int, patch: Patch) -> None:
    if not checker.ledger_of[access.buffer]:
        checker.ledger_of[access.buffer] = _open_ledger(checker, core, access.buffer)
    ledger = Ledger.at(checker.ledger_of[access.buffer])
    logs, suspect = _rivals(checker, ledger, access.pipe, use), ledger.aliased
    while logs:
        suspect |= _is_suspect(checker, ledger, lowest_bit(logs), access.pipe, patch)
        logs &= logs - 1
    while suspect:
        suspect = _settle_latest(checker, core, access, use, patch)


@cold
def _latest_rival(
    checker: Checker, buffer: int, pipe: int, use: int, patch: Patch, among: int
) -> tuple[int, int]:
    """The address of the latest deed that a use would race with, or 0, and its log's number.
    `among` has a bit for each log to search."""
    own = Ledger.at(checker.ledger_of[buffer])
    found = found_in = latest = 0
    for index in range(checker.ledgers.count if own.aliased else 1):
        ledger = Ledger.at(checker.ledgers.word(index)) if own.aliased else own
        logs = _rivals(checker, ledger, pipe, use) & among if ledger.space == own.space else 0
        while logs:
            number = lowest_bit(logs)
            logs &= logs - 1
            if _is_suspect(checker, ledger, number, pipe, patch):
                after = max(latest - 1, checker.clocks.known[pipe].stamps[number & 7])
                address = _search(checker, ledger.logs[number], patch, after)
                if address:
                    found, found_in, latest = address, number, Deed.at(address).stamp
    return found, found_in


def unfinished_copy(checker: Checker, tensor: int, patch: Patch) -> tuple[int, int]:
    """The latest deed that may still be writing to these bytes of a tensor that the scalar pipe
    has used, or 0, and its pipe."""
    found, found_in = _latest_rival(checker, tensor, PipeID.PIPE_S, Use.READ, patch, -1)
    return found, found_in & 7


@cold
def _settle_latest(checker: Checker, core: Core, access: Access, use: int, patch: Patch) -> bool:
    """Order the access after the latest deed that it races with, if any, as the compiler or the
    repair would. One missing flag then makes one report, without those that follow from it."""
    buffer, pipe = access.buffer, access.pipe
    # A scalar read has probably ended before a later vector write issues. That is only a warning,
    # so it must order nothing: the order would hide the errors behind it.
    lenient = pipe == PipeID.PIPE_V and not checker.automatic >> 8 * PipeID.PIPE_S + pipe & 1
    excused = warned = _SCALAR_READS if lenient else 0
    if core.poll and access.memory == Memory.GM:  # the loop will come round to see a late write
        excused, warned = -1, _PLAIN_WRITES
    elif core.poll and pipe == PipeID.PIPE_MTE2 and _loads_writable(core):
        excused = _SCALAR_READS  # the value that was read is why the loop goes round
    found, found_in = _latest_rival(checker, buffer, pipe, use, patch, ~excused)
    if found:
        if not checker.automatic >> 8 * (found_in & 7) + pipe & 1:
            _report(checker, core, access, use, patch, Deed.at(found), found_in)
        checker.clocks.order(found_in & 7, pipe)
        return True
    if warned:
        found, found_in = _latest_rival(checker, buffer, pipe, use, patch, warned)
        if found:
            _report(checker, core, access, use, patch, Deed.at(found), found_in)
    return False


@cold
def _report(
    checker: Checker, core: Core, access: Access, use: int, patch: Patch, deed: Deed, log: int
) -> None:
    start, stop = shared(deed.patch, patch)
    note = checker.note(core, Problem.RACE, access, start, stop, mix(mix(deed.site, log), use))
    if note.count == 1:
        own, other = note.mention.party, note.other
        own.use, own.atomic_site = use, core.atomic_site
        note.detail = core.poll if access.memory == Memory.GM else 0
        other.site, other.form, other.atomic_site = deed.site, deed.form, deed.atomic_site
        other.pipe, other.use = log & 7, log >> 3
        if other.use and _reads(core, access.memory, start):
            own.use = Use.READ  # in place, and the read is what goes wrong first


def _loads_writable(core: Core) -> bool:
    """Whether `Core.poll` speaks of the present copy."""
    return not core.buffers[core.accesses[core.access_count - 1].buffer].read_only


def _reads(core: Core, memory: int, address: int) -> bool:
    for index in range(core.access_count):
        access = core.accesses[index]
        inside = access.address <= address < access.address + access.extent
        if inside and access.memory == memory != Memory.GM and not access.write:
            return True
    return False


def _search(checker: Checker, log: Log, patch: Patch, after: int) -> int:
    """The address of the latest deed that shares a byte and is stamped after that, or 0."""
    entries, index = log.entries.address, log.entries.count - 1
    allowed = _STEPS_FOR_A_RUN * patch.run_count
    while index >= 0:
        entry = Entry.at(entries, index)
        if entry.deed.stamp <= after:
            break
        allowed -= 1
        checker.search_steps += 1
        if allowed < 0:
            log.credit -= 1
            if log.credit < 0:
                return _search_index(checker, log, patch, after)
        if entry.deed.stop <= patch.start:
            index = entry.climb - 1
        elif entry.deed.start >= patch.stop:
            below = entry.climb - 1
            while index - below > 1:
                middle = index + below >> 1
                if Entry.at(entries, middle).deed.start >= patch.stop:
                    index = middle
                else:
                    below = middle
            index = below
        elif shared(entry.deed.patch, patch)[1]:
            return address_of(entry)
        else:
            index -= 1
    return 0


@cold
def _search_index(checker: Checker, log: Log, patch: Patch, after: int) -> int:
    """As `_search`, among all but the last entry, which may still grow."""
    entries = log.entries
    while log.indexed < entries.count - 1:
        log.indexed += 1
        deed = Entry.at(entries.address, log.indexed - 1).deed
        log.index.mark(checker.arena, deed.patch, log.indexed)
    log.credit = 0
    number = log.index.highest(patch)
    found = Entry.at(entries.address, number - 1)
    return address_of(found) if number and found.deed.stamp > after else 0


def record(
    checker: Checker, core: Core, access: Access, use: int, patch: Patch, stamp: int
) -> None:
    ledger, number = Ledger.at(checker.ledger_of[access.buffer]), 8 * use + access.pipe
    log = ledger.logs[number]
    covers_all = patch.is_solid & (patch.start <= log.low) & (log.high <= patch.stop)
    if covers_all or not ledger.used >> number & 1:
        ledger.used |= 1 << number
        log.entries.count, log.low, log.high = 0, patch.start, patch.stop
        log.credit = 0
        if log.indexed:
            log.drop_index()
    else:
        if not log.indexed:
            log.credit += _STEPS_FOR_A_RUN * patch.run_count
        log.low, log.high = min(log.low, patch.start), max(log.high, patch.stop)
        last = Entry.at(log.entries.address, log.entries.count - 1).deed
        if (last.site == core.site) & (last.stamp > checker.clocks.published[access.pipe]):
            both = union(last.patch, patch)
            if both.length:
                last.cover(both)
                last.stamp = log.latest = stamp
                _link(log, log.entries.count - 1)
                return
        if log.entries.count == log.entries.capacity and log.entries.count >= _PRUNED_FROM:
            _prune(checker, log, access.memory)
    deed = Deed.at(log.entries.append(checker.arena, _ENTRY_SIZE))
    deed.cover(patch)
    deed.site, deed.form, deed.atomic_site = core.site, core.form, core.atomic_site
    deed.stamp = log.latest = stamp
    _link(log, log.entries.count - 1)


def _link(log: Log, index: int) -> None:
    entry = Entry.at(log.entries.address, index)
    entry.climb = index
    if index:
        before = Entry.at(log.entries.address, index - 1)
        if before.deed.stop <= entry.deed.start:
            entry.climb = before.climb


@cold
def _prune(checker: Checker, log: Log, memory: int) -> None:
    """Keep only the latest deed on each patch. Tiles come round to the same local bytes."""
    entries, latest = log.entries, log.seen
    if memory == Memory.GM and Entry.at(entries.address, entries.count - 1).climb == 0:
        return
    latest.clear()
    log.drop_index()
    kept = entries.count
    for index in range(entries.count - 1, -1, -1):
        deed = Entry.at(entries.address, index).deed
        key = mix(mix(mix(mix(0, deed.start), deed.stop), deed.length), deed.stride)
        if not latest.get(key):
            latest.put(checker.arena, key, 1)
            kept -= 1
            move_bytes(entries.address + kept * _ENTRY_SIZE, address_of(deed), _ENTRY_SIZE)
    entries.count -= kept
    move_bytes(entries.address, entries.address + kept * _ENTRY_SIZE, entries.count * _ENTRY_SIZE)
    for index in range(entries.count):
        _link(log, index)
    if 2 * entries.count > entries.capacity:
        entries.grow(checker.arena, _ENTRY_SIZE)


def forget_all(checker: Checker) -> None:
    """Every pipe has drained."""
    for index in range(checker.ledgers.count):
        Ledger.at(checker.ledgers.word(index)).used = 0


def automatic_pairs(auto_sync: bool, vector_is_ordered: bool) -> int:
    """The value of `Checker.automatic`."""
    scalar, vector = 1 << 9 * PipeID.PIPE_S, 1 << 9 * PipeID.PIPE_V
    pairs = scalar | vector if auto_sync or vector_is_ordered else scalar
    if auto_sync:
        for pipe in (PipeID.PIPE_V, PipeID.PIPE_MTE2, PipeID.PIPE_MTE3):
            pairs |= 1 << pipe | 1 << 8 * pipe
    return pairs
