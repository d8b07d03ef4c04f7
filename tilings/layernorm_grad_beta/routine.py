"""The host functions of the vendor's library routine, which works on tensors already in UB."""

import math
from typing import NamedTuple

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.library import norm_tilings, norms
from aicore_tilings.layernorm_grad_beta.params import Params
from aicore_tilings.layernorm_grad_beta.structs import LayerNormGradBetaTiling


class TmpSize(NamedTuple):
    """Bytes of temporary buffer."""

    max: int
    min: int
    one_chunk: int
    """The least that takes all rows at once. More than this is never used."""


def tmp_size(params: Params) -> TmpSize:
    """`GetLayerNormGradBetaMaxMinTmpSize`, without its wrap at 2^32."""
    rows, length = params.rows, params.row_length
    sizes = norms.layernorm_grad_beta_sizes((1, rows, length), params.dtype.sizeof())
    half = params.dtype is DType.float16
    return TmpSize(*sizes, 8 * length * (1 + rows) if half else 4 * length * max(2, rows))


def routine_tiling(params: Params, stack_bytes: int) -> LayerNormGradBetaTiling:
    """`GetLayerNormGradBetaNDTilingInfo`. Cases in which that fails silently raise an error."""
    length = params.row_length
    if obstacle := routine_obstacle(params):
        raise EmulatorError(f"{obstacle}; use strategy split_h")
    least = tmp_size(params).min
    if not least <= stack_bytes < 2**32:
        raise EmulatorError(
            f"stack_buffer_size must be at least {least} bytes for H = {length} in "
            f"{params.dtype}, and below 2^32, not {stack_bytes}"
        )
    shape = (math.prod(params.shape[:-2]), params.shape[-2], length, length)
    return norm_tilings.layernorm_grad_beta(shape, stack_bytes, params.dtype.sizeof())


def routine_obstacle(params: Params) -> str | None:
    """Why the routine cannot take this shape, whatever its buffer."""
    elements, per_block = math.prod(params.shape), 32 // params.dtype.sizeof()
    if elements == 0:
        return f"the vendor's tiling cannot take the empty shape {list(params.shape)}"
    if elements >= 2**32:
        return f"the vendor's tiling counts elements in 32 bits, and {elements} would wrap"
    if params.row_length % per_block:
        return (
            f"the vendor's routine needs H to be a multiple of {per_block} in {params.dtype}, "
            f"not {params.row_length}"
        )
    return None
