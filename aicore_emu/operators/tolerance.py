"""How far an output may lie from its reference."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal

from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError, suggest


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """An element passes if `|got - want| <= atol + rtol * |want|`; with both 0, if its bits do."""

    atol: float = 0.0
    rtol: float = 0.0
    atol_share: float | None = None
    """Caps `atol` at this share of the median expected magnitude, so that it hides no error in
    an output whose values are all small."""

    def __post_init__(self) -> None:
        if not all(
            hasattr(bound, "__float__") and not getattr(bound, "ndim", 0)
            for bound in (self.atol, self.rtol, self.atol_share or 0)
        ):
            raise EmulatorError(f"atol and rtol must be numbers, not {self.atol!r}, {self.rtol!r}")
        if not (self.atol >= 0 and self.rtol >= 0 and (self.atol_share or 0) >= 0):
            raise EmulatorError(f"a tolerance must be 0 or more, not {self}")

    @staticmethod
    def for_dtype(dtype: Any) -> Tolerance:
        """Room for a reference that rounds in other places than the kernel."""
        return _BY_DTYPE.get(as_dtype(dtype), EXACT)

    def overridden(self, atol: float | None, rtol: float | None) -> Tolerance:
        """With the bounds that are not None. An `atol` that is stated holds at any magnitude."""
        rtol = self.rtol if rtol is None else rtol
        if atol is None:
            return dataclasses.replace(self, rtol=rtol)
        return Tolerance(atol=atol, rtol=rtol)

    @property
    def exact(self) -> bool:
        return not (self.atol or self.rtol)

    def __str__(self) -> str:
        return "bit for bit" if self.exact else f"atol {self.atol:g}, rtol {self.rtol:g}"


EXACT: Final = Tolerance()
# Two steps of a 16-bit float, and one of an 8-bit.
_BY_DTYPE = {
    DType.float32: Tolerance(rtol=1e-4, atol=1e-5, atol_share=1e-5),
    DType.float16: Tolerance(rtol=2e-3, atol=1e-3, atol_share=1e-2),
    DType.bfloat16: Tolerance(rtol=1.6e-2, atol=8e-3, atol_share=8e-2),
    DType.float8_e4m3fn: Tolerance(rtol=2**-3, atol=2**-9),
    DType.float8_e5m2: Tolerance(rtol=2**-2, atol=2**-16),
}
BY_DTYPE: Final = "dtype"
"""In place of a `Tolerance`: the one for the dtype that the output has in each case."""
Bounds = Mapping[str, float]
"""An `atol` or an `rtol` by output, as the user gives it. `ANY_OUTPUT` stands for the rest."""
ANY_OUTPUT: Final = "*"
OneTolerance = Tolerance | Literal["dtype"]
Tolerances = OneTolerance | Mapping[str, OneTolerance]


def _is_tolerance(value: object) -> bool:
    return isinstance(value, Tolerance) or (isinstance(value, str) and value == BY_DTYPE)


def tolerance_by_output(given: object, outputs: Sequence[str]) -> dict[str, OneTolerance]:
    named = dict.fromkeys(outputs, given) if _is_tolerance(given) else given
    if not (isinstance(named, Mapping) and all(map(_is_tolerance, named.values()))):
        raise EmulatorError(
            f'tolerance must be a Tolerance or "{BY_DTYPE}", or one for each output, not {given!r}'
        )
    for name in named.keys() - set(outputs):
        raise EmulatorError(f"tolerance names no output {name}; {suggest(str(name), outputs)}")
    return {name: named.get(name, EXACT) for name in outputs}
