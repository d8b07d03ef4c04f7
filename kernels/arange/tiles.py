"""A core's tiles, and the copy of each from UB to GM."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import new_buffer, new_queue, pitch_of, size_of
from aicore_kernels.common.ordering import barrier


@dataclass(frozen=True)
class Tiles:
    """`count` tiles of `size` elements from element `first`, except that the last has `last`."""

    first: int
    size: int
    count: int
    last: int

    def start(self, tile: int) -> int:
        return self.first + tile * self.size

    def length(self, tile: int) -> int:
        return self.last if tile == self.count - 1 else self.size


@dataclass(frozen=True)
class Output:
    """`out`, behind a double buffer."""

    target: asc.GlobalTensor
    queue: asc.TQue
    whole_blocks: bool
    """The chip has no data_copy_pad, so the last copy runs on to the end of its block."""

    def padded(self, length: int) -> int:
        """How many elements the copy of a tile of this length takes."""
        return pitch_of(length, self.target.dtype) if self.whole_blocks else length

    def alloc(self) -> asc.LocalTensor:
        return self.queue.alloc_tensor(self.target.dtype)

    def send(self, tile: asc.LocalTensor, start: int, count: int) -> None:
        self.queue.enque(tile)
        tile = self.queue.deque(tile.dtype)
        if self.whole_blocks:
            asc.data_copy(self.target[start:], tile, count)
        else:
            burst = asc.DataCopyExtParams(1, count * tile.dtype.sizeof())
            asc.data_copy_pad(self.target[start:], tile, burst)
        self.queue.free_tensor(tile)


@asc.routine
def new_output(pipe: asc.TPipe, out: asc.GlobalTensor, size: int, whole_blocks: bool) -> Output:
    queue = new_queue(pipe, asc.TPosition.VECOUT, "out", size_of(size, out.dtype), 2)
    return Output(out, queue, whole_blocks)


@asc.routine
def new_table(
    pipe: asc.TPipe, name: str, size: int, dtype: asc.DType = asc.float32
) -> asc.LocalTensor:
    return new_buffer(pipe, name, size_of(size, dtype)).get(dtype)


def fill_progression(table: asc.LocalTensor, start: float, step: float, count: int) -> None:
    """`start + step * j`, where the product is rounded first."""
    asc.create_vec_index(table, 0, count)
    barrier()
    asc.muls(table, table, step, count)
    barrier()
    asc.adds(table, table, start, count)
    barrier()


def narrow(tile: asc.LocalTensor, values: asc.LocalTensor, count: int) -> None:
    """From float32, with ties away from zero. Overwrites `values`."""
    barrier()
    if tile.dtype.bits == 8:
        # There is no direct cast. What float16 has to round is beyond 8 bits anyway.
        halves = values.reinterpret_cast(asc.half)
        asc.cast(halves, values, asc.RoundMode.CAST_NONE, count)
        barrier()
        asc.cast(tile, halves, asc.RoundMode.CAST_ROUND, count)
    else:
        asc.cast(tile, values, asc.RoundMode.CAST_ROUND, count)
