"""A core's queue of loops, and the compiled code that fills and empties it."""

import ctypes
from typing import Annotated

import numpy as np

from aicore_emu.fusion.accounts import Savings
from aicore_emu.host_memory import LINE
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import call_native, fill_bytes, inlined, peek_acquire, prefetch
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.forms import KEY_FACTOR
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.queueing import Queueing, flush
from aicore_emu.machine.state import Access, Core, Request
from aicore_emu.machine.variants import Decoded

CAPACITY = 4096
_NEARLY_FULL = 3072
"""From here the queue is flushed before a load, so that each window starts as the last did."""
_LINES_AHEAD = 8
OPERANDS = 3
SLOTS = 1 << 12
HALF = 32
"""Sizes in UB are small, so a word holds two. A short entry keeps the queue in the CPU's cache."""
LOW = (1 << HALF) - 1


@struct
class Geometry(Struct):
    """Of one `Access`."""

    place_and_rows: int
    """The place is the address in UB, or for GM `-1 - buffer`."""
    lengths: int
    row_stride: int
    block_stride_and_extent: int


@struct
class Shape(Struct):
    """All of a loop's arguments that its schedule depends on.

    With no variant, it stands for the loop before it, `repeats` times more. Each time, each operand
    moves on by its `row_stride`.
    """

    variant: int
    flags: int
    """The number of operands, then `sparse` at bit 2 and `counter_mode` at bit 3, and the lanes."""
    repeats: int
    active: int
    low: int
    high: int
    operands: Annotated[list[Geometry], OPERANDS]


@struct
class Values(Struct):
    """The rest of them."""

    scalar_float: float
    scalar_int: int
    in_gm: int
    """The host address of the operand in GM, if there is one."""


@struct
class Step(Struct):
    """A fused loop with the address and the length of its table of pieces. Or, without `fused`,
    a loop to run as it is: the address of its `Shape`, and the index of its `Values`."""

    fused: int
    address: int
    number: int


@struct
class Schedule(Struct):
    """How to run one window, which is all that the queue holds when it is flushed."""

    key: int
    shapes: int
    count: int
    ends: bool
    steps: int
    step_count: int
    saved: int
    """The bytes that it does not store."""


@struct
class Shared(Struct):
    """What the cores of a launch have in common."""

    schedules: int
    """The address of `SLOTS` addresses of a `Schedule`, with open addressing."""
    may_ask: bool
    """Whether the host wants to hear of a window that has no schedule."""
    savings: int
    """The address of the kernel's `Savings`."""


@struct
class Queue(Struct):
    """It passes from core to core with the local memories."""

    key: int
    loops: int
    """That its entries stand for, if it has any."""
    savings: Savings
    ub: int
    own_values: int
    """The addresses of UB and of `values`, from which fused loops find their operands."""
    pieces: int
    piece_count: int
    ahead: int
    ahead_stop: int
    """What is yet to be prefetched of the last load."""
    tail: Annotated[list[int], 128]
    stand_in: Core
    """Queued loops run on this, since the core itself is in the middle of an instruction."""
    values: Annotated[list[Values], CAPACITY]
    shapes: Annotated[list[Shape], CAPACITY]


SHAPE_SIZE = ctypes.sizeof(Shape)


def enqueue(core: Core) -> None:
    """Takes the place of the present instruction's loop."""
    if not core.loop_queue:
        core.ask_host(Request.FUSION)
    queue, variant = Queue.at(core.loop_queue), Decoded.at(core.variant)
    _look_ahead(queue)
    if core.plan_was_moved and core.queued and queue.loops < CAPACITY:
        _enqueue_again(core, queue)
        return
    if not _can_wait(core, variant):
        flush(core)
        call_native(variant.loop, core)
        return
    copies = variant.queueing >= Queueing.COPY
    if queue.loops >= _NEARLY_FULL and (
        queue.loops == CAPACITY or (copies and core.accesses[1].memory == Memory.GM)
    ):
        flush(core)
    shape, values = queue.shapes[core.queued], queue.values[core.queued]
    core.queued += 1
    queue.loops = queue.loops + 1 if core.queued > 1 else 1
    shape.variant, shape.flags = core.variant, core.access_count
    if copies:
        shape.repeats = shape.active = shape.low = shape.high = 0
        source = core.accesses[1]
        if source.memory == Memory.GM and source.row_stride == source.length:
            queue.ahead, queue.ahead_stop = source.host, source.host + source.extent
    else:
        iteration = core.iteration
        shape.flags |= iteration.sparse << 2 | core.counter_mode << 3 | iteration.lanes << HALF
        shape.repeats = iteration.repeats << HALF | iteration.full_repeats
        shape.active = iteration.active << HALF | iteration.last_active
        shape.low, shape.high = iteration.low, iteration.high
        values.scalar_float, values.scalar_int = core.scalar_float, core.scalar_int
    for index in range(core.access_count):
        _pack(shape.operands[index], core.accesses[index], values)
    for index in range(core.access_count, OPERANDS):
        unused = shape.operands[index]
        unused.place_and_rows = unused.lengths = 0
        unused.row_stride = unused.block_stride_and_extent = 0
    first = shape.operands[0]
    key = queue.key if core.queued > 1 else 0
    queue.key = (key + core.variant + first.place_and_rows + first.lengths) * KEY_FACTOR


@inlined
def _look_ahead(queue: Queue) -> None:
    """The host's memory would be idle while instructions are only queued."""
    if queue.ahead < queue.ahead_stop:
        for line in range(_LINES_AHEAD):
            prefetch(queue.ahead + line * LINE)
        queue.ahead += _LINES_AHEAD * LINE


