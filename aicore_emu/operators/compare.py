"""Comparing an output with what it should be."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.cancellation import AbsoluteTolerance
from aicore_emu.operators.tolerance import Tolerance
from aicore_emu.tensors import TensorSpec, unpack_int4

_CHUNK = 1 << 20


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """The verdict on one output. It is true if every element passed."""

    name: str
    spec: TensorSpec
    tolerance: Tolerance
    """After a failure, with the `atol` that held at the first element that failed."""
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


class Comparisons(dict[str, Comparison]):
    """The verdicts by output. `not_compared` names the outputs that had nothing to compare with."""

    not_compared: tuple[str, ...] = ()

    def __repr__(self) -> str:
        left_out = f"; not compared: {', '.join(self.not_compared)}" if self.not_compared else ""
        return super().__repr__() + left_out


def compare(
    name: str, spec: TensorSpec, got: np.ndarray, want: np.ndarray, tolerance: Tolerance
) -> Comparison:
    """Any NaN equals any NaN. hifloat8 codes are not in order of value, so they must be equal."""
    if spec.dtype is DType.hifloat8:
        tolerance = Tolerance()
    check_expected(name, spec, want)

    wrong, max_error, first = [np.empty(0, np.int64)], 0.0, None
    absolute = AbsoluteTolerance(tolerance, spec, _chunks(spec, got), _chunks(spec, want))
    applied = tolerance
    for index, (ours, theirs) in enumerate(
        zip(_chunks(spec, got), _chunks(spec, want), strict=True)
    ):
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
                relative = tolerance.rtol * abs(b)
                missed = np.isinf(error) | (error > relative)
                at, over = at[missed], error[missed]
                atol = absolute.at(at + index * _CHUNK, over)
                at = at[np.isinf(over) | (over > atol + relative[missed])]
        max_error = max(max_error, float(error.max(initial=0)))
        wrong.append(at + index * _CHUNK)
        if first is None and at.size:
            first = ours[at[0]].item(), theirs[at[0]].item()
            if tolerance.atol_share is not None:
                off = np.array([abs(first[0] - first[1])])
                held = absolute.at(at[:1] + index * _CHUNK, off).item()
                applied = tolerance.overridden(float(f"{held:.2g}"), None)

    return Comparison(
        name=name,
        spec=spec,
        tolerance=applied,
        wrong=np.concatenate(wrong),
        max_error=max_error,
        got=first[0] if first else None,
        want=first[1] if first else None,
    )


def check_expected(name: str, spec: TensorSpec, want: np.ndarray) -> None:
    """Refuse what is none of the forms that golden files take."""
    given, shape = f"{want.dtype} {list(want.shape)}", want.shape
    if want.dtype.kind not in "biuf" and "float" not in want.dtype.name:
        raise EmulatorError(f"the expected {name} is {given}, which is not numbers")
    if _is_packed(spec, want):
        shape = (*shape[:-1], shape[-1] * 2 * want.itemsize)
    elif spec.dtype is DType.hifloat8 and not _is_bit_patterns(spec, want):
        raise EmulatorError(f"the expected {name} must be hifloat8 codes as uint8, not {given}")
    if math.prod(shape) != spec.size or not _same_order(shape, spec.shape):
        raise EmulatorError(f"{name} is {spec}, but the expected one is {given}")


def _is_packed(spec: TensorSpec, want: np.ndarray) -> bool:
    """int4 in bytes or in int32 words."""
    integers = want.dtype.kind in "iu"
    return spec.dtype is DType.int4 and integers and want.ndim > 0 and want.nbytes == spec.nbytes


def _is_bit_patterns(spec: TensorSpec, want: np.ndarray) -> bool:
    return spec.dtype.is_float and spec.dtype.bits == 8 * want.itemsize and want.dtype.kind in "iu"


def _chunks(spec: TensorSpec, tensor: np.ndarray) -> Iterator[np.ndarray]:
    """The values, one an element. Converting a piece at a time lets Ctrl-C be heard."""
    packed = _is_packed(spec, tensor)
    flat = tensor.reshape(-1)
    if packed or _is_bit_patterns(spec, tensor):
        flat = flat.view(spec.dtype.storage)
    step = _CHUNK // 2 if packed else _CHUNK
    for start in range(0, flat.size, step):
        part = flat[start : start + step]
        if spec.dtype.is_float:
            with np.errstate(over="ignore"):
                part = part.astype(spec.dtype.storage, copy=False)
        yield unpack_int4(part) if packed else part


def _same_order(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether one shape is the other with dims merged, and so not a transposed form of it."""
    ends, other_ends = ({1, *np.cumprod(shape).tolist()} for shape in (one, other))
    return ends <= other_ends or other_ends <= ends
