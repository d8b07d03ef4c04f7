"""TQue and TQueBind: buffers that pass from one pipe to another, with the flags that order them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.memory import buffers, positions
from aicore_emu.isa.memory.buffers import Handle
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.faults import Check, site_at
from aicore_emu.machine.forms import Call, Variant, form_class
from aicore_emu.machine.hardware import (
    EVENT_IDS,
    Operand,
    Range,
    Template,
    TPosition,
    flag_event,
    reverse_event,
)
from aicore_emu.machine.instruction import Constructed, Instruction
from aicore_emu.machine.state import Buffer, BufferState, Core, Finding, Queue, SyncKind
from aicore_emu.machine.variants import FAMILIES, constant

Depth = Annotated[int, Range(0, buffers.MAX_LOCAL_BUFFERS)]
_POSITION, _MEMORY, _READY_EVENT = range(3)
"""The constants of a call that names positions."""
_A950 = FAMILIES.index(Family.A950)
_OWN_EVENT = 0
"""Stands for the queue's ready event."""


def _declare(core: Core, depth: int, name: str) -> None:
    position, memory = constant(core, _POSITION), constant(core, _MEMORY)
    buffers.declare(core, position, memory, constant(core, _READY_EVENT), depth, name)


@form_class
class NewQueue:
    pos: Template[TPosition]
    depth: Template[Depth] = 1
    name: str = ""

    def plan(self, core: Core) -> None:
        _declare(core, self.depth, self.name)


@form_class
class NewBoundQueue:
    src: Template[TPosition]
    dst: Template[TPosition]
    depth: Template[Depth] = 1
    name: str = ""

    def plan(self, core: Core) -> None:
        _declare(core, self.depth, self.name)


def _decode_route(call: Call) -> Variant:
    op = call.op
    if isinstance(op, Enque | Deque):
        return Variant()
    src, dst = (op.pos, op.pos) if isinstance(op, NewQueue) else (op.src, op.dst)
    home = positions.home(call, src, dst)
    return Variant(
        constants=(home, positions.MEMORIES[home], positions.ready_event(call, src, dst))
    )


def _next_free(core: Core, queue: Queue) -> int:
    for _ in range(queue.count):
        index = queue.first + queue.next
        queue.next = 0 if queue.next + 1 == queue.count else queue.next + 1
        if core.buffers[index].state == BufferState.FREE:
            return index
    return -1


@form_class
class AllocTensor:
    queue: Handle
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        queue = buffers.initialised(core, self.queue)
        index = _next_free(core, queue)
        if index < 0:
            core.fail(NONE_FREE, self.queue.index)
        core.held[queue.position] += 1
        if core.held[queue.position] > EVENT_IDS:
            core.fail(TOO_MANY_HELD, self.queue.index, queue.position)
        buffer = core.buffers[index]
        buffers.wait_flag(core, buffer)
        buffer.state, buffer.taken_site, buffer.was_dequeued = BufferState.HELD, core.site, False
        core.sync(SyncKind.FRESH, index)
        buffers.give_tensor(core, index, self.dtype, buffer.start, buffer.stop)


def _held(core: Core, handle: Handle, tensor: Operand, if_freed: int) -> Buffer:
    """The buffer of a tensor that the kernel holds from this queue."""
    queue = buffers.initialised(core, handle)
    if (
        not queue.first <= tensor.buffer < queue.first + queue.count
        or tensor.generation < core.first_generation
    ):
        core.fail(FOREIGN_TENSOR, handle.index)
    buffer = core.buffers[tensor.buffer]
    if tensor.generation != buffer.generation:
        core.fail(if_freed, handle.index, buffer=tensor.buffer, other_site=buffer.freed_site)
    if buffer.state != BufferState.HELD:
        _withdraw(core, handle, tensor.buffer, if_freed == DOUBLE_FREE)
    return buffer


@cold
def _withdraw(core: Core, handle: Handle, index: int, frees: bool) -> None:
    """Shipped kernels of the 950 put a tensor back in a queue of depth 1, and then free it."""
    buffer, queue = core.buffers[index], core.queues[handle.index]
    if not (frees and core.family == _A950 and queue.depth == 1 and buffer.was_dequeued):
        core.fail(STILL_ENQUEUED, handle.index, buffer=index)
    core.report(FREED_IN_QUEUE, handle.index, buffer=index)
    queue.dequeued += 1
    buffers.wait_flag(core, buffer)


