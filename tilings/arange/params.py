"""Arange's parameters, and the length that callers derive from them."""

import math
from dataclasses import dataclass, field

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import ceil_div
from aicore_tilings import validation

COMMON_DTYPES = (DType.float32, DType.float16, DType.bfloat16, DType.int32, DType.int64)
DTYPES = (*COMMON_DTYPES, DType.int16, DType.int8, DType.uint8)


@dataclass(frozen=True, kw_only=True)
class Params:
    start: int | float = field(default=0, metadata={"help": "The first value."})
    end: int | float | None = field(
        default=None, metadata={"help": "The bound, which is left out. Give this or shape."}
    )
    step: int | float = field(default=1, metadata={"help": "The gap between values."})
    dtype: DType | None = field(
        default=None,
        metadata={"help": "Type of out. As in torch: int64 if all are integers, else float32."},
    )
    shape: tuple[int, ...] | None = field(
        default=None, metadata={"help": "The length of out, in place of end."}
    )
    saturate: bool = field(
        default=False, metadata={"help": "Clamp float16 and bfloat16 where they would overflow."}
    )

    def __post_init__(self) -> None:
        names = ("start", "step") if self.end is None else ("start", "end", "step")
        numbers = {name: validation.finite_number(name, getattr(self, name)) for name in names}
        whole = all(isinstance(number, int) for number in numbers.values())
        dtype = (DType.int64 if whole else DType.float32) if self.dtype is None else self.dtype
        validation.set_frozen(
            self,
            **numbers,
            saturate=validation.flag("saturate", self.saturate),
            dtype=validation.dtype_among("dtype", dtype, DTYPES),
            shape=None if self.shape is None else validation.dimensions(self.shape),
        )
        if self.step == 0:
            raise EmulatorError("step may not be 0")
        if self.dtype is DType.int64 and int(self.step) == 0:
            raise EmulatorError(f"step {self.step} is 0 as int64")
        if self.shape not in (None, (self.length,)):
            raise EmulatorError(
                f"out has one dim, of length {self.length}, not shape {list(self.shape or ())}"
            )

    @property
    def out_dtype(self) -> DType:
        """`dtype`, which is never None once the parameters are built."""
        assert self.dtype is not None
        return self.dtype

    @property
    def length(self) -> int:
        """As torch counts: int64 in exact integers, all else in float64, before any narrowing."""
        if self.end is None:
            if self.shape is None:
                raise EmulatorError("arange needs end, or the length as shape")
            return math.prod(self.shape)
        if self.end != self.start and (self.end > self.start) != (self.step > 0):
            raise EmulatorError(f"step {self.step} never leads from {self.start} to {self.end}")
        count: float
        if self.dtype is DType.int64:
            count = ceil_div(int(self.end) - int(self.start), int(self.step))
        else:
            count = (float(self.end) - float(self.start)) / float(self.step)
        if count > validation.MAX_ELEMENTS:
            raise EmulatorError(
                f"{self.start} to {self.end} by {self.step} has more than 2^62 elements"
            )
        return math.ceil(count)

    def scalars(self, dtype: DType | None = None) -> tuple[np.ndarray, np.ndarray]:
        """`start` and `step` as a kernel gets them: one element each, narrowed to the dtype."""
        dtype = dtype or self.out_dtype
        return _narrow("start", self.start, dtype), _narrow("step", self.step, dtype)


def _narrow(name: str, value: int | float, dtype: DType) -> np.ndarray:
    if dtype.is_float:
        with np.errstate(over="ignore"):
            narrowed = np.array([float(value)]).astype(dtype.storage)
        if np.isfinite(narrowed[0]):
            return narrowed
    elif np.iinfo(dtype.storage).min <= int(value) <= np.iinfo(dtype.storage).max:
        return np.array([int(value)], dtype.storage)
    raise EmulatorError(f"{name} = {value} does not fit {dtype}")
