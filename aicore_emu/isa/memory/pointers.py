"""What raw pointers and plain loops need of the machine. Only C++ issues these."""

from dataclasses import dataclass

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.memory import buffers
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.elements import NO_DATA
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Cost, Variant
from aicore_emu.machine.hardware import Memory, Operand
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.issue import NO_TENSOR
from aicore_emu.machine.state import Core

_FREE = Variant(cost=Cost.NONE)


@dataclass(frozen=True)
class TensorAt:
    memory: Memory
    address: int
    dtype: DType

    def plan(self, core: Core) -> None:
        for index in range(core.tensor_count, core.buffer_count):
            buffer = core.buffers[index]
            if buffer.memory == self.memory and buffer.start <= self.address < buffer.stop:
                buffers.give_tensor(core, index, self.dtype, self.address, buffer.stop)
                return
        core.fail(IN_NO_BUFFER, self.address, self.memory)


tensor_at: Instruction[Tensor] = Instruction(
    "tensor_at",
    "",
    "The rest of the buffer that holds an address",
    TensorAt,
    decode=lambda _: _FREE,
    returns=Tensor,
)


@dataclass(frozen=True)
class ReadTiling:
    tiling: Operand
    size: int

    def plan(self, core: Core) -> None:
        index, start = self.tiling.buffer, self.tiling.start >> 3
        if not 0 <= index < core.tensor_count:
            core.fail(NO_TENSOR)
        buffer = core.buffers[index]
        if start < buffer.start or start + self.size > buffer.stop:
            core.fail(SHORT_TILING, self.size, max(buffer.stop - start, 0), buffer=index)
        if not buffer.host:
            core.fail(NO_DATA, buffer=index)
        words.write(core.result_address, buffer.host + start)


tiling_data: Instruction[int] = Instruction(
    "tiling_data",
    "GET_TILING_DATA",
    "The host address of a tiling's bytes",
    ReadTiling,
    decode=lambda _: _FREE,
    returns=int,
)


@dataclass(frozen=True)
class CountIterations:
    count: int

    def plan(self, core: Core) -> None:
        core.work += self.count  # the next instruction holds it to the limit


count_iterations: Instruction[None] = Instruction(
    "a loop", "", "Count turns of loops as work", CountIterations, decode=lambda _: _FREE
)

IN_NO_BUFFER = Check(
    FaultKind.LOCAL_OVERRUN,
    "the pointer leads to byte {a} of {b:memory}, which no buffer holds",
    "check the offset that was added to it",
)
SHORT_TILING = Check(
    FaultKind.TILING_MISMATCH,
    "the kernel reads a struct of {a} B from {buffer}, which holds {b} B",
    "give the host and the kernel the same struct",
)
