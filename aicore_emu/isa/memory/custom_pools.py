"""What a pool of the kernel's own making needs: it places each buffer itself. For C++ only."""

from aicore_emu.errors import FaultKind
from aicore_emu.isa.memory import buffers, pools
from aicore_emu.isa.memory.buffers import Handle
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import BLOCK, U32
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import BufferState, Core


@form_class
class PoolStart:
    pool: Handle

    def plan(self, core: Core) -> None:
        home = buffers.initialised(core, self.pool).first
        words.write(core.result_address, core.buffers[home].start)


pool_start: Instruction[int] = Instruction(
    "pool_start", "", "The address of a pool's first byte", PoolStart, returns=int
)


@form_class
class PlaceInPool:
    pool: Handle
    que: Handle
    num: pools.BufferCount
    index: U32
    address: U32
    len: U32
    is_fixed: bool
    """True for a TBuf."""

    def plan(self, core: Core) -> None:
        """The first call lays out all the buffers, and each call then moves its own."""
        home, size = buffers.initialised(core, self.pool).first, self.len + BLOCK - 1 & -BLOCK
        offset = self.address - core.buffers[home].start
        room = core.buffers[home].stop - core.buffers[home].start
        if offset < 0 or offset + size > room or offset % BLOCK:
            core.fail(MISPLACED, offset, size, room, buffer=home)
        if self.index == 0:
            state = BufferState.FIXED if self.is_fixed else BufferState.FREE
            first = max(min(offset, room - self.num * size), 0)
            pools.carve(core, self.pool, self.que, first, self.num, size, state)
        queue = buffers.initialised(core, self.que)
        if self.index >= queue.count:
            core.fail(NO_SUCH_BUFFER, self.index, queue.count)
        buffer = core.buffers[queue.first + self.index]
        buffer.start, buffer.stop = self.address, self.address + size


place_in_pool: Instruction[None] = Instruction(
    "place_in_pool", "InitBufHandle", "Put one buffer of a queue at an address", PlaceInPool
)

MISPLACED = Check(
    FaultKind.CAPACITY,
    "a buffer of {b} B cannot start at byte {a} of {buffer}, which holds {c} B",
    "start it on a block, and end it within the pool",
)
NO_SUCH_BUFFER = Check(FaultKind.QUEUE_MISUSE, "the index is {a}, and the queue has {b} buffers")
