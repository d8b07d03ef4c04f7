"""Per-token int8 quantisation in the 950's registers. register_quant.cpp is its twin.

python examples/register_quant.py
"""

from typing import Any

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import reg

LANES = 64  # of float32, in one register
TILE = 16384  # elements, and so the longest row


def load_as_float(
    values: reg.RegTensor, halves: reg.RegTensor, x: asc.Tensor, mask: reg.MaskReg
) -> None:
    """Each float16 lands in the low half of a lane of 32 bits."""
    reg.load_align(halves, x, reg.LoadDist.DIST_UNPACK_B16)
    reg.cast(values, halves, mask)


@reg.vector_function
def quantise(y: asc.Tensor, scale: asc.Tensor, x: asc.Tensor, rows: int, columns: int) -> None:
    values, peak = reg.RegTensor(asc.float32), reg.RegTensor(asc.float32)
    factor, top = reg.RegTensor(asc.float32), reg.RegTensor(asc.float32)
    halves, shorts = reg.RegTensor(asc.float16), reg.RegTensor(asc.int16)
    result, mask, everything = reg.RegTensor(asc.int8), reg.MaskReg(), reg.MaskReg()
    reg.create_mask(everything, asc.float32)
    reg.duplicate(top, 127)
    for row in range(rows):
        source, target = x[row * asc.align_up(columns, 16) :], y[row * asc.align_up(columns, 32) :]
        reg.duplicate(peak, 0)
        left = columns
        for start in range(0, columns, LANES):
            left = reg.update_mask(mask, asc.float32, left)
            load_as_float(values, halves, source[start:], mask)
            reg.abs(values, values, mask)
            reg.max(peak, peak, values, everything)
        reg.reduce(peak, peak, everything, reg.ReduceType.MAX)
        reg.duplicate(peak, peak, everything)
        reg.div(factor, top, peak, everything)
        reg.div(peak, peak, top, everything)
        reg.store_align(scale[row:], peak, everything, reg.StoreDist.DIST_FIRST_ELEMENT_B32)

        left = columns
        for start in range(0, columns, LANES):
            left = reg.update_mask(mask, asc.float32, left)
            load_as_float(values, halves, source[start:], mask)
            reg.mul(values, values, factor, mask)
            # No one cast leads from float32 to int8.
            reg.cast(shorts, values, mask, asc.RoundMode.CAST_RINT, sat_mode=reg.SatMode.SAT)
            reg.cast(halves, shorts, mask, asc.RoundMode.CAST_RINT)
            reg.cast(result, halves, mask, asc.RoundMode.CAST_TRUNC, sat_mode=reg.SatMode.SAT)
            reg.store_align(target[start:], result, mask, reg.StoreDist.DIST_PACK4_B32)


@asc.kernel
def register_quant(
    x: asc.Tensor, y: asc.Tensor, scale: asc.Tensor, rows: int, columns: int
) -> None:
    share, tile_rows = asc.ceil_div(rows, asc.get_block_num()), TILE // asc.align_up(columns, 32)
    first = asc.get_block_idx() * share
    stop = min(first + share, rows)
    pipe, x_queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2)
    y_queue, scale_queue = asc.TQue(asc.TPosition.VECOUT, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(x_queue, 2, 2 * TILE)
    pipe.init_buffer(y_queue, 2, TILE)
    pipe.init_buffer(scale_queue, 2, 4 * tile_rows)

    for row in range(first, stop, tile_rows):
        count, x_tile = min(tile_rows, stop - row), x_queue.alloc_tensor(asc.float16)
        asc.data_copy_pad(x_tile, x[row * columns :], asc.DataCopyExtParams(count, 2 * columns))
        x_queue.enque(x_tile)

        x_tile = x_queue.deque(asc.float16)
        y_tile, scale_tile = y_queue.alloc_tensor(asc.int8), scale_queue.alloc_tensor(asc.float32)
        quantise(y_tile, scale_tile, x_tile, count, columns)
        x_queue.free_tensor(x_tile)
        y_queue.enque(y_tile)
        scale_queue.enque(scale_tile)

        y_tile, scale_tile = y_queue.deque(asc.int8), scale_queue.deque(asc.float32)
        asc.data_copy_pad(y[row * columns :], y_tile, asc.DataCopyExtParams(count, columns))
        asc.data_copy_pad(scale[row:], scale_tile, asc.DataCopyExtParams(1, 4 * count))
        y_queue.free_tensor(y_tile)
        scale_queue.free_tensor(scale_tile)


def run(kernel: Any, x: np.ndarray, **options: Any) -> tuple[Any, dict[str, np.ndarray]]:
    """The launch, and its outputs by name. `x` is float16, with at most TILE columns."""
    y, scale = np.empty(x.shape, np.int8), np.empty(len(x), np.float32)
    arguments = [x, y, scale, *x.shape]
    launch = ae.launch(kernel, arguments, block_dim=min(len(x), 56), soc="Ascend950", **options)
    return launch, {"y": y, "scale": scale}


if __name__ == "__main__":
    x = np.random.default_rng(0).standard_normal((300, 1000)).astype(np.float16)
    _, outputs = run(register_quant, x, checks="full")
    error = np.abs(outputs["y"] - x / outputs["scale"][:, None]).max()
    print(f"the largest error is {error:.3f} of a step")
