"""Cutting a matrix into tiles that fit L0C, and sharing them among the cube cores."""

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, TilingData, align_down, align_up, ceil_div, int64, uint32
from aicore_tilings.fixpipe_dequant.params import Params, check_support

TEMPLATES = {0: "dequant_to_l1"}
_WIDEST = 1024
_WIDEST_MERGED = 256
"""Past this the vendor's Fixpipe misplaces 8-bit strips."""


class FixpipeDequantTilingData(TilingData):
    """Tiles are counted along rows. Cores take consecutive ones, head cores first."""

    m: int64
    n: int64
    tilesPerHeadCore: int64
    tilesPerTailCore: int64
    headCoreNum: uint32
    tileM: uint32
    tileN: uint32
    isPerColumn: uint32
    relu: uint32


def tiles(soc: Chip, params: Params) -> Tiling:
    """Wide tiles, so that each row of one is a long run in GM."""
    check_support(soc)
    m, n = params.shape
    if n >= 2**31:
        raise EmulatorError(f"N = {n} is too long: a row's stride has 31 bits")
    merged = params.out_dtype is not DType.float16  # two strips of 8-bit results make one
    # A column takes 16 rows of int32 in L0C, and of float16 and its word in L1.
    room = align_down(min(soc.l0c_size // 64, soc.l1_size // 40), 32)
    if not room:
        raise EmulatorError("L0C or L1 is too small for a tile of 16 by 32")
    widest = min(_WIDEST_MERGED if merged else _WIDEST, room)
    across = max(1, ceil_div(n, widest))
    tile_n = align_up(max(1, ceil_div(n, across)), 32 if merged else 16)
    tallest = align_down(min(soc.l0c_size // (4 * tile_n), (soc.l1_size // tile_n - 8) // 2), 16)
    rows_to_fill_chip = ceil_div(m, ceil_div(soc.cube_cores, across))
    tile_m = min(tallest, align_up(max(1, rows_to_fill_chip), 16), 2048)
    count = ceil_div(m, tile_m) * ceil_div(n, tile_n)
    cores = max(1, min(soc.cube_cores, count))
    data = FixpipeDequantTilingData(
        m=m,
        n=n,
        tilesPerHeadCore=ceil_div(count, cores),
        tilesPerTailCore=count // cores,
        headCoreNum=count % cores,
        tileM=tile_m,
        tileN=tile_n,
        isPerColumn=int(params.mode.per_column),
        relu=int(params.relu),
    )
    return Tiling(data, block_dim=cores, templates=TEMPLATES)
