"""The queues through which tensors pass between GM and the vector unit, on every chip."""

from collections.abc import Callable
from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.common.buffers import new_queue
from aicore_kernels.common.spans import Span

IN, OUT, CALC = asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.TPosition.VECCALC


@dataclass(frozen=True)
class Window:
    """A part of a tensor in GM: `rows` runs of `length` elements, which start `pitch` apart.

    In UB each run starts on a block.
    """

    start: int
    length: int
    rows: int = 1
    pitch: int = 0


def whole_rows(rows: Span, length: int) -> Window:
    return Window(rows.start * length, length, rows.count, length)


Copy = Callable[[asc.Tensor, asc.Tensor, Window], None]
"""A chip's way to move a window between GM and UB: `copy(dst, src, window)`."""


@dataclass(frozen=True)
class Port:
    """A queue, and the GM tensor that passes through it.

    One that a launch does not use hands out no tensor, so it loads, stores and frees nothing.
    """

    tensor: asc.GlobalTensor
    queue: asc.TQue
    used: bool
    copy_in: Copy
    copy_out: Copy

    def reading(self, tensor: asc.GlobalTensor) -> "Port":
        """The same buffers, for another tensor."""
        return Port(tensor, self.queue, self.used, self.copy_in, self.copy_out)

    @asc.routine
    def alloc(self) -> asc.LocalTensor:
        """A buffer to fill, once its previous contents are no longer in use."""
        return self.queue.alloc_tensor(self.tensor.dtype) if self.used else asc.NO_TENSOR

    @asc.routine
    def free(self, local: asc.LocalTensor) -> None:
        if local:
            self.queue.free_tensor(local)

    @asc.routine
    def fetch(self, window: Window) -> None:
        local = self.alloc()
        if local:
            self.copy_in(local, self.tensor, window)
            self.queue.enque(local)

    @asc.routine
    def take(self) -> asc.LocalTensor:
        """The oldest buffer in the queue, once it has been filled."""
        return self.queue.deque(self.tensor.dtype) if self.used else asc.NO_TENSOR

    @asc.routine
    def load(self, window: Window) -> asc.LocalTensor:
        self.fetch(window)
        return self.take()

    @asc.routine
    def store(self, local: asc.LocalTensor, window: Window) -> None:
        """Copy it out, and free it."""
        if local:
            self.queue.enque(local)
            ready = self.take()
            self.copy_out(self.tensor, ready, window)
            self.free(ready)


@dataclass(frozen=True)
class Pair:
    """A maximum and a minimum, or a scale and an offset. Symmetric cases have only the first."""

    first: asc.Tensor
    second: asc.Tensor

    def skip(self, count: int) -> "Pair":
        return Pair(self.first[count:], self.second[count:])

    @asc.routine
    def set_values(self, index: int, first: float, second: float) -> None:
        self.first.set_value(index, first)
        if self.second:
            self.second.set_value(index, second)


@dataclass(frozen=True)
class Ports:
    """The two ports of a `Pair`."""

    first: Port
    second: Port

    @asc.routine
    def alloc(self) -> Pair:
        return Pair(self.first.alloc(), self.second.alloc())

    @asc.routine
    def free(self, pair: Pair) -> None:
        self.first.free(pair.first)
        self.second.free(pair.second)

    @asc.routine
    def load(self, window: Window) -> Pair:
        return Pair(self.first.load(window), self.second.load(window))

    @asc.routine
    def store(self, pair: Pair, window: Window) -> None:
        self.first.store(pair.first, window)
        self.second.store(pair.second, window)


@dataclass(frozen=True)
class Layout:
    """Hands out ports, each with `depth` buffers of some size in bytes."""

    pipe: asc.TPipe
    depth: int
    asymmetric: bool
    copy_in: Copy
    copy_out: Copy

    def with_depth(self, depth: int) -> "Layout":
        return Layout(self.pipe, depth, self.asymmetric, self.copy_in, self.copy_out)

    @asc.routine
    def port(
        self, name: str, position: asc.TPosition, tensor: asc.Tensor, size: int, used: bool = True
    ) -> Port:
        queue = new_queue(self.pipe, position, name, size if used else 0, self.depth)
        return Port(tensor, queue, used, self.copy_in, self.copy_out)

    @asc.routine
    def pair(
        self, first: str, second: str, position: asc.TPosition, tensors: Pair, size: int
    ) -> Ports:
        return Ports(
            self.port(first, position, tensors.first, size),
            self.port(second, position, tensors.second, size, self.asymmetric),
        )

    @asc.routine
    def scales(self, outputs: Pair, count: int) -> Ports:
        """For so many scales, and as many offsets, on their way out."""
        return self.pair("scale", "offset", OUT, outputs, 4 * count)
