"""UB buffers: scratch, the regions of a slab, and the queues through which tensors come and go."""

from collections.abc import Callable
from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant.entry import Tensors
from aicore_kernels.dynamic_quant.ordering import hand_over
from aicore_kernels.dynamic_quant.scalars import Affine
from aicore_kernels.dynamic_quant.shares import Span

BLOCK = 32


def size_of(count: int, dtype: asc.DType) -> int:
    """In bytes."""
    return count * dtype.bits // 8


def pitch_of(length: int, dtype: asc.DType) -> int:
    """Elements from one row to the next in UB, where each row starts on a block."""
    return asc.align_up(length, 8 * BLOCK // dtype.bits)


@asc.routine
def new_buffer(pipe: asc.TPipe, name: str, size: int) -> asc.TBuf:
    """A size of 0 is for a buffer that this launch does not need, and takes no memory."""
    buffer = asc.TBuf(asc.TPosition.VECCALC, name)
    if size:
        pipe.init_buffer(buffer, size)
    return buffer


@asc.routine
def new_queue(
    pipe: asc.TPipe, position: asc.TPosition, name: str, size: int, buffers: int = 1
) -> asc.TQue:
    queue = asc.TQue(position, buffers, name)
    if size:
        pipe.init_buffer(queue, buffers, size)
    return queue


@asc.routine
def carve(
    slab: asc.TBuf, at: int, name: str, count: int, dtype: asc.DType = asc.float32
) -> tuple[asc.LocalTensor, int]:
    """A region that starts at byte `at`, and the byte at which the next may start."""
    region = slab.get_with_offset(count, at, dtype, name=name)
    return region, at + asc.align_up(size_of(count, dtype), BLOCK)


@dataclass(frozen=True)
class Window:
    """A part of a tensor in GM: `rows` runs of `length` elements, which start `pitch` apart."""

    start: int
    length: int
    rows: int = 1
    pitch: int = 0


def whole_rows(rows: Span, length: int) -> Window:
    return Window(rows.start * length, length, rows.count, length)


Copy = Callable[[asc.Tensor, asc.Tensor, Window], None]
"""A chip's way to move a window between GM and UB: `copy(dst, src, window)`."""


@dataclass(frozen=True)
class Inlet:
    """A tensor's way from GM to the vector unit."""

    source: asc.GlobalTensor
    queue: asc.TQue
    copy: Copy

    def reading(self, source: asc.GlobalTensor) -> "Inlet":
        """The same buffers, for another tensor."""
        return Inlet(source, self.queue, self.copy)

    def fetch(self, window: Window) -> None:
        local = self.queue.alloc_tensor(self.source.dtype)
        self.copy(local, self.source, window)
        self.queue.enque(local)

    def take(self) -> asc.LocalTensor:
        """The oldest window fetched, once it has arrived."""
        return self.queue.deque(self.source.dtype)

    def release(self, local: asc.LocalTensor) -> None:
        self.queue.free_tensor(local)


@dataclass(frozen=True)
class Outlet:
    """A tensor's way from the vector unit to GM."""

    target: asc.GlobalTensor
    queue: asc.TQue
    copy: Copy

    def blank(self) -> asc.LocalTensor:
        """A buffer to fill, once what it last held has left."""
        return self.queue.alloc_tensor(self.target.dtype)

    def send(self, local: asc.LocalTensor, window: Window) -> None:
        self.queue.enque(local)
        local = self.queue.deque(self.target.dtype)
        self.copy(self.target, local, window)
        self.queue.free_tensor(local)


@dataclass(frozen=True)
class Scales:
    """The scales of some rows in UB, and their offsets unless `offset` is false."""

    scale: asc.LocalTensor
    offset: asc.LocalTensor

    def record(self, row: int, affine: Affine) -> None:
        self.scale.set_value(row, affine.scale)
        if self.offset:
            self.offset.set_value(row, affine.offset)


@dataclass(frozen=True)
class ScalesOutlet:
    """The outlets of scale and, when there is one, of offset."""

    scale: Outlet
    offset: Outlet

    def blank(self) -> Scales:
        absent = self.offset.target
        return Scales(self.scale.blank(), self.offset.blank() if self.offset.target else absent)

    def send(self, scales: Scales, rows: Span) -> None:
        hand_over(asc.HardEvent.S_MTE3)  # a queue waits only for the vector unit
        self.scale.send(scales.scale, Window(rows.start, rows.count))
        if scales.offset:
            self.offset.send(scales.offset, Window(rows.start, rows.count))


@asc.routine
def new_scales_outlet(pipe: asc.TPipe, gm: Tensors, rows: int, copy: Copy) -> ScalesOutlet:
    scale = new_queue(pipe, asc.TPosition.VECOUT, "scale", 4 * rows)
    offset = new_queue(pipe, asc.TPosition.VECOUT, "offset", 0 if gm.symmetric else 4 * rows)
    return ScalesOutlet(Outlet(gm.scale, scale, copy), Outlet(gm.offset, offset, copy))
