"""Choosing the recipe, and cutting x into tiles that suit the host's caches and threads."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from aicore_emu import Case, Family
from aicore_emu.isa.vector_functions.registers import LANES
from aicore_emu.lang import Per
from aicore_emu.runtime.direct.engine import require_own_tiling
from aicore_emu.runtime.direct.loops import address
from aicore_emu.tiling import align_up, ceil_div
from aicore_kernels.dynamic_quant.direct.arithmetic import Recipe
from aicore_kernels.dynamic_quant.direct.tiles import MEASURE, MOST_SLICES, QUANTISE, Job, loop_of
from aicore_tilings.dynamic_quant import STRATEGIES, Params

Arrays = Mapping[str, np.ndarray]

_SLICES = {"pertoken": Per.ROW, "pertensor": Per.TILE, "perchannel": Per.COLUMN}
_SCALE_ON_VECTOR_UNIT = ("b910_double_buffer", "b910_multi_row", "b910_single_row")
# In elements of x.
_IN_L1 = 1 << 13
_IN_L2 = 1 << 18
_AHEAD = 1 << 11
_PARTS_PER_THREAD = 8
_ROWS_PER_PART = 64
"""Each tile merges all the parts of its columns, which stays cheap with so many rows for each."""


def program(case: Case[Params]) -> Callable[[Arrays, int], None]:
    require_own_tiling(case, STRATEGIES)
    params, family = case.params, case.soc.family
    if not math.prod(params.shape):
        return _clear
    reciprocal = family is Family.A2 and case.tiling.template not in _SCALE_ON_VECTOR_UNIT
    recipe = Recipe(
        family,
        params.dtype,
        params.dst_dtype,
        _SLICES[params.mode],
        params.symmetric,
        smooth=params.smooth and family is not Family.P310,
        stores_reciprocal=reciprocal and params.symmetric,
    )
    return partial(_run, recipe, params, case.tiling.fields.get("dstTypeMax", 0.0))


def _clear(tensors: Arrays, threads: int) -> None:
    """An empty x may still have scales, which no kernel writes."""
    for name in tensors.keys() & {"scale", "offset"}:
        tensors[name].fill(0)


def _tile_shape(per: Per, batch: int, m: int, n: int, threads: int) -> tuple[int, int]:
    """Whole slices where they fit the cache, and else a few parts for each thread."""
    parts = _PARTS_PER_THREAD * threads
    if per == Per.COLUMN:
        strips = ceil_div(n, MOST_SLICES)
        width = align_up(ceil_div(n, strips), LANES)
        even = ceil_div(m, ceil_div(parts, batch * strips))
        return min(m, max(even, _IN_L2 // width, math.isqrt(_ROWS_PER_PART * m))), min(n, width)
    if per == Per.ROW and n <= _IN_L2:
        return min(m, max(1, _IN_L1 // n), MOST_SLICES), n
    size = max(_IN_L2, ceil_div(n if per == Per.ROW else m * n, parts))
    return min(m, max(1, size // n)), min(n, align_up(size, LANES))


def _run(recipe: Recipe, params: Params, dst_type_max: float, gm: Arrays, threads: int) -> None:
    per, n = recipe.per, params.row_length
    m = params.shape[-2] if per == Per.COLUMN else params.rows
    batch = params.rows // m
    height, width = _tile_shape(per, batch, m, n, threads)
    bands, strips = ceil_div(m, height), ceil_div(n, width)
    parts = {Per.ROW: strips, Per.COLUMN: bands, Per.TILE: bands * strips}[per]
    extremes = np.empty((2, parts, gm["scale"].size), np.float32) if parts > 1 else None
    ends = None
    if recipe.smooth:
        ends = np.array(gm["group_index"] if params.groups else [params.rows], np.int64)

    if per == Per.COLUMN:
        ahead = n * ceil_div(_AHEAD, width)  # some rows down
    else:  # the next tile arrives while this one is quantised
        ahead = _AHEAD if parts > 1 else height * n
    job = Job(
        *map(address, (gm["x"], gm.get("smooth_scales"), ends, gm["y"], gm["scale"])),
        offset=address(gm.get("offset")),
        extremes=address(extremes),
        m=m,
        n=n,
        height=height,
        width=width,
        bands=bands,
        strips=strips,
        parts=parts,
        slices=gm["scale"].size,
        groups=params.groups or 1,
        ahead=2 * ahead,
        dst_type_max=dst_type_max,
    )
    units = batch * bands * strips
    for job.passes in (MEASURE, QUANTISE) if parts > 1 else (MEASURE | QUANTISE,):
        loop_of(recipe).run(job, units, 2 * height * width, threads, (gm, ends, extremes))
