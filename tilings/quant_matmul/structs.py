"""The quantised matmul's tiling struct."""

from typing import Annotated

from aicore_emu.tiling import Array, TilingData, int64, uint32

CUBE_KEY, MIXED_KEY = 0, 1
BATCH_DIMS = 4
SLOTS = 2
"""Tiles of int32 that each cube core of the mixed kernel has in the workspace."""


class QuantMatmulTilingData(TilingData):
    """Core c takes tiles c, c + usedCoreNum, and so on, of baseM by baseN.

    Within a matrix, tiles are counted in bands of `bandTiles` rows of tiles, and down each column
    of a band first. L0 takes `baseK` of k at a time, and L1 `stepK` times as much.
    """

    m: int64
    n: uint32
    k: uint32
    batch: int64
    batchDims: Annotated[Array[int64], BATCH_DIMS]
    x1Strides: Annotated[Array[int64], BATCH_DIMS]
    """In matrices; 0 where the dim is broadcast."""
    x2Strides: Annotated[Array[int64], BATCH_DIMS]
    usedCoreNum: uint32
    baseM: uint32
    baseN: uint32
    baseK: uint32
    stepK: uint32
    dbL0C: uint32
    bandTiles: uint32
    ubRows: uint32
    """Rows of a tile that a vector core takes at a time."""
    isWeightNz: uint32
    isPerTensor: uint32
    isBatchBias: uint32
