"""Where the chip's arithmetic departs from the exact sequence."""

from dataclasses import dataclass

import numpy as np

from aicore_emu.dtypes import DType
from aicore_kernels.arange.reference import chunks
from aicore_tilings.arange import Params


@dataclass(frozen=True, kw_only=True)
class Departure:
    """Where an output is not `start + i * step`, rounded once to its dtype."""

    count: int
    length: int
    first: int
    got: int | float
    exact: int | float
    """The two values at `first`."""
    worst: int
    max_error: int | float
    """The distance between the two at `worst`."""

    def __str__(self) -> str:
        return (
            f"{self.count:,} of {self.length:,} elements depart from the exact sequence, first at "
            f"{self.first} ({self.got} for {self.exact}), and most at {self.worst} "
            f"(by {self.max_error:.6g})"
        )


def departure(out: np.ndarray, params: Params) -> Departure | None:
    """How the chip's arithmetic shows in `out`, or None where every element is exact."""
    count, first, worst, max_error = 0, None, 0, 0
    with np.errstate(all="ignore"):
        for part, index in chunks(out):
            exact = _exact(index, params)
            got = part.astype(exact.dtype)
            wrong = np.flatnonzero(got != exact)
            if not wrong.size:
                continue
            count += wrong.size
            first = first or (int(index[wrong[0]]), got[wrong[0]].item(), exact[wrong[0]].item())
            errors = np.abs(got[wrong] - exact[wrong])
            if errors.max() > max_error:
                worst, max_error = int(index[wrong[errors.argmax()]]), errors.max().item()
    if first is None:
        return None
    return Departure(
        count=count,
        length=out.size,
        first=first[0],
        got=first[1],
        exact=first[2],
        worst=worst,
        max_error=max_error,
    )


def _exact(index: np.ndarray, params: Params) -> np.ndarray:
    """As float64 for a float dtype, and as int64 for an integer one."""
    dtype = params.out_dtype
    if dtype is DType.int64 or (not dtype.is_float and params.start % 1 == params.step % 1 == 0):
        start, step = params.scalars(DType.int64)
        return start + index * step
    values = float(params.start) + index * float(params.step)
    if dtype.is_float:
        return values.astype(dtype.storage).astype(np.float64)
    return values.astype(np.int64)
