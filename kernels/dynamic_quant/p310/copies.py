"""The 310P copies only whole blocks, so a length that ends within one is rounded up."""

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import BLOCK, pitch_of, size_of
from aicore_kernels.dynamic_quant.ports import Window

_LONGEST_GAP = 2**16 - 1


@asc.routine
def copy_in(dst: asc.LocalTensor, src: asc.GlobalTensor, window: Window) -> None:
    _copy(dst, src[window.start :], window, pitch_of(window.length, src.dtype), window.pitch)


@asc.routine
def copy_out(dst: asc.GlobalTensor, src: asc.LocalTensor, window: Window) -> None:
    _copy(dst[window.start :], src, window, window.pitch, pitch_of(window.length, src.dtype))


@asc.routine
def _copy(dst: asc.Tensor, src: asc.Tensor, window: Window, dst_pitch: int, src_pitch: int) -> None:
    blocks = asc.ceil_div(size_of(window.length, src.dtype), BLOCK)
    dst_gap = size_of(dst_pitch, src.dtype) // BLOCK - blocks
    src_gap = size_of(src_pitch, src.dtype) // BLOCK - blocks
    if window.rows > 1 and max(dst_gap, src_gap) <= _LONGEST_GAP:
        asc.data_copy(dst, src, asc.DataCopyParams(window.rows, blocks, src_gap, dst_gap))
        return
    for row in range(window.rows):
        asc.data_copy(dst[row * dst_pitch :], src[row * src_pitch :], asc.DataCopyParams(1, blocks))
