"""A core's side of the signals that it exchanges with other cores. `ordering` has the host's."""

from aicore_emu.checks import gm_accesses
from aicore_emu.checks.clocks import PIPES
from aicore_emu.checks.state import Checker, Message
from aicore_emu.checks.strided_ranges import Patch
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.polls import LARGEST_SIGNAL
from aicore_emu.machine.state import Core, Request, SyncKind


def _relay(checker: Checker, core: Core, message: int, pipe: int) -> None:
    checker.signal.message, checker.signal.pipe = message, pipe
    core.ask_host(Request.RELAY)


def _count(checker: Checker, drained: bool) -> None:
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
        _relay(checker, core, Message.SET, core.pipe)
    elif kind == SyncKind.CROSS_WAIT:
        checker.waiting = True
        checker.pipes_wait |= core.pipe != PipeID.PIPE_S
        clocks.now += 1  # its own stamp, by which other pipes learn that its pipe has passed it
    _count(checker, kind == SyncKind.SYNC_ALL)


@cold
def end_wait(checker: Checker, core: Core) -> None:
    """An answer to the core's own set also orders its own pipes."""
    checker.waiting = False
    _relay(checker, core, Message.WAIT, checker.signal.pipe)
    checker.clocks.learn(checker.signal.pipe, checker.signal.finished)


@cold
def post(checker: Checker, core: Core, tensor: int, pipe: int, patch: Patch) -> None:
    """These bytes go to GM now, and a core that polls them learns what has finished. The write
    does not wait for its pipe's earlier ones, so it vouches for itself under PIPE_ALL."""
    if patch.length * patch.run_count > LARGEST_SIGNAL:
        return
    clocks, signal = checker.clocks, checker.signal
    for other in range(PIPES):
        signal.finished.stamps[other] = clocks.known[pipe].stamps[other]
    signal.finished.stamps[PipeID.PIPE_S] = clocks.published[PipeID.PIPE_S] = clocks.now + 1
    signal.finished.stamps[PipeID.PIPE_ALL] = clocks.now + 1
    signal.subject = tensor
    signal.place.cover(patch)
    _relay(checker, core, Message.POST, pipe)
    _count(checker, False)


@cold
def poll(checker: Checker, core: Core, tensor: int, patch: Patch) -> None:
    """The scalar pipe acts on what it reads, so all that it issues later comes after."""
    checker.signal.subject = tensor
    checker.signal.place.cover(patch)
    _relay(checker, core, Message.POLL, PipeID.PIPE_S)
    checker.clocks.learn(PipeID.PIPE_S, checker.signal.finished)
    _count(checker, False)


def known_to(checker: Checker, core: Core, pipe: int) -> int:
    """The count of signals whose view holds for the pipe's next instruction."""
    return _look_out(checker, core, pipe) if checker.pipes_wait else checker.signals


@cold
def _look_out(checker: Checker, core: Core, pipe: int) -> int:
    """Where a wait holds only one pipe, each has its own view, which counts as a signal."""
    outlook, known = checker.outlooks[pipe], checker.clocks.known[pipe]
    stale = outlook.signals <= checker.exchanged
    for other in range(PIPES):
        stale |= 0 < outlook.next_waits.stamps[other] <= known.stamps[other]
    if stale:
        for other in range(PIPES):
            checker.signal.finished.stamps[other] = known.stamps[other]
        _relay(checker, core, Message.LOOK, pipe)
        checker.signals += 1
        outlook.signals = checker.signals
    return outlook.signals
