"""Values as strict JSON holds them."""

import math
from collections.abc import Mapping
from typing import Any


def strict(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become `nan`, `inf` and `-inf`."""
    if type(value) is float and math.isfinite(value):
        return value
    if isinstance(value, (list, tuple)):
        return [item if type(item) is int else strict(item) for item in value]
    if isinstance(value, (dict, Mapping)):
        return {key: item if type(item) is int else strict(item) for key, item in value.items()}
    if hasattr(value, "item"):  # a NumPy scalar
        value = value.item()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
