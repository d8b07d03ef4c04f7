"""Tensors with no TPipe, which the kernel places at addresses of its own choosing.

Each is a region of one buffer that spans its memory, so two that overlap share their history.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from aicore_emu.dtypes import DType, bytes_of
from aicore_emu.errors import FaultKind
from aicore_emu.isa.memory import buffers, positions
from aicore_emu.isa.memory.buffers import Handle
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, U32, Template, TPosition
from aicore_emu.machine.instruction import Constructed, Instruction
from aicore_emu.machine.state import MAX_BUFFERS, BufferState, Core
from aicore_emu.machine.variants import constant

_MEMORY = 0
"""Which constant says where a tensor lies."""
_REGIONS_OF_A_LINE = 4
"""Past so many, the tensors of a line are views of one buffer, so a loop cannot use buffers up."""
_MOST_BUFFERS = MAX_BUFFERS - 96


def _spare(core: Core, memory: int) -> int:
    known, index = core.buffer_count, buffers.spare(core, memory)
    if index >= known:
        buffers.poison(core, index)
    return index


def _whole_memory(core: Core, memory: int) -> int:
    for index in range(core.tensor_count, core.buffer_count):
        if buffers.reaches_the_end(core.buffers[index], memory) and core.buffers[index].start == 0:
            return index
    index = _spare(core, memory)
    if core.buffers[index].start == 0:
        return index
    name = words.text_address("the whole memory")
    buffers.add(core, name, core.site, memory, 0, core.capacity[memory]).state = BufferState.SPAN
    return core.buffer_count - 1


def _widen_record(core: Core, start: int, stop: int, name: int, memory: int) -> None:
    """The budget shows the moving tensors of a line as one, from the lowest to the highest."""
    for index in range(core.allocation_count - 1, -1, -1):
        record = core.allocations[index]
        if record.site == core.site and record.name == name and record.memory == memory:
            record.size = max(record.address + record.size, stop) - min(record.address, start)
            record.address = min(record.address, start)
            return


def _buffer_for(core: Core, memory: int, name: int, start: int, stop: int) -> int:
    whole, regions = _whole_memory(core, memory), 0
    for index in range(whole + 1, core.buffer_count):
        known = core.buffers[index]
        if known.site == core.site and known.name == name and known.parent == whole:
            if known.state == BufferState.SPAN:
                _widen_record(core, start, stop, name, memory)
                return index
            if known.start == start and known.stop == stop:
                return index
            regions += 1
    buffers.log(core, name, core.site, memory, start, 1, stop - start, -1)
    buffer = buffers.add(core, name, core.site, memory, start, stop)
    buffer.parent = whole
    if regions == _REGIONS_OF_A_LINE or core.buffer_count > _MOST_BUFFERS:
        buffer.state, buffer.start, buffer.stop = BufferState.SPAN, 0, core.capacity[memory]
    return core.buffer_count - 1


def _place(core: Core, memory: int, address: int, count: int, dtype: DType, name: int) -> None:
    stop = address + (bytes_of(count, dtype) + BLOCK - 1 & -BLOCK)
    if address & (BLOCK - 1):
        core.fail(OFF_BLOCK, address, memory)
    # A mixed kernel declares the tensors of both kinds of core; here the others' hold nothing.
    if core.mixed and not core.capacity[memory]:
        buffers.give_tensor(core, _whole_memory(core, memory), dtype, 0, 0)
        return
    if stop > core.capacity[memory]:
        core.fail(PAST_THE_MEMORY, stop, core.capacity[memory], memory)
    index = _buffer_for(core, memory, name, address, stop)
    core.placed[memory] = max(core.placed[memory], stop)
    buffers.give_tensor(core, index, dtype, address, stop)


def _decode_position(call: Call) -> Variant:
    home = positions.home(call, call.op.pos, call.op.pos)
    return Variant(cost=Cost.NONE, constants=(positions.MEMORIES[home],))


@form_class
class PlaceTensor:
    pos: Template[TPosition]
    addr: U32
    tile_size: U32
    dtype: Template[DType]
    name: str = ""

    def plan(self, core: Core) -> None:
        name = words.text_address(self.name)
        _place(core, constant(core, _MEMORY), self.addr, self.tile_size, self.dtype, name)


local_tensor: Instruction[Tensor] = Instruction(
    "local_tensor",
    "LocalTensor::LocalTensor",
    "`tile_size` elements at a byte address, with no TPipe",
    PlaceTensor,
    decode=_decode_position,
    returns=Tensor,
)


@form_class
class NewAllocator:
    pos: Template[TPosition] = TPosition.VECCALC

    def plan(self, core: Core) -> None:
        buffers.declare(core, self.pos, constant(core, _MEMORY), 0, 0, "")


@form_class
class Allocate:
    allocator: Handle
    dtype: Template[DType]
    tile_size: U32
    name: str = ""

    def plan(self, core: Core) -> None:
        own, name = buffers.declared(core, self.allocator), words.text_address(self.name)
        _place(core, own.memory, own.taken, self.tile_size, self.dtype, name)
        own.taken += bytes_of(self.tile_size, self.dtype)


@form_class
class NextAddress:
    allocator: Handle

    def plan(self, core: Core) -> None:
        words.write(core.result_address, buffers.declared(core, self.allocator).taken)


@dataclass(frozen=True, init=False)
class LocalMemAllocator(Constructed, Handle):
    """`LocalMemAllocator(pos=TPosition.VECCALC)`. It starts at address 0, and pads nothing."""

    alloc: ClassVar[Instruction[Tensor]] = Instruction(
        "LocalMemAllocator.alloc",
        "LocalMemAllocator::Alloc",
        "The next `tile_size` elements",
        Allocate,
        decode=lambda _: Variant(cost=Cost.NONE),
        returns=Tensor,
    )
    get_cur_addr: ClassVar[Instruction[int]] = Instruction(
        "LocalMemAllocator.get_cur_addr",
        "LocalMemAllocator::GetCurAddr",
        "The address of the next tensor",
        NextAddress,
        decode=lambda _: Variant(cost=Cost.NONE),
        returns=int,
    )


LocalMemAllocator.create = Instruction[Any](
    "LocalMemAllocator",
    "LocalMemAllocator::LocalMemAllocator",
    "Hands out a memory from its start, with no TPipe",
    NewAllocator,
    decode=_decode_position,
    returns=LocalMemAllocator,
)


@form_class
class PopStack:
    dtype: Template[DType]
    pos: Template[TPosition] = TPosition.VECCALC

    def plan(self, core: Core) -> None:
        memory = constant(core, _MEMORY)
        index, start = _spare(core, memory), buffers.first_spare_byte(core, memory)
        buffers.give_tensor(core, index, self.dtype, start, core.capacity[memory])


pop_stack_buffer: Instruction[Tensor] = Instruction(
    "pop_stack_buffer",
    "PopStackBuffer",
    "All the memory after the kernel's last buffer",
    PopStack,
    decode=_decode_position,
    returns=Tensor,
)

OFF_BLOCK = Check(
    FaultKind.MISALIGNED,
    "the tensor starts at byte {a} of {b:memory}, not at a multiple of 32 B",
    "round the address, or the size of the tensor before it, up to 32 B",
)
PAST_THE_MEMORY = Check(
    FaultKind.CAPACITY,
    "the tensor ends at byte {a} of a {b} B {c:memory}",
    "take fewer elements, or a lower address",
)
