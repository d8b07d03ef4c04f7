"""TPipe, which hands out local memory, and TBuf, a buffer that implies no synchronisation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from aicore_emu.dtypes import DType, bytes_of
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.memory import buffers, pools, positions
from aicore_emu.isa.memory.buffers import Handle
from aicore_emu.isa.memory.pools import TBufPool
from aicore_emu.isa.memory.queues import TQue
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync import flags
from aicore_emu.jit import words
from aicore_emu.machine.faults import Check, name_of
from aicore_emu.machine.forms import Call, Variant, form_class
from aicore_emu.machine.hardware import (
    BLOCK,
    U32,
    CoreKind,
    HardEvent,
    PipeID,
    Range,
    Template,
    TPosition,
)
from aicore_emu.machine.instruction import Constructed, Instruction, routine
from aicore_emu.machine.state import BufferState, Core, Finding, SyncKind
from aicore_emu.machine.variants import constant

_MEMORY = 0
"""Which constant says where a TBuf lies."""


@form_class
class NewBuffer:
    pos: Template[TPosition] = TPosition.VECCALC
    name: str = ""

    def plan(self, core: Core) -> None:
        buffers.declare(core, self.pos, constant(core, _MEMORY), 0, 0, self.name)


def _decode_buffer(call: Call) -> Variant:
    return Variant(constants=(positions.MEMORIES[positions.home(call, call.op.pos, call.op.pos)],))


def _view(core: Core, handle: Handle, dtype: DType, count: int, offset: int, name: int) -> None:
    index = buffers.initialised(core, handle).first
    whole = core.buffers[index]
    if not core.capacity[whole.memory]:  # it belongs to the other kind of core
        buffers.give_tensor(core, index, dtype, whole.start, whole.stop)
        return
    start = whole.start + offset
    stop = start + bytes_of(count, dtype)
    if offset & (BLOCK - 1):
        core.fail(OFF_BLOCK, offset, buffer=index)
    if stop > whole.stop:
        size, excess = whole.stop - whole.start, stop - whole.stop
        core.fail(LONG_VIEW, excess, size, buffer=index, start=offset, stop=stop - whole.start)
    if name:
        index = buffers.region(core, index, name, start, stop)
    buffers.give_tensor(core, index, dtype, start, stop)


@form_class
class GetWhole:
    buf: Handle
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        index = buffers.initialised(core, self.buf).first
        buffer = core.buffers[index]
        buffers.give_tensor(core, index, self.dtype, buffer.start, buffer.stop)


@form_class
class GetSome:
    buf: Handle
    dtype: Template[DType]
    len: U32

    def plan(self, core: Core) -> None:
        _view(core, self.buf, self.dtype, self.len, 0, 0)


@form_class
class GetPart:
    buf: Handle
    size: U32
    buf_offset: U32
    dtype: Template[DType]

    def plan(self, core: Core) -> None:
        _view(core, self.buf, self.dtype, self.size, self.buf_offset, 0)


@form_class
class GetRegion:
    buf: Handle
    size: U32
    buf_offset: U32
    dtype: Template[DType]
    name: str

    def plan(self, core: Core) -> None:
        _view(core, self.buf, self.dtype, self.size, self.buf_offset, words.text_address(self.name))


@dataclass(frozen=True, init=False)
class TBuf(Constructed, Handle):
    """`TBuf(pos=TPosition.VECCALC, name="")`."""

    get: ClassVar[Instruction[Tensor]] = Instruction(
        "TBuf.get",
        "TBuf::Get",
        "The buffer, or its first elements",
        GetWhole,
        GetSome,
        returns=Tensor,
    )
    get_with_offset: ClassVar[Instruction[Tensor]] = Instruction(
        "TBuf.get_with_offset",
        "TBuf::GetWithOffset",
        "`size` elements from a byte offset. A name makes it a region in reports and the budget",
        GetPart,
        GetRegion,
        returns=Tensor,
    )


TBuf.create = Instruction(
    "TBuf", "TBuf::TBuf", "A plain buffer", NewBuffer, decode=_decode_buffer, returns=TBuf
)


@dataclass(frozen=True)
class PipeHandle:
    site: int


def _take_own_ids(core: Core) -> None:
    """The vendor's TPipe keeps some for itself."""
    if core.kind == CoreKind.CUBE:
        core.reserved[HardEvent.M_MTE1] |= 0b111


@form_class
class NewPipe:
    def plan(self, core: Core) -> None:
        if core.pipe_site:
            if core.buffer_count > core.tensor_count:
                core.fail(SECOND_PIPE, other_site=core.pipe_site)
            core.report(UNUSED_PIPE, other_site=core.pipe_site)
        core.pipe_site = core.site
        _take_own_ids(core)
        words.write(core.result_address, core.site)


def _require_latest(core: Core, pipe: PipeHandle) -> None:
    """On a chip, each of two pipes would hand out the same memory."""
    if core.pipe_site and core.pipe_site != pipe.site:
        core.fail(REPLACED_PIPE, other_site=core.pipe_site)


