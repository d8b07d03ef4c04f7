"""The entry that the templates have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import aicore_emu.lang as asc
from aicore_kernels.common.spans import Share
from aicore_kernels.dynamic_quant.ports import Pair
from aicore_kernels.dynamic_quant.shares import ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingData


@dataclass(frozen=True)
class Tensors:
    """The operator's tensors in GM. One that was not given is false."""

    x: asc.GlobalTensor
    smooth_scales: asc.GlobalTensor
    group_index: asc.GlobalTensor
    y: asc.GlobalTensor
    scale: asc.GlobalTensor
    offset: asc.GlobalTensor
    workspace: asc.GlobalTensor

    @property
    def symmetric(self) -> bool:
        return not self.offset

    @property
    def scales(self) -> Pair:
        return Pair(self.scale, self.offset)

    def shared_extremes(self, count: int) -> Pair:
        """The workspace holds `count` maxima, and then as many minima."""
        floats = self.workspace.reinterpret_cast(asc.float32)
        return Pair(floats[:count], floats[count:])


Body = Callable[[Tensors, Any, Share], None]
"""What a core does with its share. The second argument is the chip's tiling struct."""


def template(name: str, share: ShareRule, body: Body, cores_meet: bool = False) -> asc.Kernel:
    """A kernel in which each core finds its work by `share`, and runs `body` if it has any.

    Where the cores meet, those without work run it too, since the others wait for them.
    """

    def entry(
        x: asc.GlobalTensor,
        smooth_scales: asc.GlobalTensor,
        group_index: asc.GlobalTensor,
        y: asc.GlobalTensor,
        scale: asc.GlobalTensor,
        offset: asc.GlobalTensor,
        workspace: asc.GlobalTensor,
        tiling: DynamicQuantTilingData,
    ) -> None:
        own = share(tiling, asc.get_block_idx())
        if own.loads or cores_meet:
            body(Tensors(x, smooth_scales, group_index, y, scale, offset, workspace), tiling, own)

    entry.__name__ = name
    return asc.kernel(auto_sync=False)(entry)


@asc.routine
def row_length(field: int) -> int:
    if field == 0:
        raise ValueError("the tiling gives this core rows, but a row length of 0")
    return field
