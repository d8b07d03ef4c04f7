"""What raw pointers and plain loops need of the machine. Only C++ issues these."""

from aicore_emu.dtypes import DType, bytes_of
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import ub_scratch
from aicore_emu.isa.memory import buffers
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.elements import NO_DATA
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Cost, Variant, form_class
from aicore_emu.machine.hardware import Memory, Operand
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.issue import NO_TENSOR, admit
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.state import ABSENT, NOWHERE, BufferState, Core, holds_data

_FREE = Variant(cost=Cost.NONE)


def holder(core: Core, memory: int, address: int) -> int:
    """The buffer that an address lies in. Where several overlap, one that is in use."""
    freed = span = -1
    for index in range(core.tensor_count, core.buffer_count):
        buffer = core.buffers[index]
        if buffer.memory == memory and buffer.start <= address < buffer.stop:
            if holds_data(buffer):
                return index
            if buffer.state == BufferState.FREE:
                freed = index
            elif buffer.state == BufferState.SPAN:
                span = index
    if freed >= 0:
        core.fail(IN_FREED_BUFFER, buffer=freed, other_site=core.buffers[freed].freed_site)
    if span < 0 and memory == Memory.UB and ub_scratch.holds(core, address):
        return buffers.spare(core, memory)
    if span < 0:
        core.fail(IN_NO_BUFFER, address, memory)
    return span


@form_class
class TensorAt:
    memory: Memory
    address: int
    dtype: DType

    def plan(self, core: Core) -> None:
        index = holder(core, self.memory, self.address)
        buffers.give_tensor(core, index, self.dtype, self.address, core.buffers[index].stop)


tensor_at: Instruction[Tensor] = Instruction(
    "tensor_at",
    "",
    "The rest of the buffer that holds an address",
    TensorAt,
    decode=lambda _: _FREE,
    returns=Tensor,
)


@form_class
class GlobalAt:
    address: int
    dtype: DType

    def plan(self, core: Core) -> None:
        found, start = NOWHERE, 0
        for index in range(core.tensor_count):
            buffer = core.buffers[index]
            for symbol in (buffer.symbols[0], buffer.symbols[1]):
                if symbol and 0 <= self.address - symbol < buffer.stop:
                    found, start = index, self.address - symbol
        words.write(core.result_address, Tensor(found, 0, 8 * start, 2**62, self.dtype, Memory.GM))


global_at: Instruction[Tensor] = Instruction(
    "global_at",
    "",
    "The rest of the kernel's own global in GM that lies at a host address, if there is one",
    GlobalAt,
    decode=lambda _: _FREE,
    returns=Tensor,
)


@form_class
class StepPointer:
    memory: Memory
    base: int
    address: int

    def plan(self, core: Core) -> None:
        left = -1
        for index in range(core.tensor_count, core.buffer_count):
            buffer = core.buffers[index]
            if buffer.memory != self.memory or not buffer.start <= self.base <= buffer.stop:
                continue
            # The end of one buffer is the start of the next, so it counts for both.
            if buffer.start <= self.address < buffer.stop and buffer.state != BufferState.POOL:
                if buffer.state != BufferState.SPAN or buffer.parent >= 0:
                    return
            elif self.base < buffer.stop and holds_data(buffer):
                left = index
        if left >= 0:
            buffer = core.buffers[left]
            size = buffer.stop - buffer.start
            core.fail(LEAVES_BUFFER, self.address - buffer.start, size, buffer=left)


step_pointer: Instruction[None] = Instruction(
    "a pointer",
    "",
    "Hold an indexed access to the buffer that its pointer leads to",
    StepPointer,
    decode=lambda _: _FREE,
)


@form_class
class FirstElement:
    tensor: Operand

    def plan(self, core: Core) -> None:
        admit(core, core.touch(self.tensor, False, bytes_of(1, self.tensor.dtype), 1))
        core.access_count = 0  # nothing is read yet
        words.write(core.result_address, self.tensor.start >> 3)


element_address: Instruction[int] = Instruction(
    "element_address",
    "",
    "The address of a tensor's first element, which must lie in its buffer",
    FirstElement,
    decode=lambda _: _FREE,
    returns=int,
)


@form_class
class SizeNeverGiven:
    tensor: Operand

    def plan(self, core: Core) -> None:
        known = 0 <= self.tensor.buffer < core.tensor_count
        core.report(NO_LENGTH, buffer=self.tensor.buffer if known else -1)
        words.write(core.result_address, 0)


size_never_given: Instruction[int] = Instruction(
    "size_never_given",
    "GlobalTensor::GetSize",
    "What a chip answers for a GM tensor that was given no length",
    SizeNeverGiven,
    decode=lambda _: _FREE,
    returns=int,
)


@form_class
class ArgumentName:
    index: int

    def plan(self, core: Core) -> None:
        name = 0
        if 0 <= self.index < core.tensor_count and core.buffers[self.index].generation != ABSENT:
            name = core.buffers[self.index].name
        words.write(core.result_address, name)


argument_name: Instruction[int] = Instruction(
    "argument_name",
    "",
    "The address of the name of a launch's tensor, or 0 where there is none",
    ArgumentName,
    decode=lambda _: _FREE,
    returns=int,
)


@form_class
class ReadTiling:
    tiling: Operand
    size: int

    def plan(self, core: Core) -> None:
        index, start = self.tiling.buffer, self.tiling.start >> 3
        if not 0 <= index < core.tensor_count:
            core.fail(NO_TENSOR)
        buffer = core.buffers[index]
        first = core.buffers[0]
        if index and buffer.start == buffer.stop and first.start == first.stop:
            # Hosts give no tiling for an empty input, and kernels read it before they return.
            core.report(NO_TILING, self.size, buffer=index)
            words.write(core.result_address, 0)
            return
        if start < buffer.start or start + self.size > buffer.stop:
            core.fail(SHORT_TILING, self.size, max(buffer.stop - start, 0), buffer=index)
        if not buffer.host:
            core.fail(NO_DATA, buffer=index)
        flush(core)
        words.write(core.result_address, buffer.host + start)


tiling_data: Instruction[int] = Instruction(
    "tiling_data",
    "GET_TILING_DATA",
    "The host address of a tiling's bytes, or 0 where an empty case has none",
    ReadTiling,
    decode=lambda _: _FREE,
    returns=int,
)


@form_class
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
IN_FREED_BUFFER = Check(
    FaultKind.USE_AFTER_FREE,
    "the pointer leads into a buffer of {buffer} that is free",
    "free the tensor after the last use of its pointer",
)
LEAVES_BUFFER = Check(
    FaultKind.LOCAL_OVERRUN,
    "the index leads to byte {a} of {buffer}, which holds {b} B",
    "enlarge the buffer, or check the index",
)
NO_LENGTH = Check(
    FaultKind.UNSET_REGISTER,
    "this GlobalTensor was given no length, so on a chip GetSize answers 0",
    "pass the count of elements to SetGlobalBuffer",
)
NO_TILING = Check(
    FaultKind.TILING_MISMATCH,
    "the kernel reads a struct of {a} B from {buffer}, which is empty, as is the first tensor; it "
    "gets zeros here, and whatever memory held on a chip",
    "return before GET_TILING_DATA, or use none of the fields",
    severity=Severity.WARNING,
)
SHORT_TILING = Check(
    FaultKind.TILING_MISMATCH,
    "the kernel reads a struct of {a} B from {buffer}, which holds {b} B",
    "give the host and the kernel the same struct",
)