def _is_full(queue: Queue) -> bool:
    """A depth of 0 sets no limit."""
    return queue.depth > 0 and queue.enqueued - queue.dequeued == queue.depth


def _enque(core: Core, handle: Handle, tensor: Operand, event: int) -> None:
    buffer, queue = _held(core, handle, tensor, ENQUEUE_FREED), core.queues[handle.index]
    if _is_full(queue):
        core.fail(FULL, handle.index, queue.depth)
    buffer.state, buffer.ticket = BufferState.ENQUEUED, queue.enqueued
    queue.enqueued += 1
    buffers.set_flag(core, buffer, queue.ready_event if event == _OWN_EVENT else event)


def _first_in_line(core: Core, queue: Queue) -> int:
    for index in range(queue.first, queue.first + queue.count):
        buffer = core.buffers[index]
        if buffer.state == BufferState.ENQUEUED and buffer.ticket == queue.dequeued:
            return index
    return -1


def _deque(core: Core, handle: Handle, dtype: DType, event: int) -> None:
    queue = buffers.initialised(core, handle)
    index = _first_in_line(core, queue)
    if index < 0:
        core.fail(EMPTY, handle.index)
    buffer, event = core.buffers[index], queue.ready_event if event == _OWN_EVENT else event
    if buffer.flag >= 0 and flag_event(buffer.flag) != event:
        core.fail(OTHER_ROUTE, handle.index, flag_event(buffer.flag), event)
    queue.dequeued += 1
    buffer.state, buffer.was_dequeued = BufferState.HELD, True
    buffers.wait_flag(core, buffer)
    buffers.give_tensor(core, index, dtype, buffer.start, buffer.stop)


@form_class
class Enque:
    queue: Handle
    tensor: Operand

    def plan(self, core: Core) -> None:
        _enque(core, self.queue, self.tensor, _OWN_EVENT)


@form_class
class EnqueVia:
    queue: Handle
    src: Template[TPosition]
    dst: Template[TPosition]
    tensor: Operand

    def plan(self, core: Core) -> None:
        _enque(core, self.queue, self.tensor, constant(core, _READY_EVENT))


@form_class
class Deque:
    queue: Handle
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        _deque(core, self.queue, self.dtype, _OWN_EVENT)


@form_class
class DequeVia:
    queue: Handle
    src: Template[TPosition]
    dst: Template[TPosition]
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        _deque(core, self.queue, self.dtype, constant(core, _READY_EVENT))


@form_class
class DequeViaDtypeFirst:
    """In pyasc's order."""

    queue: Handle
    dtype: Template[DType]
    src: Template[TPosition]
    dst: Template[TPosition]

    def plan(self, core: Core) -> None:
        DequeVia(self.queue, self.src, self.dst, self.dtype).plan(core)


@form_class
class FreeTensor:
    queue: Handle
    tensor: Operand

    def plan(self, core: Core) -> None:
        buffer = _held(core, self.queue, self.tensor, DOUBLE_FREE)
        queue = core.queues[self.queue.index]
        buffer.state, buffer.freed_site = BufferState.FREE, core.site
        buffer.freed_generation = buffer.generation
        core.held[queue.position] -= 1
        buffers.renew(core, buffer)
        buffers.set_flag(core, buffer, reverse_event(queue.ready_event))


@form_class
class FreeAllEvents:
    queue: Handle

    def plan(self, core: Core) -> None:
        queue = buffers.initialised(core, self.queue)
        for index in range(queue.first, queue.first + queue.count):
            if core.buffers[index].state == BufferState.FREE:
                buffers.wait_flag(core, core.buffers[index])


_FACT = 0
"""The one constant of a `QueueQuery`."""


@form_class
class QueueQuery:
    queue: Handle

    def plan(self, core: Core) -> None:
        queue, idle = buffers.initialised(core, self.queue), 0
        for index in range(queue.first, queue.first + queue.count):
            idle |= core.buffers[index].state == BufferState.FREE
        waiting = queue.enqueued - queue.dequeued
        facts = waiting, int(waiting > 0), int(not _is_full(queue)), idle
        words.write(core.result_address, facts[constant(core, _FACT)])


def _query(fact: int, name: str, ascend_c: str, summary: str, returns: type) -> Instruction[Any]:
    variant = Variant(constants=(fact,))
    names = f"TQue.{name}", f"TQue::{ascend_c}"
    return Instruction(*names, summary, QueueQuery, decode=lambda _: variant, returns=returns)


