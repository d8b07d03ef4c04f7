"""The one way in: every instruction of every kernel passes through `issue`."""

from collections.abc import Iterator

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit import words
from aicore_emu.jit.primitives import call_native, cold, inlined
from aicore_emu.jit.structs import address_of
from aicore_emu.machine import barriers, dry_run, kept_plans, lazy_zeros, tail_overruns
from aicore_emu.machine.faults import Check, name_of
from aicore_emu.machine.forms import When
from aicore_emu.machine.hardware import BLOCK, Memory, Operand, PipeID, setting_pipe
from aicore_emu.machine.kept_plans import PlanKind
from aicore_emu.machine.queueing import Queueing, flush
from aicore_emu.machine.runaway import INSTRUCTION, note_gm_access, spend
from aicore_emu.machine.state import ABSENT, NOWHERE, Access, BufferState, Core, Finding, Request
from aicore_emu.machine.tail_overruns import PAST_END
from aicore_emu.machine.variants import SLOTS, Decoded, Table, first_slot


def issue(core: Core) -> None:
    """Decode the core's record, check it, show it to the observers, and carry it out."""
    spend(core, INSTRUCTION)
    if barriers.skip(core):
        return
    again = core.last_planned != 0 and _fits(core, core.last_planned)
    core.variant = core.last_planned if again else look_up(core)
    variant = Decoded.at(core.variant)
    if not variant.plan:
        return
    core.pipe = variant.pipe
    if variant.plan_kind == PlanKind.ORDERING and not (core.observer_count or core.when_stalled):
        barriers.remember(core)
        return
    core.plan_was_moved = (
        again and core.has_kept_plan and kept_plans.move(core, address_of(variant.fixed_words))
    )
    if not core.plan_was_moved:
        _plan(core, variant)
        if variant.plan_kind == PlanKind.ORDERING:
            barriers.remember(core)
        else:
            core.last_planned, core.has_kept_plan = core.variant, False
            movable = again and variant.plan_kind == PlanKind.MOVABLE
            if movable and not (core.when_stalled or core.library_call):
                kept_plans.keep(core)
    if core.when_stalled:
        call_native(core.when_stalled, core)
    else:
        carry_out(core)


@inlined
def _plan(core: Core, variant: Decoded) -> None:
    for index in range(variant.limit_count):
        limit = variant.limits[index]
        value = core.operands[limit.word]
        if value < limit.low or value > limit.high:
            core.fail(OUT_OF_RANGE, limit.word, value, limit.low, limit.high)
    if core.library_call:
        core.form = core.library_call
    if core.queued and variant.loop and not variant.queueing:
        flush(core)
    call_native(variant.plan, core)
    if not core.access_count and variant.operand_count:
        _admit_idle(core, variant)
    core.total_accesses += core.access_count
    for index in range(core.access_count):
        admit(core, core.accesses[index])


@inlined
def carry_out(core: Core) -> None:
    variant = Decoded.at(core.variant)
    for index in range(core.observer_count):
        core.observing = core.observer_states[index]
        call_native(core.observers[index], core)
    core.after_barrier = False
    if variant.loop and _runs(core, variant.when):
        if variant.queueing == Queueing.COPY and core.access_count:
            dst, buffer = core.accesses[0], core.buffers[core.accesses[0].buffer]
            if lazy_zeros.is_overwritten(buffer, dst, variant.queueing):
                lazy_zeros.clear_before(buffer, dst)
        call_native(core.enqueue if core.enqueue and variant.queueing else variant.loop, core)


def look_up(core: Core) -> int:
    slots = Table.at(core.variants).slots
    slot = first_slot(core.key, core.mode_key)
    while True:
        address = slots[slot]
        if not address:
            core.ask_host(Request.DECODE)
            slot = first_slot(core.key, core.mode_key)
        elif _fits(core, address):
            return address
        else:
            slot = (slot + 1) & (SLOTS - 1)


@inlined
def _fits(core: Core, variant: int) -> bool:
    return Decoded.at(variant).key == core.key and Decoded.at(variant).mode_key == core.mode_key


def _runs(core: Core, when: int) -> bool:
    if when == When.ALWAYS or not core.dry:
        return when == When.ALWAYS or core.access_count > 0
    return dry_run.moves_data(core, when == When.STEERING)


