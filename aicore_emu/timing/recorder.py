"""The observer that writes each core's trace."""

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType, bits_of
from aicore_emu.jit.byte_buffer import ByteBuffer
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import cold, fill_bytes, inlined, poke
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.forms import Cost
from aicore_emu.machine.hardware import (
    MUTEX_IDS,
    HardEvent,
    Memory,
    PipeID,
    flag_of_mutex,
    flag_setting_pipe,
    flag_waiting_pipe,
    waiting_pipe,
)
from aicore_emu.machine.state import MAX_BUFFERS, MAX_TENSORS, Access, Core, SyncKind
from aicore_emu.machine.twins import Move
from aicore_emu.machine.variants import Decoded
from aicore_emu.tiling.arithmetic import ceil_div
from aicore_emu.timing import banks, trace
from aicore_emu.timing.trace import LABEL_SIZE, STEP_SIZE, TRANSFER_SIZE, Control, Label, Transfer
from aicore_emu.timing.twins import transfer_mover

MAX_TRACE_BYTES = 2 << 30
"""For all cores together."""
_LANES = 64
_LONG_COPY = 16 << 10


@struct
class _TraceWriter(Struct):
    """A core's trace while it is being written."""

    steps: ByteBuffer
    transfers: ByteBuffer
    labels: ByteBuffer
    room: int
    labels_wanted: int
    calls: int
    bypassed: int
    """A bit for each GM tensor whose copies bypass L2."""
    tensors_read: int
    """A bit for each GM tensor that the core has read."""
    reads: int
    cross_core_syncs: int
    vector_operations: int
    cube_operations: int

    # Where the compiler synchronises, its barriers are found from each buffer's last use.
    auto_sync: bool
    tick: int
    barrier_tick: int
    scalar_wait_tick: int
    read_ticks: Annotated[list[int], MAX_BUFFERS]
    write_ticks: Annotated[list[int], MAX_BUFFERS]

    def add(self, kind: int, pipe: int, detail: int, amount: int) -> None:
        step = trace.pack(kind, pipe, self.calls, detail, min(amount, trace.MOST_AMOUNT))
        poke(self.steps.append(STEP_SIZE), np.int64, step)
        self.calls = 0

    def count_call(self) -> None:
        if self.calls & trace.MOST_CALLS == trace.MOST_CALLS:
            self.add(Cost.SCALAR, PipeID.PIPE_S, 0, 0)
        self.calls += 1

    def add_vector_barrier(self) -> None:
        self.calls |= trace.AFTER_BARRIER
        self.barrier_tick = self.tick

    @inlined
    def add_work(self, core: Core, kind: int, detail: int, amount: int) -> None:
        self.add(kind, core.pipe, detail, amount)


_ZEROED_COUNTERS = bytes(ctypes.sizeof(_TraceWriter) - 3 * ctypes.sizeof(ByteBuffer))


def record_instruction(core: Core) -> None:
    writer, cost = _TraceWriter.at(core.observing), Decoded.at(core.variant).cost
    if core.after_barrier:
        writer.count_call()
        writer.add_vector_barrier()
    if cost == Cost.NONE or writer.steps.size + writer.transfers.size > writer.room:
        return
    writer.count_call()
    if cost == Cost.L2_HINT:
        hint = core.figures.l2_hint
        writer.bypassed = writer.bypassed & ~(1 << hint.tensor) | hint.bypasses << hint.tensor
    synced = 0
    if core.access_count:
        if core.sync_count:
            synced = _record_leading_syncs(writer, core)
        _record_work(writer, core, cost)
    for index in range(synced, core.sync_count):
        sync = core.syncs[index]
        _record_sync(writer, core, sync.kind, sync.subject)
    if writer.labels_wanted:
        _label_new_steps(writer, core)


