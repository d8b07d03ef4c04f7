"""The bookkeeping under TPipe, TQue and TBuf: carving up local memory, and the flags of buffers."""

from collections.abc import Iterator
from dataclasses import dataclass

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.sync import flags
from aicore_emu.jit import words
from aicore_emu.jit.primitives import fill_bytes
from aicore_emu.machine.allocations import allocation
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import (
    BLOCK,
    HardEvent,
    Memory,
    PipeID,
    flag_bit,
    flag_event,
    flag_of,
)
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.state import (
    MAX_ALLOCATIONS,
    MAX_BUFFERS,
    MAX_QUEUES,
    POISON,
    Buffer,
    BufferState,
    Core,
    Finding,
    Queue,
    SyncKind,
)

MAX_LOCAL_BUFFERS = 64


@dataclass(frozen=True)
class Handle:
    """A TQue or a TBuf."""

    index: int


def _vacant_queue(core: Core) -> int:
    if core.queue_count < MAX_QUEUES:
        core.queue_count += 1
        return core.queue_count - 1
    for index in range(MAX_QUEUES):  # a loop that resets its pipe may declare its queues anew
        if core.queues[index].retired and core.queues[index].site == core.site:
            return index
    core.fail(TOO_MANY_QUEUES, MAX_QUEUES)
    return -1


def declare(
    core: Core, position: int, memory: int, ready_event: int, depth: int, name: str
) -> None:
    index = _vacant_queue(core)
    queue = core.queues[index]
    queue.pool, queue.taken, queue.retired = -1, 0, False
    queue.position, queue.memory, queue.ready_event = position, memory, ready_event
    queue.depth, queue.count = depth, 0
    queue.name, queue.site = words.text_address(name), core.site
    words.write(core.result_address, index)


def declared(core: Core, handle: Handle) -> Queue:
    if handle.index < 0 or handle.index >= core.queue_count:
        core.fail(FOREIGN_QUEUE)
    return core.queues[handle.index]


def initialised(core: Core, handle: Handle) -> Queue:
    queue = declared(core, handle)
    if not queue.count:
        core.fail(NO_BUFFERS, handle.index)
    return queue


def log(
    core: Core, name: int, site: int, memory: int, address: int, count: int, size: int, parent: int
) -> None:
    core.allocation_count = min(core.allocation_count + 1, MAX_ALLOCATIONS)
    record = core.allocations[core.allocation_count - 1]
    record.name, record.site, record.memory, record.phase = name, site, memory, core.phase
    record.address, record.count, record.size = address, count, size
    record.parent_name = core.buffers[parent].name if parent >= 0 else 0
    record.parent_site = core.buffers[parent].site if parent >= 0 else 0


def add(core: Core, name: int, site: int, memory: int, start: int, stop: int) -> Buffer:
    if core.buffer_count == MAX_BUFFERS:
        core.fail(TOO_MANY_REGIONS)
    buffer = core.buffers[core.buffer_count]
    core.buffer_count += 1
    buffer.memory, buffer.host, buffer.start, buffer.stop = (
        memory,
        core.memories[memory],
        start,
        stop,
    )
    buffer.name, buffer.site, buffer.taken_site, buffer.freed_site = name, site, 0, 0
    buffer.slack, buffer.read_only = 0, False
    buffer.state, buffer.queue, buffer.parent, buffer.flag = BufferState.FIXED, -1, -1, -1
    renew(core, buffer)
    return buffer


def renew(core: Core, buffer: Buffer) -> None:
    """End the generation of every tensor that views the buffer."""
    buffer.generation = core.generations
    core.generations += 1


def allocate(core: Core, handle: Handle, count: int, length: int, state: int) -> None:
    queue = declared(core, handle)
    if queue.count:
        core.fail(INITIALISED_TWICE, handle.index)
    core.local_count += count
    if core.local_count > MAX_LOCAL_BUFFERS:
        core.fail(TOO_MANY_BUFFERS, core.local_count, MAX_LOCAL_BUFFERS)
    memory, size = queue.memory, length + BLOCK - 1 & -BLOCK
    # A mixed kernel declares the buffers of both kinds of core; here the others' hold nothing.
    if core.mixed and not core.capacity[memory]:
        size = 0
    start = core.used[memory]
    core.used[memory] += count * size
    if size or not core.mixed:
        log(core, queue.name, queue.site, memory, start, count, size, -1)
    if core.used[memory] > core.capacity[memory]:
        core.fail(OVER_CAPACITY, core.used[memory], core.capacity[memory], memory)
    core.work += count * size >> 8
    if not core.dry:
        flush(core)
        fill_bytes(core.memories[memory] + start, POISON, count * size)
    queue.first, queue.count = core.buffer_count, count
    queue.next = queue.enqueued = queue.dequeued = queue.taken = 0
    queue.pool, queue.retired = -1, False
    for number in range(count):
        core.sync(SyncKind.FRESH, core.buffer_count)
        first = start + number * size
        buffer = add(core, queue.name, queue.site, memory, first, first + size)
        buffer.state, buffer.queue = state, handle.index


def region(core: Core, parent: int, name: int, start: int, stop: int) -> int:
    """A named part of a buffer, which then bounds accesses as a buffer of its own does."""
    for index in range(parent + 1, core.buffer_count):
        known = core.buffers[index]
        if (
            known.parent >= 0
            and known.memory == core.buffers[parent].memory
            and known.name == name
            and known.start == start
            and known.stop == stop
        ):
            return index
    memory = core.buffers[parent].memory
    log(core, name, core.site, memory, start, 1, stop - start, parent)
    buffer = add(core, name, core.site, memory, start, stop)
    buffer.parent = parent if core.buffers[parent].parent < 0 else core.buffers[parent].parent
    return core.buffer_count - 1


