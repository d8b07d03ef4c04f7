"""The vendor's tiling for the 310P. It starts every core, however few rows there are."""

from aicore_emu.chips import Chip
from aicore_emu.tiling import Tiling, align_down, align_up, ceil_div
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.rows import cut_row, too_small
from aicore_tilings.dynamic_quant.templates import key_for, make_tiling

CHUNK = 4096
SCALES_PER_BLOCK = 8  # this chip copies whole blocks only, so rows go in eights


def tile(soc: Chip, params: Params) -> Tiling:
    length = params.row_length
    if length > CHUNK:
        patch, chunks = SCALES_PER_BLOCK, cut_row(soc, length, CHUNK)
    else:
        even_share = align_up(max(1, ceil_div(params.rows, soc.cores)), SCALES_PER_BLOCK)
        patch, chunks = min(_most_rows(soc, length), even_share), {}
    return tile_patches(soc, params, soc.cores, patch, chunks)


def tile_patches(
    soc: Chip, params: Params, cores: int, patch: int, chunks: dict[str, int]
) -> Tiling:
    length = params.row_length
    patches, rows_left = divmod(params.rows, patch)
    tail_patches, head_cores = divmod(patches, cores)
    template = "p310_large" if chunks else "p310_unaligned" if rows_left else "p310_aligned"
    return make_tiling(
        soc,
        key_for(template, params),
        coreNum=cores,
        sizeH=length,
        sizeX=length,
        sizeZOut=length,
        sizeCopyRow=patch,
        numCopyRow=patch,
        numHeadCore=head_cores,
        numTailCore=max(0, patch - head_cores),
        numHeadTimes=tail_patches + 1,
        numTailTimes=tail_patches,
        numLastTailRow=rows_left,
        alignType=template != "p310_aligned",
        **chunks,
    )


def _most_rows(soc: Chip, length: int) -> int:
    fit = (soc.ub_size - 10240 - 2 * length) // (5 * length)
    if fit < SCALES_PER_BLOCK:
        raise too_small(soc, f"{SCALES_PER_BLOCK} rows of {length}")
    tuned = align_down(213 - 2 * length // 7, SCALES_PER_BLOCK)
    if length >= 512 and fit > 64:
        return 64
    if length >= 64 and 8 < tuned < fit:
        return tuned
    if length < 64 and fit > 192:
        return 192
    return align_down(fit, SCALES_PER_BLOCK)
