"""The 910B copies exact bytes, and starts each row on a block in UB."""

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant.buffers import (
    Inlet,
    Outlet,
    Window,
    new_buffer,
    new_queue,
    size_of,
)
from aicore_kernels.dynamic_quant.entry import Tensors
from aicore_kernels.dynamic_quant.ordering import hand_over
from aicore_tilings.dynamic_quant import DynamicQuantTilingData


def copy_in(dst: asc.LocalTensor, src: asc.GlobalTensor, window: Window) -> None:
    asc.data_copy_pad(dst, src[window.start :], _bursts(window, src.dtype))


def copy_out(dst: asc.GlobalTensor, src: asc.LocalTensor, window: Window) -> None:
    asc.data_copy_pad(dst[window.start :], src, _bursts(window, src.dtype))


def _bursts(window: Window, dtype: asc.DType) -> asc.DataCopyExtParams:
    """These templates move only rows that are adjacent in GM, so there are no gaps."""
    return asc.DataCopyExtParams(window.rows, size_of(window.length, dtype))


@asc.routine
def new_inlet(
    pipe: asc.TPipe, name: str, source: asc.GlobalTensor, size: int, buffers: int = 1
) -> Inlet:
    return Inlet(source, new_queue(pipe, asc.TPosition.VECIN, name, size, buffers), copy_in)


@asc.routine
def new_outlet(
    pipe: asc.TPipe, name: str, target: asc.GlobalTensor, size: int, buffers: int = 1
) -> Outlet:
    return Outlet(target, new_queue(pipe, asc.TPosition.VECOUT, name, size, buffers), copy_out)


def load_group_ends(pipe: asc.TPipe, gm: Tensors, tiling: DynamicQuantTilingData) -> asc.Tensor:
    """`group_index` in UB, ready for the scalar unit."""
    ends = new_buffer(pipe, "group_index", 4 * tiling.alignGroupNum).get(asc.int32)
    copy_in(ends, gm.group_index, Window(0, tiling.groupNum))
    hand_over(asc.HardEvent.MTE2_S)
    return ends[: tiling.groupNum]
