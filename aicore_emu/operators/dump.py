"""A tiling that arrives as bytes, such as a dump from a device."""

from collections.abc import Sequence
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.definition import Operator
from aicore_emu.tiling import TilingData


def pick_struct(op: Operator[Any], soc: Chip, tiling_key: int, size: int) -> type[TilingData]:
    """The largest of the key's structs that `size` bytes fill, since dumps often run on."""
    if op.tiling_struct is None:
        raise EmulatorError(f"{op.name} has no tiling_struct, so it cannot read a tiling's bytes")
    found = op.tiling_struct(soc, tiling_key) or ()
    structs = found if isinstance(found, Sequence) else [found]
    if not structs:
        raise EmulatorError(f"{op.name} has no tiling key {tiling_key} on {soc.name}")
    if filled := [struct for struct in structs if struct.layout.size <= size]:
        return max(filled, key=lambda struct: struct.layout.size)
    wanted = " or ".join(f"{each.layout.name} ({each.layout.size} bytes)" for each in structs)
    raise EmulatorError(f"key {tiling_key} on {soc.name} takes {wanted}, but there are only {size}")