def admit(core: Core, access: Access) -> None:
    """Nothing reaches host memory without passing here."""
    if access.buffer < 0 or access.buffer >= core.buffer_count:
        _report_no_buffer(core, access)
    buffer = core.buffers[access.buffer]
    start = access.start >> 3
    room = min(access.stop >> 3, buffer.stop) - start
    if (
        (access.generation != buffer.generation)
        | (access.memory != buffer.memory)
        | (access.write & buffer.read_only)
        | (access.start & (8 * access.alignment - 1) != 0)
        | (start < buffer.start)
        | (access.extent > room)
        | (access.extent <= 0)
    ):
        _report_bad_access(core, access)
    access.host = buffer.host + start
    if access.memory == Memory.GM:
        note_gm_access(core, buffer, access)
        queueing = Decoded.at(core.variant).queueing
        if buffer.pages and not lazy_zeros.is_overwritten(buffer, access, queueing):
            lazy_zeros.clear_under(buffer, access)
        if buffer.parent >= 0:  # from here on, arguments that share memory are one tensor
            access.buffer = buffer.parent
        if core.may_poll and not core.buffers[access.buffer].read_only:
            core.ask_host(Request.POLL, address_of(access))
    spend(core, access.length * access.rows * access.planes >> 8)


@cold
def _admit_idle(core: Core, variant: Decoded) -> None:
    """The vector unit objects to an address outside UB even when no lane is on."""
    for index in range(variant.operand_count):
        address = address_of(core.operands) + words.WORD * variant.operand_words[index]
        operand, size = words.read(Operand, address), core.capacity[Memory.UB]
        start = operand.start >> 3
        if operand.memory == Memory.UB and (start < 0 or start >= size):
            core.fail(OUTSIDE_UB, start, size)


@cold
def _report_no_buffer(core: Core, access: Access) -> None:
    if access.memory == Memory.GM:
        core.fail(NO_TENSOR)
    core.fail(UNSET_TENSOR if access.buffer == NOWHERE else RESET)


@cold
def _report_bad_access(core: Core, access: Access) -> None:
    """Say what is wrong with an access. Returns only if it is safe to carry out."""
    index, buffer = access.buffer, core.buffers[access.buffer]
    start, end = access.start >> 3, min(access.stop >> 3, buffer.stop)
    stop = start + access.extent
    in_gm = buffer.memory == Memory.GM
    if access.memory == Memory.GM and not in_gm:
        core.fail(NO_TENSOR)
    if access.generation == ABSENT:
        core.fail(NOT_GIVEN, buffer=index)
    if access.generation < core.first_generation and not in_gm:
        core.fail(RESET)
    is_freed = access.generation != buffer.generation or access.memory != buffer.memory
    if is_freed and not _is_harmless_late_read(core, access):
        core.fail(FREED, buffer=index, other_site=buffer.freed_site)
    # Reports count bytes from the start of the buffer.
    first, last = start - buffer.start, stop - buffer.start
    if access.write and buffer.read_only:
        core.fail(READ_ONLY, buffer=index, start=first, stop=last)
    if access.start & (8 * access.alignment - 1):
        check = MISALIGNED if access.start & 7 == 0 else HALF_BYTE
        core.fail(check, first, access.alignment, buffer=index, start=first, stop=last)
    if first < 0:
        check = GM_UNDERRUN if in_gm else LOCAL_UNDERRUN
        core.fail(check, -first, buffer=index, start=first, stop=last)
    if is_freed and start < stop <= end:
        core.report(READ_LATE, 0, 0, 0, 0, index, 0, 0, 0, buffer.freed_site)
        return
    excess, size = stop - end, end - buffer.start
    if end < buffer.stop:
        check = GM_VIEW_OVERRUN if in_gm else LOCAL_VIEW_OVERRUN
    elif not in_gm:
        if access.extent > 0 and _spills_into_unused_l0(core, index, stop):
            core.report(INTO_UNUSED_L0, excess, size, 0, 0, index, first, last, 0, 0)
            return
        check = LOCAL_OVERRUN
    elif 0 < excess <= buffer.slack and access.extent > 0:
        return
    elif excess < BLOCK and access.length % BLOCK == 0:
        tail_overruns.report(core, access, excess)
        return
    else:
        check = GM_OVERRUN
    core.fail(check, excess, size, buffer=index, start=first, stop=last)


@cold
def _is_harmless_late_read(core: Core, access: Access) -> bool:
    """The vector unit reads a result that it has just freed, and only it will fill that again."""
    buffer = core.buffers[access.buffer]
    if access.write or core.pipe != PipeID.PIPE_V or access.memory != buffer.memory:
        return False
    if buffer.state != BufferState.FREE or access.generation != buffer.freed_generation:
        return False
    return setting_pipe(core.queues[buffer.queue].ready_event) == PipeID.PIPE_V


