"""One core during one launch: its state, its local memories, and its requests to the host."""

from __future__ import annotations

import ctypes
import threading
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Generator, Sequence
from contextvars import Context
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from greenlet import getcurrent, greenlet

from aicore_emu.errors import Fault, FaultKind, Severity, Site, SourceError
from aicore_emu.jit.cache import Native
from aicore_emu.jit.compiler_thread import cancelled_when
from aicore_emu.jit.primitives import Halt
from aicore_emu.jit.words import text_address
from aicore_emu.machine import runaway, variants
from aicore_emu.machine.faults import describe, site_at, site_of
from aicore_emu.machine.forms import FORMS, Refusal
from aicore_emu.machine.hardware import REPEAT
from aicore_emu.machine.instruction import current_core
from aicore_emu.machine.polls import Polls
from aicore_emu.machine.printing import Printed, failed_assertion
from aicore_emu.machine.queueing import flush_from_host
from aicore_emu.machine.stalls import Stalls
from aicore_emu.machine.state import AllocationRecord, Buffer, Core, CrossFlags, Request

_PAGE = 4096
_PACKAGE = str(Path(__file__).parents[1])
_KEPT_BYTES = 64 << 20
_carriers = threading.local()


class Observer(Protocol):
    """Sees every instruction of a launch, after its checks and before its loop.

    Of some barriers it learns only through `Core.after_barrier`.
    """

    native: Native
    """Called with the core, whose `observing` is what `start` returned."""

    def start(self, run: CoreRun) -> int: ...

    def finish(self, run: CoreRun) -> None:
        """The core has ended, well or badly. Its state is still there. Any thread may call."""

    def on_barrier(self, runs: Sequence[CoreRun]) -> None:
        """These cores are about to leave one `sync_all`. No core is running."""


