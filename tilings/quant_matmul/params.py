"""The parameters of `quant_matmul`, and the combinations that exist."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_tilings import validation
from aicore_tilings.quant_matmul.structs import BATCH_DIMS

MAX_LAST_DIM = 65535
"""The longest row that one copy from ND to NZ can step over."""
_MAX_N = 2**31 - 1
_WORDS = (DType.int64, DType.uint64)
_SCALE_DTYPES = (DType.float32, DType.bfloat16, *_WORDS)
_OUT_DTYPES = (DType.int8, DType.float16, DType.bfloat16, DType.int32)
_BIAS_DTYPES = (DType.int32, DType.float32, DType.float16, DType.bfloat16)
_SPREADS = (None, "per_channel", "per_tensor")


@dataclass(frozen=True, kw_only=True)
class Params:
    shape: tuple[int, ...] = field(metadata={"help": "M,K,N: x1 is [M,K] and x2 is [K,N]."})
    batch: int | None = field(
        default=None, metadata={"help": "Separate pairs of matrices; 1 by default."}
    )
    dtype: DType = field(default=DType.int8, metadata={"help": "Type of x1 and x2: int8 or int4."})
    out_dtype: DType = field(
        default=DType.int8, metadata={"help": "int8, float16, bfloat16 or int32."}
    )
    scale: Literal["per_channel", "per_tensor"] | None = field(
        default=None,
        metadata={
            "help": "A scale for each column (the default), or one. int32 output needs none."
        },
    )
    scale_dtype: DType = field(
        default=DType.float32, metadata={"help": "float32, bfloat16, or int64 for packed words."}
    )
    offset: Literal["per_channel", "per_tensor"] | None = field(
        default=None,
        metadata={"help": "Add a float32 offset to int8 output: one for each column, or one."},
    )
    pertoken_scale: bool = field(
        default=False, metadata={"help": "Also multiply by a float32 scale for each row."}
    )
    bias_dtype: DType | None = field(
        default=None,
        metadata={"help": "Add a bias: int32 before the scales, or a float type after them."},
    )
    batch_bias: bool = field(
        default=False, metadata={"help": "The bias is [batch,1,N] in place of [N]."}
    )
    weight_format: Literal["ND", "NZ"] = field(
        default="ND",
        metadata={"help": "How x2 lies in GM. It is given as [K,N], and converted on the host."},
    )
    x1_batch: tuple[int, ...] | None = field(
        default=None, metadata={"help": "x1's leading dims, to broadcast against x2's."}
    )
    x2_batch: tuple[int, ...] | None = field(default=None, metadata={"help": "x2's leading dims."})
    saturate: bool = field(
        default=False, metadata={"help": "Clamp float16 and bfloat16 where they would overflow."}
    )

    def __post_init__(self) -> None:
        bias, among = self.bias_dtype, validation.dtype_among
        validation.set_frozen(
            self,
            shape=validation.dimensions(self.shape),
            dtype=among("dtype", self.dtype, (DType.int8, DType.int4)),
            out_dtype=among("out_dtype", self.out_dtype, _OUT_DTYPES),
            scale_dtype=among("scale_dtype", self.scale_dtype, _SCALE_DTYPES),
            bias_dtype=None if bias is None else among("bias_dtype", bias, _BIAS_DTYPES),
            pertoken_scale=validation.flag("pertoken_scale", self.pertoken_scale),
            batch_bias=validation.flag("batch_bias", self.batch_bias),
            saturate=validation.flag("saturate", self.saturate),
        )
        validation.check_choice("scale", self.scale, _SPREADS)
        validation.check_choice("offset", self.offset, _SPREADS)
        validation.check_choice("weight_format", self.weight_format, ("ND", "NZ"))
        if self.scale is None and self.out_dtype is not DType.int32:
            validation.set_frozen(self, scale="per_channel")
        self._check_shape()
        self._resolve_batches()
        self._check_combination()

    def _check_shape(self) -> None:
        if len(self.shape) != 3:
            raise EmulatorError(f"shape must be M,K,N, not {list(self.shape)}")
        _, k, n = self.shape
        if k == 0 or k > MAX_LAST_DIM or n > _MAX_N:
            raise EmulatorError(
                f"K must be from 1 to {MAX_LAST_DIM} and N at most {_MAX_N}, not {k} and {n}"
            )
        if self.dtype is DType.int4 and (k % 2 or n % 2):
            raise EmulatorError(f"int4 needs an even K and N, not {k} and {n}")

    def _resolve_batches(self) -> None:
        batch = None if self.batch is None else validation.whole_number("batch", self.batch)
        usual = () if batch in (None, 1) else (batch,)
        x1, x2 = (
            validation.dimensions(usual if dims is None else dims)
            for dims in (self.x1_batch, self.x2_batch)
        )
        if max(len(x1), len(x2)) > BATCH_DIMS:
            raise EmulatorError(f"x1 and x2 may have at most {BATCH_DIMS + 2} dims")
        validation.set_frozen(self, x1_batch=x1, x2_batch=x2)
        try:
            count = math.prod(self.out_batch)
        except ValueError:
            raise EmulatorError(
                f"the leading dims of x1, {list(x1)}, and of x2, {list(x2)}, do not broadcast"
            ) from None
        if batch not in (None, count):
            raise EmulatorError(f"batch is {batch}, but the leading dims make {count} matrices")
        validation.set_frozen(self, batch=count)
        validation.dimensions((count, *self.shape))

    def _check_combination(self) -> None:
        out = self.out_dtype
        if self.pertoken_scale and not out.is_float:
            raise EmulatorError(f"pertoken_scale needs out_dtype float16 or bfloat16, not {out}")
        form = f"{out} output" + " with pertoken_scale" * self.pertoken_scale
        scales: tuple[DType, ...] = (DType.float32, *_WORDS)
        if self.on_vector_cores:
            scales = (DType.float32, DType.bfloat16) if out is DType.bfloat16 else (DType.float32,)
        if out is not DType.int32 and self.scale_dtype not in scales:
            known = " or ".join(map(str, scales))
            raise EmulatorError(f"{form} takes a scale of {known}, not {self.scale_dtype}")
        if self.offset and out is not DType.int8:
            raise EmulatorError(f"{form} takes no offset; only int8 output does")
        if self.offset and self.scale_dtype in _WORDS:
            raise EmulatorError("a packed scale holds its own offset: give it to trans_quant_param")
        if self.bias_dtype and self.bias_dtype.is_float and not self.on_vector_cores:
            raise EmulatorError(f"{form} takes a bias of int32, not {self.bias_dtype}")
        if self.bias_dtype is DType.int32 and self.dtype is DType.int4:
            raise EmulatorError("the chip cannot add an int32 bias to a product of int4")
        if self.batch_bias and (self.bias_dtype is None or len(self.out_batch) != 1):
            raise EmulatorError("batch_bias needs a bias_dtype, and an output of three dims")

    @property
    def leading(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The batch dims of x1 and of x2."""
        return self.x1_batch or (), self.x2_batch or ()

    @property
    def out_batch(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*self.leading)

    @property
    def on_vector_cores(self) -> bool:
        """Fixpipe has no scale for each row, and cannot make bfloat16 of int32."""
        return self.pertoken_scale or self.out_dtype is DType.bfloat16

    @property
    def per_channel(self) -> bool:
        return self.out_dtype is not DType.int32 and "per_channel" in (self.scale, self.offset)


def check_support(soc: Chip, params: Params) -> None:
    if soc.family is Family.P310:
        if params.on_vector_cores or params.out_dtype is DType.int32:
            raise EmulatorError(
                f"{soc.name} cannot run quant_matmul with pertoken_scale, or to bfloat16 or int32"
            )
        raise EmulatorError(
            f"quant_matmul on {soc.name} is not emulated, though that chip has it: "
            "its results leave L0C through UB"
        )
    if soc.family is Family.A950 and params.dtype is DType.int4:
        raise EmulatorError(f"{soc.name} cannot multiply int4; Ascend910B1 can")
