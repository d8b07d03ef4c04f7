"""Matmul in a mixed kernel: the vector cores send jobs, and their cube core works through them.

A letter leaves after the sender's earlier copies to GM. Each gets an answer once its tiles are
written, so a result is ordered only for a core that has waited for that answer.
"""

import ctypes

from aicore_emu.dtypes import DType, bytes_of
from aicore_emu.errors import FaultKind
from aicore_emu.isa.dma.copies import DataCopyExtParams, data_copy_pad
from aicore_emu.isa.library.matmul.jobs import work
from aicore_emu.isa.library.matmul.state import (
    STAGED_OBJECTS,
    STAGED_PARTS,
    Held,
    Job,
    Workshop,
    workshop,
)
from aicore_emu.isa.library.matmul.steps import await_answer, listen, ring
from aicore_emu.isa.library.matmul.tiles import Place
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import not_emulated
from aicore_emu.machine.hardware import BLOCK, CoreKind, HardEvent, Memory, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.letters import MOST_BLOCKS, NOBODY, WORKSPACE_OF_A_CORE
from aicore_emu.machine.state import MAX_TENSORS, NOWHERE, Core, Request

C_PART, A_PART, B_PART, BIAS_PART = range(4)
_PART = WORKSPACE_OF_A_CORE // STAGED_PARTS
_JOB_SIZE = ctypes.sizeof(Job)


@routine
def submit(core: Core, job: Job) -> int:
    """Returns the number of the job's last answer, which is 0 if the core has done the job."""
    if core.kind != CoreKind.VECTOR:
        job.sender = NOBODY
        work(address_of(job))
        return 0
    own = workshop(core)
    job.size, job.site, job.form = _JOB_SIZE, core.site, core.library_call
    core.ask_host(Request.SEND, address_of(job))
    ring(PipeID.PIPE_MTE3, core.sub_block)
    own.promised += job.stop - job.first if job.answers_each_tile else 1
    return own.promised


@routine
def _receive(core: Core, job: Job, senders: int) -> bool:
    job.sender = senders
    core.ask_host(Request.RECEIVE, address_of(job))
    if job.sender != NOBODY:
        listen(job.sender)
    return job.sender != NOBODY


@routine
def _answer(job: Job) -> None:
    if not job.answers_each_tile:
        ring(PipeID.PIPE_FIX if job.writes else PipeID.PIPE_MTE1, job.sender)


@routine
def serve(core: Core, own: Workshop) -> None:
    """Until both vector cores are done. One whose tile waits in L0C has the cube to itself."""
    job, senders, holder, site, form = own.inbox, 0b11, 0, core.site, core.library_call
    while senders:
        core.site, core.library_call = site, form
        if not _receive(core, job, holder or senders):
            senders, holder = senders & ~(holder or senders), 0
            continue
        sender = 1 << job.sender
        core.site, core.library_call = job.site, job.form
        is_pair = job.paired and _receive(core, own.partner, senders & ~sender)
        chosen = own.partner if is_pair and job.first == job.stop else job
        if chosen.first < chosen.stop:
            work(address_of(chosen))
        holder = sender if job.computes and not job.writes else 0
        senders &= ~sender if job.is_last else senders
        _answer(job)
        if is_pair:
            _answer(own.partner)
            senders &= ~(1 << own.partner.sender) if own.partner.is_last else senders
    core.site, core.library_call = site, form


def staging(core: Core, job: Job, part: int, dtype: DType) -> Tensor:
    """Take the part of the system workspace for an operand of this vector core's job."""
    if core.block >= MOST_BLOCKS or core.system_workspace == NOWHERE:
        core.fail(NO_SHARE, MOST_BLOCKS, MAX_TENSORS)
    part += 3 * (job.owner % STAGED_OBJECTS) if part else 0
    workshop(core).stagers[part] = job.owner
    start = (core.block * core.task_ratio + core.sub_block) * WORKSPACE_OF_A_CORE + part * _PART
    return Tensor(core.system_workspace, 0, 8 * start, 8 * (start + _PART), dtype, Memory.GM)


def require_intact(core: Core, job: Job, operand: Held) -> None:
    """On a vector core, whose objects share their parts once there are too many."""
    if operand.given and operand.tensor.buffer == core.system_workspace:
        part = (operand.tensor.start >> 3) % WORKSPACE_OF_A_CORE // _PART
        if workshop(core).stagers[part] != job.owner:
            core.fail(DISPLACED, STAGED_OBJECTS)


@routine
def send_up(core: Core, src: Tensor, job: Job, part: int) -> Tensor:
    """All of an operand in UB, as the cube core can read it."""
    dst, data = staging(core, job, part, src.dtype), src.reinterpret_cast(DType.uint8)
    await_answer(core, workshop(core).promised)
    order_pipes(HardEvent.V_MTE3)
    params = DataCopyExtParams(1, data.get_size(), 0, 0)
    data_copy_pad(dst.reinterpret_cast(DType.uint8), data, params)
    return dst


@routine
def bring_down(core: Core, dst: Tensor, src: Tensor, place: Place) -> None:
    """From GM to the same place in UB."""
    length, pitch = bytes_of(place.length, dst.dtype), bytes_of(place.pitch, dst.dtype)
    params = DataCopyExtParams(1, bytes_of(place.extent, dst.dtype), 0, 0)
    if pitch != length and place.runs > 1:
        if pitch % BLOCK:
            core.fail(RAGGED_ROWS)
        params = DataCopyExtParams(place.runs, length, pitch - length, (pitch - length) // BLOCK)
    data_copy_pad(dst[place.offset :], src[place.offset :], params)


NO_SHARE = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("Matmul on UB, past block {a} or in a kernel of {b} tensors,").message,
    "pass the matrix through GM",
)
DISPLACED = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("a kernel in which over {a} Matmul objects hold operands from UB").message,
    "set this object's operands just before it computes",
)
RAGGED_ROWS = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("a part of C in UB, where its rows are no whole blocks,").message,
    "use ND_ALIGN for C, or write the tiles sequentially",
)
