"""The types with which an operator describes its shapes and tilings to sweeps and `tune`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aicore_emu.tensors import TensorSpec
    from aicore_emu.tiling import Tiling


@dataclass(frozen=True, kw_only=True)
class Axis:
    """A line through an operator's shapes, along which `edges` looks for thresholds."""

    at: Callable[[int], Mapping[str, Any]]
    """The parameters at a position."""
    search: range = range(0)
    """Where the tiling key may change. Its step skips sizes that alternate between templates."""
    marks: Sequence[int] = ()
    """Positions that matter whatever the key. Each is swept with its neighbours."""
    step: int = 1
    """How far away a neighbour is."""


@dataclass(frozen=True, kw_only=True)
class Space:
    """The tilings of one template that `tune` may try."""

    knobs: Mapping[str, Sequence[Any]]
    """The values of each, in an order in which neighbours behave alike."""
    build: Callable[..., Tiling]
    """Takes the knobs by name. May raise `EmulatorError`, and need not fit UB."""


@dataclass(frozen=True, kw_only=True)
class ProfiledCall:
    """A row of a profiler's table. An optional tensor that was left out is None."""

    type: str
    inputs: Sequence[TensorSpec | None]
    outputs: Sequence[TensorSpec | None]
    formats: Sequence[str] = ()
    """Of the inputs, such as `ND` or `FRACTAL_NZ`."""

    def input(self, index: int) -> TensorSpec | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def output(self, index: int) -> TensorSpec | None:
        return self.outputs[index] if index < len(self.outputs) else None


def ladder(most: int, grain: int = 1) -> list[int]:
    """For a knob: multiples of `grain` up to `most`, all of the first 8 and then 4 to an octave."""
    top = most // grain
    steps = {n << shift for n in range(1, 8) for shift in range(top.bit_length())}
    return [grain * step for step in sorted({top, *steps}) if 1 <= step <= top]


def core_counts(most: int) -> list[int]:
    """For a knob: a ladder, and the counts that divide `most`."""
    return sorted({*ladder(most), *(n for n in range(1, most) if most % n == 0)})
