"""The past accesses to each buffer of a core, which `races` searches.

A history has a log for each pipe and use. A later access in a log stands for any earlier one that
it covers, since whatever waits for the later has waited for both.
"""

import ctypes
from typing import Annotated

from aicore_emu.checks.accesses import DIRECT_USES, PastAccess, use_on_pipe
from aicore_emu.checks.arena import ArenaList, Map, mix
from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.range_tree import RangeTree
from aicore_emu.checks.state import Checker
from aicore_emu.checks.strided_ranges import StridedRange, first_overlap, union
from aicore_emu.jit.primitives import cold, fill_bytes, inlined, move_bytes
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import MAX_BUFFERS, Access, Core

_PRUNED_FROM = 256
"""Entries. Pruning a shorter log would cost more than it saves."""

_STEPS_FOR_A_RUN = 32
"""So many steps of a linear search cost as much as putting one run into a log's index."""

# A set of logs is a word with a bit for each log's number, which is its `use_on_pipe`.
ALL_LOGS = -1

_LOGS_OF_FIRST_USE = (1 << PIPES) - 1

_LOGS_OF_FIRST_PIPE = sum(1 << use_on_pipe(use, 0) for use in range(DIRECT_USES))


def logs_of_use(use: int) -> int:
    return _LOGS_OF_FIRST_USE << use_on_pipe(use, 0)


def logs_of_pipe(pipe: int) -> int:
    return _LOGS_OF_FIRST_PIPE << pipe


def log_pipe(number: int) -> int:
    return number & PIPES - 1


def log_use(number: int) -> int:
    return number // PIPES


@struct
class Entry(PastAccess):
    """An access in a `Log`."""

    ascending_from: int
    """From this index up to its own, the entries are disjoint and sorted by address."""


@struct
class Log(Struct):
    """The accesses of one pipe, with one `Use`, to one buffer, oldest first."""

    entries: ArenaList
    latest: int
    """The stamp of the last entry."""
    low: int
    high: int
    """With `low`, the bounds of all the entries' bytes."""
    seen: Map
    """Scratch for pruning."""
    index: RangeTree
    """The latest entry on each byte, counted from 1. Made only once searches prove long."""
    indexed: int
    credit: int
    """Steps that searches may take before the index would have been cheaper."""

    def drop_index(self) -> None:
        self.indexed = 0
        self.index.clear()


@struct
class AccessHistory(Struct):
    """The past accesses to one buffer or GM tensor."""

    space: int
    """A local memory, or the complement of a GM tensor's index."""
    start: int
    stop: int
    aliased: bool
    """Whether a buffer from before or after a reset of the pipe shares its bytes."""
    used: int
    """The set of the logs that hold something."""
    logs: Annotated[list[Log], DIRECT_USES * PIPES]


_ENTRY_SIZE, _HISTORY_SIZE = ctypes.sizeof(Entry), ctypes.sizeof(AccessHistory)


def forget_buffers(checker: Checker) -> None:
    """After a reset of the pipe, buffer numbers mean other buffers. The histories stay, since a
    reset orders nothing."""
    fill_bytes(address_of(checker.history_of), 0, 8 * MAX_BUFFERS)


def find_history(checker: Checker, core: Core, buffer: int) -> AccessHistory:
    if not checker.history_of[buffer]:
        checker.history_of[buffer] = _open_history(checker, core, buffer)
    return AccessHistory.at(checker.history_of[buffer])


@cold
def _open_history(checker: Checker, core: Core, index: int) -> int:
    buffer = core.buffers[index]
    if buffer.parent >= 0:
        buffer = core.buffers[buffer.parent]
    space = ~index if buffer.memory == Memory.GM else buffer.memory
    aliased = False
    for number in range(checker.histories.count):
        other = AccessHistory.at(checker.histories.word(number))
        if other.space == space and other.start == buffer.start and other.stop == buffer.stop:
            return address_of(other)
        if other.space == space and other.start < buffer.stop and buffer.start < other.stop:
            aliased = other.aliased = True
    history = AccessHistory.at(checker.arena.take(_HISTORY_SIZE))
    history.space, history.start, history.stop = space, buffer.start, buffer.stop
    history.aliased = aliased
    checker.histories.push(checker.arena, address_of(history))
    return address_of(history)


