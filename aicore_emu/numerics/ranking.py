"""Elements as signed integer keys, on which a maximum or a minimum is one CPU instruction."""

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes
from aicore_emu.jit.words import value_class
from aicore_emu.numerics import formats

_MANTISSA_BITS = {DType.float16: 10, DType.bfloat16: 7, DType.float32: 23}


@value_class
class Ranking:
    """The winner has the largest key. NaN beats everything, and +0 is larger than -0."""

    dtype: DType
    largest_wins: bool

    @property
    def last(self) -> int:
        """The key that loses to all others: that of an infinity, or of an integer's limit."""
        return -(1 << (self.dtype.bits - 1))

    def keys(self, raw: Lanes) -> Lanes:
        ordered = self._flip(raw.view(f"i{self.dtype.sizeof()}"))
        # The NaNs lie at both ends. Those at the bottom wrap round to the top.
        return (ordered if self.largest_wins else ~ordered) - self._nans

    def values(self, keys: Lanes) -> Lanes:
        ordered = keys + self._nans
        bits = self._flip(ordered if self.largest_wins else ~ordered)
        return bits.view(formats.raw_type(self.dtype))

    @property
    def _nans(self) -> int:
        return (1 << _MANTISSA_BITS.get(self.dtype, 0)) - 1

    def _flip(self, bits: Lanes) -> Lanes:
        """Between an element's bits and a signed integer of the same order, either way."""
        if self.dtype.is_float:
            return bits ^ (bits >> (self.dtype.bits - 1) & ~self.last)
        return bits ^ self.last if self.dtype.storage.kind == "u" else bits


def best(keys: Lanes) -> Lanes:
    """The largest key, as a scalar."""
    name = f"llvm.vector.reduce.smax.v{keys.count}i{8 * keys.dtype.itemsize}"
    return lanes.call(name, keys.dtype, 0, keys)


def first_lane(chosen: Lanes) -> Lanes:
    """The lowest lane that is true, or else the number of lanes, as an int64."""
    places = lanes.constant(range(0, -chosen.count, -1), np.int16)
    return -best(lanes.where(chosen, places, -chosen.count)).astype(np.int64)
