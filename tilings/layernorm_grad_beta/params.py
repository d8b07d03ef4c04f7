"""LayerNormGradBeta's parameters."""

import math
from dataclasses import dataclass, field

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_tilings import validation

DTYPES = (DType.float16, DType.float32)


@dataclass(frozen=True, kw_only=True)
class Params:
    shape: tuple[int, ...] = field(
        metadata={"help": "B,S,H of dy and res_for_gamma. All dims but the last are summed."}
    )
    dtype: DType = field(
        default=DType.float16, metadata={"help": "Type of all four tensors: float16 or float32."}
    )
    origin_h: int | None = field(
        default=None, metadata={"help": "The row length before padding. It must equal H."}
    )
    stack_buffer_size: int | None = field(
        default=None,
        metadata={"help": "Bytes of the routine's temporary buffer; by default what UB has left."},
    )
    reuse_source: bool = field(
        default=False, metadata={"help": "Let float32 products overwrite res_for_gamma in UB."}
    )
    saturate: bool = field(
        default=False, metadata={"help": "Clamp float16 sums where they would overflow."}
    )

    def __post_init__(self) -> None:
        validation.set_frozen(
            self,
            shape=validation.dimensions(self.shape),
            dtype=validation.dtype_among("dtype", self.dtype, DTYPES),
            reuse_source=validation.flag("reuse_source", self.reuse_source),
            saturate=validation.flag("saturate", self.saturate),
            **{
                name: validation.whole_number(name, getattr(self, name))
                for name in ("origin_h", "stack_buffer_size")
                if getattr(self, name) is not None
            },
        )
        if len(self.shape) < 2:
            raise EmulatorError(f"shape must be B,S,H, or at least S,H, not {list(self.shape)}")
        if self.origin_h not in (None, self.row_length):
            raise EmulatorError(
                f"origin_h is {self.origin_h} but H is {self.row_length}: the vendor's routine "
                "would step through rows by origin_h and give wrong sums. For padded rows, give "
                "the padded length as both"
            )

    @property
    def rows(self) -> int:
        """B times S."""
        return math.prod(self.shape[:-1])

    @property
    def row_length(self) -> int:
        """H."""
        return self.shape[-1]
