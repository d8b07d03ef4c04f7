"""The entry that the 910B's and the 310P's templates have in common."""

from collections.abc import Callable
from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant.shares import Share, ShareRule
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

    @property
    def symmetric(self) -> bool:
        return not self.offset


Body = Callable[[Tensors, DynamicQuantTilingData, Share], None]


def template(name: str, share: ShareRule, body: Body) -> asc.Kernel:
    """A kernel in which each core finds its rows by `share`, and runs `body` if it has any."""

    def entry(
        x: asc.GlobalTensor,
        smooth_scales: asc.GlobalTensor,
        group_index: asc.GlobalTensor,
        y: asc.GlobalTensor,
        scale: asc.GlobalTensor,
        offset: asc.GlobalTensor,
        tiling: DynamicQuantTilingData,
    ) -> None:
        own = share(tiling, asc.get_block_idx())
        if own.loads:
            body(Tensors(x, smooth_scales, group_index, y, scale, offset), tiling, own)

    entry.__name__ = name
    return asc.kernel(auto_sync=False)(entry)


@asc.routine
def row_length(field: int) -> int:
    if field == 0:
        raise ValueError("the tiling gives this core rows, but a row length of 0")
    return field
