"""Checks that operators share. One that returns a value gives it in its plain form."""

import math
import numbers
import operator
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError

MAX_ELEMENTS = 2**62


def whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < 0:
        raise EmulatorError(f"{name} must be a whole number, 0 or more, not {value!r}")
    return operator.index(value)


def finite_number(name: str, value: Any) -> int | float:
    """Integers stay integers, since float64 would round those above 2^53."""
    if type(value) is float and math.isfinite(value):
        return value
    with suppress(OverflowError):
        if isinstance(value, numbers.Real) and math.isfinite(value):
            return int(value) if isinstance(value, numbers.Integral) else float(value)
    raise EmulatorError(f"{name} must be a finite number, not {value!r}")


def flag(name: str, value: Any) -> bool:
    if value not in (False, True):
        raise EmulatorError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def dimensions(value: Any) -> tuple[int, ...]:
    try:
        shape = tuple(map(operator.index, value if hasattr(value, "__iter__") else [value]))
    except TypeError:
        raise EmulatorError(f"shape must be a sequence of whole numbers, not {value!r}") from None
    if shape and min(shape) < 0:
        raise EmulatorError(f"shape {list(shape)} has a negative dim")
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise EmulatorError(f"shape {list(shape)} has more than 2^62 elements")
    return shape


def dtype_among(name: str, value: Any, allowed: tuple[DType, ...]) -> DType:
    dtype = as_dtype(value)
    if dtype not in allowed:
        *others, last = map(str, allowed)
        raise EmulatorError(f"{name} must be {', '.join(others)} or {last}, not {dtype}")
    return dtype


def check_choice(name: str, value: Any, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        known = ", ".join(filter(None, choices))
        raise EmulatorError(f"{name} must be one of {known}, not {value!r}")


def check_key(op: str, soc: Chip, tiling_key: int, known: Collection[int]) -> None:
    if tiling_key not in known:
        keys = ", ".join(map(str, sorted(known)))
        raise EmulatorError(f"{op} has no key {tiling_key} on {soc}; its tiling keys are {keys}")


def set_frozen(params: object, **values: Any) -> None:
    """Store checked values in a frozen dataclass, from its `__post_init__`."""
    vars(params).update(values)
