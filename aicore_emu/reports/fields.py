"""A tiling's fields, as documents hold them and as reports print them."""

from collections.abc import Mapping
from typing import Any

from aicore_emu.tiling import Tiling
from aicore_emu.tiling.text import field_text


def field_values(tiling: Tiling) -> dict[str, Any]:
    """By dotted name, zeros included."""
    return {leaf.name: leaf.read(tiling.to_bytes()) for leaf in tiling.data.layout.leaves()}


def is_set(value: Any) -> bool:
    if isinstance(value, (tuple, list, Mapping)):
        return any(map(is_set, value.values() if isinstance(value, Mapping) else value))
    return bool(value)


def shown_fields(report: Mapping[str, Any]) -> dict[str, str]:
    """The text of each field that is not zero, or that `--set` set."""
    return {
        name: field_text(value)
        for name, value in report["fields"].items()
        if is_set(value) or name in report["changed"]
    }
