"""The scratch sizes of Concat, Sort and TopK, and TopK's tiling."""

import math
from collections.abc import Sequence

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import Named
from aicore_emu.library.scratch import Sizes
from aicore_emu.library.sort_records import PAIR_BYTES, PROPOSAL_FIELDS
from aicore_emu.tiling.library import TopkTiling


class TopKMode(Named):
    TOPK_NORMAL = 0
    """Each row of the results starts on a block."""
    TOPK_NSMALL = 1
    """For rows of 32 elements. The results are packed."""


def sort_tmp_size(soc: Chip, count: int, type_size: int) -> int:
    """As `GetSortTmpSize`, in bytes: one record for each element."""
    return count * (PROPOSAL_FIELDS * type_size if soc.family == Family.P310 else PAIR_BYTES)


def concat_tmp_size(soc: Chip, count: int, type_size: int) -> int:
    """As `GetConcatTmpSize`, in bytes."""
    return sort_tmp_size(soc, count, type_size) if soc.family == Family.P310 else 0


def configured_sort_sizes(
    shape: Sequence[int],
    type_size: int,
    index_size: int,
    is_reuse_source: bool,
    by_merging: bool,
    has_src_index: bool,
    has_dst_index: bool,
) -> Sizes:
    """As `GetSortMaxMinTmpSize`, which is for the 950's `Sort` with a `SortConfig`."""
    count = math.prod(shape)
    if by_merging:
        return Sizes(count * PAIR_BYTES, count * PAIR_BYTES)
    makes_indices = has_dst_index and not has_src_index
    if type_size == 1:
        each = 5 if makes_indices else 7
    else:
        copied = 0 if is_reuse_source else type_size + has_src_index * index_size
        each = 7 + 4 * makes_indices + copied
    size = -(-count // 32) * 32 * each + 512
    return Sizes(size, size)


def top_k_bytes(
    inner: int, outter: int, is_init_index: bool, is_small: bool, is_largest: bool, on_950: bool
) -> int:
    """The scratch where records are pairs."""
    index = 0 if is_init_index else 4
    if not is_small:
        return inner * (2 * PAIR_BYTES + index)
    if on_950:
        return inner * outter * (PAIR_BYTES + index)
    return inner * outter * (PAIR_BYTES + index + (0 if is_largest else 4)) + 64


def top_k_sizes(
    soc: Chip,
    inner: int,
    outter: int,
    is_init_index: bool,
    mode: TopKMode,
    is_largest: bool,
    type_size: int,
) -> Sizes:
    """As `GetTopKMaxMinTmpSize`."""
    is_small, on_950 = mode == TopKMode.TOPK_NSMALL, soc.family == Family.A950
    if soc.family != Family.P310:
        size = top_k_bytes(inner, outter, is_init_index, is_small, is_largest, on_950)
    elif is_small:
        size = 2 * sort_tmp_size(soc, inner * outter, type_size)
    else:
        size = 2 * sort_tmp_size(soc, inner, type_size) + 4 * inner
    return Sizes(size, size)


def top_k_tiling(
    soc: Chip,
    inner: int,
    outter: int,
    k: int,
    type_size: int,
    is_init_index: bool,
    mode: TopKMode,
    is_largest: bool,
) -> TopkTiling:
    """For `TopKTilingFunc`. `top_k` needs no tiling, so only four sizes are filled in."""
    scratch = top_k_sizes(soc, inner, outter, is_init_index, mode, is_largest, type_size)
    return TopkTiling(
        tmpLocalSize=scratch.min_value // type_size,
        allDataSize=inner * outter,
        kAlignFourBytes=-(-k // 8) * 8,
        kAlignTwoBytes=-(-k // 16) * 16,
    )