@form_class
class InitQueue:
    pipe: PipeHandle
    que: TQue
    num: Annotated[int, Range(1, buffers.MAX_LOCAL_BUFFERS)]
    len: U32

    def plan(self, core: Core) -> None:
        _require_latest(core, self.pipe)
        buffers.allocate(core, self.que, self.num, self.len, BufferState.FREE)


@form_class
class InitBuffer:
    pipe: PipeHandle
    buf: TBuf
    len: U32

    def plan(self, core: Core) -> None:
        _require_latest(core, self.pipe)
        buffers.allocate(core, self.buf, 1, self.len, BufferState.FIXED)


@form_class
class InitPool:
    pipe: PipeHandle
    buf_pool: TBufPool
    len: U32

    def plan(self, core: Core) -> None:
        buffers.allocate(core, self.buf_pool, 1, self.len, BufferState.POOL)


@form_class
class InitSharedPool:
    pipe: PipeHandle
    buf_pool: TBufPool
    len: U32
    share_buf: TBufPool

    def plan(self, core: Core) -> None:
        pools.share(core, self.buf_pool, self.len, self.share_buf)


@form_class
class Reset:
    pipe: PipeHandle

    def plan(self, core: Core) -> None:
        buffers.rewind(core)
        flags.release_all_ids(core)
        _take_own_ids(core)


@form_class
class DestroyWithoutBarrier:
    pipe: PipeHandle

    def plan(self, core: Core) -> None:
        buffers.rewind(core)
        flags.release_all_ids(core)
        core.pipe_site = 0


@form_class
class Destroy:
    pipe: PipeHandle

    def plan(self, core: Core) -> None:
        DestroyWithoutBarrier(self.pipe).plan(core)
        core.sync(SyncKind.BARRIER, PipeID.PIPE_ALL)


@dataclass(frozen=True, init=False)
class TPipe(Constructed, PipeHandle):
    """`TPipe()`. A kernel has one at a time."""

    init_buffer: ClassVar[Instruction[None]] = Instruction(
        "TPipe.init_buffer",
        "TPipe::InitBuffer",
        "Take buffers of `len` bytes each",
        InitQueue,
        InitBuffer,
    )
    init_buf_pool: ClassVar[Instruction[None]] = Instruction(
        "TPipe.init_buf_pool",
        "TPipe::InitBufPool",
        "Take a pool of `len` bytes, or lay it over `share_buf`",
        InitPool,
        InitSharedPool,
    )
    reset: ClassVar[Instruction[None]] = Instruction(
        "TPipe.reset",
        "TPipe::Reset",
        "Wait for the freed buffers, and give all memory and event ids back",
        Reset,
    )
    destroy: ClassVar[Instruction[None]] = Instruction(
        "TPipe.destroy", "TPipe::Destroy", "Reset, and drain every pipe", Destroy
    )
    destroy_without_pipe_all: ClassVar[Instruction[None]] = Instruction(
        "TPipe.destroy_without_pipe_all",
        "TPipe::DestroyWithoutPipeAll",
        "Destroy, and drain no pipe",
        DestroyWithoutBarrier,
    )

    @routine
    def fetch_event_id(self, event: HardEvent) -> int:
        return flags.fetch_event_id(event)

    @routine
    def alloc_event_id(self, event: HardEvent) -> int:
        return flags.alloc_event_id(event)

    @routine
    def release_event_id(self, event: HardEvent, event_id: int) -> None:
        flags.release_event_id(event, event_id)


TPipe.create = Instruction[Any]("TPipe", "TPipe::TPipe", "The allocator", NewPipe, returns=TPipe)


def _regions(core: Core, finding: Finding) -> Iterator[str]:
    """What fills a slab: the regions named so far, and the view that did not fit."""
    regions = [b for b in core.buffers[: core.buffer_count] if b.parent == finding.buffer]
    for region in regions:
        yield f"{name_of(region.name, region.site)}: {region.stop - region.start} B"
    if regions:
        yield f"this view: {finding.stop - finding.start} B, from byte {finding.start}"


SECOND_PIPE = Check(
    FaultKind.QUEUE_MISUSE, "a TPipe is still live", "pass that one on, or destroy it"
)
UNUSED_PIPE = Check(
    FaultKind.QUEUE_MISUSE,
    "a TPipe is still live; it has no buffers, so this one takes its place",
    "remove that one, or pass it on",
    severity=Severity.WARNING,
)
REPLACED_PIPE = Check(
    FaultKind.QUEUE_MISUSE, "a later TPipe has taken the place of this one", "keep to one TPipe"
)
OFF_BLOCK = Check(
    FaultKind.MISALIGNED, "the view starts {a} B into {buffer}, not at a multiple of 32 B"
)
LONG_VIEW = Check(
    FaultKind.LOCAL_OVERRUN,
    "the view runs {a} B past the end of {buffer}, which holds {b} B",
    "enlarge the buffer, or take fewer rows or elements a load",
    details=_regions,
)
