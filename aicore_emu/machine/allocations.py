"""What the cores asked of their local memories, put into words only when someone looks."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aicore_emu.machine.faults import name_of
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import AllocationRecord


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


def allocation(record: AllocationRecord) -> Allocation:
    return Allocation(
        name=name_of(record.name, record.site),
        memory=str(Memory(record.memory)),
        address=record.address,
        count=record.count,
        size=record.size,
        parent=name_of(record.parent_name, record.parent_site) or None,
        phase=record.phase,
    )


class Allocations(Sequence[Sequence[Allocation]]):
    """For each core, its allocations in order."""

    def __init__(self, logs: Sequence[bytes]) -> None:
        self._logs = logs
        self._read: dict[bytes, tuple[Allocation, ...]] = {}

    def __len__(self) -> int:
        return len(self._logs)

    def __getitem__(self, core: Any) -> Any:
        if isinstance(core, slice):
            return Allocations(self._logs[core])
        log = self._logs[core]
        if log not in self._read:
            offsets = range(0, len(log), ctypes.sizeof(AllocationRecord))
            records = (AllocationRecord.from_buffer_copy(log, offset) for offset in offsets)
            self._read[log] = tuple(map(allocation, records))
        return self._read[log]
