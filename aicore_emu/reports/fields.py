"""A tiling's fields, as documents hold them and as reports print them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aicore_emu.tiling import Tiling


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


def field_text(value: Any) -> str:
    """A float32 gets the fewest digits that give it back. Rows hold no types, so values decide."""
    if isinstance(value, (tuple, list)):
        return f"[{', '.join(map(field_text, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name}: {field_text(item)}" for name, item in value.items()) + "}"
    if isinstance(value, float):
        with np.errstate(over="ignore"):
            narrow = np.float32(value)
        if float(narrow) == value:
            return min(str(value), str(float(str(narrow))), key=len)
    return str(value)