@dataclass(frozen=True, init=False)
class TQue(Constructed, Handle):
    """`TQue(pos, depth=1, name="")`. Reports use the name, or else the variable's."""

    create: ClassVar[Instruction[Any]]
    alloc_tensor: ClassVar[Instruction[Tensor]] = Instruction(
        "TQue.alloc_tensor",
        "TQue::AllocTensor",
        "The next free buffer",
        AllocTensor,
        returns=Tensor,
    )
    enque: ClassVar[Instruction[None]] = Instruction(
        "TQue.enque",
        "TQue::EnQue",
        "Hand a tensor to the next pipe",
        Enque,
        EnqueVia,
        decode=_decode_route,
    )
    deque: ClassVar[Instruction[Tensor]] = Instruction(
        "TQue.deque",
        "TQue::DeQue",
        "The oldest enqueued buffer, once it is ready",
        Deque,
        DequeVia,
        DequeViaDtypeFirst,
        decode=_decode_route,
        returns=Tensor,
    )
    free_tensor: ClassVar[Instruction[None]] = Instruction(
        "TQue.free_tensor", "TQue::FreeTensor", "Give a buffer back", FreeTensor
    )
    free_all_event: ClassVar[Instruction[None]] = Instruction(
        "TQue.free_all_event", "TQue::FreeAllEvent", "Wait for the freed buffers", FreeAllEvents
    )
    get_tensor_count_in_que: ClassVar[Instruction[int]] = _query(
        0, "get_tensor_count_in_que", "GetTensorCountInQue", "How many tensors are enqueued", int
    )
    has_tensor_in_que: ClassVar[Instruction[bool]] = _query(
        1, "has_tensor_in_que", "HasTensorInQue", "Whether `deque` would find a tensor", bool
    )
    vacant_in_que: ClassVar[Instruction[bool]] = _query(
        2, "vacant_in_que", "VacantInQue", "Whether `enque` would find room", bool
    )
    has_idle_buffer: ClassVar[Instruction[bool]] = _query(
        3, "has_idle_buffer", "HasIdleBuffer", "Whether `alloc_tensor` would find a buffer", bool
    )


TQue.create = Instruction(
    "TQue", "TQue::TQue", "A queue at a position", NewQueue, decode=_decode_route, returns=TQue
)
TQueBind: Instruction[TQue] = Instruction(
    "TQueBind",
    "TQueBind::TQueBind",
    "A queue between two positions",
    NewBoundQueue,
    decode=_decode_route,
    returns=TQue,
)


def _states(core: Core, finding: Finding) -> Iterator[str]:
    queue = core.queues[finding.values[0]]
    for number, buffer in enumerate(core.buffers[queue.first : queue.first + queue.count]):
        taken = (
            ""
            if buffer.state == BufferState.FREE
            else f", allocated at {site_at(buffer.taken_site)}"
        )
        yield f"buffer {number}: {BufferState(buffer.state).name.lower()}{taken}"


def _misuse(message: str, repair: str) -> Check:
    return Check(FaultKind.QUEUE_MISUSE, message, repair, details=_states)


NONE_FREE = _misuse(
    "{a:queue} has no free buffer, so a chip would spin for ever",
    "free a tensor first, or give the queue more buffers",
)
TOO_MANY_HELD = _misuse(
    "with this one of {a:queue}, over 8 tensors are held at {b:position}, which hangs a chip",
    "free one first, or keep some in a TBuf",
)
EMPTY = _misuse("{a:queue} is empty", "enque before each deque")
FULL = _misuse("{a:queue} already holds its depth of {b}", "deque first, or raise the depth")
FOREIGN_TENSOR = _misuse("the tensor is not from {a:queue}", "use the queue that allocated it")
STILL_ENQUEUED = _misuse("the tensor is still in {a:queue}", "deque it first")
FREED_IN_QUEUE = Check(
    FaultKind.QUEUE_MISUSE,
    "the tensor is freed after it was put back in {a:queue}",
    "leave out the second enque",
    severity=Severity.WARNING,
)
OTHER_ROUTE = _misuse(
    "{a:queue} set {b:event} for this tensor, but deque waits for {c:event}",
    "give enque and deque the same positions",
)
ENQUEUE_FREED = Check(FaultKind.USE_AFTER_FREE, "a freed tensor is enqueued to {a:queue}")
DOUBLE_FREE = Check(FaultKind.DOUBLE_FREE, "this tensor of {a:queue} has been freed before")
