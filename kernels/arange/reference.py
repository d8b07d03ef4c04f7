"""Arange in plain NumPy, with each strategy's roundings."""

from collections.abc import Iterator

import ml_dtypes
import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import Tiling, ceil_div
from aicore_kernels.common.saturation import saturate
from aicore_tilings.arange import (
    ArangeFormerTailTilingData,
    ArangeTilingData,
    Params,
    RangeTilingDataFloat,
    RangeTilingDataInt,
)

CHUNK_ELEMENTS = 1 << 17


def reference(params: Params, tiling: Tiling, fused: bool = False) -> dict[str, np.ndarray]:
    """`out`. The tiling says where cores and tiles begin, since the roundings depend on that.

    The length and the scalars come from `params`, so a tiling that has those wrong does not match.
    `fused` says that the chip's Axpy rounds only once.
    """
    out = np.empty(params.length, params.out_dtype.storage)
    data = tiling.data
    with np.errstate(all="ignore"):
        match data:
            case ArangeTilingData():
                start, step = map(_widen, params.scalars())
                _accumulate(out, start, step, data.unitNum)
            case ArangeFormerTailTilingData() if params.out_dtype is not DType.int32:
                start, step = map(_widen, params.scalars())
                # Assumed: ArithProgression, which fills a core's first tile, rounds as above.
                for first, share in _former_tail_shares(out, data):
                    _accumulate(share, start + np.float32(first) * step, step, data.unitNum)
            case RangeTilingDataFloat():
                _multiply(out, params, data, fused)
            case ArangeFormerTailTilingData() | RangeTilingDataInt():
                starts, steps = params.scalars()
                for part, index in chunks(out):
                    part[:] = starts + index * steps  # wraps, as the chip's integers do
            case _:
                raise EmulatorError(f"Arange has no reference for a {data.layout.name}")
    if params.saturate:
        saturate(out)
    return {"out": out}


def chunks(out: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Views of `out`, each with the indices of its elements."""
    for first in range(0, out.size, CHUNK_ELEMENTS):
        part = out[first : first + CHUNK_ELEMENTS]
        yield part, np.arange(first, first + part.size)


def _former_tail_shares(
    out: np.ndarray, data: ArangeFormerTailTilingData
) -> Iterator[tuple[int, np.ndarray]]:
    first = core = 0
    while first < out.size:
        length = data.formerLength if core < data.formerNum else data.tailLength
        if length < 1 or core >= data.coreNum - 1:
            length = out.size
        yield first, out[first : first + length]
        first, core = first + length, core + 1


def _accumulate(out: np.ndarray, start: np.float32, step: np.float32, unit: int) -> None:
    """Each tile is the first one plus an offset, which grows by addition in float32."""
    unit = max(1, unit)
    growth = np.full(ceil_div(out.size, unit), np.float32(unit) * step)
    growth[:1] = 0
    offsets = np.add.accumulate(growth)
    for part, index in chunks(out):
        tile, within = np.divmod(index, unit)
        values = (start + step * within.astype(np.float32)) + offsets[tile]
        part[:] = _round_ties_away(values, out.dtype)


def _multiply(out: np.ndarray, params: Params, data: RangeTilingDataFloat, fused: bool) -> None:
    """Nothing accumulates: an element's index is a float32 sum, which is then scaled."""
    start, step = params.scalars(DType.float32)
    share = max(1, data.numOfPerCore)
    last_core_starts = (data.usedCoreNum - 1) * share
    for part, index in chunks(out):
        unit = np.where(index < last_core_starts, data.perOfPerCore, data.perOfTailCore)
        within = index % share % np.maximum(unit, 1)
        position = within.astype(np.float32) + (index - within).astype(np.float32)
        part[:] = _fused_sum(start, position, step) if fused else start + position * step


def _fused_sum(start: np.ndarray, position: np.ndarray, step: np.ndarray) -> np.ndarray:
    """`start + position * step`, rounded once to float32."""
    product = position.astype(np.float64) * step  # exact
    total = product + start
    taken = total - product
    lost = (product - (total - taken)) + (start - taken)
    # An inexact float64 sum is made odd, so that it cannot pass for a float32 tie.
    nudge = (lost != 0) & np.isfinite(total) & (total.view(np.int64) & 1 == 0)
    return np.where(nudge, np.nextafter(total, np.copysign(np.inf, lost)), total).astype(np.float32)


def _widen(scalar: np.ndarray) -> np.float32:
    """To float32. An integer rounds its ties away from zero."""
    if scalar.dtype.kind not in "iu":
        return np.float32(scalar[0])
    value = int(scalar[0])
    grain = 1 << max(0, abs(value).bit_length() - 24)
    magnitude = (abs(value) + grain // 2) // grain * grain
    return np.float32(-magnitude if value < 0 else magnitude)


def _round_ties_away(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype == np.float32:
        return values
    wide = values.astype(np.float64)
    if dtype.kind in "iu":
        # Integer scalars give whole values, so only saturation is left to do.
        limits = np.iinfo(dtype)
        too_large = wide >= float(limits.max)
        inside = np.where(too_large, 0, np.maximum(wide, limits.min)).astype(dtype)
        return np.where(too_large, limits.max, inside)
    info = ml_dtypes.finfo(dtype)
    grain = np.ldexp(1.0, np.maximum(np.frexp(wide)[1] - 1, info.minexp) - info.nmant)
    return np.copysign(np.floor(np.abs(wide) / grain + 0.5) * grain, wide).astype(dtype)
