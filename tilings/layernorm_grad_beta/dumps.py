"""Recovering the parameters from a dumped tiling."""

from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.tiling import Tiling, TilingData
from aicore_tilings.layernorm_grad_beta.strategies import SPLIT_H_KEY, TEMPLATES
from aicore_tilings.layernorm_grad_beta.structs import LayerNormGradBetaTiling, SplitHTilingData
from aicore_tilings.validation import check_key


def struct_of_key(soc: Chip, tiling_key: int) -> type[TilingData]:
    check_key("layernorm_grad_beta", soc, tiling_key, TEMPLATES)
    return SplitHTilingData if tiling_key == SPLIT_H_KEY else LayerNormGradBetaTiling


def implied_params(soc: Chip, tiling: Tiling) -> dict[str, Any]:
    fields = tiling.fields
    if tiling.tiling_key == SPLIT_H_KEY:
        return {"shape": (fields["bsLength"], fields["hLength"])}
    return {
        "shape": (fields["bLength"], fields["sLength"], fields["hLength"]),
        "dtype": DType.float16 if fields["numberOfTmpBuf"] == 2 else DType.float32,
        "origin_h": fields["originalHLength"],
        "stack_buffer_size": 4 * fields["stackBufferSize"],
    }
