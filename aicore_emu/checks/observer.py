"""The full checks of one launch."""

import weakref
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from aicore_emu.checks import messages, race_messages, scalar_cache, step, undefined
from aicore_emu.checks.accesses import GM_ACCESS_SIZE
from aicore_emu.checks.final_checks import FinalChecks
from aicore_emu.checks.findings import CheckerFinding
from aicore_emu.checks.ordering import Ordering
from aicore_emu.checks.state import Checker, Shared, SignalKind
from aicore_emu.checks.strided_ranges import StridedRange
from aicore_emu.checks.twins import access_mover
from aicore_emu.errors import Fault
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.forms import FORMS
from aicore_emu.machine.host_arrays import SharedMemory
from aicore_emu.machine.lasting_memory import LastingMemory
from aicore_emu.machine.state import Core
from aicore_emu.machine.twins import Move


@cache
def _natives() -> tuple[Native, Native]:
    return Native(step.observe, Core, "the checks"), Native(undefined.follow, Core, "the checks")


@cache
def _filling_forms() -> list[int]:
    """A `duplicate` inside a library call goes by that call's form."""
    names = "duplicate", "init_global_memory", "init_output"
    return [form.id for form in FORMS.values() if form.name in names]


def _to_fault(finding: CheckerFinding, core: int) -> Fault:
    module = race_messages if finding.problem in race_messages.PROBLEMS else messages
    return module.within_core(finding, core)


class FullChecks:
    """The observer behind `checks="full"`."""

    def __init__(
        self, tensors: Mapping[str, GlobalMemory | None], runs: Sequence[CoreRun], auto_sync: bool
    ) -> None:
        """`runs` may be filled later, but before any core starts."""
        self.native, self._follow = _natives()
        self.tensors, self.runs, self.ordering = tensors, runs, Ordering(runs)
        self.shared = shared = Shared(auto_sync=auto_sync)
        shared.filling_forms[:] = _filling_forms()
        self._first_bits: list[np.ndarray] = []
        for index, tensor in enumerate(tensors.values()):
            if tensor:
                shadow = shared.tensors[index]
                shadow.size, shadow.arena = tensor.nbytes + tensor.slack, address_of(shared.arena)
                shadow.starts_defined, shadow.contended = tensor.role in ("input", "inout"), True
                shared.is_result[index] = tensor.role != "workspace"
                if isinstance(tensor, SharedMemory):
                    self._first_bits.append(bits := tensor.defined_bits())
                    shadow.starts_defined, shadow.defined = False, bits.ctypes.data
                elif isinstance(tensor, LastingMemory):
                    shadow.starts_defined, shadow.defined = False, tensor.bits.ctypes.data
        # After Ctrl-C a core may outlast the launch, and it keeps this object alive.
        self._release = weakref.finalize(self, shared.arena.release)
        self._release.atexit = False
        self.checkers: dict[int, Checker] = {}
        self.faults: dict[int, list[Fault]] = {}
        self.unflushed_signals: dict[tuple[int, int], Fault] = {}
        self.accesses: dict[int, bytes] = {}
        self._with_fills: set[int] = set()

    def start(self, run: CoreRun) -> int:
        checker = self.checkers[run.index] = Checker()
        checker.shared, checker.dependence.follow = address_of(self.shared), self._follow.address
        run.relay = self.relay
        run.record_sizes.append(lambda: checker.gm_accesses.count * GM_ACCESS_SIZE)
        return address_of(checker)

    def watch_registers(self, core: Core, file: Any) -> object:
        """The core is about to run its first vector function."""
        from aicore_emu.checks import registers  # which few kernels need

        return registers.watch(core, file, self.checkers[core.index], self.native.address)

    def finish(self, run: CoreRun) -> None:
        checker, core = self.checkers.pop(run.index), run.index
        findings = checker.findings
        self.faults[core] = [
            _to_fault(CheckerFinding.at(findings.address, index), core)
            for index in range(findings.count)
        ]
        self.accesses[core] = b"" if run.ran_away else checker.gm_accesses.to_bytes(GM_ACCESS_SIZE)
        if checker.fills.hangs_on_address:
            self._with_fills.add(core)
        checker.arena.release()

    def can_copy(self, leader: CoreRun) -> bool:
        return not (self.faults[leader.index] or leader.index in self._with_fills)

    def copy(self, leader: CoreRun, twin: CoreRun, move: Move) -> None:
        self.faults[twin.index] = []
        self.accesses[twin.index] = move.of(self.accesses[leader.index], access_mover())

    def on_barrier(self, runs: Sequence[CoreRun]) -> None:
        self.ordering.on_barrier({run.index: self.checkers[run.index].clocks.now for run in runs})

    def relay(self, core: int) -> None:
        """Act on the core's `signal`."""
        checker, ordering = self.checkers[core], self.ordering
        signal = checker.signal
        subject, stamps = signal.subject, signal.finished.stamps
        match signal.kind:
            case SignalKind.SET:
                ordering.set(core, subject, stamps[:])
            case SignalKind.WAIT:
                stamps[:] = ordering.wait(core, subject, signal.pipe, checker.clocks.now)
            case SignalKind.PIPE_VIEW:
                stamps[signal.pipe] = checker.clocks.now
                checker.pipe_views[signal.pipe].next_waits.stamps[:] = ordering.add_pipe_view(
                    core, stamps[:]
                )
            case SignalKind.POST:
                ordering.post(core, subject, signal.gm_bytes.byte_range, stamps[:])
            case SignalKind.POLL:
                stamps[:] = ordering.poll(core, subject, signal.gm_bytes.byte_range)
                self._check_unflushed_stores(
                    self.runs[core].core, subject, signal.gm_bytes.byte_range
                )

    def _check_unflushed_stores(self, core: Core, tensor: int, byte_range: StridedRange) -> None:
        """The emulator shows a scalar store at once, where a chip would keep it from a poll."""
        for writer, checker in sorted(self.checkers.items()):
            store = scalar_cache.unflushed(checker, tensor, byte_range)
            if store and writer != core.index:
                fault = race_messages.unflushed_signal(core, writer, store)
                self.unflushed_signals.setdefault((core.index, core.site), fault)

    def _layout(self) -> race_messages.Layout:
        first = self.runs[0].prototype.core
        kinds = [run.prototype.core.kind for run in self.runs if run.block == 0]
        return race_messages.Layout(kinds, first.block_dim, first.physical_blocks)

    def conclude(self) -> list[Fault]:
        """Every fault found, once no core runs."""
        try:
            return self._faults()
        finally:
            self._release()
            # The runs refer to this object, and a circle would keep the tensors until a collection.
            self.runs = self.ordering.runs = ()

    def _faults(self) -> list[Fault]:
        if any(run.ran_away for run in self.runs):
            return []  # the other cores were stopped wherever they happened to be
        cores = sorted(self.faults)
        faults = [fault for core in cores for fault in self.faults[core]]
        faults += self.unflushed_signals.values()
        accesses = bytearray().join(self.accesses.pop(core) for core in cores)
        final = FinalChecks(self.shared, self.tensors, accesses)
        if len(cores) > 1:
            final.mark_seen(self.ordering.seen)
            faults += final.races(self.ordering.table(), self._layout())
        if len(cores) == len(self.runs) and not any(run.halted for run in self.runs):
            faults += (*final.undefined_outputs(), *final.unwritten())
        return faults
