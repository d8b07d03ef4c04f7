"""What the emulator knows about one chip."""

import operator
from dataclasses import dataclass, field
from enum import StrEnum

from aicore_emu.errors import EmulatorError

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

LIMITS = {
    "cores": (1, 512),
    "cube_cores": (1, 512),
    "ub_size": (KIB, 4 * MIB),
    "l1_size": (KIB, 16 * MIB),
    "l0a_size": (KIB, 4 * MIB),
    "l0b_size": (KIB, 4 * MIB),
    "l0c_size": (KIB, 4 * MIB),
    "bt_size": (0, MIB),
    "fb_size": (0, MIB),
    "frequency_mhz": (1, 100_000),
    "l2_size": (0, 1 << 40),
    "memory_size": (0, 1 << 50),
    "memory_bandwidth": (1, 10**15),
    "l2_bandwidth": (1, 10**15),
}
"""The figures that may be changed, with the least and the greatest value of each."""


class Family(StrEnum):
    """An instruction set. A2 covers the 910B and 910_93 parts."""

    A2 = "A2"
    P310 = "310P"
    A950 = "950"


@dataclass(frozen=True, kw_only=True)
class Chip:
    """Counts and sizes as the host API reports them. Sizes are bytes, and buffers are per core."""

    name: str
    family: Family
    cores: int
    """Cores that run vector kernels: `GetCoreNumAiv()`."""
    cube_cores: int
    """`GetCoreNumAic()`. On the 310P these are the same cores as `cores`."""
    ub_size: int
    """What a tiling may plan with. Allocation is bounded by `ub_physical`."""
    l1_size: int
    l0a_size: int
    l0b_size: int
    l0c_size: int
    bt_size: int
    fb_size: int
    held_back: int
    """Bytes of UB, and of L1, that the host API does not report."""
    frequency_mhz: int
    l2_size: int
    memory_size: int
    """0 where the vendor does not say."""
    memory_bandwidth: int
    """Peak bytes a second, for the whole chip."""
    l2_bandwidth: int
    note: str = field(default="", compare=False, repr=False)
    """Says which part was picked, when the name asked for stands for several."""

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            given = getattr(self, name)
            if isinstance(given, bool) or not hasattr(given, "__index__"):
                raise EmulatorError(f"{name} must be a whole number, not {given!r}")
            if not least <= given <= most:
                raise EmulatorError(f"{name} must be from {least} to {most}, not {given}")
            object.__setattr__(self, name, operator.index(given))

    def __hash__(self) -> int:
        """A sweep looks chips up several times a case, and few differ only in other figures."""
        return hash((self.name, self.cores, self.ub_size))

    def __str__(self) -> str:
        return self.name

    @property
    def ub_physical(self) -> int:
        return self.ub_size + self.held_back

    @property
    def l1_physical(self) -> int:
        return self.l1_size + self.held_back

    @property
    def split_cores(self) -> bool:
        """Whether cube and vector units are separate cores, one to two."""
        return self.family is not Family.P310

    @property
    def system_workspace(self) -> int:
        """The library's part of a workspace: `GetLibApiWorkSpaceSize()`."""
        return 2 * MIB if self.family is Family.P310 else 16 * MIB
