"""How much of a default `atol` an element may use. It is room for sums that cancel, and no more."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.operators.tolerance import Tolerance
from aicore_emu.tensors import TensorSpec

_SHORTEST_ROW = 32
"""The median of fewer values may be small by chance."""
_MOST_FOR_A_MEDIAN = 1 << 20
_RIGHT, _THIRD_DIGIT = 1e-4, 5e-4
"""Relative errors of a float32: one that is harmless, and one that shows in the third digit."""
_MORE_WITNESSES = 32
_NOISE_MARGIN = 8
_OWN_ROUNDING = 2**-21
_FAR_BELOW = 1 / 8


@dataclass
class AbsoluteTolerance:
    """The chunks of the two tensors are read only once an element needs them."""

    tolerance: Tolerance
    spec: TensorSpec
    got_chunks: Iterable[np.ndarray]
    want_chunks: Iterable[np.ndarray]

    def at(self, indices: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """For the elements at these flat indices, which are so far off."""
        atol, share = self.tolerance.atol, self.tolerance.atol_share
        if share is None or not indices.size:
            return np.full(indices.shape, atol)
        room = share * self._typical(indices)
        if self.spec.dtype is DType.float32:
            sizes = abs(self._want[indices].astype(np.float64))
            gross = (sizes > 0) & (errors > _THIRD_DIGIT * sizes) & (errors <= 2 * room)
            if gross.any():
                room[gross] = np.minimum(room[gross], _NOISE_MARGIN * self._noise(errors[gross]))
        step = 0.0
        if self._want.dtype.kind not in "biu":
            from ml_dtypes import finfo

            step = float(finfo(self._want.dtype).smallest_subnormal)
        return np.fmin(atol, np.maximum(room, 2 * step))

    def _typical(self, indices: np.ndarray) -> np.ndarray:
        """The error of a sum goes with the size of its neighbours."""
        typical = np.full(indices.shape, self._median)
        if self.spec.shape and (length := self.spec.shape[-1]) < self.spec.size:
            rows, row_of = np.unique(indices // length, return_inverse=True)
            by_row = _median_magnitudes(self._want.reshape(-1, length)[rows], _SHORTEST_ROW)
            typical = np.minimum(typical, by_row[row_of])
        return typical

    def _noise(self, errors: np.ndarray) -> np.ndarray:
        """For each error, the largest that the right elements show, up to those that dwarf it.

        Cancellation leaves errors of one size in results of every size. So it also shows in
        results that are just large enough to pass. A wrong small result has no such witnesses.
        """
        sizes, worst = self._witnesses
        counts = np.searchsorted(sizes, errors / _RIGHT) + _MORE_WITNESSES
        return worst[np.minimum(counts, sizes.size)]

    @cached_property
    def _witnesses(self) -> tuple[np.ndarray, np.ndarray]:
        """The sizes of the small right elements in order, and the worst error of the first n."""
        with np.errstate(all="ignore"):
            sizes = abs(self._want)
            errors = abs(np.concatenate(list(self.got_chunks)) - self._want)
            right = np.isfinite(sizes) & (sizes > 0) & (errors <= _RIGHT * sizes)
        sizes, errors = sizes[right], errors[right]
        largest = 2 * (self.tolerance.atol_share or 0) * self._median / _RIGHT
        count = np.count_nonzero(sizes <= np.float64(largest)) + _MORE_WITNESSES
        if count < sizes.size:
            small = sizes <= np.partition(sizes, count)[count]
            sizes, errors = sizes[small], errors[small]
        order = np.argsort(sizes, kind="stable")
        sizes, errors = sizes[order].astype(np.float64), errors[order].astype(np.float64)
        # Near the median, cancellation looks like a result's own rounding. Far below, it does not.
        errors[(sizes < _FAR_BELOW * self._median) & (errors <= _OWN_ROUNDING * sizes)] = 0
        return sizes, np.maximum.accumulate(np.append(0.0, errors))

    @cached_property
    def _want(self) -> np.ndarray:
        return np.concatenate(list(self.want_chunks))

    @cached_property
    def _median(self) -> float:
        stride = self._want.size // _MOST_FOR_A_MEDIAN | 1  # odd, as rows seldom are
        return float(_median_magnitudes(self._want[None, ::stride], 1)[0])


def _median_magnitudes(rows: np.ndarray, fewest: int) -> np.ndarray:
    """Of each row's finite values that are not 0. Infinite for a row with too few of them."""
    sizes = abs(rows.astype(np.float32))
    counted = np.isfinite(sizes) & (sizes > 0)
    sizes[~counted] = np.inf
    sizes.sort()
    counts = counted.sum(1)
    medians = sizes[np.arange(len(sizes)), (counts - 1) // 2].astype(np.float64)
    return np.where(counts >= fewest, medians, np.inf)
