"""Whether fusing a kernel pays.

Fusing costs time before it saves any. So a kernel first has to have run for about as long as that
takes, and from then on may spend a share of its running time on new schedules. Where an earlier
process has left the loops in the cache, they cost far less, and the kernel starts sooner.
"""

from dataclasses import dataclass, field

from aicore_emu.jit.structs import Struct, struct

_SECONDS_A_UNIT = 2.5e-9
"""Of `Core.work`, roughly. The time itself would count compiling and a busy host too."""
_WARM_SECONDS = 0.25
_HOT_SECONDS = 2.0
_SHARE = 0.5
_TRIAL_LOOPS = 1 << 20
_LEAST_SAVING = 1024
"""Bytes not stored, for each queued loop, at which the queue pays for itself."""


@struct
class Savings(Struct):
    loops: int
    bytes: int
    """What the schedules of so many queued loops did not store."""


@dataclass
class Account:
    work: int = 0
    spent: float = 0.0
    """Seconds, on schedules and their loops."""
    savings: Savings = field(default_factory=Savings)
    needs_compiler: bool = False
    """Whether it has wanted code that was not in the cache."""

    @property
    def may_compile(self) -> bool:
        return self.work * _SECONDS_A_UNIT >= _HOT_SECONDS

    @property
    def is_hot(self) -> bool:
        loops = self.savings.loops
        pays = loops < _TRIAL_LOOPS or self.savings.bytes >= _LEAST_SAVING * loops
        is_warm = self.work * _SECONDS_A_UNIT >= _WARM_SECONDS and not self.needs_compiler
        return pays and (is_warm or self.may_compile)

    @property
    def credit(self) -> float:
        return self.work * _SECONDS_A_UNIT * _SHARE - self.spent