@inlined
def _enqueue_again(core: Core, queue: Queue) -> None:
    shape, moved_by = queue.shapes[core.queued - 1], core.kept.moved_by
    goes_on = shape.variant == 0
    for index in range(core.access_count):
        goes_on &= shape.operands[index].row_stride == moved_by[index]
    if not goes_on:
        shape = queue.shapes[core.queued]
        core.queued += 1
        fill_bytes(address_of(shape), 0, SHAPE_SIZE)
        for index in range(core.access_count):
            shape.operands[index].row_stride = moved_by[index]
    shape.repeats += 1
    queue.loops += 1
    queue.key += KEY_FACTOR


@inlined
def _can_wait(core: Core, variant: Decoded) -> bool:
    fits = core.access_count <= OPERANDS
    for index in range(core.access_count):
        access = core.accesses[index]
        fits &= (access.memory == Memory.UB) | (access.memory == Memory.GM)
        fits &= (access.planes == 1) & (access.extent <= LOW)
    if variant.queueing == Queueing.PADDED_COPY:
        fits &= core.accesses[0].length == core.accesses[1].length
        fits &= not core.figures.padding.sets_register
    return fits


@inlined
def _pack(geometry: Geometry, access: Access, values: Values) -> None:
    place = access.address
    if access.memory == Memory.GM:
        place, values.in_gm = -1 - access.buffer, access.host
    geometry.place_and_rows = place << HALF | access.rows
    geometry.lengths = access.length << HALF | access.last_length
    geometry.row_stride = access.row_stride
    geometry.block_stride_and_extent = access.block_stride << HALF | access.extent


def _replay(queue: Queue, entries: int) -> None:
    core = queue.stand_in
    for entry in range(entries):
        shape = queue.shapes[entry]
        if shape.variant:
            _run(queue, shape, queue.values[entry])
            continue
        for _ in range(shape.repeats):
            for index in range(core.access_count):
                core.accesses[index].host += shape.operands[index].row_stride
            call_native(Decoded.at(core.variant).loop, core)


def _run(queue: Queue, shape: Shape, values: Values) -> None:
    core = queue.stand_in
    iteration = core.iteration
    core.variant, core.access_count = shape.variant, shape.flags & 3
    iteration.sparse, core.counter_mode = shape.flags & 4 != 0, shape.flags & 8 != 0
    iteration.lanes, iteration.low, iteration.high = shape.flags >> HALF, shape.low, shape.high
    iteration.repeats, iteration.full_repeats = shape.repeats >> HALF, shape.repeats & LOW
    iteration.active, iteration.last_active = shape.active >> HALF, shape.active & LOW
    core.scalar_float, core.scalar_int = values.scalar_float, values.scalar_int
    for index in range(core.access_count):
        geometry, access = shape.operands[index], core.accesses[index]
        place, access.rows = geometry.place_and_rows >> HALF, geometry.place_and_rows & LOW
        access.host = values.in_gm if place < 0 else queue.ub + place
        access.memory = Memory.GM if place < 0 else Memory.UB
        access.length, access.last_length = geometry.lengths >> HALF, geometry.lengths & LOW
        access.row_stride, access.write = geometry.row_stride, index == 0
        access.block_stride = geometry.block_stride_and_extent >> HALF
        access.extent = geometry.block_stride_and_extent & LOW
    call_native(Decoded.at(shape.variant).loop, core)


def first_slot(key: int) -> int:
    return key >> 52 & (SLOTS - 1)


@traced
def _differences(ours: Lanes, theirs: Lanes) -> Lanes:
    """Zero if two shapes are equal."""
    total = lanes.constant([0, 0], np.int64)
    for at in range(0, SHAPE_SIZE, 16):
        total |= lanes.load(ours + at, np.int64, 2) ^ lanes.load(theirs + at, np.int64, 2)
    return total[0] | total[1]


def _look_up(core: Core, queue: Queue) -> int:
    """The address of the window's schedule, or 0. The key is a hint, and every word is compared."""
    slot, ours = first_slot(queue.key), address_of(queue.shapes)
    while True:
        address = peek_acquire(Shared.at(core.fusion).schedules + 8 * slot)
        if not address:
            return 0
        known = Schedule.at(address)
        if known.key == queue.key and known.count == core.queued and known.ends == core.ending:
            at, size = 0, known.count * SHAPE_SIZE
            while at < size and not _differences(ours + at, known.shapes + at):
                at += SHAPE_SIZE
            if at == size:
                return address
        slot = (slot + 1) & (SLOTS - 1)


def run_queue(core: Core) -> None:
    queue, shared = Queue.at(core.loop_queue), Shared.at(core.fusion)
    count = queue.loops
    address = _look_up(core, queue) if count > 1 else 0
    if not address and count > 1 and shared.may_ask:
        core.ask_host(Request.FUSION)
        address = _look_up(core, queue)
    entries, core.queued = core.queued, 0
    queue.savings.loops += count
    if address:
        _follow(queue, Schedule.at(address))
    else:
        _replay(queue, entries)
    if core.ending or queue.savings.loops >= CAPACITY:
        total = Savings.at(shared.savings)  # threads may lose a sum, which only an estimate needs
        total.loops += queue.savings.loops
        total.bytes += queue.savings.bytes
        queue.savings.loops = queue.savings.bytes = 0


def _follow(queue: Queue, schedule: Schedule) -> None:
    queue.savings.bytes += schedule.saved
    for index in range(schedule.step_count):
        step = Step.at(schedule.steps, index)
        if step.fused:
            queue.pieces, queue.piece_count = step.address, step.number
            call_native(step.fused, queue)
        else:
            _run(queue, Shape.at(step.address), queue.values[step.number])
