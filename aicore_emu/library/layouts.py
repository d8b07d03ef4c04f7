"""The scratch and the tilings of Broadcast, Pad, UnPad, Transpose and TransData.

The tilings hold only the shape, which is all that the calls read.
"""

import math
from collections.abc import Sequence

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import Named
from aicore_emu.errors import EmulatorError
from aicore_emu.library.norms import NO_SIZES, padded
from aicore_emu.library.reductions import BLOCK, dimensions
from aicore_emu.library.scratch import Sizes
from aicore_emu.tiling.arithmetic import align_up, ceil_div
from aicore_emu.tiling.norm_structs import ConfusionTransposeTiling, PadTiling, UnPadTiling

SIDE = 16
"""Of a fractal, in elements. It is also C0 and N0."""
PAD_BYTES = 2 * SIDE * BLOCK


class TransposeType(Named):
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND2ND_021 = 13
    TRANSPOSE_ND2ND_102 = 14
    TRANSPOSE_ND2ND_210 = 15


class VolumeFormat(Named):
    """Those of the vendor's `DataFormat` that TransData takes."""

    NCDHW = 5
    NDC1HWC0 = 6
    FRACTAL_Z_3D = 7


def arange_sizes() -> Sizes:
    return NO_SIZES


def broadcast_sizes(
    soc: Chip, src_shape: Sequence[int], dst_shape: Sequence[int], type_size: int
) -> Sizes:
    sources, results = math.prod(src_shape), math.prod(dst_shape)
    # Bytes are stretched as float16.
    widened = 2 * (padded(sources, 2) + padded(results, 2)) if type_size == 1 else 0
    if sources in (1, results):
        return Sizes(widened + BLOCK, widened + BLOCK) if widened else NO_SIZES
    if soc.family is Family.A950:
        return NO_SIZES
    (rows, columns), size = dimensions(dst_shape, 2), max(type_size, 2)
    if dimensions(src_shape, 2)[1] != 1:
        most = least = BLOCK
    elif soc.family is Family.P310:
        most, least = BLOCK + results * size, BLOCK * (1 + ceil_div(columns, 8))
    else:
        ragged_row = align_up(columns * size, BLOCK) if columns * size % BLOCK else 0
        most = align_up(rows, 8) * BLOCK + rows * ragged_row
        least = BLOCK // size * (BLOCK + ragged_row)
    return Sizes(widened + most, widened + least)


def pad_sizes(shape: Sequence[int]) -> Sizes:
    return Sizes(ceil_div(math.prod(dimensions(shape, 2)), SIDE) * PAD_BYTES, PAD_BYTES)


def pad_tiling(shape: Sequence[int], origin_shape: Sequence[int]) -> PadTiling:
    height, width = dimensions(shape, 2)
    return PadTiling(srcHeight=height, srcWidth=width, srcOriWidth=dimensions(origin_shape, 2)[1])


def unpad_sizes(soc: Chip, shape: Sequence[int]) -> Sizes:
    return pad_sizes(shape) if soc.family is Family.P310 else NO_SIZES


def unpad_tiling(shape: Sequence[int]) -> UnPadTiling:
    height, width = dimensions(shape, 2)
    return UnPadTiling(srcHeight=height, srcWidth=width)


def transpose_bytes(kind: TransposeType, type_size: int) -> int:
    """The least."""
    if kind >= TransposeType.TRANSPOSE_ND2ND_ONLY:
        return 0
    return (1 if kind <= TransposeType.TRANSPOSE_NZ2NZ_0213 else 2) * SIDE * SIDE * type_size


def transpose_sizes(shape: Sequence[int], type_size: int, kind: TransposeType) -> Sizes:
    least = transpose_bytes(kind, type_size)
    if kind <= TransposeType.TRANSPOSE_NZ2NZ_0213:
        return Sizes(least * ceil_div(dimensions(shape, 4)[2], SIDE), least)
    return Sizes(least, least)


def transpose_tiling(
    shape: Sequence[int], kind: TransposeType = TransposeType.TRANSPOSE_ND2ND_ONLY
) -> ConfusionTransposeTiling:
    """For NZ the shape is B, N, S, H / N. Each size goes to the field that the vendor gives it."""
    if kind >= TransposeType.TRANSPOSE_ND2ND_ONLY:
        is_matrix = kind == TransposeType.TRANSPOSE_ND2ND_ONLY or (
            kind == TransposeType.TRANSPOSE_ND2ND_021 and len(shape) == 2
        )
        first, second, third = (1, *dimensions(shape, 2)) if is_matrix else dimensions(shape, 3)
        return ConfusionTransposeTiling(param0=first, param1=second, param2=third)
    b, n, s, head = dimensions(shape, 4)
    if kind <= TransposeType.TRANSPOSE_NZ2NZ_0213:
        sizes = {"param3": align_up(head, SIDE), "param4": align_up(s, SIDE)}
    else:
        field = "param7" if kind == TransposeType.TRANSPOSE_NZ2NZ_012_WITH_N else "param6"
        sizes = {"param3": head, field: ceil_div(s, SIDE)}
    return ConfusionTransposeTiling(param1=b, param2=n, **sizes)


def trans_data_bytes(
    src_format: VolumeFormat, dst_format: VolumeFormat, n: int, c: int, d: int, hw: int
) -> int:
    channel, all_n, all_c = 2 * d * align_up(hw, SIDE), align_up(n, SIDE), align_up(c, SIDE)
    if dst_format == VolumeFormat.NDC1HWC0:
        return (all_c + 1) * channel
    if src_format == VolumeFormat.NDC1HWC0:
        return all_c * channel + SIDE * BLOCK
    if dst_format == VolumeFormat.FRACTAL_Z_3D:
        return all_n * all_c * channel + max(c * channel, 2 * d * hw * all_n)
    return all_n * all_c * channel * (1 if all_n == n and all_c == c else 2)


def trans_data_sizes(
    src_shape: Sequence[int],
    dst_shape: Sequence[int],
    src_format: VolumeFormat,
    dst_format: VolumeFormat,
) -> Sizes:
    if (src_format == VolumeFormat.NCDHW) == (dst_format == VolumeFormat.NCDHW):
        raise EmulatorError("TransData goes from or to NCDHW")
    n, c, d, h, w = dimensions(src_shape if src_format == VolumeFormat.NCDHW else dst_shape, 5)
    size = trans_data_bytes(src_format, dst_format, n, c, d, h * w)
    return Sizes(size, size)
