"""Launching a kernel on every core of a chip."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from aicore_emu.checks.first_nan import FirstNan
from aicore_emu.checks.observer import FullChecks
from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError, Fault, FaultKind, Severity
from aicore_emu.files.suppressions import NO_SUPPRESSIONS, Suppressions, set_apart
from aicore_emu.fusion import driver
from aicore_emu.in_force import recordings
from aicore_emu.jit.cache import Native
from aicore_emu.jit.words import signed
from aicore_emu.machine import letters
from aicore_emu.machine.allocations import Allocations
from aicore_emu.machine.binding import Binding, whole_number
from aicore_emu.machine.cores import CoreRun, Observer, Prototype
from aicore_emu.machine.faults import fold
from aicore_emu.machine.hardware import CoreKind, Memory
from aicore_emu.machine.issue import issue
from aicore_emu.machine.kernels import CORES, Launchable
from aicore_emu.machine.polls import Polls
from aicore_emu.machine.roster import Roster, roster_of
from aicore_emu.machine.scheduler import Scheduler
from aicore_emu.machine.state import Core
from aicore_emu.machine.threads import MAX_THREADS, usable_cpus
from aicore_emu.machine.twins import FEWEST_CORES, TwinRoster
from aicore_emu.machine.variants import FAMILIES
from aicore_emu.runtime import tiling_checks
from aicore_emu.runtime.results import Launch, LaunchOptions
from aicore_emu.runtime.write_log import WriteLog
from aicore_emu.tiling import TilingData
from aicore_emu.timing.recorder import Recorder

MAX_BLOCK_DIM = 65535
_SMALL_LAUNCH = 1 << 19
"""Bytes of GM below which waking threads costs more than it saves."""
_DEFAULT_OPTIONS = LaunchOptions()
_atomic_lock = ctypes.c_int64()


def launch(
    kernel: Launchable,
    arguments: Mapping[str, Any],
    *,
    soc: Chip,
    block_dim: int,
    tiling_key: int = 0,
    schedule_mode: int | None = None,
    options: LaunchOptions = _DEFAULT_OPTIONS,
    suppressions: Suppressions = NO_SUPPRESSIONS,
) -> Launch:
    """Faults are returned, never raised. A request that cannot be met raises `EmulatorError`."""
    block_dim = whole_number("block_dim", block_dim, 1, MAX_BLOCK_DIM)
    bound = Binding(kernel.name, kernel.parameters, kernel.adapt(arguments), options.dry)
    given_tensors = list(bound.tensors)  # without the system workspace
    if soc.split_cores and (vectors := len(CORES[kernel.cores]) - 1):
        shares = vectors * min(block_dim, letters.MOST_BLOCKS)
        bound.add_system_workspace(letters.WORKSPACE, shares * letters.WORKSPACE_OF_A_CORE)
    runs: list[CoreRun] = []
    observers: list[Observer] = []
    auto_sync = kernel.auto_sync if options.auto_sync is None else options.auto_sync
    if options.checks == "full":
        observers.append(checks := FullChecks(bound.tensors, runs, auto_sync))
    if options.log_writes:
        observers.append(write_log := WriteLog(given_tensors))
    if options.trace_nan:
        if options.dry:
            raise EmulatorError("trace_nan needs data, and a dry run has none")
        observers.append(FirstNan())
    if options.clock:
        cores = block_dim * (len(CORES[kernel.cores]) if soc.split_cores else 1)
        observers.append(clock := Recorder(soc, bound.tensors, auto_sync, cores, options.traced))

    core = bound.core
    core.issue, core.atomic_lock = _compiled_issue().address, ctypes.addressof(_atomic_lock)
    core.block_dim = block_dim
    core.tiling_key = signed(whole_number("tiling_key", tiling_key, 0, 2**64 - 1))
    core.family, core.saturate = FAMILIES.index(soc.family), options.saturate
    polls = Polls(kernel.polling_lines())
    core.may_poll = bool(polls.lines)
    core.auto_sync, core.saturates_at_launch = auto_sync, options.saturate
    core.observer_count = len(observers)
    core.shows_every_barrier = options.trace_nan  # which looks at each result one instruction later
    for slot, observer in enumerate(observers):
        core.observers[slot] = observer.native.address

    # A poll and the search for a NaN look at memory behind the back of the queue.
    can_fuse = not (options.dry or options.trace_nan or polls.lines)
    fusion = driver.begin(kernel.name, core, bool(options.python)) if can_fuse else None

    places = _core_assignments(kernel.cores, soc, block_dim, core, options)
    if fusion:
        for _, _, prototype in places:
            prototype.serve_fusion = fusion.serve
    in_python = _python_cores(options.python, len(places))
    modes = {index in in_python for index in range(len(places))} if in_python else {False}
    programs = {
        python: kernel.interpreted(bound.kinds)
        if python
        else kernel.compiled(bound.kinds, bool(in_python))
        for python in modes
    }
    runs += [
        CoreRun(index, *place, programs[index in in_python], observers, index in in_python, polls)
        for index, place in enumerate(places)
    ]
    threads = 0 if in_python else _threads(options, len(runs), bound.bytes)
    may_be_twins = options.dry and not (in_python or polls.lines or (recordings and threads > 1))
    roster = _roster(runs, observers, may_be_twins)
    scheduler = Scheduler(runs, roster, observers, threads, keep_alive=bound)
    try:
        shared_faults = scheduler.run()
    finally:
        bound.write_back()
        for run in runs:
            if run.printed:
                print(*run.printed.parts, sep="", end="")
    for run in runs:
        if run.error:
            raise run.error
    work = sum(run.work for run in runs)
    if can_fuse:
        driver.account_of(kernel.name).work += work
    faults = [_as_fatal(f) if run.halted else f for run in runs for f in run.faults]
    faults += (f if f.kind is FaultKind.FLAG_LEFT_SET else _as_fatal(f) for f in shared_faults)
    if tiling_key or any(isinstance(value, TilingData | bytes) for value in arguments.values()):
        faults += tiling_checks.no_work(runs, bound.tensors, tiling_key)
    if schedule_mode == 0:
        faults += tiling_checks.unscheduled_barrier(runs, block_dim)
    if options.checks == "full":
        faults += checks.conclude()
    if suppressions:  # before folding, which keeps only one chain of calls for a line
        faults = fold(suppressions.mark(kernel.reword(fault)) for fault in faults)
    else:
        faults = [kernel.reword(fault) for fault in fold(faults)]
    standing, silenced = set_apart(faults)
    if any((f.kind, f.severity) == (FaultKind.CORE_RACE, Severity.ERROR) for f in standing):
        # What is defined then depends on which core came first.
        standing = [fault for fault in standing if fault.kind != FaultKind.UNDEFINED_DATA]
    return Launch(
        faults=standing,
        silenced=silenced,
        suppressions=suppressions,
        allocations=Allocations([run.allocations for run in runs]),
        tiling_reads=bound.tiling_reads(),
        writes=write_log.writes() if options.log_writes else {},
        reach=write_log.reach() if options.log_writes else {},
        cut_short=options.sample is not None and any(run.cut_short for run in runs),
        work=None if in_python else work,
        recording=clock.recording(core.physical_blocks, kernel.instruction_names())
        if options.clock
        else None,
    )


def _roster(runs: Sequence[CoreRun], observers: Sequence[Observer], may_be_twins: bool) -> Roster:
    """Without the checks or the clock, twins would not repay their compiling on a first run."""
    copying = [each for each in observers if isinstance(each, FullChecks | Recorder | WriteLog)]
    pays = any(not isinstance(each, WriteLog) for each in copying)
    enough_alike = len(runs) >= FEWEST_CORES and not runs[0].prototype.core.mixed
    if may_be_twins and enough_alike and pays and len(copying) == len(observers):
        return TwinRoster(runs, copying)
    return roster_of(runs)


def _as_fatal(fault: Fault) -> Fault:
    if fault.kind is FaultKind.GM_TAIL_OVERRUN:  # its check says whether the core went on
        return fault
    return replace(fault, fatal=fault.severity is Severity.ERROR)


@cache
def _compiled_issue() -> Native:
    return Native(issue, Core, "the machine")


def _threads(options: LaunchOptions, cores: int, size: int) -> int:
    """0 stands for the calling thread."""
    if size < _SMALL_LAUNCH and options.threads in (None, 1):
        return 0
    if options.dry and options.threads == 1:  # no instruction is so long as to hold up Ctrl-C
        return 0
    return min(options.threads or usable_cpus(), cores, MAX_THREADS)


def _python_cores(python: Any, cores: int) -> Sequence[int]:
    if isinstance(python, bool):
        return range(cores if python else 0)
    return [whole_number("a core to run as Python", core, 0, cores - 1) for core in python]


def _core_assignments(
    cores: str, soc: Chip, block_dim: int, base: Core, options: LaunchOptions
) -> list[tuple[int, int, Prototype]]:
    """Each core's block, sub-block and first state. A mixed block is led by its cube core."""
    kinds = CORES[cores] if soc.split_cores else (CoreKind.UNIFIED,)
    base.mixed = len(kinds) > 1
    base.physical_blocks = soc.cube_cores if kinds[0] == CoreKind.CUBE else soc.cores
    prototypes = {}
    for kind in set(kinds):
        core = Core.from_buffer_copy(base) if base.mixed else base
        core.kind, core.task_ratio = kind, kinds.count(kind)
        if kind != CoreKind.CUBE:
            core.capacity[Memory.UB] = soc.ub_physical
        if kind != CoreKind.VECTOR:
            sizes = (
                soc.l1_physical,
                soc.l0a_size,
                soc.l0b_size,
                soc.l0c_size,
                soc.bt_size,
                soc.fb_size,
            )
            core.capacity[Memory.L1 :] = sizes
        prototypes[kind] = Prototype(core, options.work_limit, options.sample)
    block = [(kinds[:at].count(kind), prototypes[kind]) for at, kind in enumerate(kinds)]
    return [(index, *place) for index in range(block_dim) for place in block]
