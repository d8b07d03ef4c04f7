"""The value of a tiling field as text."""

from collections.abc import Mapping
from typing import Any

import numpy as np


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
