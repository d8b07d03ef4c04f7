"""What a launch needs of a kernel, whichever front end it comes from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.errors import Fault
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.machine.state import Poll
from aicore_emu.tiling import Layout

CORES = {
    "vector": (CoreKind.VECTOR,),
    "cube": (CoreKind.CUBE,),
    "mixed": (CoreKind.CUBE, CoreKind.VECTOR, CoreKind.VECTOR),
    "mixed_1_1": (CoreKind.CUBE, CoreKind.VECTOR),
}
"""The cores of one block, on a chip whose cube and vector cores are apart."""
Program = Callable[[int], bytes | None]
"""Runs a kernel on the core at that address, as a `Native` does."""


@dataclass(frozen=True)
class Target:
    """What a kernel's `specialise` is told. A C++ build depends on it, and Python's does not."""

    soc: Chip
    tiling_key: int = 0
    tiling_struct: Layout | None = None
    names: tuple[str, ...] = ()
    """For an operator: its inputs and outputs, the workspace and the tiling, in that order."""
    dtypes: Mapping[str, DType] = field(default_factory=dict)
    """Of those of its tensors that exist."""


class Launchable(Protocol):
    """What `specialise` returns."""

    name: str
    parameters: tuple[str, ...]
    cores: str
    auto_sync: bool
    leaves: tuple[str, ...]

    def adapt(self, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
        """The arguments as `Binding` takes them."""

    def reword(self, fault: Fault) -> Fault:
        """The report in the names of the kernel's language."""

    def instruction_names(self) -> Mapping[str, str]:
        """For traces: those that the kernel's language spells otherwise than Python."""

    def polling_lines(self) -> Mapping[str, Poll]:
        """The sites whose reads of GM wait for another core."""

    def interpreted(self, kinds: tuple[type, ...]) -> Program:
        """`kinds` has, for each parameter, `Operand`, int, float, bool or a tiling struct."""

    def compiled(self, kinds: tuple[type, ...], skip_debugging: bool) -> Program:
        """`skip_debugging` leaves out `print`, then meant for the cores that are Python."""
