"""The observer that writes each core's tape."""

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, NamedTuple

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.jit.byte_buffer import ByteBuffer
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import lowest_bit, peek, poke
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.forms import Cost
from aicore_emu.machine.hardware import HardEvent, Memory, PipeID
from aicore_emu.machine.state import MAX_BUFFERS, MAX_TENSORS, Access, Core, SyncKind
from aicore_emu.machine.variants import Decoded, constant
from aicore_emu.timing import banks, trace
from aicore_emu.timing.trace import STEP_SIZE, Control, Label, Transfer

MAX_TAPE_BYTES = 2 << 30
"""For all cores together."""
_TRANSFER_SIZE, _LABEL_SIZE = ctypes.sizeof(Transfer), ctypes.sizeof(Label)
_LANES = 64
_LONG_COPY = 16 << 10


@struct
class _Head(Struct):
    """A core's tape while it is being written."""

    steps: ByteBuffer
    transfers: ByteBuffer
    labels: ByteBuffer
    room: int
    labels_wanted: int
    calls: int
    bypassed: int
    """A bit for each GM tensor."""
    tensors_read: int
    """Likewise."""
    reads: int
    crossings: int
    vector_operations: int
    cube_operations: int

    # Where the compiler synchronises, its barriers are found from each buffer's last use.
    auto_sync: bool
    tick: int
    barrier_tick: int
    trip_tick: int
    read_ticks: Annotated[list[int], MAX_BUFFERS]
    write_ticks: Annotated[list[int], MAX_BUFFERS]

    def add(self, kind: int, pipe: int, detail: int, amount: int) -> None:
        step = trace.pack(kind, pipe, self.calls, detail, min(amount, trace.MOST_AMOUNT))
        poke(self.steps.append(STEP_SIZE), np.int64, step)
        self.calls = 0

    def add_vector_barrier(self) -> None:
        self.calls |= trace.AFTER_BARRIER
        self.barrier_tick = self.tick

    def add_work(self, core: Core, kind: int, detail: int, amount: int) -> None:
        self.add(kind, core.pipe, detail, amount)
        if self.labels_wanted:
            self.labels_wanted -= 1
            label = Label.at(self.labels.append(_LABEL_SIZE))
            label.form, label.site = core.form, core.site


_BLANK_FIGURES = bytes(ctypes.sizeof(_Head) - 3 * ctypes.sizeof(ByteBuffer))


def _record(core: Core) -> None:
    head, cost = _Head.at(core.observing), Decoded.at(core.variant).cost
    if cost == Cost.NONE or head.steps.size + head.transfers.size > head.room:
        return
    if head.calls & trace.MOST_CALLS == trace.MOST_CALLS:
        head.add(Cost.SCALAR, PipeID.PIPE_S, 0, 0)
    head.calls += 1
    if cost == Cost.L2_HINT:
        tensor = core.immediates[0]
        head.bypassed = head.bypassed & ~(1 << tensor) | core.immediates[1] << tensor
    worked = core.access_count == 0
    for index in range(core.sync_count):
        sync = core.syncs[index]
        if sync.after and not worked:
            _record_work(head, core, cost)
            worked = True
        _record_sync(head, core, sync.kind, sync.subject)
    if not worked:
        _record_work(head, core, cost)


def _record_sync(head: _Head, core: Core, kind: int, subject: int) -> None:
    if kind == SyncKind.BARRIER:
        if subject == PipeID.PIPE_V:
            head.add_vector_barrier()
        else:
            head.add(Control.BARRIER, subject, 0, 0)
    elif kind == SyncKind.SET or kind == SyncKind.WAIT:
        by_queue = trace.BY_QUEUE if core.pipe == PipeID.PIPE_S and subject >> 6 else 0
        if kind == SyncKind.SET:
            head.add(Control.SET, subject >> 6, by_queue, subject)
        else:
            head.add(Control.WAIT, subject >> 3 & 7, by_queue, subject)
    elif kind == SyncKind.ORDER:
        head.add(Control.ORDER, subject & 7, 0, subject)
    elif kind == SyncKind.SYNC_ALL:
        head.crossings += 1
        head.add(Control.SYNC_ALL, PipeID.PIPE_S, 0, subject)
        Transfer.at(head.transfers.append(_TRANSFER_SIZE)).runs = 0
    elif kind == SyncKind.CROSS_SET:
        head.crossings += 1
        head.add(Control.CROSS_SET, core.pipe, 0, subject)
    elif kind == SyncKind.CROSS_WAIT:
        head.crossings += 1
        head.add(Control.CROSS_WAIT, core.pipe, 0, subject)


