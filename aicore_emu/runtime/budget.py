"""How full each local memory gets, buffer by buffer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from aicore_emu.chips import Chip

if TYPE_CHECKING:  # so that a sweep of tilings alone does not load the machine
    from aicore_emu.machine.allocations import Allocation


def budgets(soc: Chip, allocations: Sequence[Sequence[Allocation]]) -> list[dict[str, Any]]:
    """For each memory, and each phase between resets of the pipe, the fullest core's buffers."""
    fullest: dict[tuple[str, int], dict[str, Any]] = {}
    for core, own in enumerate(allocations):
        groups: dict[tuple[str, int], list[Allocation]] = defaultdict(list)
        for allocation in own:
            groups[allocation.memory.upper(), allocation.phase].append(allocation)
        for (memory, phase), buffers in groups.items():
            used = _bytes_covered(buffers)
            if (memory, phase) not in fullest or used > fullest[memory, phase]["used"]:
                fullest[memory, phase] = {
                    "memory": memory,
                    "phase": phase,
                    "core": core,
                    "used": used,
                    "capacity": _capacity(soc, memory),
                    "buffers": [_buffer(each) for each in buffers],
                }
    return list(fullest.values())


def _bytes_covered(buffers: Sequence[Allocation]) -> int:
    """Tensors that a kernel places itself may overlap, and then count once."""
    spans = [(b.address, b.address + b.count * b.size) for b in buffers if b.parent is None]
    covered = reached = 0
    for start, stop in sorted(spans):
        covered += max(stop - max(start, reached), 0)
        reached = max(reached, stop)
    return covered


def _capacity(soc: Chip, memory: str) -> int:
    return getattr(soc, f"{memory.lower()}_physical", 0) or getattr(soc, f"{memory.lower()}_size")


def _buffer(allocation: Allocation) -> dict[str, Any]:
    return {key: getattr(allocation, key) for key in ("name", "address", "count", "size", "parent")}
