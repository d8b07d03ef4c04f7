"""Which part of the result each tile is. Cube and vector cores work it out alike."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_tilings.quant_matmul import QuantMatmulTilingData as Tiling
from aicore_tilings.quant_matmul.structs import BATCH_DIMS


@dataclass(frozen=True)
class Tile:
    top: int
    left: int
    rows: int
    columns: int
    x1_matrix: int
    x2_matrix: int
    y_start: int
    bias_start: int


def tile_count(tiling: Tiling) -> int:
    down, across = asc.ceil_div(tiling.m, tiling.baseM), asc.ceil_div(tiling.n, tiling.baseN)
    return tiling.batch * down * across


def tile_at(tiling: Tiling, index: int) -> Tile:
    m, n, base_m, base_n = tiling.m, tiling.n, tiling.baseM, tiling.baseN
    down, across, band = asc.ceil_div(m, base_m), asc.ceil_div(n, base_n), tiling.bandTiles
    matrix, within = index // (down * across), index % (down * across)
    first, place = within // (band * across) * band, within % (band * across)
    height = min(band, down - first)
    top, left = (first + place % height) * base_m, place // height * base_n

    x1_matrix, x2_matrix, rest, dim = 0, 0, matrix, BATCH_DIMS - 1
    while rest:
        size = tiling.batchDims[dim]
        x1_matrix += rest % size * tiling.x1Strides[dim]
        x2_matrix += rest % size * tiling.x2Strides[dim]
        rest, dim = rest // size, dim - 1
    return Tile(
        top,
        left,
        min(base_m, m - top),
        min(base_n, n - left),
        x1_matrix,
        x2_matrix,
        (matrix * m + top) * n + left,
        (matrix * n if tiling.isBatchBias else 0) + left,
    )