def _record_work(head: _Head, core: Core, cost: int) -> None:
    if head.auto_sync:
        _synchronise(head, core)
    if cost == Cost.TRANSFER or cost == Cost.FIXPIPE:
        _record_copy(head, core, cost)
    elif cost == Cost.MMAD:
        m, n, k = core.immediates[0], core.immediates[1], core.immediates[2]
        depth = constant(core, 0)
        fractals = (m + 15 >> 4) * (n + 15 >> 4) * ((k + depth - 1) // depth)
        head.cube_operations += 2 * m * n * k
        wide = trace.WIDE if core.accesses[1].dtype == DType.float32 else 0
        head.add_work(core, cost, wide, fractals)
    elif cost == Cost.VECTOR_FUNCTION:
        _record_vector_function(head, core)
    elif core.pipe == PipeID.PIPE_V:
        _record_vector(head, core, cost)
    else:
        _record_scalar_access(head, core)


def _record_vector(head: _Head, core: Core, cost: int) -> None:
    iteration = core.iteration
    head.vector_operations += _LANES * iteration.repeats
    detail = banks.conflicts(core) << trace.DETAIL_SHIFT
    detail |= trace.NARROW if iteration.lanes > _LANES else 0
    detail |= trace.PARTIAL if iteration.last_active != iteration.lanes else 0
    head.add_work(core, cost, detail, iteration.repeats)


def _record_vector_function(head: _Head, core: Core) -> None:
    work, sweeps = core.immediates, core.iteration.repeats
    plain, slow_casts, divisions, stores = work[0], work[1], work[2], work[3]
    head.vector_operations += _LANES * sweeps * (plain + slow_casts + divisions)
    head.add(Control.SWEEP, PipeID.PIPE_V, trace.pair(divisions, stores), work[4] * work[5])
    head.add_work(core, Cost.VECTOR_FUNCTION, trace.pair(plain, slow_casts), sweeps)


def _record_scalar_access(head: _Head, core: Core) -> None:
    """A run of them is one step, or a scalar loop over a tensor would fill the tape."""
    if head.steps.size and head.calls == 1:
        address = head.steps.address + head.steps.size - STEP_SIZE
        kind, pipe, calls, detail, amount = trace.unpack(peek(address, np.int64))
        if kind == Cost.SCALAR_ACCESS and amount < trace.MOST_AMOUNT:
            poke(address, np.int64, trace.pack(kind, pipe, calls, detail, amount + 1))
            head.calls = 0
            return
    head.add_work(core, Cost.SCALAR_ACCESS, 0, 1)


def _record_copy(head: _Head, core: Core, cost: int) -> None:
    written = read = core.access_count - 1
    for index in range(core.access_count - 1, -1, -1):
        if core.accesses[index].write:
            written = index
        elif cost == Cost.TRANSFER or core.accesses[index].memory == Memory.L0C:
            read = index
    dst, src = core.accesses[written], core.accesses[read]
    outer = src if src.memory == Memory.GM else dst
    size = 0
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.memory == outer.memory and access.write == outer.write:
            size += access.length * access.rows * access.planes
    detail = dst.memory << trace.DETAIL_SHIFT
    if outer.memory == Memory.GM:
        detail |= trace.WITH_GM
        _record_transfer(head, outer, src if outer.write else dst, size)
    if cost == Cost.FIXPIPE:
        size = core.immediates[0]
        detail |= trace.WIDE if dst.dtype & 7 > 4 else 0
    head.add_work(core, cost, detail, size)


def _record_transfer(head: _Head, outer: Access, local: Access, size: int) -> None:
    runs, strides = outer.rows * outer.planes, trace.MOST_ALIGNMENT
    if outer.row_stride == outer.length:
        runs = outer.planes
    elif outer.rows > 1:
        strides |= outer.row_stride
    if outer.planes > 1:
        strides |= outer.plane_stride
    # One more line is lost in the least cost of a short copy, and in the length of a long one.
    negligible = runs == 1 and not trace.MOST_ALIGNMENT <= size < _LONG_COPY
    alignment = trace.MOST_ALIGNMENT if negligible else 1 << lowest_bit(outer.address | strides)
    traits = alignment << trace.ALIGNMENT_SHIFT
    if outer.write:
        traits |= trace.WRITES
    else:
        head.tensors_read |= 1 << outer.buffer
        head.reads += 1
    traits |= trace.BYPASSES_L2 if head.bypassed >> outer.buffer & 1 else 0
    if local.memory != Memory.UB:
        traits |= trace.FOR_CUBE
        traits |= trace.CONVERTS if local.length != outer.length else 0
    transfer = Transfer.at(head.transfers.append(_TRANSFER_SIZE))
    transfer.place, transfer.traits = outer.address * MAX_TENSORS + outer.buffer, traits
    transfer.runs, transfer.length = runs, size // runs


def _synchronise(head: _Head, core: Core) -> None:
    """Add the barrier, or the trip to the scalar pipe, that `--cce-auto-sync` would."""
    on_vector, last_use = core.pipe == PipeID.PIPE_V, 0
    if not on_vector and core.pipe != PipeID.PIPE_S:
        return
    for index in range(core.access_count):
        access = core.accesses[index]
        last_use = max(last_use, head.write_ticks[access.buffer])
        if access.write:
            last_use = max(last_use, head.read_ticks[access.buffer])
    if on_vector:
        if last_use > head.barrier_tick:
            head.add_vector_barrier()
        head.tick += 1
        for index in range(core.access_count):
            access = core.accesses[index]
            if access.write:
                head.write_ticks[access.buffer] = head.tick
            else:
                head.read_ticks[access.buffer] = head.tick
    elif last_use > head.trip_tick:
        head.add(Control.ORDER, PipeID.PIPE_S, 0, HardEvent.V_S)
        head.trip_tick = head.tick


@cache
def _native() -> Native:
    return Native(_record, Core, "the clock")


class Tape(NamedTuple):
    kind: int
    block: int
    sub_block: int
    steps: bytes
    transfers: bytes
    labels: bytes
    tensors_read: int
    reads: int
    crossings: int
    vector_operations: int
    cube_operations: int
    complete: bool


@dataclass(frozen=True, repr=False)
class Recording:
    """A launch, ready to be timed under any calibration and state of L2."""

    soc: Chip
    tapes: Sequence[Tape]
    blocks_at_once: int
    outputs: int
    """A bit for each GM tensor that holds nothing before the launch."""

    @property
    def complete(self) -> bool:
        return all(tape.complete for tape in self.tapes)


def _release(heads: Sequence[_Head]) -> None:
    for head in heads:
        for array in (head.steps, head.transfers, head.labels):
            array.release()


class Recorder:
    def __init__(
        self,
        soc: Chip,
        tensors: Mapping[str, GlobalMemory | None],
        auto_sync: bool,
        cores: int,
        labels: int,
    ) -> None:
        """`labels` says how many instructions a trace may show, of all cores together."""
        self.native, self.soc, self.tensors, self.auto_sync = _native(), soc, tensors, auto_sync
        self.room, self.labels = MAX_TAPE_BYTES // cores, -(-labels // cores)
        self.heads: dict[int, _Head] = {}
        self.tapes: dict[int, Tape] = {}
        self.last = b"", b""
        self.spares: list[_Head] = []
        """Of cores that have ended. Their arrays have grown, and are still in the cache."""
        self._release = weakref.finalize(self, _release, self.spares)
        self._release.atexit = False

    def start(self, run: CoreRun) -> int:
        try:
            head = self.spares.pop()
            memoryview(head).cast("B")[-len(_BLANK_FIGURES) :] = _BLANK_FIGURES
        except IndexError:
            head = _Head()
        self.heads[run.index] = head
        head.room, head.labels_wanted, head.auto_sync = self.room, self.labels, self.auto_sync
        return ctypes.addressof(head)

    def finish(self, run: CoreRun) -> None:
        head = self.heads.pop(run.index)
        steps, labels = self.last  # most cores issue what the last did, and one copy will do
        self.last = steps, labels = head.steps.take(steps), head.labels.take(labels)
        transfers = head.transfers.take()
        self.tapes[run.index] = Tape(
            run.core.kind,
            run.block,
            run.sub_block,
            steps,
            transfers,
            labels,
            head.tensors_read,
            head.reads,
            head.crossings,
            head.vector_operations,
            head.cube_operations,
            len(steps) + len(transfers) <= self.room,
        )
        self.spares.append(head)

    def on_barrier(self, runs: Sequence[CoreRun]) -> None:
        """The tapes say where each core met the others."""

    def recording(self, blocks_at_once: int) -> Recording:
        self._release()
        outputs = sum(
            1 << index
            for index, tensor in enumerate(self.tensors.values())
            if tensor and tensor.role in ("output", "workspace")
        )
        tapes = [self.tapes[index] for index in sorted(self.tapes)]
        return Recording(self.soc, tapes, blocks_at_once, outputs)
