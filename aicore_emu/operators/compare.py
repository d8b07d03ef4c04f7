"""Comparing an output with what it should be."""

from dataclasses import dataclass

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.definition import Tolerance
from aicore_emu.tensors import TensorSpec, unpack_int4

_CHUNK = 1 << 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """The verdict on one output. It is true if every element passed."""

    name: str
    spec: TensorSpec
    tolerance: Tolerance
    wrong: np.ndarray
    """The flat indices of the elements that failed, in order."""
    max_error: float
    """The largest absolute difference among all elements; infinite for a NaN against a number."""
    got: float | None = None
    want: float | None = None
    """The two values at the first element that failed."""

    def __bool__(self) -> bool:
        return not self.wrong.size

    @property
    def first(self) -> tuple[int, ...] | None:
        return None if self else tuple(map(int, np.unravel_index(self.wrong[0], self.spec.shape)))

    def __repr__(self) -> str:
        if self.first is None:
            return f"<{self.name} matches, {self.tolerance}>"
        return (
            f"<{self.name}: {self.wrong.size:,} of {self.spec.size:,} differ, first at "
            f"{list(self.first)}: got {self.got}, want {self.want}>"
        )


def compare(
    name: str, spec: TensorSpec, got: np.ndarray, want: np.ndarray, tolerance: Tolerance
) -> Comparison:
    """Any NaN equals any NaN. hifloat8 codes are not in order of value, so they must be equal."""
    if spec.dtype is DType.hifloat8:
        tolerance = Tolerance()
    want = align_expected(name, spec, want)
    got = (unpack_int4(got) if spec.dtype is DType.int4 else got).reshape(-1)

    wrong, max_error = [np.empty(0, np.int64)], 0.0
    for start in range(0, got.size, _CHUNK):
        ours, theirs = got[start : start + _CHUNK], want[start : start + _CHUNK]
        if ours.dtype == theirs.dtype:
            bits = f"u{ours.itemsize}"
            at = np.flatnonzero(ours.view(bits) != theirs.view(bits))
        else:
            at = np.flatnonzero(ours != theirs)
        with np.errstate(all="ignore"):
            a, b = ours[at].astype(np.float64), theirs[at].astype(np.float64)
            both_nan = np.isnan(a) & np.isnan(b)
            at, a, b = at[~both_nan], a[~both_nan], b[~both_nan]
            error = np.nan_to_num(abs(a - b), nan=np.inf, posinf=np.inf)
            if not tolerance.exact:
                at = at[np.isinf(error) | (error > tolerance.atol + tolerance.rtol * abs(b))]
        max_error = max(max_error, float(error.max(initial=0)))
        wrong.append(at + start)

    failed = np.concatenate(wrong)
    return Comparison(
        name=name,
        spec=spec,
        tolerance=tolerance,
        wrong=failed,
        max_error=max_error,
        got=got[failed[0]].item() if failed.size else None,
        want=want[failed[0]].item() if failed.size else None,
    )


def align_expected(name: str, spec: TensorSpec, want: np.ndarray) -> np.ndarray:
    """The expected values, flat and one an element, from the forms that golden files take."""
    given = f"{want.dtype} {list(want.shape)}"
    integers = want.dtype.kind in "iu"
    if want.dtype.kind not in "iuf" and "float" not in want.dtype.name:
        raise EmulatorError(f"the expected {name} is {given}, which is not numbers")
    if spec.dtype is DType.int4 and integers and want.ndim and want.nbytes == spec.nbytes:
        want = unpack_int4(want.view(np.uint8))  # packed, in bytes or in int32 words
    elif spec.dtype.is_float and spec.dtype.bits == 8 * want.itemsize and integers:
        want = want.view(spec.dtype.storage)  # bit patterns
    elif spec.dtype is DType.hifloat8:
        raise EmulatorError(f"the expected {name} must be hifloat8 codes as uint8, not {given}")
    elif spec.dtype.is_float:
        with np.errstate(over="ignore"):
            want = want.astype(spec.dtype.storage, copy=False)

    if want.size != spec.size or not _same_order(want.shape, spec.shape):
        raise EmulatorError(f"{name} is {spec}, but the expected one is {given}")
    return want.reshape(-1)


def _same_order(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether one shape is the other with dims merged, and so not a transposed form of it."""
    ends, other_ends = ({1, *np.cumprod(shape).tolist()} for shape in (one, other))
    return ends <= other_ends or other_ends <= ends
