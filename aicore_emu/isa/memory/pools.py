"""TBufPool: a part of a memory that hands out buffers, and can be emptied and filled again."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from aicore_emu.errors import FaultKind
from aicore_emu.isa.memory import buffers, positions
from aicore_emu.isa.memory.buffers import Handle
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, U32, Range, Template, TPosition
from aicore_emu.machine.instruction import Constructed, Instruction
from aicore_emu.machine.state import BufferState, Core, Queue
from aicore_emu.machine.variants import constant

BufferCount = Annotated[int, Range(1, buffers.MAX_LOCAL_BUFFERS)]
_MEMORY = 0
"""Which constant says where a pool lies."""


def _give_back(core: Core, queue: Queue) -> None:
    for index in range(queue.first, queue.first + queue.count):
        if core.buffers[index].state == BufferState.FREE:
            buffers.wait_flag(core, core.buffers[index])


def _slots(core: Core, handle: Handle, count: int, root: int) -> int:
    """The first of so many buffers. A queue that is filled again keeps those that it had."""
    queue = core.queues[handle.index]
    for first in range(root + 1, core.buffer_count - count + 1):
        own = 0
        for index in range(first, first + count):
            buffer = core.buffers[index]
            own += buffer.queue == handle.index and buffer.parent == root
        if own == count:
            return first
    for _ in range(count):
        buffers.add(core, queue.name, queue.site, queue.memory, 0, 0).parent = root
    return core.buffer_count - count


def _is_logged(core: Core, queue: Queue) -> bool:
    for index in range(core.allocation_count):
        record = core.allocations[index]
        if record.site == queue.site and record.name == queue.name and record.phase == core.phase:
            return True
    return False


def carve(
    core: Core, pool: Handle, handle: Handle, offset: int, count: int, length: int, state: int
) -> int:
    """Lay buffers in a pool from that offset on. Returns where they end."""
    home = buffers.initialised(core, pool).first
    whole, queue = core.buffers[home], buffers.declared(core, handle)
    root = home if whole.parent < 0 else whole.parent
    if queue.memory != whole.memory:
        core.fail(OTHER_MEMORY, handle.index, queue.memory, whole.memory, buffer=home)
    if queue.count and queue.pool < 0:
        core.fail(buffers.INITIALISED_TWICE, handle.index)
    size = length + BLOCK - 1 & -BLOCK if core.capacity[whole.memory] else 0
    start, end = whole.start + offset, offset + count * size
    if end > whole.stop - whole.start:
        core.fail(OVER_POOL, end, whole.stop - whole.start, buffer=home)
    for index in range(queue.first, queue.first + queue.count):
        buffers.take_back(core, index)
    if size and not _is_logged(core, queue):
        buffers.log(core, queue.name, queue.site, whole.memory, start, count, size, home)
    queue.first, queue.count, queue.pool = _slots(core, handle, count, root), count, pool.index
    queue.next = queue.enqueued = queue.dequeued = queue.taken = 0
    queue.retired = False
    for number in range(count):
        buffer = core.buffers[queue.first + number]
        buffer.start, buffer.stop = start + number * size, start + (number + 1) * size
        buffer.state, buffer.queue = state, handle.index
    return end


def _take(core: Core, pool: Handle, handle: Handle, count: int, length: int, state: int) -> None:
    own = buffers.initialised(core, pool)
    own.taken = carve(core, pool, handle, own.taken, count, length, state)


def share(core: Core, pool: Handle, length: int, shared: Handle) -> None:
    """Lay a pool over the start of another."""
    carve(core, shared, pool, 0, 1, length, BufferState.POOL)


@form_class
class NewPool:
    pos: Template[TPosition] = TPosition.VECCALC
    name: str = ""

    def plan(self, core: Core) -> None:
        buffers.declare(core, self.pos, constant(core, _MEMORY), 0, 0, self.name)


def _decode(call: Call) -> Variant:
    return Variant(constants=(positions.MEMORIES[positions.home(call, call.op.pos, call.op.pos)],))


@form_class
class QueueInPool:
    pool: Handle
    que: Handle
    num: BufferCount
    len: U32

    def plan(self, core: Core) -> None:
        _take(core, self.pool, self.que, self.num, self.len, BufferState.FREE)


@form_class
class BufferInPool:
    pool: Handle
    buf: Handle
    len: U32

    def plan(self, core: Core) -> None:
        _take(core, self.pool, self.buf, 1, self.len, BufferState.FIXED)


@form_class
class PoolInPool:
    pool: Handle
    buf_pool: Handle
    len: U32

    def plan(self, core: Core) -> None:
        _take(core, self.pool, self.buf_pool, 1, self.len, BufferState.POOL)


@form_class
class SharedPoolInPool:
    pool: Handle
    buf_pool: Handle
    len: U32
    share_buf: Handle

    def plan(self, core: Core) -> None:
        share(core, self.buf_pool, self.len, self.share_buf)


@form_class
class ResetPool:
    pool: Handle

    def plan(self, core: Core) -> None:
        buffers.initialised(core, self.pool).taken = 0
        for index in range(core.queue_count):
            if core.queues[index].pool == self.pool.index:
                _give_back(core, core.queues[index])
                core.queues[index].retired = True


@dataclass(frozen=True, init=False)
class TBufPool(Constructed, Handle):
    """`TBufPool(pos=TPosition.VECCALC, name="")`."""

    init_buffer: ClassVar[Instruction[None]] = Instruction(
        "TBufPool.init_buffer",
        "TBufPool::InitBuffer",
        "Take buffers of `len` bytes each from the pool",
        QueueInPool,
        BufferInPool,
    )
    init_buf_pool: ClassVar[Instruction[None]] = Instruction(
        "TBufPool.init_buf_pool",
        "TBufPool::InitBufPool",
        "Take a smaller pool from this one, or lay it over `share_buf`",
        PoolInPool,
        SharedPoolInPool,
    )
    reset: ClassVar[Instruction[None]] = Instruction(
        "TBufPool.reset",
        "TBufPool::Reset",
        "Wait for the freed buffers, and hand out the pool from its start again",
        ResetPool,
    )


TBufPool.create = Instruction[Any](
    "TBufPool", "TBufPool::TBufPool", "A pool of buffers", NewPool, decode=_decode, returns=TBufPool
)

OVER_POOL = Check(
    FaultKind.CAPACITY,
    "the buffers ask for {a} B of {buffer}, which holds {b} B",
    "enlarge the pool, or reset it before you fill it again",
)
OTHER_MEMORY = Check(
    FaultKind.QUEUE_MISUSE,
    "{a:queue} lies in {b:memory}, and {buffer} in {c:memory}",
    "take it from a pool at its own position",
)
