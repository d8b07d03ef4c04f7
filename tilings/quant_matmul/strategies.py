"""Choosing base blocks, within the limits and from the sizes of the vendor's basic tiling."""

import math
from itertools import product

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, align_down, align_up, ceil_div
from aicore_tilings.quant_matmul.params import Params, check_support
from aicore_tilings.quant_matmul.structs import (
    BATCH_DIMS,
    CUBE_KEY,
    MIXED_KEY,
    SLOTS,
    QuantMatmulTilingData,
)

TEMPLATES = {CUBE_KEY: "cube", MIXED_KEY: "cube_and_vector"}
_BASES = (64, 80, 96, 128, 192, 256, 320, 384, 512)
_INNERMOST_BASES = (128, 256, 512)
"""For n of ND weights, where a short row would waste most of a burst."""
_SMALL_BASES = (16, 32, 64)
"""For chips whose buffers hold none of the others."""
_BASE_KS = (1024, 512, 256, 128, 64, 32)
_MOST_L1_K = 1024
_MOST_UB_ROWS = 64

# Rough rates in cycles, good enough to rank base blocks.
_LOADED_BYTES, _FIXED_ELEMENTS, _TILE_OVERHEAD = 64, 64, 500


def basic(soc: Chip, params: Params) -> Tiling:
    """The base blocks that finish soonest, with all of k summed on one core."""
    check_support(soc, params)
    m, k, n = params.shape
    dims = params.out_batch
    x1_strides, x2_strides = (_strides(own) for own in params.leading)
    if not (any(x2_strides) or params.pertoken_scale or params.batch_bias) and all(dims):
        m, dims = m * math.prod(dims), ()  # shared weights: the batch is only more rows
    batch = math.prod(dims)

    fitting = _blocks(soc, params, m, ()) or _blocks(soc, params, m, _SMALL_BASES)
    if not fitting:
        raise EmulatorError("the cube's buffers or UB are too small for the least tile")
    base_m, base_n = min(fitting, key=lambda block: _rank(soc, params, m, batch, *block))
    base_k = _base_k(soc, params, base_m, base_n)
    l1_k = min(_l1_k(soc, params, base_m, base_n), _MOST_L1_K, align_up(k, base_k))
    cores = max(1, min(soc.cube_cores, batch * ceil_div(m, base_m) * ceil_div(n, base_n)))
    # A band of x1 is read again for every column of tiles, so it should stay in L2.
    band = soc.l2_size // 4 // _bytes(params, base_m * k)
    data = QuantMatmulTilingData(
        m=m,
        n=n,
        k=k,
        batch=batch,
        batchDims=[1] * (BATCH_DIMS - len(dims)) + list(dims),
        x1Strides=x1_strides,
        x2Strides=x2_strides,
        usedCoreNum=cores,
        baseM=base_m,
        baseN=base_n,
        baseK=base_k,
        stepK=l1_k // base_k,
        dbL0C=_l0c_buffers(soc, base_m, base_n),
        bandTiles=max(1, min(band, ceil_div(m, base_m))),
        ubRows=min(_ub_rows(soc, base_n), align_up(base_m // 2, 8)) * params.on_vector_cores,
        isWeightNz=int(params.weight_format == "NZ"),
        isPerTensor=int(not params.per_channel),
        isBatchBias=int(params.batch_bias),
    )
    handed_over = cores * SLOTS * base_m * base_n * 4 * params.on_vector_cores
    return Tiling(
        data,
        block_dim=cores,
        tiling_key=MIXED_KEY if params.on_vector_cores else CUBE_KEY,
        workspace=soc.system_workspace + handed_over,
        templates=TEMPLATES,
    )


def _strides(dims: tuple[int, ...]) -> list[int]:
    dims = (1,) * (BATCH_DIMS - len(dims)) + dims
    return [math.prod(dims[at + 1 :]) * (dim > 1) for at, dim in enumerate(dims)]


def _bytes(params: Params, elements: int) -> int:
    return elements * params.dtype.bits // 8


def _per_block(params: Params) -> int:
    return 256 // params.dtype.bits


def _blocks(soc: Chip, params: Params, m: int, more: tuple[int, ...]) -> list[tuple[int, int]]:
    """The pairs of baseM and baseN that fit every buffer."""
    n, unit = max(params.shape[2], 1), _per_block(params)
    heights = {min(base, align_up(max(m, 1), 16)) for base in (*_BASES, *more)}
    bases = _BASES if params.weight_format == "NZ" else _INNERMOST_BASES
    widths = {align_up(min(base, n), unit) for base in (*bases, *more)}
    return [
        (height, width)
        for height, width in product(sorted(heights), sorted(widths))
        if 4 * height * width <= soc.l0c_size
        and (params.bias_dtype is not DType.int32 or 4 * width <= soc.bt_size)
        and _base_k(soc, params, height, width)
        and (not params.on_vector_cores or _ub_rows(soc, width))
    ]


def _rank(
    soc: Chip, params: Params, m: int, batch: int, base_m: int, base_n: int
) -> tuple[float, ...]:
    _, k, n = params.shape
    tiles = batch * ceil_div(m, base_m) * ceil_div(n, base_n)
    multiplying = base_m * base_n // 256 * ceil_div(k, _per_block(params))
    loading = _bytes(params, (min(base_m, m) + base_n) * k) / _LOADED_BYTES
    cycles = max(multiplying, loading) + _TILE_OVERHEAD
    if _l0c_buffers(soc, base_m, base_n) == 1:
        cycles += base_m * base_n / _FIXED_ELEMENTS
    reuse = base_m * base_n / (base_m + base_n)
    return ceil_div(tiles, soc.cube_cores) * cycles, -reuse, -base_n


def _l0c_buffers(soc: Chip, base_m: int, base_n: int) -> int:
    return 2 if 8 * base_m * base_n <= soc.l0c_size else 1


def _l1_k(soc: Chip, params: Params, base_m: int, base_n: int) -> int:
    """The most of k for two buffers of each operand, beside a row of bias and one of words."""
    return (soc.l1_size - 12 * base_n) // (2 * _bytes(params, base_m + base_n))


def _base_k(soc: Chip, params: Params, base_m: int, base_n: int) -> int:
    """The most that leaves L0A and L0B double-buffered; 0 if there is none."""
    unit = _per_block(params)
    room = min(
        soc.l0a_size // (2 * _bytes(params, base_m)),
        soc.l0b_size // (2 * _bytes(params, base_n)),
        _l1_k(soc, params, base_m, base_n),
    )
    base = next((base for base in _BASE_KS if unit <= base <= room), 0)
    return min(base, align_up(params.shape[1], unit))


def _ub_rows(soc: Chip, base_n: int) -> int:
    """An element takes two buffers in, a float32 and two buffers out; a row, also its scale."""
    per_row, per_column = 16 * base_n + 40, 16
    rows = (soc.ub_size - per_column * base_n) // per_row
    return align_down(max(0, min(rows, _MOST_UB_ROWS)), 8)
