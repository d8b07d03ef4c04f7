"""A core's side of the signals that it exchanges with other cores. `ordering` has the host's."""

from aicore_emu.checks import gm_accesses
from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.state import Checker, SignalKind
from aicore_emu.checks.strided_ranges import StridedRange
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.polls import LARGEST_SIGNAL
from aicore_emu.machine.state import Core, Request, SyncKind


def _relay(checker: Checker, core: Core, kind: int, pipe: int) -> None:
    """Hand the core's `Signal` to the host, which may write its answer into it."""
    checker.signal.kind, checker.signal.pipe = kind, pipe
    core.ask_host(Request.RELAY)


def _count_signal(checker: Checker, drained: bool) -> None:
    gm_accesses.seal(checker, drained)
    checker.signals += 1
    checker.exchanged = checker.signals


@cold
def exchange(checker: Checker, core: Core, kind: int, subject: int) -> None:
    """A `sync_all`, or a set of or a wait for a cross-core flag."""
    clocks, signal = checker.clocks, checker.signal
    signal.subject, signal.pipe = subject, core.pipe
    if kind == SyncKind.CROSS_SET:
        clocks.drained(core.pipe, signal.finished)
        # The scalar unit has issued the set, so what it did before is done.
        signal.finished.stamps[PipeID.PIPE_S] = clocks.published[PipeID.PIPE_S] = clocks.now
        _relay(checker, core, SignalKind.SET, core.pipe)
    elif kind == SyncKind.CROSS_WAIT:
        checker.waiting = True
        checker.pipes_wait |= core.pipe != PipeID.PIPE_S
        clocks.now += 1  # its own stamp, by which other pipes learn that its pipe has passed it
    _count_signal(checker, kind == SyncKind.SYNC_ALL)


@cold
def end_wait(checker: Checker, core: Core) -> None:
    """The core has passed a cross-core wait. If that answers its own set, it also orders the core's
    own pipes."""
    checker.waiting = False
    _relay(checker, core, SignalKind.WAIT, checker.signal.pipe)
    checker.clocks.learn(checker.signal.pipe, checker.signal.finished)


@cold
def post(checker: Checker, core: Core, tensor: int, pipe: int, byte_range: StridedRange) -> None:
    """Publish a write to GM: a core that polls these bytes learns what has finished before it.

    The write does not wait for earlier ones of its pipe, so its own stamp goes under PIPE_ALL.
    """
    if byte_range.length * byte_range.run_count > LARGEST_SIGNAL:
        return
    clocks, signal = checker.clocks, checker.signal
    for other in range(PIPES):
        signal.finished.stamps[other] = clocks.known[pipe].stamps[other]
    signal.finished.stamps[PipeID.PIPE_S] = clocks.published[PipeID.PIPE_S] = clocks.now + 1
    signal.finished.stamps[PipeID.PIPE_ALL] = clocks.now + 1
    signal.subject = tensor
    signal.gm_bytes.cover(byte_range)
    _relay(checker, core, SignalKind.POST, pipe)
    _count_signal(checker, False)


@cold
def poll(checker: Checker, core: Core, tensor: int, byte_range: StridedRange) -> None:
    """Learn from the posts to these bytes. All that the scalar pipe issues later comes after
    them."""
    checker.signal.subject = tensor
    checker.signal.gm_bytes.cover(byte_range)
    _relay(checker, core, SignalKind.POLL, PipeID.PIPE_S)
    checker.clocks.learn(PipeID.PIPE_S, checker.signal.finished)
    _count_signal(checker, False)


def view_number(checker: Checker, core: Core, pipe: int) -> int:
    """The number of the view, in `Ordering.views`, that holds for the pipe's next instruction."""
    return _refresh_pipe_view(checker, core, pipe) if checker.pipes_wait else checker.signals


@cold
def _refresh_pipe_view(checker: Checker, core: Core, pipe: int) -> int:
    """Where a wait blocks only one pipe, each pipe has its own view. A new one counts as a
    signal."""
    view, known = checker.pipe_views[pipe], checker.clocks.known[pipe]
    stale = view.signals <= checker.exchanged
    for other in range(PIPES):
        stale |= 0 < view.next_waits.stamps[other] <= known.stamps[other]
    if stale:
        for other in range(PIPES):
            checker.signal.finished.stamps[other] = known.stamps[other]
        _relay(checker, core, SignalKind.PIPE_VIEW, pipe)
        checker.signals += 1
        view.signals = checker.signals
    return view.signals
