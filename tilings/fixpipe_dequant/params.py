"""The parameters of `fixpipe_dequant`."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError
from aicore_emu.isa.cube.quantisation import CONVERSIONS, QuantModes
from aicore_tilings import validation

Mode = Literal["VDEQF16", "DEQF16", "VREQ8", "REQ8"]

_DEQ_DTYPES = (DType.uint64, DType.int64, DType.float32, DType.float16, DType.bfloat16)


@dataclass(frozen=True, kw_only=True)
class Params:
    shape: tuple[int, ...] = field(metadata={"help": "M,N of the int32 matrix acc."})
    quant_mode: Mode = field(
        default="VDEQF16",
        metadata={"help": "To float16 or to 8 bits; with V, by a scale for each column."},
    )
    relu: bool = field(default=False, metadata={"help": "Take negative values of acc as 0."})
    saturate: bool = field(
        default=False, metadata={"help": "Give the largest float16 in place of infinity."}
    )
    out_dtype: DType | None = field(
        default=None, metadata={"help": "float16, or for (V)REQ8 int8 (the default) or uint8."}
    )
    deq_dtype: DType = field(
        default=DType.uint64,
        metadata={"help": "uint64 or int64 for packed words; a float type for plain scales."},
    )
    scale: float | None = field(
        default=None, metadata={"help": "One plain scale for all columns, in place of deq."}
    )

    def __post_init__(self) -> None:
        validation.check_choice("quant_mode", self.quant_mode, get_args(Mode))
        results = [target for _, target in CONVERSIONS[self.mode]]
        out_dtype = results[0] if self.out_dtype is None else self.out_dtype
        validation.set_frozen(
            self,
            shape=validation.dimensions(self.shape),
            relu=validation.flag("relu", self.relu),
            saturate=validation.flag("saturate", self.saturate),
            out_dtype=as_dtype(out_dtype),
            deq_dtype=validation.dtype_among("deq_dtype", self.deq_dtype, _DEQ_DTYPES),
            scale=None if self.scale is None else validation.finite_number("scale", self.scale),
        )
        if len(self.shape) != 2:
            raise EmulatorError(f"shape must be M,N, not {list(self.shape)}")
        if self.out_dtype not in results:
            raise EmulatorError(
                f"the chip cannot make {self.out_dtype} in the mode {self.quant_mode}, "
                f"which gives {' or '.join(map(str, results))}"
            )

    @property
    def mode(self) -> QuantModes:
        return QuantModes[self.quant_mode]

    @property
    def words(self) -> int:
        return self.shape[1] if self.mode.per_column else 1


def check_support(soc: Chip) -> None:
    if soc.family is Family.P310:
        raise EmulatorError(f"{soc.name} cannot run fixpipe_dequant, as it has no Fixpipe unit")
