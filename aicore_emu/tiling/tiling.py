"""What a strategy returns: the struct, and what travels beside it."""

import dataclasses
import operator
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

from aicore_emu.errors import EmulatorError, Fault, FaultKind, Severity
from aicore_emu.tiling.structs import TilingData

_RANGES = {"block_dim": (1, 65535), "tiling_key": (0, 2**64 - 1), "workspace": (0, 2**63 - 1)}
BESIDE_STRUCT = tuple(_RANGES)
"""The numbers of a tiling that are not in its struct."""


@dataclass(frozen=True)
class Tiling:
    """For example `Tiling(AddTiling(totalLength=n), block_dim=8)`."""

    data: TilingData
    _: KW_ONLY
    block_dim: int
    tiling_key: int = 0
    workspace: int = 0
    """Bytes, the system's part included."""
    schedule_mode: int | None = field(default=0, compare=False)
    """1 asks for all cores at once, as `sync_all` needs. None where it is not known."""
    templates: Mapping[int, str] = field(default_factory=dict, compare=False, repr=False)
    """The name for each tiling key, on the chip that this tiling is for."""
    warnings: tuple[Fault, ...] = field(default=(), compare=False, repr=False)
    """Where the vendor's code is known to do something else in this case."""

    def __post_init__(self) -> None:
        if not isinstance(self.data, TilingData):
            raise EmulatorError(f"a tiling holds a TilingData struct, not {self.data!r}")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if type(value) is int and least <= value <= most:
                continue
            if not _is_whole(value) or not least <= value <= most:
                raise EmulatorError(
                    f"{name} must be a whole number from {least} to {most}, not {value!r}"
                )
            object.__setattr__(self, name, operator.index(value))
        if not (
            self.schedule_mode is None
            or (_is_whole(self.schedule_mode) and self.schedule_mode in (0, 1))
        ):
            raise EmulatorError(f"schedule_mode must be 0 or 1, not {self.schedule_mode!r}")
        if not isinstance(self.templates, (dict, Mapping)):
            raise EmulatorError(f"templates must map keys to names, not {self.templates!r:.60}")
        if not isinstance(self.warnings, (tuple, list)) or (
            self.warnings and not all(isinstance(each, Fault) for each in self.warnings)
        ):
            raise EmulatorError(f"warnings must be a tuple of Fault, not {self.warnings!r:.60}")

    @property
    def template(self) -> str:
        """The name of the kernel that the key selects, or `key_<n>` where it has none."""
        return self.templates.get(self.tiling_key) or f"key_{self.tiling_key}"

    @property
    def fields(self) -> Mapping[str, Any]:
        """The struct's values by name, zeros included."""
        return self.data.to_dict()

    def to_bytes(self) -> bytes:
        return self.data.to_bytes()

    def replace(self, /, **changes: Any) -> Self:
        """A copy with other struct fields, other `data`, or other values for the keywords above.

        Nothing is derived again: a new `coreNum` leaves `block_dim` as it was.
        """
        own = {name: changes.pop(name) for name in (*_RANGES, "schedule_mode") if name in changes}
        data = changes.pop("data") if isinstance(changes.get("data"), TilingData) else self.data
        if _is_whole(key := own.get("tiling_key")) and key != self.tiling_key:
            own = {"warnings": (), "schedule_mode": None, **own}  # they were for another kernel
        return dataclasses.replace(self, data=data.replace(**changes), **own)


def _is_whole(value: Any) -> bool:
    try:
        operator.index(value)
    except TypeError:
        return False
    return True


def vendor_differs(message: str) -> Fault:
    """A warning, for `Tiling.warnings`, that the vendor's code has a defect in this case."""
    return Fault(kind=FaultKind.VENDOR_DIFFERS, severity=Severity.WARNING, message=message)
