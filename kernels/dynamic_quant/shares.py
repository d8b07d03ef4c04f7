"""Who does what: a core's share of the work, its loads, and the group that a row belongs to.

A share rule is a function from the tiling and a core's index to that core's `Share`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.spans import Share, Span, core_span
from aicore_tilings.dynamic_quant import DynamicQuantTilingData

ShareRule = Callable[[DynamicQuantTilingData, int], Share]
IDLE = Share(0, 0, 0)


def _rows(tiling: DynamicQuantTilingData, core: int, tail: int, per_load: int) -> Share:
    if core >= tiling.coreNum:
        return IDLE
    rows = core_span(core, tiling.headCoreNum, tiling.rowPerHeadCore, tail)
    return Share(rows.start, rows.count, per_load)


def head_and_tail(tiling: DynamicQuantTilingData, core: int) -> Share:
    """The usual rule: head and tail cores each have their own rows, and their own rows a load."""
    is_head = core < tiling.headCoreNum
    per_load = tiling.multiRowNumHeadCore if is_head else tiling.multiRowNumTailCore
    return _rows(tiling, core, tiling.rowPerTailCore, per_load)


def equal_loads(tiling: DynamicQuantTilingData, core: int) -> Share:
    """Tail cores load as many rows at a time as head cores."""
    return _rows(tiling, core, tiling.rowPerTailCore, tiling.multiRowNumHeadCore)


def single_rows(tiling: DynamicQuantTilingData, core: int) -> Share:
    """For rows that are too long to load whole."""
    return _rows(tiling, core, tiling.rowPerTailCore, 1)


def tail_one_fewer(tiling: DynamicQuantTilingData, core: int) -> Share:
    """Equal loads, and a tail core takes one row fewer than a head core."""
    return _rows(tiling, core, asc.u32(tiling.rowPerHeadCore - 1), tiling.multiRowNumHeadCore)


def row_parts(tiling: DynamicQuantTilingData, core: int) -> Share:
    """Elements of the row `core // headCoreNum`. The row fields describe that row's parts."""
    if core >= tiling.coreNum:
        return IDLE
    place = core % tiling.headCoreNum
    part = core_span(
        place, tiling.multiRowNumHeadCore, tiling.rowPerHeadCore, tiling.rowPerTailCore
    )
    return Share(part.start, part.count, tiling.innerLoopEle)


def channel_blocks(tiling: DynamicQuantTilingData, core: int) -> Share:
    """Per-channel distributes blocks, and loads one at a time."""
    if core >= tiling.coreNum:
        return IDLE
    blocks = core_span(core, tiling.headCoreNum, tiling.blockPerHead, tiling.blockPerTail)
    return Share(blocks.start, blocks.count, 1)


def patches(tiling: DynamicQuantTilingData, core: int) -> Share:
    """The 310P distributes whole patches of rows, and loads one at a time."""
    if core >= tiling.coreNum:
        return IDLE
    own = core_span(core, tiling.numHeadCore, tiling.numHeadTimes, tiling.numTailTimes)
    patch = tiling.numCopyRow
    return Share(own.start * patch, own.count * patch, patch)


def patches_and_rest(tiling: DynamicQuantTilingData, core: int) -> Share:
    """The last core also takes the rows that fill no patch."""
    own = patches(tiling, core)
    rest = tiling.numLastTailRow if core == tiling.coreNum - 1 else 0
    return Share(own.start, own.count + rest, own.per_load)


@dataclass(frozen=True)
class Chunks:
    """A row that is too long for UB: `whole` chunks of `size` elements, and then `tail` more."""

    size: int
    whole: int
    tail: int

    @property
    def count(self) -> int:
        return self.whole + (1 if self.tail else 0)

    def chunk(self, index: int) -> Span:
        return Span(index * self.size, self.size if index < self.whole else self.tail)


def row_chunks(tiling: DynamicQuantTilingData) -> Chunks:
    chunks = Chunks(tiling.innerLoopEle, tiling.innerLoopTimes, tiling.innerLoopTail)
    if chunks.size == 0 or chunks.count == 0:
        raise ValueError("innerLoopEle, innerLoopTimes and innerLoopTail leave a row no elements")
    return chunks


@dataclass(frozen=True)
class Group:
    """An expert group: its row of `smooth_scales`, and the row of x at which it ends."""

    index: int
    end: int

    def advance_to(self, row: int, ends: asc.Tensor) -> "Group":
        """The group of `row`, which is this one or a later. `ends` is `group_index`."""
        index, end = self.index, self.end
        while end <= row:
            index += 1
            end = ends.get_int(index)
        return Group(index, end)


BEFORE_GROUPS = Group(-1, 0)
