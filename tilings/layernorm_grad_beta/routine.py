"""The host functions of the vendor's library routine, which works on tensors already in UB."""

import math
from typing import NamedTuple

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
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
    if params.dtype is DType.float16:
        return TmpSize(16 * rows * length, 16 * length, 8 * length * (1 + rows))
    return TmpSize(8 * rows * length, 8 * length, 4 * length * max(2, rows))


def routine_tiling(params: Params, stack_bytes: int) -> LayerNormGradBetaTiling:
    """`GetLayerNormGradBetaNDTilingInfo`. Cases in which that fails silently raise an error."""
    rows, length, half = params.rows, params.row_length, params.dtype is DType.float16
    if obstacle := routine_obstacle(params):
        raise EmulatorError(f"{obstacle}; use strategy split_h")
    least = tmp_size(params).min
    if not least <= stack_bytes < 2**32:
        raise EmulatorError(
            f"stack_buffer_size must be at least {least} bytes for H = {length} in "
            f"{params.dtype}, and below 2^32, not {stack_bytes}"
        )
    floats = stack_bytes // 4
    # float16 keeps two float32 sums, and widens a chunk of both inputs.
    chunk_rows = min(rows, ((floats - 2 * length) // 2 if half else floats) // length)
    chunks, tail_rows = divmod(rows, chunk_rows)
    return LayerNormGradBetaTiling(
        stackBufferSize=floats,
        bLength=math.prod(params.shape[:-2]),
        sLength=params.shape[-2],
        hLength=length,
        originalHLength=length,
        bshLength=rows * length,
        bsLength=rows,
        oneCalSize=chunk_rows * length,
        numberOfTmpBuf=2 if half else 1,
        loopRound=chunks,
        inputTailSize=tail_rows * length,
        inputTailPos=(rows - tail_rows) * length,
        bsTailSize=tail_rows,
        bshCurLength=chunk_rows * length,
        bsCurLength=chunk_rows,
        betaTempTensorPos=length if half else 0,
        inputDyTmpTensorPos=2 * length if half else 0,
        resForGammaTmpTensorPos=(2 + chunk_rows) * length if half else 0,
    )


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
