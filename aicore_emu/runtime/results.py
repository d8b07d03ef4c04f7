"""The options of a launch, and what comes out of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from aicore_emu.errors import EmulatorError, Fault
from aicore_emu.files.suppressions import NO_SUPPRESSIONS, Suppressions

if TYPE_CHECKING:  # so that computing a tiling loads neither the machine nor the clock
    from os import PathLike

    from aicore_emu.machine.allocations import Allocation
    from aicore_emu.timing.calibration import CalibrationLike
    from aicore_emu.timing.profile import Profile
    from aicore_emu.timing.recorder import Recording
    from aicore_emu.timing.source_lines import CoreLines


WRITE = np.dtype(
    [(name, np.int64) for name in ("core", "load", "start", "length", "rows", "stride")]
)
"""A core's `load`-th store to a tensor: `rows` runs of `length` bytes, `stride` apart."""


@dataclass(frozen=True, kw_only=True)
class LaunchOptions:
    checks: Literal["basic", "full"] = "basic"
    threads: int | None = None
    """Host threads; by default one for a small launch, else one for each usable CPU."""
    dry: bool = False
    """Issue and check every instruction, but move and compute nothing."""
    saturate: bool = False
    """Clamp float16 and bfloat16 results where they would overflow to infinity."""
    python: bool | Collection[int] = False
    """Run the kernel as Python, on all cores or on those listed, for `print` and `pdb`."""
    auto_sync: bool | None = None
    """Overrides the kernel's own setting."""
    log_writes: bool = False
    """Fill `Launch.writes` and `Launch.reach`."""
    clock: bool = False
    """Fill `Launch.recording`."""
    traced: int = 0
    """How many instructions of a recording, of all cores together, keep their names and lines."""
    work_limit: int | None = None
    """The units of work after which a core is running away; see `machine.runaway`."""
    sample: int | None = None
    """Stop each core, with no fault, after about so many accesses; see `Launch.cut_short`."""
    trace_nan: bool = False
    """Report the instruction at which each core's first NaN arises."""


def launch_options(
    *,
    checks: Any,
    threads: Any = None,
    python: Any = False,
    work_limit: Any = None,
    auto_sync: Any = None,
    **switches: Any,
) -> LaunchOptions:
    """From what a user gives. The `switches` are the other options that are true or false."""
    for name, value in (*switches.items(), ("auto_sync", auto_sync)):
        if not (value is None or (isinstance(value, (int, np.bool_)) and value in (0, 1))):
            raise EmulatorError(f"{name} must be True, False or None, not {value!r}")
    if not isinstance(checks, str) or checks not in ("basic", "full"):
        raise EmulatorError(f"checks must be basic or full, not {checks!r}")
    for name, value in ("threads", threads), ("work_limit", work_limit):
        if not (value is None or (isinstance(value, (int, np.integer)) and 1 <= value <= 2**62)):
            raise EmulatorError(f"{name} must be a whole number of 1 or more, not {value!r}")
    if not isinstance(python, bool):
        several = isinstance(python, Collection) and getattr(python, "shape", None) != ()
        python = tuple(python) if several else (python,)
        if not all(isinstance(core, (int, np.integer)) for core in python):
            raise EmulatorError(f"python must be True, False or some core numbers, not {python!r}")
    return LaunchOptions(
        checks="full" if checks == "full" else "basic",
        threads=threads,
        python=python,
        work_limit=None if work_limit is None else int(work_limit),
        auto_sync=auto_sync,
        **{name: bool(value) for name, value in switches.items()},
    )


@dataclass(frozen=True, kw_only=True)
class Launch:
    faults: Sequence[Fault]
    allocations: Sequence[Sequence["Allocation"]]
    """For each core, its local buffers in the order of allocation."""
    tiling_reads: frozenset[int] | None
    """The byte offsets of the tiling fields that some core read, or None where that is unknown."""
    writes: Mapping[str, np.ndarray]
    """For each GM tensor, its `WRITE` records."""
    reach: Mapping[str, int] = field(default_factory=dict)
    """For each GM tensor, the end of the last byte that a core read or wrote."""
    cut_short: bool = False
    """Whether `sample` stopped a core. What is left unwritten is then not known."""
    work: int | None = None
    """What all cores counted against `work_limit`. None unless all ran compiled."""
    recording: "Recording | None" = None
    """What the cores issued, for `predict`."""
    silenced: Sequence[Fault] = ()
    suppressions: Suppressions = NO_SUPPRESSIONS

    @property
    def unused_rules(self) -> list[str]:
        """The suppressions that silenced nothing."""
        return self.suppressions.unused(fault.silenced_by for fault in self.silenced)

    @property
    def profile(self) -> "Profile":
        """The predicted time on the chip, with a cold L2."""
        return self.predict()

    def predict(self, *, l2: str = "cold", calibration: "CalibrationLike" = None) -> "Profile":
        """The profile under other conditions."""
        from aicore_emu.timing.predict import predict

        return predict(self._recorded(), l2, calibration)

    def save_trace(
        self,
        path: "str | PathLike[str]",
        *,
        l2: str = "cold",
        calibration: "CalibrationLike" = None,
    ) -> None:
        """Write the predicted timeline as a Chrome trace, for Perfetto."""
        from aicore_emu.timing.export import save_trace

        profile = self.predict(l2=l2, calibration=calibration)
        save_trace(path, profile, self._recorded(), calibration)

    def time_by_line(
        self, *, l2: str = "cold", calibration: "CalibrationLike" = None
    ) -> "list[CoreLines]":
        """The predicted time of each source line, on the slowest core of each kind."""
        from aicore_emu.timing.source_lines import time_by_line

        profile = self.predict(l2=l2, calibration=calibration)
        return time_by_line(profile, self._recorded(), calibration)

    def _recorded(self) -> "Recording":
        if self.recording is None:
            raise EmulatorError("this launch was not timed; launch it with clock=True")
        return self.recording
