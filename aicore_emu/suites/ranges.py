"""Seeded data within a case table's ranges."""

import math
from collections.abc import Sequence

import ml_dtypes
import numpy as np

_USUAL_LOW, _USUAL_HIGH = -2, 2


def data_in_range(
    shape: tuple[int, ...],
    dtype: np.dtype,
    values: Sequence[float | None] | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Uniform between the first two values. The others, and infinite or NaN ends, occur too."""
    low, high, *others = values or (None, None)
    width = _USUAL_HIGH - _USUAL_LOW
    if low is None:
        low = _USUAL_LOW if high is None or high > _USUAL_LOW else high - width
    if high is None:
        high = _USUAL_HIGH if low < _USUAL_HIGH else low + width
    planted = [end for end in (low, high) if not math.isfinite(end)]
    planted += [value for value in others if value is not None]
    size = math.prod(shape)
    if "float" in dtype.name:
        data, planted = _floats(size, dtype, low, high, rng), list(map(float, planted))
    else:
        least, most = (0, 1) if dtype.kind == "b" else _integer_limits(dtype)

        def held(value: float) -> int:
            return 0 if math.isnan(value) else int(min(max(value, least), most))

        (start, end), planted = sorted(map(held, (low, high))), list(map(held, planted))
        wide = np.uint64 if dtype == np.uint64 else np.int64
        data = rng.integers(start, end, size, wide, endpoint=True).astype(dtype)
    with np.errstate(over="ignore"):
        places = rng.choice(size, min(size, len(planted)), replace=False) if size else ()
        for place, value in zip(places, planted, strict=False):
            data[place] = value
    return data.reshape(shape)


def _integer_limits(dtype: np.dtype) -> tuple[int, int]:
    limits = ml_dtypes.iinfo(dtype)
    return int(limits.min), int(limits.max)


def _floats(
    size: int, dtype: np.dtype, low: float, high: float, rng: np.random.Generator
) -> np.ndarray:
    if math.isnan(low) or math.isnan(high):
        low = high = high if math.isnan(low) else low
    if low == high or math.isnan(low):
        with np.errstate(over="ignore"):
            return np.full(size, float(low)).astype(dtype)
    most = float(ml_dtypes.finfo(dtype).max)
    low, high = (min(max(end, -most), most) for end in (low, high))
    share = rng.random(size)
    return (low * (1 - share) + high * share).astype(dtype)  # `high - low` may overflow
