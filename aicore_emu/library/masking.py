"""The scratch of `select` and `drop_out`. The figures are the vendor's.

The functions that end in `_scratch` take plain numbers, so that the calls' compiled bodies can use
them, and give the most and the least in bytes.
"""

import math
from collections.abc import Sequence

from aicore_emu.library.scratch import REPEAT, Sizes
from aicore_emu.tiling.arithmetic import align_up

_SELECTED_AT_A_TIME = 4096


def drop_out_scratch(count: int) -> tuple[int, int]:
    return max(8 * count, 2 * REPEAT), 2 * REPEAT


def _for_selecting(count: int) -> int:
    return max(2 * align_up(count, 32) + 2 * REPEAT, 4 * REPEAT)


def select_scratch(count: int, mask_copy: int) -> tuple[int, int]:
    """`mask_copy` is the bytes of a mask that has longer rows than the source and must be kept."""
    extra = align_up(mask_copy, 32)
    return _for_selecting(count) + extra, _for_selecting(min(count, _SELECTED_AT_A_TIME)) + extra


def drop_out_sizes(shape: Sequence[int]) -> Sizes:
    return Sizes(*drop_out_scratch(math.prod(shape)))


def select_sizes(
    src0_shape: Sequence[int],
    src1_shape: Sequence[int],
    mask_shape: Sequence[int],
    mask_type_size: int,
    is_reuse_mask: bool = True,
) -> Sizes:
    """The source that is a number has the shape `(1,)`."""
    shape = src1_shape if math.prod(src0_shape) == 1 else src0_shape
    is_copied = not is_reuse_mask and mask_shape[-1] not in (1, shape[-1])
    count = math.prod(shape)
    return Sizes(*select_scratch(count, count * mask_type_size if is_copied else 0))
