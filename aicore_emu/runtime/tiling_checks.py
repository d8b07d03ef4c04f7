"""Faults of a launch as a whole, in which its tiling and its kernel disagree."""

from collections.abc import Iterator, Mapping, Sequence

from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.faults import site_at


def no_work(
    runs: Sequence[CoreRun], tensors: Mapping[str, GlobalMemory | None], tiling_key: int
) -> Iterator[Fault]:
    if any(run.total_accesses or run.halted or run.cancelled for run in runs):
        return
    roles = {tensor.role for tensor in tensors.values() if tensor and tensor.nbytes}
    if roles & {"output", "inout"}:
        yield Fault(
            kind=FaultKind.NO_WORK,
            # An update in place may rightly have nothing to do.
            severity=Severity.ERROR if "output" in roles else Severity.WARNING,
            message=f"no core reads or writes anything under tiling key {tiling_key}",
            repair=f"check that the kernel has a branch for key {tiling_key}, and that the tiling "
            "gives the cores a share",
        )


def unscheduled_barrier(runs: Sequence[CoreRun], block_dim: int) -> Iterator[Fault]:
    """For a tiling whose schedule mode is 0."""
    waited = [run for run in runs if run.barrier_site]
    if waited and block_dim > 1:
        yield Fault(
            kind=FaultKind.SCHEDULE_MODE,
            severity=Severity.WARNING,
            message="sync_all waits for all cores, but with schedule mode 0 they need not start "
            "together, so the kernel can hang while another stream holds some of them",
            core=waited[0].index,
            cores=tuple(run.index for run in waited),
            instruction="sync_all",
            site=site_at(waited[0].barrier_site),
            repair="give the tiling schedule_mode=1, as SetScheduleMode(1) does on the host",
        )
