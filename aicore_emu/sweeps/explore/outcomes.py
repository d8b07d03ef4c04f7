"""What comes back from a worker for one case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aicore_emu.errors import FaultKind
from aicore_emu.sweeps.explore.points import Point
from aicore_emu.sweeps.rows import Row

CRASH, HANG, WRONG_VALUES, REFERENCE = "crash", "hang", "wrong-values", "reference-crash"
"""The kinds of problem that are no fault of a kernel."""
ROUNDING = "rounding"
"""Wrong values that a golden gets by rounding in other places than the kernel."""
MISFITS = (FaultKind.GM_OVERRUN, FaultKind.GM_TAIL_OVERRUN, FaultKind.OUTPUT_UNWRITTEN)
"""The faults that a tensor of the wrong size causes in a sound operator."""


class Problem(NamedTuple):
    kind: str
    message: str
    report: str
    """In full, with its lines."""
    place: str = ""
    """The line, or else what tells it from others of its kind."""
    tensor: str = ""


@dataclass(kw_only=True)
class Outcome:
    point: Point
    request: Row
    refusal: str = ""
    problems: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    chip: Row = field(default_factory=dict)
    key: int | None = None
    template: str = ""
    templates: Sequence[int] = ()
    """The keys that the tiling declares."""
    path: int = 0
    """A digest of the key, the branches of the tiling and how it uses the cores."""
    progress: int = 0
    """How many branches the tiling took, which grows as a case passes more of its checks."""
    fields: dict[str, int] = field(default_factory=dict)
    """The tiling's integers, and the differences between what it compared, named `#...`."""
    observed: dict[str, int] = field(default_factory=dict)
    """The lengths, shares and numbers of the kernel's stores."""
    behaviours: Sequence[int] = ()
    """A digest of each thing that the case did."""
    block: int = 16
    """Elements of the first tensor in 32 bytes."""
    largest: int | None = None
    """The elements of the largest tensor."""
    nbytes: int = 0
    written: int = 0
    to_write: int = 0
    """The bytes that were stored, and those of the outputs."""
    reached: Mapping[str, float] = field(default_factory=dict)
    """For each tensor, how far into it the kernel went, from 0 to 1."""
    cut_short: bool = False
    lacked_data: bool = False
    """The kernel read data, and the run went on without."""
    undecided: bool = False
    """It failed for want of data or for a bug, and is too large to run with data to tell which."""
    with_data: bool = False
    compared: bool = False
    stalled: bool = False
    """It hung, or killed its worker."""
    counts: Sequence[tuple[int, int]] = ()
    """How often each branch was taken, by the digest of that."""

    @classmethod
    def read(cls, point: Point, request: Row, row: dict[str, Any]) -> "Outcome":
        for name in ("problems", "warnings"):
            row[name] = [Problem(*each) for each in row.get(name, ())]
        return cls(point=point, request=request, **row)

    @property
    def cores(self) -> int:
        return self.chip.get("cores", 1)

    @property
    def size(self) -> int:
        """In elements. Where the shape is such as M, K and N, no tensor holds its product."""
        return min(self.point.size, self.largest or self.point.size)

    @property
    def misfits(self) -> list[Problem]:
        return [each for each in self.problems if each.kind in MISFITS]

    @property
    def tiled(self) -> bool:
        return self.key is not None

    @property
    def sound(self) -> bool:
        return self.tiled and not (self.problems or self.refusal)

    @property
    def whole(self) -> bool:
        return not self.cut_short

    @property
    def cost(self) -> tuple[int, ...]:
        """For choosing the case to show. One that was cut short should be quick to run whole."""
        pace = self.to_write // max(1, self.written) if self.cut_short else 0
        sizes = [max(1, size) for size in self.point.shape]
        elements = self.point.shaped(sizes).size
        return pace.bit_length(), elements, len(self.request["params"]), len(sizes), sum(sizes)

    @property
    def row(self) -> Row:
        """The case as a sweep would be asked for it."""
        asked = {key: value for key, value in self.request.items() if key != "sample"}
        return asked | self.chip | {"depth": "values" if self.with_data else "dry"}
