"""The built host side of a folder, and the calls into it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from aicore_emu.chips import Chip, Family
from aicore_emu.cpp.host_side.calls import HostCall
from aicore_emu.cpp.host_side.definitions import OpDefinition
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Layout, Tiling

_NOT_YET = "an operator's host side is not emulated"


class HostSide:
    definitions: Mapping[str, OpDefinition]
    """By op type."""
    structs: tuple[Layout, ...]
    """All that the TilingData macros declare. A kernel may name any of them."""
    files: frozenset[str]
    """The user's files that went into the build."""

    @classmethod
    def build(
        cls,
        sources: Sequence[str | Path],
        include: Sequence[str | Path] = (),
        defines: Mapping[str, str] | None = None,
        family: Family = Family.A2,
        spare_sources: Sequence[str | Path] = (),
    ) -> Self:
        """Of `spare_sources`, only those are built that define what the others lack."""
        raise EmulatorError(_NOT_YET)

    def is_current(self) -> bool:
        """Whether its files are as they were."""
        raise EmulatorError(_NOT_YET)

    def infer_shapes(
        self, op_type: str, call: HostCall, soc: Chip | None = None
    ) -> tuple[tuple[tuple[int, ...], ...], ...] | None:
        """For each output, the shape of each instance. None where there is no InferShape."""
        raise EmulatorError(_NOT_YET)

    def infer_dtypes(
        self, op_type: str, call: HostCall, soc: Chip | None = None
    ) -> tuple[tuple[str, ...], ...] | None:
        """For each output, the dtype of each instance. None where there is no InferDataType."""
        raise EmulatorError(_NOT_YET)

    def tile(self, op_type: str, soc: Chip, call: HostCall) -> Tiling:
        """A refusal has the host's log, and a `Crash` its line."""
        raise EmulatorError(_NOT_YET)
