"""Recovering the parameters from a dumped tiling."""

from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, TilingData
from aicore_tilings.arange.strategies import RANGE_KEYS, SINGLE_CORE_TEMPLATES
from aicore_tilings.arange.structs import (
    ArangeFormerTailTilingData,
    ArangeTilingData,
    RangeTilingDataFloat,
    RangeTilingDataInt,
)
from aicore_tilings.validation import check_key

RANGE_DTYPES = {key: dtype for dtype, key in RANGE_KEYS.items()}
# Key 0 says only the size, so the commonest dtype of each is taken.
_DTYPES_BY_SIZE = {1: DType.int8, 2: DType.float16, 4: DType.int32, 8: DType.int64}


def structs_of_key(soc: Chip, tiling_key: int) -> tuple[type[TilingData], ...]:
    check_key("arange", soc, tiling_key, [*SINGLE_CORE_TEMPLATES, *RANGE_DTYPES])
    if tiling_key in RANGE_DTYPES:
        return (RangeTilingDataFloat if RANGE_DTYPES[tiling_key].is_float else RangeTilingDataInt,)
    return ArangeTilingData, ArangeFormerTailTilingData


def implied_params(soc: Chip, tiling: Tiling) -> dict[str, Any]:
    fields = tiling.fields
    if tiling.tiling_key in RANGE_DTYPES:
        return {
            "shape": (fields["totalElementNum"],),
            "dtype": RANGE_DTYPES[tiling.tiling_key],
            "start": fields["start"],
            "step": fields["delta"],
        }
    dtype = DType.float32 if tiling.tiling_key else _DTYPES_BY_SIZE.get(fields["dtypeSize"])
    if dtype is None:
        raise EmulatorError(f"the dump has dtypeSize = {fields['dtypeSize']}, which no dtype has")
    return {"shape": (fields["totalNum"],), "dtype": dtype}