def first_spare_byte(core: Core, memory: int) -> int:
    return max(core.used[memory], core.placed[memory])


def reaches_the_end(buffer: Buffer, memory: int) -> bool:
    """Whether it is the spare part of that memory, or the whole."""
    return buffer.state == BufferState.SPAN and buffer.parent < 0 and buffer.memory == memory


def spare(core: Core, memory: int) -> int:
    """A buffer of all that follows the kernel's last one. The budget does not count it."""
    name, start = words.text_address("the spare memory"), first_spare_byte(core, memory)
    if memory == Memory.UB:
        name = words.text_address("the spare UB")
    for index in range(core.buffer_count - 1, core.tensor_count - 1, -1):
        known = core.buffers[index]
        if reaches_the_end(known, memory) and known.start >= core.used[memory]:
            return index
    core.sync(SyncKind.FRESH, core.buffer_count)
    add(core, name, core.site, memory, start, core.capacity[memory]).state = BufferState.SPAN
    return core.buffer_count - 1


def poison(core: Core, index: int) -> None:
    buffer = core.buffers[index]
    core.work += buffer.stop - buffer.start >> 8
    if not core.dry:
        flush(core)
        fill_bytes(buffer.host + buffer.start, POISON, buffer.stop - buffer.start)


def give_tensor(core: Core, index: int, dtype: DType, start: int, stop: int) -> None:
    buffer = core.buffers[index]
    view = index, buffer.generation, 8 * start, 8 * stop, dtype, buffer.memory
    words.write(core.result_address, view)


def set_flag(core: Core, buffer: Buffer, event: int) -> None:
    """Reserve an id of the event and set that flag, for `wait_flag` to wait on."""
    if event == HardEvent.V_V:
        core.sync(SyncKind.BARRIER, PipeID.PIPE_V)
    elif core.capacity[buffer.memory]:
        event_id = flags.free_id(core, event)
        core.reserved[event] |= 1 << event_id
        buffer.flag = flag_of(event, event_id)
        flags.raise_flag(core, buffer.flag)


def wait_flag(core: Core, buffer: Buffer) -> None:
    if buffer.flag >= 0:
        flags.await_flag(core, buffer.flag)
        core.reserved[flag_event(buffer.flag)] &= ~flag_bit(buffer.flag)
        buffer.flag = -1


def take_back(core: Core, index: int) -> None:
    """Wait for a buffer's flag, and end the kernel's hold on it."""
    buffer = core.buffers[index]
    wait_flag(core, buffer)
    if buffer.state == BufferState.HELD or buffer.state == BufferState.ENQUEUED:
        core.report(LEAK, buffer=index, site=buffer.taken_site)
        core.held[core.queues[buffer.queue].position] -= 1
        buffer.state, buffer.freed_site = BufferState.FREE, core.site
        renew(core, buffer)


def rewind(core: Core) -> None:
    """Wait for every buffer's flag, and give all local memory back."""
    for index in range(core.tensor_count, core.buffer_count):
        take_back(core, index)
    for index in range(core.queue_count):
        core.queues[index].retired |= core.queues[index].count > 0
        core.queues[index].count = 0
    for memory in range(8):
        core.used[memory] = core.placed[memory] = 0
    for position in range(16):
        core.held[position] = 0
    core.buffer_count, core.local_count, core.first_generation = (
        core.tensor_count,
        0,
        core.generations,
    )
    core.known_count = 0
    core.phase += 1


def _budget(core: Core, finding: Finding) -> Iterator[str]:
    for record in core.allocations[: core.allocation_count]:
        asked = allocation(record)
        if record.memory == finding.values[2] and record.phase == core.phase and not asked.parent:
            yield f"{asked.name}: {asked.count} x {asked.size} B"
    if not core.capacity[finding.values[2]]:
        yield f"this kind of core has no {Memory(finding.values[2])}; see the kernel's `cores`"


OVER_CAPACITY = Check(
    FaultKind.CAPACITY,
    "the buffers ask for {a} B of a {b} B {c:memory}",
    "take fewer rows or elements a load, or fewer buffers",
    details=_budget,
)
TOO_MANY_BUFFERS = Check(FaultKind.CAPACITY, "the kernel asks for {a} buffers, and may have {b}")
TOO_MANY_QUEUES = Check(
    FaultKind.CAPACITY, "the kernel declares over {a} queues", "declare them outside loops"
)
TOO_MANY_REGIONS = Check(
    FaultKind.NOT_EMULATED, "the kernel names too many regions", "slice one region instead"
)
FOREIGN_QUEUE = Check(FaultKind.QUEUE_MISUSE, "this queue was not declared on this core")
NO_BUFFERS = Check(FaultKind.QUEUE_MISUSE, "{a:queue} has no buffers", "call init_buffer first")
INITIALISED_TWICE = Check(
    FaultKind.QUEUE_MISUSE, "{a:queue} already has its buffers", "reset the pipe first"
)
LEAK = Check(
    FaultKind.LEAK,
    "a tensor of {buffer} is never freed",
    "call free_tensor after its last use",
    severity=Severity.WARNING,
)
