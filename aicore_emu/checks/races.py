"""Races within a core: each access is compared with the earlier ones that may not have finished."""

from aicore_emu.checks.access_history import (
    ALL_LOGS,
    AccessHistory,
    find_history,
    latest_overlapping,
    log_pipe,
    log_use,
    logs_of_pipe,
    logs_of_use,
)
from aicore_emu.checks.accesses import PastAccess, Use, conflict
from aicore_emu.checks.arena import mix
from aicore_emu.checks.findings import Problem
from aicore_emu.checks.state import Checker
from aicore_emu.checks.strided_ranges import StridedRange, first_overlap
from aicore_emu.jit.primitives import cold, inlined, lowest_bit
from aicore_emu.machine.hardware import Memory, PipeID, event_between
from aicore_emu.machine.state import Access, Core

LATER_THAN_SCALAR_READS = (PipeID.PIPE_V, PipeID.PIPE_MTE2)
"""A scalar read has probably ended before a later write of these pipes issues."""
_SCALAR_READS = logs_of_use(Use.READ) & logs_of_pipe(PipeID.PIPE_S)
_PLAIN_WRITES = logs_of_use(Use.WRITE)


def _is_automatic(checker: Checker, first: int, second: int) -> bool:
    """Whether the second pipe waits for the first without a sync in the kernel."""
    return checker.automatic_events & _event_bit(first, second) != 0


def _event_bit(first: int, second: int) -> int:
    return 1 << event_between(first, second)


def _may_conflict(
    checker: Checker, history: AccessHistory, number: int, pipe: int, byte_range: StridedRange
) -> bool:
    """Whether that log may hold an unfinished access to these bytes."""
    log = history.logs[number]
    return (
        log.latest > checker.clocks.known[pipe].stamps[log_pipe(number)]
        and log.low < byte_range.stop
        and byte_range.start < log.high
    )


def _conflicting_logs(checker: Checker, history: AccessHistory, pipe: int, use: int) -> int:
    """The set of the logs that this use could race with."""
    logs = history.used if conflict(use, use) else history.used & ~logs_of_use(use)
    has_drained = checker.clocks.known[pipe].stamps[pipe] == checker.clocks.now
    if has_drained | _is_automatic(checker, pipe, pipe):
        logs &= ~logs_of_pipe(pipe)
    return logs


@inlined
def may_race(
    checker: Checker, history: AccessHistory, pipe: int, use: int, byte_range: StridedRange
) -> bool:
    """A quick test, by the bounds of each log. False is certain."""
    logs = _conflicting_logs(checker, history, pipe, use)
    while logs:
        if _may_conflict(checker, history, lowest_bit(logs), pipe, byte_range):
            return True
        logs &= logs - 1
    return history.aliased


def check(checker: Checker, core: Core, access: Access, use: int, byte_range: StridedRange) -> None:
    """Report the races of one access."""
    history = find_history(checker, core, access.buffer)
    unresolved = may_race(checker, history, access.pipe, use, byte_range)
    while unresolved:
        unresolved = _resolve_latest(checker, core, access, use, byte_range)


@cold
def latest_conflict(
    checker: Checker, buffer: int, pipe: int, use: int, byte_range: StridedRange, among: int
) -> tuple[int, int]:
    """The address of the latest access that a use would race with, or 0, and its log's number.
    `among` has a bit for each log to search."""
    own = AccessHistory.at(checker.history_of[buffer])
    found = found_in = latest = 0
    for index in range(checker.histories.count if own.aliased else 1):
        history = AccessHistory.at(checker.histories.word(index)) if own.aliased else own
        logs = (
            _conflicting_logs(checker, history, pipe, use) & among
            if history.space == own.space
            else 0
        )
        while logs:
            number = lowest_bit(logs)
            logs &= logs - 1
            if _may_conflict(checker, history, number, pipe, byte_range):
                after = max(latest - 1, checker.clocks.known[pipe].stamps[log_pipe(number)])
                address = latest_overlapping(checker, history.logs[number], byte_range, after)
                if address:
                    found, found_in, latest = address, number, PastAccess.at(address).stamp
    return found, found_in


def unfinished_copy(checker: Checker, tensor: int, byte_range: StridedRange) -> tuple[int, int]:
    """The latest access that may still be writing to these bytes of a tensor that the scalar pipe
    has used, or 0, and its pipe."""
    found, found_in = latest_conflict(
        checker, tensor, PipeID.PIPE_S, Use.READ, byte_range, ALL_LOGS
    )
    return found, log_pipe(found_in)


@cold
def _resolve_latest(
    checker: Checker, core: Core, access: Access, use: int, byte_range: StridedRange
) -> bool:
    """Order the access after the latest access that it races with, if any, as the compiler or the
    repair would. One missing flag then makes one report, without those that follow from it."""
    buffer, pipe = access.buffer, access.pipe
    # What is only a warning must order nothing: the order would hide the errors behind it.
    lenient = pipe in LATER_THAN_SCALAR_READS and not _is_automatic(checker, PipeID.PIPE_S, pipe)
    excused = warned = _SCALAR_READS if lenient else 0
    if core.poll and access.memory == Memory.GM:  # a later iteration will see a late write
        excused, warned = ALL_LOGS, _PLAIN_WRITES
    elif core.poll and pipe == PipeID.PIPE_MTE2 and _loads_writable(core):
        excused, warned = _SCALAR_READS, 0  # the loop repeats only after that read has ended
    found, found_in = latest_conflict(checker, buffer, pipe, use, byte_range, ~excused)
    if found:
        # Auto-sync does not see a scalar atomic.
        is_unseen = (use if pipe == PipeID.PIPE_S else log_use(found_in)) > Use.WRITE
        if is_unseen or not _is_automatic(checker, log_pipe(found_in), pipe):
            _report(checker, core, access, use, byte_range, PastAccess.at(found), found_in)
        checker.clocks.order(log_pipe(found_in), pipe)
        return True
    if warned:
        found, found_in = latest_conflict(checker, buffer, pipe, use, byte_range, warned)
        if found:
            _report(checker, core, access, use, byte_range, PastAccess.at(found), found_in)
    return False


@cold
def _report(
    checker: Checker,
    core: Core,
    access: Access,
    use: int,
    byte_range: StridedRange,
    past: PastAccess,
    log: int,
) -> None:
    start, stop = first_overlap(past.byte_range, byte_range)
    finding = checker.report(core, Problem.RACE, access, start, stop, mix(mix(past.site, log), use))
    if finding.count == 1:
        own, other = finding.location.instruction, finding.other
        own.use, own.atomic_site = use, core.atomic_site
        finding.detail = core.poll if access.memory == Memory.GM else 0
        other.site, other.form, other.atomic_site = past.site, past.form, past.atomic_site
        other.pipe, other.use = log_pipe(log), log_use(log)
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


def automatic_events(auto_sync: bool, vector_is_ordered: bool) -> int:
    """The value of `Checker.automatic_events`."""
    pairs = _event_bit(PipeID.PIPE_S, PipeID.PIPE_S)
    if auto_sync or vector_is_ordered:
        pairs |= _event_bit(PipeID.PIPE_V, PipeID.PIPE_V)
    if auto_sync:
        for pipe in (PipeID.PIPE_V, PipeID.PIPE_MTE2, PipeID.PIPE_MTE3):
            pairs |= _event_bit(PipeID.PIPE_S, pipe) | _event_bit(pipe, PipeID.PIPE_S)
    return pairs
