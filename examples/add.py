"""Vector add with double buffering: a tiling struct, a strategy, a kernel and an operator.

python examples/add.py
aicore-emu run examples/add.py --shape 1000003
aicore-emu tile examples/add.py --shape 1000003 --dtype float32
"""

import math
from dataclasses import dataclass

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import TilingData, align_down, align_up, ceil_div, uint32, uint64

BUFFERS = 2  # while one tile is added, the next comes in and the last goes out


@dataclass(frozen=True)
class Params:
    shape: tuple[int, ...]
    dtype: ae.DType = ae.DType.float16


class AddTiling(TilingData):
    totalLength: uint64
    coreLength: uint64  # the last core takes what is left
    tileLength: uint32


def even_split(soc: ae.Chip, params: Params) -> ae.Tiling:
    length, size = math.prod(params.shape), params.dtype.sizeof()
    per_core = align_up(max(1, ceil_div(length, soc.cores)), 32 // size)
    tile_bytes = align_down(soc.ub_size // (3 * BUFFERS), 32)
    data = AddTiling(
        totalLength=length, coreLength=per_core, tileLength=min(per_core, tile_bytes // size)
    )
    return ae.Tiling(data, block_dim=max(1, ceil_div(length, per_core)))


@asc.kernel
def add_kernel(x: asc.Tensor, y: asc.Tensor, z: asc.Tensor, tiling: AddTiling) -> None:
    first = asc.get_block_idx() * tiling.coreLength
    stop = min(first + tiling.coreLength, tiling.totalLength)
    tile_bytes = tiling.tileLength * x.dtype.sizeof()

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, BUFFERS)
    y_queue = asc.TQue(asc.TPosition.VECIN, BUFFERS)
    z_queue = asc.TQue(asc.TPosition.VECOUT, BUFFERS)
    pipe.init_buffer(x_queue, BUFFERS, tile_bytes)
    pipe.init_buffer(y_queue, BUFFERS, tile_bytes)
    pipe.init_buffer(z_queue, BUFFERS, tile_bytes)

    for start in range(first, stop, tiling.tileLength):
        count = min(tiling.tileLength, stop - start)
        copy_in(x_queue, x[start:], count)
        copy_in(y_queue, y[start:], count)

        x_tile, y_tile = x_queue.deque(x.dtype), y_queue.deque(y.dtype)
        z_tile = z_queue.alloc_tensor(z.dtype)
        asc.add(z_tile, x_tile, y_tile, count)
        z_queue.enque(z_tile)
        x_queue.free_tensor(x_tile)
        y_queue.free_tensor(y_tile)

        copy_out(z[start:], z_queue, count)


def copy_in(queue: asc.TQue, source: asc.Tensor, count: int) -> None:
    tile = queue.alloc_tensor(source.dtype)
    asc.data_copy_pad(tile, source, asc.DataCopyExtParams(1, count * tile.dtype.sizeof()))
    queue.enque(tile)


def copy_out(target: asc.Tensor, queue: asc.TQue, count: int) -> None:
    tile = queue.deque(target.dtype)
    asc.data_copy_pad(target, tile, asc.DataCopyExtParams(1, count * tile.dtype.sizeof()))
    queue.free_tensor(tile)


add = ae.Operator(
    name="add",
    summary="z = x + y",
    params=Params,
    inputs=("x", "y"),
    outputs=("z",),
    tensors=lambda soc, params: dict.fromkeys("xyz", ae.TensorSpec(params.shape, params.dtype)),
    strategies={"even_split": even_split},
    kernel=add_kernel,
    reference=lambda case, inputs: {"z": inputs["x"] + inputs["y"]},
)

if __name__ == "__main__":
    x, y = np.random.default_rng(0).standard_normal((2, 2_000_003), np.float32)
    result = ae.run(add, {"x": x, "y": y})
    np.testing.assert_array_equal(result.outputs["z"], x + y)
    print(f"z = x + y on {result.tiling.block_dim} cores, with {dict(result.tiling.fields)}")