@inlined
def _label_new_steps(writer: _TraceWriter, core: Core) -> None:
    """Only the steps of work count against `labels_wanted`."""
    for index in range(writer.labels.size // LABEL_SIZE, writer.steps.size // STEP_SIZE):
        label = Label.at(writer.labels.append(LABEL_SIZE))
        label.form, label.site = core.form, core.site
        kind = trace.step_at(writer.steps.address + index * STEP_SIZE).kind
        if kind < Control.SET and kind != Cost.SCALAR and writer.labels_wanted:
            writer.labels_wanted -= 1


@cold
def _record_leading_syncs(writer: _TraceWriter, core: Core) -> int:
    """Those that come before the instruction's work. Returns how many they are."""
    for index in range(core.sync_count):
        sync = core.syncs[index]
        if sync.after:
            return index
        _record_sync(writer, core, sync.kind, sync.subject)
    return core.sync_count


@inlined
def _record_sync(writer: _TraceWriter, core: Core, kind: int, subject: int) -> None:
    if kind == SyncKind.BARRIER and subject == PipeID.PIPE_V:
        writer.add_vector_barrier()
    else:
        _record_control_step(writer, core, kind, subject)


@cold
def _record_control_step(writer: _TraceWriter, core: Core, kind: int, subject: int) -> None:
    if kind == SyncKind.BARRIER:
        writer.add(Control.BARRIER, subject, 0, 0)
    elif kind == SyncKind.SET or kind == SyncKind.WAIT:
        setting = flag_setting_pipe(subject)
        by_queue = trace.BY_QUEUE if core.pipe == PipeID.PIPE_S and setting != PipeID.PIPE_S else 0
        if kind == SyncKind.SET:
            writer.add(Control.SET, setting, by_queue, subject)
        else:
            writer.add(Control.WAIT, flag_waiting_pipe(subject), by_queue, subject)
    elif kind == SyncKind.LOCK or kind == SyncKind.UNLOCK:
        step = Control.WAIT if kind == SyncKind.LOCK else Control.SET
        writer.add(step, core.pipe, 0, flag_of_mutex(subject % MUTEX_IDS))
    elif kind == SyncKind.ORDER:
        writer.add(Control.ORDER, waiting_pipe(subject), 0, subject)
    elif kind == SyncKind.SYNC_ALL:
        writer.cross_core_syncs += 1
        writer.add(Control.SYNC_ALL, PipeID.PIPE_S, 0, subject)
        fill_bytes(writer.transfers.append(TRANSFER_SIZE), 0, TRANSFER_SIZE)
    elif kind == SyncKind.CROSS_SET:
        writer.cross_core_syncs += 1
        writer.add(Control.CROSS_SET, core.pipe, 0, subject)
    elif kind == SyncKind.CROSS_WAIT:
        writer.cross_core_syncs += 1
        writer.add(Control.CROSS_WAIT, core.pipe, 0, subject)


def _record_work(writer: _TraceWriter, core: Core, cost: int) -> None:
    if writer.auto_sync:
        _add_auto_sync(writer, core)
    if cost == Cost.TRANSFER or cost == Cost.FIXPIPE:
        _record_copy(writer, core, cost)
    elif cost == Cost.MMAD:
        shape = core.figures.mmad
        fractals = ceil_div(shape.m, 16) * ceil_div(shape.n, 16) * ceil_div(shape.k, shape.k_step)
        writer.cube_operations += 2 * shape.m * shape.n * shape.k
        wide = (
            trace.WIDE
            if core.accesses[core.figures.mmad.a_access].dtype == DType.float32 and not core.hf32
            else 0
        )
        writer.add_work(core, cost, wide, fractals)
    elif cost == Cost.VECTOR_FUNCTION:
        _record_vector_function(writer, core)
    elif core.pipe == PipeID.PIPE_V:
        _record_vector(writer, core, cost)
    else:
        _record_scalar_access(writer, core)


def _record_vector(writer: _TraceWriter, core: Core, cost: int) -> None:
    iteration = core.iteration
    writer.vector_operations += _LANES * iteration.repeats
    detail = banks.conflicts(core) << trace.DETAIL_SHIFT
    detail |= trace.NARROW if iteration.lanes > _LANES else 0
    detail |= trace.PARTIAL if iteration.last_active != iteration.lanes else 0
    writer.add_work(core, cost, detail, iteration.repeats)


@cold
def _record_vector_function(writer: _TraceWriter, core: Core) -> None:
    work, sweeps = core.figures.vector_function, core.iteration.repeats
    writer.vector_operations += _LANES * sweeps * (work.plain + work.slow_casts + work.divisions)
    writer.add(
        Control.FUNCTION_WORK,
        PipeID.PIPE_V,
        trace.pair(work.divisions, work.stores),
        work.per_line * work.lines,
    )
    writer.add_work(core, Cost.VECTOR_FUNCTION, trace.pair(work.plain, work.slow_casts), sweeps)


@cold
def _record_scalar_access(writer: _TraceWriter, core: Core) -> None:
    """Consecutive scalar accesses are one step, or a loop over a tensor would fill the trace."""
    if writer.steps.size and writer.calls == 1:
        address = writer.steps.address + writer.steps.size - STEP_SIZE
        last = trace.step_at(address)
        if last.kind == Cost.SCALAR_ACCESS and last.amount < trace.MOST_AMOUNT:
            longer = trace.pack(last.kind, last.pipe, last.calls, last.detail, last.amount + 1)
            poke(address, np.int64, longer)
            writer.calls = 0
            return
    writer.add_work(core, Cost.SCALAR_ACCESS, 0, 1)


@cold
def _record_copy(writer: _TraceWriter, core: Core, cost: int) -> None:
    written = read = core.access_count - 1
    for index in range(core.access_count - 1, -1, -1):
        if core.accesses[index].write:
            written = index
        elif cost == Cost.TRANSFER or core.accesses[index].memory == Memory.L0C:
            read = index
    dst, src = core.accesses[written], core.accesses[read]
    remote = src if src.memory == Memory.GM else dst
    size = 0
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.memory == remote.memory and access.write == remote.write:
            size += access.length * access.rows * access.planes
    detail = dst.memory << trace.DETAIL_SHIFT
    if remote.memory == Memory.GM:
        detail |= trace.WITH_GM
        _record_transfer(writer, remote, src if remote.write else dst, size)
    if cost == Cost.FIXPIPE:
        size = core.figures.fixpipe.elements
        detail |= trace.WIDE if bits_of(dst.dtype) > 16 else 0
    writer.add_work(core, cost, detail, size)


def _record_transfer(writer: _TraceWriter, remote: Access, local: Access, size: int) -> None:
    runs, strides = remote.rows * remote.planes, trace.MOST_ALIGNMENT
    if remote.row_stride == remote.length:
        runs = remote.planes
    elif remote.rows > 1:
        strides |= remote.row_stride
    if remote.planes > 1:
        strides |= remote.plane_stride
    # One more line is lost in the least cost of a short copy, and in the length of a long one.
    negligible = runs == 1 and not trace.MOST_ALIGNMENT <= size < _LONG_COPY
    traits = 0 if negligible else (strides & -strides) << trace.STRIDES_SHIFT
    if remote.write:
        traits |= trace.WRITES
    else:
        writer.tensors_read |= 1 << remote.buffer
        writer.reads += 1
    traits |= trace.BYPASSES_L2 if writer.bypassed >> remote.buffer & 1 else 0
    if local.memory != Memory.UB:
        traits |= trace.FOR_CUBE
        traits |= trace.CONVERTS if local.length != remote.length else 0
    transfer = Transfer.at(writer.transfers.append(TRANSFER_SIZE))
    transfer.place, transfer.traits = remote.address * MAX_TENSORS + remote.buffer, traits
    transfer.runs, transfer.length = runs, size // runs
    transfer.align()


def _add_auto_sync(writer: _TraceWriter, core: Core) -> None:
    """Add the barrier, or the V_S event, that `--cce-auto-sync` would."""
    on_vector, last_use = core.pipe == PipeID.PIPE_V, 0
    if not on_vector and core.pipe != PipeID.PIPE_S:
        return
    for index in range(core.access_count):
        access = core.accesses[index]
        last_use = max(last_use, writer.write_ticks[access.buffer])
        if access.write:
            last_use = max(last_use, writer.read_ticks[access.buffer])
    if on_vector:
        if last_use > writer.barrier_tick:
            writer.add_vector_barrier()
        writer.tick += 1
        for index in range(core.access_count):
            access = core.accesses[index]
            if access.write:
                writer.write_ticks[access.buffer] = writer.tick
            else:
                writer.read_ticks[access.buffer] = writer.tick
    elif last_use > writer.scalar_wait_tick:
        writer.add(Control.ORDER, PipeID.PIPE_S, 0, HardEvent.V_S)
        writer.scalar_wait_tick = writer.tick


@cache
def _native() -> Native:
    return Native(record_instruction, Core, "the timing model")


class CoreTrace(NamedTuple):
    """What one core issued, in the format of `trace`."""

    kind: int
    block: int
    sub_block: int
    steps: bytes
    transfers: bytes
    labels: bytes
    tensors_read: int
    reads: int
    cross_core_syncs: int
    vector_operations: int
    cube_operations: int
    complete: bool


@dataclass(frozen=True, repr=False)
class Recording:
    """A launch, ready to be timed under any calibration and state of L2."""

    soc: Chip
    traces: Sequence[CoreTrace]
    blocks_at_once: int
    outputs: int
    """A bit for each GM tensor that holds nothing before the launch."""
    instruction_names: Mapping[str, str]
    """Those that the kernel's language spells otherwise than Python."""

    @property
    def complete(self) -> bool:
        return all(core_trace.complete for core_trace in self.traces)


def _release(writers: Sequence[_TraceWriter]) -> None:
    for writer in writers:
        for array in (writer.steps, writer.transfers, writer.labels):
            array.release()


class Recorder:
    """Records the trace of every core of one launch."""

    def __init__(
        self,
        soc: Chip,
        tensors: Mapping[str, GlobalMemory | None],
        auto_sync: bool,
        cores: int,
        labels: int,
    ) -> None:
        """`labels` says how many instructions the timelines may show, of all cores together."""
        self.native, self.soc, self.tensors, self.auto_sync = _native(), soc, tensors, auto_sync
        self.room, self.labels = MAX_TRACE_BYTES // cores, -(-labels // cores)
        self.writers: dict[int, _TraceWriter] = {}
        self.traces: dict[int, CoreTrace] = {}
        self.last = b"", b""
        self.spares: list[_TraceWriter] = []
        """Writers of cores that have ended, whose buffers are already grown and cached."""
        self._release = weakref.finalize(self, _release, self.spares)
        self._release.atexit = False

    def start(self, run: CoreRun) -> int:
        try:
            writer = self.spares.pop()
            memoryview(writer).cast("B")[-len(_ZEROED_COUNTERS) :] = _ZEROED_COUNTERS
        except IndexError:
            writer = _TraceWriter()
        self.writers[run.index] = writer
        writer.room, writer.labels_wanted, writer.auto_sync = self.room, self.labels, self.auto_sync
        return ctypes.addressof(writer)

    def finish(self, run: CoreRun) -> None:
        writer = self.writers.pop(run.index)
        steps, labels = self.last  # most cores issue what the last did, and one copy will do
        self.last = steps, labels = writer.steps.take(steps), writer.labels.take(labels)
        transfers = writer.transfers.take()
        self.traces[run.index] = CoreTrace(
            run.core.kind,
            run.block,
            run.sub_block,
            steps,
            transfers,
            labels,
            writer.tensors_read,
            writer.reads,
            writer.cross_core_syncs,
            writer.vector_operations,
            writer.cube_operations,
            len(steps) + len(transfers) <= self.room,
        )
        self.spares.append(writer)

    def can_copy(self, leader: CoreRun) -> bool:
        return True

    def copy(self, leader: CoreRun, twin: CoreRun, move: Move) -> None:
        led = self.traces[leader.index]
        transfers = move.of(led.transfers, transfer_mover())
        self.traces[twin.index] = led._replace(block=twin.block, transfers=transfers)

    def on_barrier(self, runs: Sequence[CoreRun]) -> None:
        """Each core's trace already has its `sync_all`s."""

    def recording(self, blocks_at_once: int, instruction_names: Mapping[str, str]) -> Recording:
        self._release()
        outputs = sum(
            1 << index
            for index, tensor in enumerate(self.tensors.values())
            if tensor and tensor.role in ("output", "workspace")
        )
        traces = [self.traces[index] for index in sorted(self.traces)]
        return Recording(self.soc, traces, blocks_at_once, outputs, instruction_names)
