"""Runs any number of cores on a few host threads, in rounds.

In a round, cores run until each has ended or waits. What they wait for is settled between rounds.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from aicore_emu.errors import Fault, FaultKind
from aicore_emu.machine import cross_core
from aicore_emu.machine.cores import CoreRun, Observer
from aicore_emu.machine.deadlock import deadlock
from aicore_emu.machine.roster import Roster
from aicore_emu.machine.state import Request
from aicore_emu.machine.threads import Worker

_SECONDS_TO_STOP = 0.5


class Scheduler:
    def __init__(
        self,
        runs: Sequence[CoreRun],
        roster: Roster,
        observers: Sequence[Observer],
        threads: int,
        keep_alive: object,
    ) -> None:
        """With no threads, the calling one runs the cores.

        `keep_alive` owns the memory that the cores use, for a thread that outlasts the launch.
        """
        self.runs, self.observers, self.keep_alive = runs, observers, keep_alive
        self.unstarted = roster
        self.workers = [Worker.hire() for _ in range(threads)]
        self.suspended: list[set[CoreRun]] = [set() for _ in range(max(threads, 1))]
        self.share = -(-len(runs) // len(self.suspended))
        self.done: SimpleQueue[BaseException | None] = SimpleQueue()
        self.busy = 0
        self.turn_wanted = False

    def run(self) -> list[Fault]:
        """Returns the faults that belong to no single core."""
        try:
            return self._rounds()
        finally:
            self._wind_up()

    def _rounds(self) -> list[Fault]:
        counters = cross_core.Counters(self.runs)
        while True:
            waiting = [run for runs in self.suspended for run in runs]
            if in_line := [run for run in waiting if run.waiting == Request.ATOMIC_ORDER]:
                first = min(in_line, key=lambda run: run.index)
                first.core.has_turn = True
                self._round([first], start=False)
            elif self.unstarted:
                self.turn_wanted = False
                self._round([], start=True)
            elif any(run.halted or run.error for run in self.runs):
                return []
            elif overflow := counters.deliver():
                return overflow
            elif not waiting:
                return counters.leftovers()
            elif released := cross_core.release(self.runs, self.observers):
                self._round(released, start=False)
            elif poller := waiting[0].polls.release(self.runs):
                self._round(poller, start=False)
            else:
                return [deadlock(self.runs)]

    def _round(self, ready: Sequence[CoreRun], start: bool) -> None:
        if not self.workers:
            self._work(0, ready, start)
        for thread, worker in enumerate(self.workers):
            own = [run for run in ready if run.thread == thread]
            if own or start:
                self.busy += 1
                worker.submit(partial(self._job, thread, own, start))
        while self.busy:
            error = self.done.get()
            self.busy -= 1
            if error:
                raise error

    def _job(self, thread: int, ready: Sequence[CoreRun], start: bool) -> None:
        try:
            self._work(thread, ready, start)
        except BaseException as error:
            self.done.put(error)
        else:
            self.done.put(None)

    def _work(self, thread: int, ready: Sequence[CoreRun], start: bool) -> None:
        for run in ready:
            self._advance(run)
        # Suspended cores stay on their thread, so each thread takes only its share of them.
        suspended = self.suspended[thread]
        while start and self.unstarted and not self.turn_wanted and len(suspended) < self.share:
            if started := self.unstarted.start_next():
                started.thread = thread
                self._note(started)

    def _advance(self, run: CoreRun) -> None:
        run.advance()
        self._note(run)

    def _note(self, run: CoreRun) -> None:
        """That it has ended, or waits."""
        if run.waiting:
            self.suspended[run.thread].add(run)
            self.turn_wanted |= run.waiting == Request.ATOMIC_ORDER
            return
        self.suspended[run.thread].discard(run)
        if run.error or (run.halted and any(f.kind == FaultKind.RUNAWAY for f in run.faults)):
            self._cancel()

    def _cancel(self) -> None:
        self.unstarted.clear()
        for run in self.runs:
            run.cancel()

    def _wind_up(self) -> None:
        if self.busy or any(self.suspended):
            self._cancel()
        if not self.workers:
            self._stop_suspended(0)
        elif self.busy or any(self.suspended):
            # A thread that is compiling stops later, and then goes back to the pool by itself.
            stopped: SimpleQueue[None] = SimpleQueue()
            for thread, worker in enumerate(self.workers):
                worker.submit(partial(self._stop_suspended, thread))
                worker.submit(worker.dismiss)
                worker.submit(partial(stopped.put, None))
            with suppress(Empty):
                for _ in self.workers:
                    stopped.get(timeout=_SECONDS_TO_STOP)
        else:
            for worker in self.workers:
                worker.dismiss()

    def _stop_suspended(self, thread: int) -> None:
        for run in list(self.suspended[thread]):
            self._advance(run)
