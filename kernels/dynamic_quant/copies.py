"""The 910B and the 950 copy exact bytes."""

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import new_buffer, size_of
from aicore_kernels.common.ordering import hand_over
from aicore_kernels.dynamic_quant.ports import Layout, Window


@asc.routine
def copy_in(dst: asc.LocalTensor, src: asc.GlobalTensor, window: Window) -> None:
    length, gap = _in_bytes(window, src.dtype)
    bursts = asc.DataCopyExtParams(window.rows, length, src_stride=gap)
    asc.data_copy_pad(dst, src[window.start :], bursts)


@asc.routine
def copy_out(dst: asc.GlobalTensor, src: asc.LocalTensor, window: Window) -> None:
    length, gap = _in_bytes(window, src.dtype)
    bursts = asc.DataCopyExtParams(window.rows, length, dst_stride=gap)
    asc.data_copy_pad(dst[window.start :], src, bursts)


def _in_bytes(window: Window, dtype: asc.DType) -> tuple[int, int]:
    """A run, and the gap between two."""
    gap = window.pitch - window.length if window.rows > 1 else 0
    return size_of(window.length, dtype), size_of(gap, dtype)


@asc.routine
def new_layout(depth: int, asymmetric: bool) -> Layout:
    return Layout(asc.TPipe(), depth, asymmetric, copy_in, copy_out)


def load_group_ends(pipe: asc.TPipe, ends: asc.GlobalTensor, groups: int, room: int) -> asc.Tensor:
    """`group_index` in a buffer of `room` entries, ready for the scalar unit."""
    local = new_buffer(pipe, "group_index", 4 * room).get(asc.int32)
    copy_in(local, ends, Window(0, groups))
    hand_over(asc.HardEvent.MTE2_S)
    return local[:groups]
