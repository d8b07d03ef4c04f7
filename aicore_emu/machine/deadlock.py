"""The report for cores that would wait for ever."""

from collections.abc import Sequence

from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.cross_core import spell_cores
from aicore_emu.machine.faults import site_at
from aicore_emu.machine.state import KERNEL_IDS, Request

_ADVICE = {
    Request.SYNC_ALL: (
        "sync_all",
        "every core, idle ones too, must call sync_all the same number of times",
    ),
    Request.CROSS_WAIT: (
        "cross_core_wait_flag",
        "each wait needs a set of that id: in mode 0 from every core of its kind, in mode 1 from "
        "both vector cores, in mode 2 from the cube core or from both vector cores",
    ),
    Request.RECEIVE: (None, "take each tile with get_tensor_c before waiting for another core"),
    Request.POLL: (
        None,
        "let another core write the value that ends the loop, before it waits for anything that "
        "comes after the loop",
    ),
}


def _describe_state(run: CoreRun) -> str:
    if not run.waiting:
        return "ended"
    if run.waiting == Request.POLL:
        return f"polling GM at {site_at(run.core.site)}"
    if run.waiting == Request.RECEIVE:
        return f"serving Matmul at {site_at(run.core.site)}"
    flagged = run.waiting == Request.CROSS_WAIT
    if flagged and run.core.request_value >= KERNEL_IDS:
        return f"waiting for Matmul at {site_at(run.core.site)}"
    what = f" for cross-core flag {run.core.request_value}" if flagged else ""
    return f"waiting{what} at {site_at(run.core.site)}"


def _least_telling(run: CoreRun) -> tuple[bool, bool]:
    """A cube core that serves Matmul, and a core at a barrier, are seldom the cause."""
    for_matmul = run.waiting == Request.CROSS_WAIT and run.core.request_value >= KERNEL_IDS
    return for_matmul or run.waiting == Request.RECEIVE, run.waiting == Request.SYNC_ALL


def deadlock(runs: Sequence[CoreRun]) -> Fault:
    """The report for when cores wait and none can be released."""
    waiting = [run for run in runs if run.waiting]
    states: dict[str, list[int]] = {}
    for run in runs:
        states.setdefault(_describe_state(run), []).append(run.index)
    first = min(waiting, key=_least_telling)
    if first.core.dry and (poller := next((r for r in waiting if r.waiting == Request.POLL), None)):
        message = "the core polls GM, and a dry run writes nothing there"
        site = site_at(poller.core.site)
        return poller.fault(FaultKind.DATA_NEEDED, message, site, repair="run with data")
    instruction, repair = _ADVICE[first.waiting]
    return Fault(
        kind=FaultKind.DEADLOCK,
        severity=Severity.ERROR,
        message=f"{spell_cores(run.index for run in waiting)} would wait for ever",
        core=first.index,
        cores=tuple(run.index for run in waiting),
        instruction=instruction,
        site=site_at(first.core.site),
        details=tuple(f"{spell_cores(cores)}: {state}" for state, cores in states.items()),
        repair=repair,
    )
