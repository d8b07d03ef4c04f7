"""The chip's saturating mode, for the NumPy references."""

import ml_dtypes
import numpy as np


def saturate(results: np.ndarray) -> None:
    """In place: infinity becomes the largest value, and NaN 0. Only 16-bit floats are affected."""
    if results.dtype.name in ("float16", "bfloat16"):
        largest = ml_dtypes.finfo(results.dtype).max
        results[np.isnan(results)] = 0
        np.minimum(results, largest, out=results)
        np.maximum(results, -largest, out=results)