class _Hardware:
    """A `Core` with its local memories. The next core reuses both while they are in cache."""

    def __init__(self, capacity: Sequence[int]) -> None:
        self.core = Core()
        self.bytes = memoryview(self.core).cast("B")
        # A loop may load, and store back unchanged, the rest of its last repeat.
        sizes = [-(-(size + 2 * REPEAT) // _PAGE) * _PAGE if size else 0 for size in capacity]
        self.storage = np.zeros(sum(sizes) + _PAGE, np.uint8)
        address = -(-self.storage.ctypes.data // _PAGE) * _PAGE
        for memory, size in enumerate(sizes):
            self.core.memories[memory] = address
            address += size


@lru_cache(maxsize=4)
def _spares(capacity: tuple[int, ...]) -> list[_Hardware]:
    return []


class Prototype:
    """The state in which every core of one kind starts."""

    serve_fusion: Callable[[Core], None]
    """Meets `Request.FUSION`. Set by the launch, if it fuses."""

    def __init__(self, core: Core, work_limit: int | None, sample: int | None) -> None:
        """Without a `work_limit`, each core has the one of `machine.runaway`."""
        core.variants = ctypes.addressof(variants.table)
        core.work_limit = min(runaway.SLICE, work_limit or runaway.SLICE, sample or runaway.SLICE)
        core.rekey()
        self.core, self.work_limit, self.sample = core, work_limit, sample
        self.capacity = tuple(core.capacity)
        size = Core.buffers.offset + core.tensor_count * ctypes.sizeof(Buffer)  # type: ignore[attr-defined]
        self.bytes = memoryview(core).cast("B")[:size]
        self.spares = _spares(self.capacity)

    def take_hardware(self) -> _Hardware:
        try:
            return self.spares.pop()
        except IndexError:
            return _Hardware(self.capacity)

    def give_back(self, hardware: _Hardware) -> None:
        if len(self.spares) * hardware.storage.size < _KEPT_BYTES:
            self.spares.append(hardware)


class Passenger(Protocol):
    """Whoever meets the requests of the core on a carrier."""

    error: BaseException | None

    def serve(self) -> bool: ...


class Carrier(greenlet):
    """Runs one core after another, since making a greenlet costs more than a small core."""

    passenger: Passenger

    def __init__(self) -> None:
        super().__init__()
        requests = self._serve_requests()
        next(requests)
        self._callback = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(requests.send)
        self.host = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        """What the core calls with a request."""
        self.switch()

    @staticmethod
    def hire(passenger: Passenger) -> Carrier:
        idle = vars(_carriers).setdefault("idle", [])
        carrier: Carrier = idle.pop() if idle else Carrier()
        carrier.passenger = passenger
        return carrier

    def dismiss(self) -> None:
        del self.passenger
        _carriers.idle.append(self)

    def resume(self, job: Callable[[], None]) -> None:
        """Until the job ends or its core waits. A carrier that has a job goes on with that."""
        self.parent = getcurrent()
        self.switch(job)

    def run(self) -> None:
        while True:
            Context().run(_yield_to_scheduler())

    def _serve_requests(self) -> Generator[int | None, int, None]:
        """ctypes swallows exceptions. A function would meet a pending Ctrl-C before its `try`,
        whereas a generator resumes inside it."""
        stop, reply = text_address(""), None
        while True:
            try:
                while True:
                    yield reply
                    reply = None if self.passenger.serve() else stop
            except GeneratorExit:
                return
            except BaseException as error:
                self.passenger.error, reply = error, stop


def _yield_to_scheduler() -> Any:
    scheduler = getcurrent().parent
    assert scheduler is not None
    return scheduler.switch()


@dataclass(eq=False, repr=False, slots=True)
class CoreRun:
    """Each core runs in a greenlet, so one that waits for others does not hold up its thread.

    It has slots since several threads may cancel it at once. Python 3.11 makes a `__dict__` on
    demand, and two threads that both make one free its values twice.
    """

    index: int
    block: int
    sub_block: int
    prototype: Prototype
    program: Callable[[int], bytes | None]
    observers: Sequence[Observer]
    as_python: bool
    polls: Polls
    core: Core = field(init=False)
    """Valid from the start to the end of the run."""
    relay: Callable[[int], None] = field(init=False)
    """Meets `Request.RELAY`, given the core's index. Set by the observer that asks."""
    faults: list[Fault] = field(default_factory=list)
    record_sizes: list[Callable[[], int]] = field(default_factory=list)
    """From each observer whose records of this core have no bound, their bytes so far."""
    arrivals: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For each cross-core id, the mode and number of the sets that raised its counter."""
    letters: list[bytes] = field(default_factory=list)
    """Sent, and not yet delivered."""
    alone: bool = False
    """Whether it was released by itself, to poll, and has not waited since."""
    allocations: bytes = b""
    printed: Printed | None = None
    error: BaseException | None = None
    """Raised on the host, and to be raised again by the launch."""
    waiting: Request = Request.NONE
    live: bool = False
    halted: bool = False
    cancelled: bool = False
    cut_short: bool = False
    thread: int = 0
    work: int = 0
    total_accesses: int = 0
    barrier_site: int = 0
    _carrier: Carrier = field(init=False)
    _hardware: _Hardware = field(init=False)
    _last_flags: CrossFlags | None = None
    _stalls: Stalls | None = None
    _registers: Any = None

    @property
    def cross_flags(self) -> CrossFlags | None:
        """None if the core has used none. They outlast the run."""
        return self.core.cross if self.live and self.core.cross.used else self._last_flags

    @property
    def ran_away(self) -> bool:
        return any(fault.kind == runaway.KIND for fault in self.faults)

    def advance(self) -> None:
        """Run until the core ends or waits."""
        if not self.live:
            self._carrier = Carrier.hire(self)
        self._carrier.resume(self._run)
        if not self.live:
            self._carrier.dismiss()

    def cancel(self) -> None:
        """Any thread may call. The core stops within its slice of work, with nothing to report."""
        self.cancelled = True

    def fault(self, kind: FaultKind, message: str, site: Site | None, **more: object) -> Fault:
        cores = (self.index,)
        return Fault(
            kind=kind,
            severity=Severity.ERROR,
            message=message,
            core=self.index,
            cores=cores,
            site=site,
            **more,  # type: ignore[arg-type]
        )

    def _run(self) -> None:
        prototype = self.prototype
        hardware = prototype.take_hardware()
        self.core = core = hardware.core
        hardware.bytes[: len(prototype.bytes)] = prototype.bytes  # memmove would give up the GIL
        core.index, core.block, core.sub_block = self.index, self.block, self.sub_block
        for slot, observer in enumerate(self.observers):
            core.observer_states[slot] = observer.start(self)
        core.host = self._carrier.host
        self.occupy(hardware, self._carrier)
        try:
            self.conclude(self._execute(ctypes.addressof(core)))
        except BaseException as error:
            self.error = self.error or error
        self.vacate()

    def occupy(self, hardware: _Hardware, carrier: Carrier) -> None:
        """The hardware holds this core's state, and the carrier is running it."""
        self._hardware, self.core, self._carrier = hardware, hardware.core, carrier
        carrier.passenger = self
        current_core.set(self.core)
        self.live = True

    def vacate(self) -> None:
        if self._registers:
            self._registers.release()
        self.live, self._stalls, self._registers = False, None, None
        self.prototype.give_back(self._hardware)
        del self._hardware

    def _execute(self, address: int) -> bytes | None:
        """Why the core stopped early, if it did."""
        reason: bytes | None
        try:
            reason = b"" if self.cancelled else self.program(address)
        except Halt as halt:
            reason = halt.args[0]
        except (SourceError, BdbQuit):
            raise
        except Exception as error:  # from a kernel that runs as Python
            frames = traceback.extract_tb(error.__traceback__)
            foreign = (_PACKAGE, "<string>")  # the second is code that `dataclass` wrote
            own = [frame for frame in frames if not frame.filename.startswith(foreign)] or frames
            where = f"{own[-1].filename}:{own[-1].lineno}"
            reason = f"{where}\n{type(error).__name__}: {error}".encode(errors="surrogateescape")
        return reason

    def conclude(self, reason: bytes | None) -> None:
        self.halted = reason is not None
        flush_from_host(self.core)  # what came before a fault still takes effect
        if reason:
            where, _, message = reason.decode(errors="surrogateescape").partition("\n")
            site = site_of(where) or site_at(self.core.site)
            self.faults.append(self.fault(FaultKind.KERNEL_ERROR, message, site))
        self._collect()

    def _collect(self) -> None:
        core = self.core
        self.work, self.total_accesses = core.work, core.total_accesses
        self.record_sizes.clear()
        for observer in self.observers:
            observer.finish(self)
        if core.finding_count:
            self.faults += (describe(core, found) for found in core.findings[: core.finding_count])
        if core.cross.used:
            self._last_flags = CrossFlags.from_buffer_copy(core.cross)
        size = core.allocation_count * ctypes.sizeof(AllocationRecord)
        self.allocations = ctypes.string_at(core.allocations, size)  # type: ignore[arg-type]

    def serve(self) -> bool:
        """Meet the core's request. False stops the core."""
        core = self.core
        if core.request == Request.DECODE:
            try:
                with cancelled_when(lambda: self.cancelled):
                    variants.decode(core)
            except Refusal as refusal:
                name, repair = FORMS[core.form].name, refusal.repair
                site = site_at(core.site)
                fault = self.fault(
                    refusal.kind, refusal.message, site, instruction=name, repair=repair
                )
                self.faults.append(fault)
                return False
        elif core.request == Request.FUSION:
            with cancelled_when(lambda: self.cancelled):
                self.prototype.serve_fusion(core)
            core.request = Request.NONE
            return True  # even if cancelled: `lazy_zeros` counts on the queued copies
        elif core.request == Request.REGISTERS:
            self._serve_registers()
        elif core.request == Request.RELAY:
            self.relay(self.index)
        elif core.request in (Request.PRINT, Request.DUMP):
            self.printed = self.printed or Printed()
            self.printed.serve(core)
        elif core.request == Request.FAIL:
            site = site_at(core.site)
            self.faults.append(self.fault(FaultKind.KERNEL_ERROR, failed_assertion(core), site))
            return False
        elif core.request == Request.SEND:
            size = ctypes.c_int64.from_address(core.request_value).value
            self.letters.append(ctypes.string_at(core.request_value, size))
        elif core.request == Request.BACKLOG:
            self._stalls = self._stalls or Stalls()
            self._stalls.begin(core)
        elif core.request == Request.MORE_WORK:
            if not self._grant_work():
                return False
        elif not self.cancelled and (core.request != Request.POLL or self.polls.must_wait(self)):
            # The round of an atomic write has no other core either.
            self.alone &= core.request == Request.ATOMIC_ORDER
            if core.request == Request.SYNC_ALL:
                self.barrier_site = self.barrier_site or core.site
            self.waiting, core.has_turn = Request(core.request), False
            core.work += runaway.WAIT
            _yield_to_scheduler()
            self.waiting = Request.NONE
        core.request = Request.NONE
        return not self.cancelled

    def _serve_registers(self) -> None:
        from aicore_emu.machine.registers import Registers  # which few kernels need

        with cancelled_when(lambda: self.cancelled):
            if self.core.registers:
                self._registers.serve(self.core)
            else:
                self._registers = Registers(self.core, self.observers)

    def _grant_work(self) -> bool:
        core = self.core
        recorded = sum(size() for size in self.record_sizes)
        limit = self.prototype.work_limit or runaway.limit(core, self.as_python, recorded)
        core.work_limit = min(core.work + runaway.SLICE, limit)
        if core.work > limit:
            name = FORMS[core.form].name if core.form else None
            message, site = runaway.MESSAGE.format(limit), site_at(core.site)
            self.faults.append(
                self.fault(runaway.KIND, message, site, instruction=name, repair=runaway.REPAIR)
            )
        elif sample := self.prototype.sample:
            steps = runaway.dry_steps(core)
            self.cut_short = steps >= sample
            core.work_limit = min(core.work_limit, core.work * (sample + 1) // (steps + 1) + sample)
        return core.work <= limit and not self.cut_short
