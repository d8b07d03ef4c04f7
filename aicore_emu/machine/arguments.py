"""What goes into a launch, and what comes out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError, Fault
from aicore_emu.tensors import view_of

if TYPE_CHECKING:
    from os import PathLike

    from aicore_emu.timing.calibration import CalibrationLike
    from aicore_emu.timing.profile import Profile
    from aicore_emu.timing.recorder import Recording

Role = Literal["input", "output", "inout", "workspace"]
_ROLES = get_args(Role)


@dataclass(frozen=True, kw_only=True)
class GlobalMemory:
    """A tensor in GM, for when a bare array does not say enough."""

    dtype: DType
    nbytes: int
    data: np.ndarray | None = None
    """At least `nbytes + slack` bytes. A dry run needs it only where it steers the kernel."""
    role: Role = "inout"
    """An input may not be written; an output starts undefined and must be written whole."""
    slack: int = 0
    """Bytes after the end that a whole-block copy may touch."""
    shape: tuple[int, ...] = ()
    """Lets reports speak of rows."""

    def __post_init__(self) -> None:
        if not (isinstance(self.role, str) and self.role in _ROLES):
            raise EmulatorError(f"role must be one of {', '.join(_ROLES)}, not {self.role!r}")
        vars(self)["dtype"] = dtype = as_dtype(self.dtype)
        if not (
            isinstance(self.shape, Sequence) and all(hasattr(n, "__index__") for n in self.shape)
        ):
            raise EmulatorError(f"shape must be a tuple of whole numbers, not {self.shape!r}")
        if self.data is not None:
            vars(self)["data"] = data = view_of("data", self.data)
            if data.dtype != dtype.storage and not _holds_bits_of(data.dtype, dtype):
                raise EmulatorError(
                    f"data is {data.dtype}, and the tensor {dtype}; convert it with astype, or "
                    "pass its bytes with view(np.uint8)"
                )


def _holds_bits_of(given: np.dtype, dtype: DType) -> bool:
    """Bytes and unsigned words stand for any type, and any plain array for bytes."""
    if given.hasobject:
        return False
    if given.kind == "u" and given.itemsize in (1, dtype.sizeof()):
        return True
    return dtype in (DType.uint8, DType.int4) or given.newbyteorder("=") == dtype.storage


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
    """Fill `Launch.writes`."""
    clock: bool = False
    """Fill `Launch.recording`."""
    traced: int = 0
    """How many instructions of a recording, of all cores together, keep their names and lines."""
    work_limit: int | None = None
    """The units of work after which a core is running away; see `machine.runaway`."""
    trace_nan: bool = False
    """Report the instruction at which each core's first NaN arises."""


@dataclass(frozen=True)
class Allocation:
    """`count` buffers of `size` bytes each from one `init_buffer`, or a region of such a buffer."""

    name: str
    memory: str
    address: int
    count: int
    size: int
    parent: str | None = None
    """For a region, the buffer that it is cut from. Regions add nothing to the total."""
    phase: int = 0
    """How many times the pipe had been reset."""


WRITE = np.dtype(
    [(name, np.int64) for name in ("core", "load", "start", "length", "rows", "stride")]
)
"""A core's `load`-th store to a tensor: `rows` runs of `length` bytes, `stride` apart."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    faults: Sequence[Fault]
    allocations: Sequence[Sequence[Allocation]]
    """For each core, its local buffers in the order of allocation."""
    tiling_reads: frozenset[int]
    """The byte offsets of the tiling fields that some core read."""
    writes: Mapping[str, np.ndarray]
    """For each GM tensor, its `WRITE` records."""
    work: int | None = None
    """What all cores counted against `work_limit`. None unless all ran compiled."""
    recording: "Recording | None" = None
    """What the cores issued, for `predict`."""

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
        from aicore_emu.reports.profiler_files import save_trace

        save_trace(path, self._recorded(), l2, calibration)

    def _recorded(self) -> "Recording":
        if self.recording is None:
            raise EmulatorError("this launch was not timed; launch it with clock=True")
        return self.recording