@cold
def _spills_into_unused_l0(core: Core, index: int, stop: int) -> bool:
    """The cube rounds up to whole fractals, which sizes given with an address often leave out."""
    own = core.buffers[index]
    memory = own.memory
    if not (memory == Memory.L0A or memory == Memory.L0B or memory == Memory.L0C):
        return False
    for number in range(core.tensor_count, core.buffer_count):
        other = core.buffers[number]
        beyond = other.memory == memory and other.stop > own.stop
        if beyond and other.start < stop and number != own.parent:
            return False
    return own.parent >= 0 and own.stop == core.placed[memory] and stop <= core.capacity[memory]


def _neighbours(core: Core, finding: Finding) -> Iterator[str]:
    """The buffers that a chip would have hit in silence."""
    own = core.buffers[finding.buffer]
    start, stop = own.start + finding.start, own.start + finding.stop
    for index in range(core.tensor_count, core.buffer_count):
        other = core.buffers[index]
        beside = other.stop <= own.start or other.start >= own.stop
        if other.memory == own.memory and beside and other.start < stop and start < other.stop:
            yield f"on a chip it would land in {name_of(other.name, other.site)}"


_PAST_VIEW = "the access runs {a} B past the end of a view of {buffer}, which ends at byte {b}"
_BEFORE = "the access starts {a} B before {buffer}"
_SHORTEN = "shorten the last tile, and check each core's offset and share"
OUT_OF_RANGE = Check(
    FaultKind.FIELD_RANGE,
    "{a:field} is {b}, and the field holds {c} to {d}",
    "split the instruction, or check how the value is derived",
)
OUTSIDE_UB = Check(
    FaultKind.LOCAL_OVERRUN,
    "an operand starts at byte {a}, outside the {b} B of UB, which faults even with no lane on",
    "skip the call when there is no work",
)
NOT_GIVEN = Check(
    FaultKind.GM_OVERRUN, "{buffer} was not given", "test an optional tensor with `if {buffer}:`"
)
NO_TENSOR = Check(
    FaultKind.GM_OVERRUN,
    "the GM address is null, was never set, or lies in no tensor of the launch",
    "call SetGlobalBuffer first, and test an optional tensor's pointer before you use it",
)
UNSET_TENSOR = Check(
    FaultKind.USE_AFTER_FREE,
    "the LocalTensor was never given any memory",
    "assign it from AllocTensor, DeQue or Get before this call",
)
RESET = Check(
    FaultKind.USE_AFTER_FREE,
    "the tensor's buffer went when the pipe was reset",
    "call init_buffer again, and take a new tensor",
)
FREED = Check(
    FaultKind.USE_AFTER_FREE,
    "this tensor of {buffer} has been freed",
    "free it after its last use, or use what the next alloc_tensor returns",
)
READ_LATE = Check(
    FaultKind.USE_AFTER_FREE,
    "this tensor of {buffer} has been freed; its data lasts only until the buffer is taken again",
    "free it after its last use",
    severity=Severity.WARNING,
)
READ_ONLY = Check(
    FaultKind.READ_ONLY,
    "{buffer} is read-only, and this writes to it",
    "write to an output; if the kernel is meant to update {buffer}, make it inout, which "
    "--mutable does for an operator's folder",
)
MISALIGNED = Check(
    FaultKind.MISALIGNED,
    "the operand starts {a} B into {buffer}, and its address must be a multiple of {b} B",
    "pad rows and offsets to that multiple",
)
HALF_BYTE = Check(FaultKind.MISALIGNED, "the operand starts in the middle of byte {a} of {buffer}")
GM_UNDERRUN = Check(FaultKind.GM_OVERRUN, _BEFORE, _SHORTEN)
GM_OVERRUN = Check(FaultKind.GM_OVERRUN, PAST_END, _SHORTEN)
GM_VIEW_OVERRUN = Check(FaultKind.GM_OVERRUN, _PAST_VIEW, _SHORTEN)
LOCAL_UNDERRUN = Check(FaultKind.LOCAL_OVERRUN, _BEFORE, details=_neighbours)
LOCAL_OVERRUN = Check(
    FaultKind.LOCAL_OVERRUN,
    PAST_END,
    "enlarge the buffer, or lower the count",
    details=_neighbours,
)
INTO_UNUSED_L0 = Check(
    FaultKind.LOCAL_OVERRUN,
    PAST_END + ", into memory that no tensor uses",
    "declare the tensor in whole fractals",
    severity=Severity.WARNING,
)
LOCAL_VIEW_OVERRUN = Check(
    FaultKind.LOCAL_OVERRUN, _PAST_VIEW, "widen the view, or lower the count"
)
