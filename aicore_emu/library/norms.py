"""The scratch of the normalisations. The calls themselves use the `_bytes` functions.

A call works in planes of float32, each of which holds the rows that it takes at a time.
"""

from collections.abc import Sequence

from aicore_emu.chips import Chip, Family
from aicore_emu.library.reductions import BLOCK, dimensions, power_below
from aicore_emu.library.scratch import REPEAT, Sizes
from aicore_emu.tiling.arithmetic import align_up, ceil_div

FLOATS_IN_BLOCK, FLOATS_IN_REPEAT = BLOCK // 4, REPEAT // 4
NO_SIZES = Sizes(0, 0)
"""Also stands for the `false` of a vendor's function, where a shape is no basic block."""


def padded(length: int, type_size: int) -> int:
    """Elements, up to whole blocks."""
    return align_up(length, BLOCK // type_size)


def is_basic(rows: int, length: int) -> bool:
    """Whether a matrix may be passed with `isBasicBlock`."""
    return rows % 8 == 0 and length % FLOATS_IN_REPEAT == 0


def rmsnorm_bytes(rows: int, length: int, type_size: int) -> int:
    """To take so many rows at a time."""
    return 4 * (4 // type_size * rows * length + align_up(rows, FLOATS_IN_BLOCK))


def rmsnorm_sizes(shape: Sequence[int], type_size: int, is_basic_block: bool = False) -> Sizes:
    b, s, h = dimensions(shape, 3)
    if is_basic_block and not (is_basic(b * s, h) and h < 2048):
        return NO_SIZES
    most = 4 * (4 // type_size * b * s * h + padded(b * s, type_size))
    return Sizes(most, rmsnorm_bytes(1, h, type_size))


def plane_count(type_size: int, reuse: bool) -> int:
    return 2 if reuse and type_size == 4 else 3


def moments_bytes(planes: int, elements: int, moments: int) -> int:
    """Planes of so many elements, and room for all the means and variances."""
    return 4 * (planes * padded(elements, 4) + 2 * padded(moments, 4))


def layernorm_sizes(shape: Sequence[int], type_size: int, is_reuse_source: bool = False) -> Sizes:
    """The shape is B, S, H, and then any H before padding."""
    b, s, h = dimensions(shape[:3], 3)
    planes = plane_count(type_size, is_reuse_source)
    return Sizes(moments_bytes(planes, b * s * h, b * s), moments_bytes(planes, h, b * s))


def deepnorm_sizes(
    shape: Sequence[int],
    type_size: int,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
) -> Sizes:
    b, s, h = dimensions(shape, 3)
    if is_basic_block and not is_basic(b * s, h):
        return NO_SIZES
    return layernorm_sizes(shape, type_size, is_reuse_source)


def groupnorm_sizes(
    shape: Sequence[int], type_size: int, is_reuse_source: bool, groups: int
) -> Sizes:
    n, c, h, w = dimensions(shape, 4)
    group = c // groups * padded(h * w, type_size)
    return layernorm_sizes((n, groups, group), type_size, is_reuse_source)


def batchnorm_sizes(
    shape: Sequence[int], origin_shape: Sequence[int], type_size: int, is_basic_block: bool = False
) -> Sizes:
    batch, (_, s, h) = dimensions(origin_shape, 3)[0], dimensions(shape, 3)
    if is_basic_block and not is_basic(batch, s * h):
        return NO_SIZES
    strip = FLOATS_IN_REPEAT if is_basic_block else BLOCK // type_size
    return Sizes(moments_bytes(3, batch * s * h, s * h), moments_bytes(3, batch * strip, s * h))


def normalize_bytes(rows: int, pitch: int, weight_size: int, on_950: bool) -> int:
    """The least."""
    return 0 if on_950 else 4 * max(padded(rows, 4), 8 // weight_size * pitch)


def normalize_sizes(soc: Chip, shape: Sequence[int], weight_size: int, type_size: int) -> Sizes:
    """`weight_size` is that of gamma's and beta's elements."""
    if soc.family is Family.A950:
        return NO_SIZES
    rows, length = dimensions(shape, 2)
    pitch = padded(length, type_size)
    return Sizes(
        8 * pitch * (padded(rows, 4) + 1), normalize_bytes(rows, pitch, weight_size, False)
    )


def layernorm_rstd_bytes(rows: int, pitch: int, type_size: int, on_950: bool) -> int:
    """The least."""
    if on_950:
        return 4 * (align_up(ceil_div(pitch, FLOATS_IN_REPEAT), 2 * FLOATS_IN_REPEAT) + rows)
    return 4 * padded(rows, 4) + normalize_bytes(rows, pitch, type_size, False)


def layernorm_rstd_sizes(
    soc: Chip, shape: Sequence[int], type_size: int, is_compute_rstd: bool = True
) -> Sizes:
    rows, length = dimensions(shape, 2)
    least = layernorm_rstd_bytes(
        rows, padded(length, type_size), type_size, soc.family is Family.A950
    )
    if soc.family is Family.A950:
        least += 0 if is_compute_rstd else 4 * rows
        return Sizes(least, least)
    most = normalize_sizes(soc, shape, type_size, type_size).max_value
    return Sizes(most + 4 * padded(rows, 4), least)


def grad_plane_count(type_size: int, reuse: bool) -> int:
    return 9 if type_size == 2 else 4 if reuse else 6


def layernorm_grad_bytes(rows: int, length: int, type_size: int, reuse: bool, on_950: bool) -> int:
    """To take so many rows at a time."""
    if on_950:
        return 0 if reuse and type_size == 4 else 8 * padded(length, 4)
    return grad_plane_count(type_size, reuse) * rows * length * type_size


def layernorm_grad_sizes(
    soc: Chip, shape: Sequence[int], type_size: int, is_reuse_source: bool = False
) -> Sizes:
    b, s, h = dimensions(shape[:3], 3)
    most, least = (
        layernorm_grad_bytes(rows, h, type_size, is_reuse_source, soc.family is Family.A950)
        for rows in (max(b * s, h), min(b * s, h))
    )
    return Sizes(most, least)


def layernorm_grad_beta_sizes(shape: Sequence[int], type_size: int) -> Sizes:
    b, s, h = dimensions(shape[:3], 3)
    row = 32 // type_size * h
    return Sizes(b * s * row, row)


def welford_update_bytes(count: int, type_size: int, reuse: bool, on_950: bool) -> int:
    """To take so many elements at a time."""
    planes = 0 if on_950 else 3 if type_size == 2 else 1 if reuse else 2
    return planes * align_up(4 * count, REPEAT)


def welford_update_sizes(
    soc: Chip, shape: Sequence[int], type_size: int, is_reuse_source: bool = False
) -> Sizes:
    rows, length = dimensions(shape, 2)
    most, least = (
        welford_update_bytes(count, type_size, is_reuse_source, soc.family is Family.A950)
        for count in (rows * length, 1)
    )
    return Sizes(most, least)


def welford_finalize_bytes(length: int, on_950: bool) -> int:
    """The least."""
    if on_950:
        partials = power_below(length + 1) // FLOATS_IN_REPEAT
        return 4 * (length + align_up(partials, 2 * FLOATS_IN_REPEAT))
    return 4 * REPEAT


def welford_finalize_sizes(soc: Chip, shape: Sequence[int]) -> Sizes:
    on_950, length = soc.family is Family.A950, shape[-1]
    least = welford_finalize_bytes(length, on_950)
    return Sizes(least if on_950 else max(least, 2 * REPEAT + 8 * length), least)