def latest_overlapping(checker: Checker, log: Log, byte_range: StridedRange, after: int) -> int:
    """The address of the latest access that shares a byte and is stamped after that, or 0."""
    entries, index = log.entries.address, log.entries.count - 1
    allowed = _STEPS_FOR_A_RUN * byte_range.run_count
    while index >= 0:
        entry = Entry.at(entries, index)
        if entry.stamp <= after:
            break
        allowed -= 1
        checker.search_steps += 1
        if allowed < 0:
            log.credit -= 1
            if log.credit < 0:
                return _search_index(checker, log, byte_range, after)
        if entry.stop <= byte_range.start:
            index = entry.ascending_from - 1
        elif entry.start >= byte_range.stop:
            below = entry.ascending_from - 1
            while index - below > 1:
                middle = index + below >> 1
                if Entry.at(entries, middle).start >= byte_range.stop:
                    index = middle
                else:
                    below = middle
            index = below
        elif first_overlap(entry.byte_range, byte_range)[1]:
            return address_of(entry)
        else:
            index -= 1
    return 0


@cold
def _search_index(checker: Checker, log: Log, byte_range: StridedRange, after: int) -> int:
    """As `latest_overlapping`, among all but the last entry, which may still grow."""
    entries = log.entries
    while log.indexed < entries.count - 1:
        log.indexed += 1
        past = Entry.at(entries.address, log.indexed - 1)
        log.index.mark(checker.arena, past.byte_range, log.indexed)
    log.credit = 0
    number = log.index.highest(byte_range)
    found = Entry.at(entries.address, number - 1)
    return address_of(found) if number and found.stamp > after else 0


@inlined
def record(
    checker: Checker, core: Core, access: Access, use: int, byte_range: StridedRange, stamp: int
) -> None:
    """Add an access to the history of its buffer."""
    history, number = (
        AccessHistory.at(checker.history_of[access.buffer]),
        use_on_pipe(use, access.pipe),
    )
    log, ascending_from = history.logs[number], 0
    covers_all = (
        byte_range.is_contiguous & (byte_range.start <= log.low) & (log.high <= byte_range.stop)
    )
    if covers_all or not history.used >> number & 1:
        history.used |= 1 << number
        log.entries.count, log.low, log.high = 0, byte_range.start, byte_range.stop
        log.credit = 0
        if log.indexed:
            log.drop_index()
    else:
        if not log.indexed:
            log.credit += _STEPS_FOR_A_RUN * byte_range.run_count
        log.low, log.high = min(log.low, byte_range.start), max(log.high, byte_range.stop)
        last = Entry.at(log.entries.address, log.entries.count - 1)
        if (last.site == core.site) & (last.stamp > checker.clocks.published[access.pipe]):
            both = union(last.byte_range, byte_range)
            if both.length:
                last.cover(both)
                last.stamp = log.latest = stamp
                _mark_ascending(log, log.entries.count - 1)
                return
        if log.entries.count == log.entries.capacity and log.entries.count >= _PRUNED_FROM:
            _prune(checker, log, access.memory)
            last = Entry.at(log.entries.address, log.entries.count - 1)
        ascends = last.stop <= byte_range.start
        ascending_from = last.ascending_from if ascends else log.entries.count
    past = Entry.at(log.entries.append(checker.arena, _ENTRY_SIZE))
    past.cover(byte_range)
    past.site, past.form, past.atomic_site = core.site, core.form, core.atomic_site
    past.stamp = log.latest = stamp
    past.ascending_from = ascending_from


def _mark_ascending(log: Log, index: int) -> None:
    """Set an entry's `ascending_from`."""
    entry = Entry.at(log.entries.address, index)
    entry.ascending_from = index
    if index:
        before = Entry.at(log.entries.address, index - 1)
        if before.stop <= entry.start:
            entry.ascending_from = before.ascending_from


@cold
def _prune(checker: Checker, log: Log, memory: int) -> None:
    """Keep only the latest access to each range, since a loop reuses the same local bytes."""
    entries, latest = log.entries, log.seen
    if memory == Memory.GM and Entry.at(entries.address, entries.count - 1).ascending_from == 0:
        return
    latest.clear()
    log.drop_index()
    kept = entries.count
    for index in range(entries.count - 1, -1, -1):
        past = Entry.at(entries.address, index)
        key = mix(mix(0, past.start), past.stop)
        if past.length != past.stride:
            key = mix(mix(key, past.length), past.stride)
        if not latest.get(key):
            latest.put(checker.arena, key, 1)
            kept -= 1
            move_bytes(entries.address + kept * _ENTRY_SIZE, address_of(past), _ENTRY_SIZE)
    entries.count -= kept
    move_bytes(entries.address, entries.address + kept * _ENTRY_SIZE, entries.count * _ENTRY_SIZE)
    for index in range(entries.count):
        _mark_ascending(log, index)
    if 2 * entries.count > entries.capacity:
        entries.grow(checker.arena, _ENTRY_SIZE)


def forget_all(checker: Checker) -> None:
    """Empty every history, once all the pipes have drained."""
    for index in range(checker.histories.count):
        AccessHistory.at(checker.histories.word(index)).used = 0
