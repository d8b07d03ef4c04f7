"""The full checks of one launch."""

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from functools import cache

from aicore_emu.checks import junk, step, wording
from aicore_emu.checks.ordering import Ordering
from aicore_emu.checks.settlement import Settlement
from aicore_emu.checks.state import VISIT_SIZE, Checker, Note, Shared
from aicore_emu.errors import Fault, FaultKind
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.state import Core, SyncKind
from aicore_emu.native.cache import Native
from aicore_emu.native.structs import address_of
from aicore_emu.native.words import text_address

_launches: "weakref.WeakValueDictionary[int, FullChecks]" = weakref.WeakValueDictionary()


@cache
def _natives() -> tuple[Native, Native]:
    return Native(step.observe, Core, "the checks"), Native(junk.follow, Core, "the checks")


class FullChecks:
    def __init__(
        self, tensors: Mapping[str, GlobalMemory | None], runs: Sequence[CoreRun], auto_sync: bool
    ) -> None:
        """`runs` may be filled later, but before any core starts."""
        self.native, self._follow = _natives()
        self.tensors, self.runs, self.ordering = tensors, runs, Ordering(runs)
        self.shared = shared = Shared(auto_sync=auto_sync, relay=_RELAY)
        for index, tensor in enumerate(tensors.values()):
            if tensor:
                shadow = shared.tensors[index]
                shadow.size, shadow.arena = tensor.nbytes + tensor.slack, address_of(shared.arena)
                shadow.starts_defined, shadow.contended = tensor.role in ("input", "inout"), True
                shared.results[index] = tensor.role != "workspace"
        _launches[address_of(shared)] = self
        # After Ctrl-C a core may outlast the launch, and it keeps this object alive.
        self._release = weakref.finalize(self, shared.arena.release)
        self._release.atexit = False
        self.checkers: dict[int, Checker] = {}
        self.faults: dict[int, list[Fault]] = {}
        self.visits: dict[int, bytes] = {}

    def start(self, run: CoreRun) -> int:
        checker = self.checkers[run.index] = Checker()
        checker.shared, checker.dependence.follow = address_of(self.shared), self._follow.address
        return address_of(checker)

    def finish(self, run: CoreRun) -> None:
        checker, core = self.checkers.pop(run.index), run.index
        notes = checker.notes
        self.faults[core] = [
            wording.within_core(Note.at(notes.address, index), core) for index in range(notes.count)
        ]
        self.visits[core] = checker.visits.to_bytes(VISIT_SIZE)
        checker.arena.release()

    def meet(self, runs: Sequence[CoreRun]) -> None:
        self.ordering.meet({run.index: self.checkers[run.index].clocks.now for run in runs})

    def relay(self, core: int) -> None:
        """The core has set a cross-core flag, or has got past a wait for one."""
        signal = self.checkers[core].signal
        if signal.kind == SyncKind.CROSS_SET:
            self.ordering.set(core, signal.subject, signal.finished.stamps[:])
        else:
            signal.finished.stamps[:] = self.ordering.wait(core, signal.subject)

    def conclude(self) -> list[Fault]:
        """Every fault found, once no core runs."""
        try:
            return self._faults()
        finally:
            self._release()

    def _faults(self) -> list[Fault]:
        if any(fault.kind == FaultKind.RUNAWAY for run in self.runs for fault in run.faults):
            return []  # the other cores were stopped wherever they happened to be
        cores = sorted(self.faults)
        faults = [fault for core in cores for fault in self.faults[core]]
        visits = b"".join(self.visits.pop(core) for core in cores)
        settlement = Settlement(self.shared, self.tensors, visits)
        if len(cores) > 1:
            faults += settlement.races(self.ordering.table())
        if len(cores) == len(self.runs) and not any(run.halted for run in self.runs):
            faults += (*settlement.junk(), *settlement.unwritten())
        if any(fault.kind == FaultKind.CORE_RACE for fault in faults):
            # What is defined then depends on which core came first.
            return [fault for fault in faults if fault.kind != FaultKind.UNDEFINED_DATA]
        return faults


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
def _relay(address: int) -> int | None:
    core = Core.at(address)
    checks = _launches[Checker.at(core.observing).shared]
    try:
        checks.relay(core.index)
    except BaseException as error:  # ctypes would swallow it
        checks.runs[core.index].error = error
        return text_address("")
    return None


_RELAY = ctypes.cast(_relay, ctypes.c_void_p).value or 0
