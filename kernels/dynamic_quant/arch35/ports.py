"""Queues, and the copies between them and GM. A port that a case does not need does nothing."""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant.arch35.options import Options

IN, OUT, CALC = asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.TPosition.VECCALC


@dataclass(frozen=True)
class Window:
    """Elements of a GM tensor. In UB each of its rows fills whole 32-byte blocks."""

    start: int
    columns: int
    rows: int = 1
    pitch: int = 0

    def bytes(self, dtype: asc.DType) -> tuple[int, int]:
        """Of a row, and of the gap between rows."""
        gap = self.pitch - self.columns if self.rows > 1 else 0
        return self.columns * dtype.bits // 8, gap * dtype.bits // 8


def local_pitch(columns: int, dtype: asc.DType) -> int:
    """The elements from one row of a window to the next, in UB."""
    return asc.align_up(columns, 256 // dtype.bits)


@dataclass(frozen=True)
class Port:
    """A queue, and the GM tensor that passes through it."""

    queue: asc.TQue
    tensor: asc.Tensor
    used: bool

    @asc.routine
    def alloc(self) -> asc.Tensor:
        return self.queue.alloc_tensor(self.tensor.dtype) if self.used else asc.NO_TENSOR

    @asc.routine
    def free(self, local: asc.Tensor) -> None:
        if local:
            self.queue.free_tensor(local)

    @asc.routine
    def hand_over(self, local: asc.Tensor) -> asc.Tensor:
        """From the pipe that filled it to the one that reads it."""
        self.queue.enque(local)
        return self.queue.deque(local.dtype)

    @asc.routine
    def load(self, window: Window) -> asc.Tensor:
        local = self.alloc()
        if not local:
            return local
        length, gap = window.bytes(local.dtype)
        bursts = asc.DataCopyExtParams(window.rows, length, src_stride=gap)
        asc.data_copy_pad(local, self.tensor[window.start :], bursts)
        return self.hand_over(local)

    @asc.routine
    def store(self, local: asc.Tensor, window: Window) -> None:
        """Copy it out, and free it."""
        if local:
            ready = self.hand_over(local)
            length, gap = window.bytes(local.dtype)
            bursts = asc.DataCopyExtParams(window.rows, length, dst_stride=gap)
            asc.data_copy_pad(self.tensor[window.start :], ready, bursts)
            self.free(ready)


@dataclass(frozen=True)
class Pair:
    """A maximum and a minimum, or a scale and an offset. Symmetric cases have only the first."""

    first: asc.Tensor
    second: asc.Tensor

    def skip(self, count: int) -> "Pair":
        return Pair(self.first[count:], self.second[count:])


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
    """Hands out UB."""

    pipe: asc.TPipe
    options: Options

    @asc.routine
    def port(
        self, name: str, position: asc.TPosition, tensor: asc.Tensor, size: int, used: bool = True
    ) -> Port:
        queue = asc.TQue(position, self.options.depth, name)
        if used:
            self.pipe.init_buffer(queue, self.options.depth, size)
        return Port(queue, tensor, used)

    @asc.routine
    def pair(
        self, first: str, second: str, position: asc.TPosition, tensors: Pair, size: int
    ) -> Ports:
        return Ports(
            self.port(first, position, tensors.first, size),
            self.port(second, position, tensors.second, size, self.options.asymmetric),
        )


def halves(workspace: asc.Tensor, count: int) -> Pair:
    """The workspace holds `count` maxima, and then as many minima."""
    floats = workspace.reinterpret_cast(asc.float32)
    return Pair(floats[:count], floats[count:])
