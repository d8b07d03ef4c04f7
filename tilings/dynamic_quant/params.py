"""DynamicQuant's parameters, with the rules that hold on every chip."""

import math
from dataclasses import dataclass, field
from typing import Literal, get_args

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_tilings import validation

Mode = Literal["pertoken", "pertensor", "perchannel"]

MODES = get_args(Mode)
X_DTYPES = (DType.float16, DType.bfloat16)
Y_DTYPES = (DType.int8, DType.int4, DType.float8_e4m3fn, DType.float8_e5m2, DType.hifloat8)
MAX_RANK = 8


@dataclass(frozen=True, kw_only=True)
class Params:
    shape: tuple[int, ...] = field(metadata={"help": "Shape of x, of rank 2 to 8."})
    dtype: DType = field(
        default=DType.float16, metadata={"help": "Type of x: float16 or bfloat16."}
    )
    dst_dtype: DType = field(
        default=DType.int8,
        metadata={"help": "Type of y: int8, int4, float8_e4m3fn, float8_e5m2 or hifloat8."},
    )
    mode: Mode = field(
        default="pertoken",
        metadata={"help": "One scale for each row, for all of x, or for each column."},
    )
    symmetric: bool = field(
        default=True,
        metadata={"help": "A scale alone, or a scale and an offset.", "negation": "asymmetric"},
    )
    smooth: bool = field(
        default=False, metadata={"help": "Multiply x by smooth_scales first (the 310P does not)."}
    )
    groups: int = field(
        default=0, metadata={"help": "Expert groups: the length of group_index, or 0 for none."}
    )
    dst_type_max: float = field(
        default=0.0,
        metadata={"help": "For hifloat8, what the largest magnitude maps to; 0 means 32768."},
    )
    saturate: bool = field(
        default=False, metadata={"help": "Clamp the steps that a kernel takes in float16."}
    )

    def __post_init__(self) -> None:
        validation.set_frozen(
            self,
            shape=validation.dimensions(self.shape),
            dtype=validation.dtype_among("dtype", self.dtype, X_DTYPES),
            dst_dtype=validation.dtype_among("dst_dtype", self.dst_dtype, Y_DTYPES),
            symmetric=validation.flag("symmetric", self.symmetric),
            smooth=validation.flag("smooth", self.smooth),
            groups=validation.whole_number("groups", self.groups),
            dst_type_max=float(validation.finite_number("dst_type_max", self.dst_type_max)),
            saturate=validation.flag("saturate", self.saturate),
        )
        validation.check_choice("mode", self.mode, MODES)
        if not 2 <= len(self.shape) <= MAX_RANK:
            raise EmulatorError(
                f"x must have rank 2 to {MAX_RANK}, but {list(self.shape)} has rank "
                f"{len(self.shape)}"
            )
        if self.dst_dtype is DType.int4 and self.row_length % 2:
            raise EmulatorError(f"int4 needs an even last dim, not {self.row_length}")
        if self.moe and self.mode == "perchannel":
            raise EmulatorError("mode perchannel takes no groups")

    @property
    def rows(self) -> int:
        """The product of all dims but the last."""
        return math.prod(self.shape[:-1])

    @property
    def row_length(self) -> int:
        return self.shape[-1]

    @property
    def experts(self) -> int:
        """The groups that count: without smooth scales, none."""
        return self.groups if self.smooth else 0

    @property
    def moe(self) -> bool:
        """Whether rows take their smooth scales by group."""
        return self.experts > 0

    @property
    def y_shape(self) -> tuple[int, ...]:
        """The shape of y as it is stored: int4 holds two elements in a byte."""
        if self.dst_dtype is DType.int4:
            return (*self.shape[:-1], self.row_length // 2)
        return self.shape

    @property
    def scale_shape(self) -> tuple[int, ...]:
        """The shape of scale, and of offset."""
        if self.mode == "perchannel":
            return (*self.shape[:-2], self.row_length)
        return (1,) if self.mode == "pertensor" else self.shape[:-1]

    @property
    def smooth_shape(self) -> tuple[int, ...]:
        if self.mode == "perchannel":
            return (self.shape[-2],)
        return (self.groups, self.row_length) if self.groups else (self.row_length,)
