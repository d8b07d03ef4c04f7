"""A prediction: the time of a launch, and where it goes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from aicore_emu.errors import EmulatorError, Fault

VERSION = 1
PIPE_NAMES = ("scalar", "vector", "cube", "mte1", "mte2", "mte3", "fixpipe")
"""In the order of `PipeID`."""
PIPES_OF = {
    "vector": ("vector", "scalar", "mte2", "mte3"),
    "cube": ("cube", "scalar", "mte1", "mte2", "mte3", "fixpipe"),
    "unified": ("vector", "cube", "scalar", "mte1", "mte2", "mte3"),
}
Bound = Literal["memory", "vector", "cube", "scalar", "launch"]


class CoreTime(NamedTuple):
    kind: str
    """`vector`, `cube`, or on the 310P `unified`."""
    block: int
    sub_block: int
    start_us: float
    """Above 0 for a block that had to wait for a free core."""
    us: float
    busy_us: Mapping[str, float]
    """By pipe. A copy's wait for memory counts."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """Every figure is predicted."""

    us: float
    """The launch cost, and the time until the last core ends."""
    launch_us: float
    bound: Bound
    pipes: Mapping[str, Mapping[str, float]]
    """For each kind of core, the share of those cores' time for which each pipe is busy."""
    imbalance: float
    """The share of the slowest core's time for which the quickest of its kind has ended."""
    soc: str
    frequency_mhz: int
    l2: str
    calibration: str
    """Its name, `@`, and its digest."""
    checked: bool = False
    """Whether launches like this one have been compared with measurements."""
    basis: str = "no measurement of this kernel"
    """The error that was then found, or else what has not been measured."""
    bytes_read: int
    bytes_written: int
    memory_bytes: int
    """Of those read and written, the ones that L2 does not absorb."""
    vector_operations: int
    """64 for each repeat, whatever its dtype and mask."""
    cube_operations: int
    cores: tuple[CoreTime, ...] = field(repr=False)
    faults: tuple[Fault, ...] = field(default=(), repr=False, compare=False)
    """The warnings of the dry run behind an estimate. They are not serialised."""
    silenced: tuple[Fault, ...] = field(default=(), repr=False, compare=False)

    @property
    def label(self) -> str:
        return f"predicted, {'checked' if self.checked else 'unchecked'}: {self.basis}"

    @property
    def slowest_cores(self) -> list[int]:
        """The place in `cores` of the slowest one of each kind."""
        cores = self.cores
        return [
            max((i for i, core in enumerate(cores) if core.kind == kind), key=lambda i: cores[i].us)
            for kind in self.pipes
        ]

    def __str__(self) -> str:
        return f"{self.us:,.2f} us on {self.soc}, {self.bound}-bound ({self.label})"

    def to_json(self, cores: bool = True) -> dict[str, Any]:
        """Plain values, which `from_json` reads back. Without `cores`, only the summary."""
        left_out = "cores", "faults", "silenced"
        summary = {name: v for name, v in vars(self).items() if name not in left_out}
        listed = {"cores": [core._asdict() for core in self.cores]} if cores else {}
        return {"version": VERSION, "predicted": True, **summary, **listed}

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Profile":
        try:
            values = dict(document)
            if (version := values.pop("version")) != VERSION:
                raise EmulatorError(f"the profile has version {version}; this release reads 1")
            del values["predicted"]
            cores = tuple(CoreTime(**core) for core in values.pop("cores", ()))
            return cls(**values, cores=cores)
        except (KeyError, TypeError, ValueError) as error:
            raise EmulatorError(f"this is not a profile: {error}") from None
