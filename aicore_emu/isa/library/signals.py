"""Signals between vector cores through GM: IBSet and IBWait, a barrier, and cores that take turns.

A signal is the first word of a block, which the receiver polls and then clears. The front ends know
that a line with one of these calls polls.
"""

from collections.abc import Callable
from typing import Any

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.dma.copies import data_copy
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.cross_core import sync_all
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.system import get_block_idx, get_block_num, get_task_ratio
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import BLOCK, Count, PipeID, Template
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import Core

_DTYPES = rules.everywhere((DType.int32,))
_SLOT = BLOCK // 4


@routine
def _post(slot: Tensor, local: Tensor, value: int) -> None:
    """Once all the core's earlier work has ended."""
    pipe_barrier(PipeID.PIPE_ALL)
    for index in range(_SLOT):
        local.set_value(index, value)
    pipe_barrier(PipeID.PIPE_ALL)
    data_copy(slot, local, _SLOT)
    pipe_barrier(PipeID.PIPE_ALL)


@routine
def _look(slot: Tensor, local: Tensor) -> int:
    pipe_barrier(PipeID.PIPE_ALL)
    data_copy(local, slot, _SLOT)
    pipe_barrier(PipeID.PIPE_ALL)
    return local.get_int(0)


@routine
def _exchange(slot: Tensor, local: Tensor, awaited: int) -> None:
    """Wait until the slot holds that value, 0 or 1, and then give it the other."""
    while _look(slot, local) != awaited:
        pass
    _post(slot, local, 1 - awaited)


@form_class
class Signal(LibraryForm):
    gm_workspace: Tensor
    ub_workspace: Tensor
    block_idx: Count
    event_id: Count
    is_aiv_only: Template[bool] = True


@routine
def _slot_of(op: Signal) -> Tensor:
    cores = get_block_num() * (1 if op.is_aiv_only else 2)
    return op.gm_workspace[(cores * op.event_id + op.block_idx) * _SLOT :]


def _set(core: Core, op: Signal) -> None:
    _exchange(_slot_of(op), op.ub_workspace, 0)


def _wait(core: Core, op: Signal) -> None:
    _exchange(_slot_of(op), op.ub_workspace, 1)


@form_class
class Turns(LibraryForm):
    """The cores pass one token round. Each has a slot, which holds 1 while it may go on."""

    gm_workspace: Tensor
    ub_workspace: Tensor


def _begin_turns(core: Core, op: Turns) -> None:
    index = get_block_idx()
    _post(op.gm_workspace[index * _SLOT :], op.ub_workspace, int(index == 0))
    sync_all()


def _take_turn(core: Core, op: Turns) -> None:
    _exchange(op.gm_workspace[get_block_idx() * _SLOT :], op.ub_workspace, 1)


def _pass_turn(core: Core, op: Turns) -> None:
    following = (get_block_idx() + 1) % (get_block_num() * get_task_ratio())
    _post(op.gm_workspace[following * _SLOT :], op.ub_workspace, 1)


@form_class
class Barrier(LibraryForm):
    """Each core counts its calls in its slot, and waits until the others have made as many."""

    gm_workspace: Tensor
    ub_workspace: Tensor
    used_cores: Count = 0


def _meet(core: Core, op: Barrier) -> None:
    running, index = get_block_num() * get_task_ratio(), get_block_idx()
    cores, local = op.used_cores if op.used_cores else running, op.ub_workspace
    if not index < cores <= running:
        core.fail(NOT_AMONG_THEM, cores, index, running)
    scratch.require(core, local, cores * BLOCK)
    own = op.gm_workspace[index * _SLOT :]
    calls = _look(own, local) + 1
    _post(own, local, calls)
    for other in range(cores):
        while _look(op.gm_workspace[other * _SLOT :], local) < calls:
            pass


def _call(
    name: str, ascend_c: str, summary: str, form: type[LibraryForm], steps: Callable[..., None]
) -> Instruction[None]:
    issue_steps = routine(steps)

    def body(core: Core, op: Any) -> None:
        issue_steps(core, op)
        pipe_barrier(PipeID.PIPE_ALL)
        scratch.discard(op.ub_workspace, BLOCK)
        pipe_barrier(PipeID.PIPE_ALL)

    def specialise(call: Call) -> Body:
        rules.shared_dtype(call, _DTYPES)
        return body

    return library_call(
        name,
        ascend_c,
        summary,
        form,
        specialise=specialise,
        dtypes=_DTYPES,
        in_gm=("gm_workspace",),
    )


ib_set = _call(
    "ib_set", "IBSet", "Raise a signal in zeroed GM, once the last has been taken", Signal, _set
)
ib_wait = _call("ib_wait", "IBWait", "Wait for that signal, and take it", Signal, _wait)
init_determine_compute_workspace = _call(
    "init_determine_compute_workspace",
    "InitDetermineComputeWorkspace",
    "Prepare a block of GM for each vector core, so that they can take turns. All must call it",
    Turns,
    _begin_turns,
)
wait_pre_block = _call(
    "wait_pre_block",
    "WaitPreBlock",
    "Wait for the core's turn. Turns go round in the order of the cores",
    Turns,
    _take_turn,
)
notify_next_block = _call(
    "notify_next_block", "NotifyNextBlock", "End the core's turn", Turns, _pass_turn
)
soft_sync_all = _call(
    "soft_sync_all",
    "SyncAll",
    "A barrier in zeroed GM for the first `used_cores` vector cores, or with 0 for all",
    Barrier,
    _meet,
)

NOT_AMONG_THEM = Check(
    FaultKind.FIELD_RANGE,
    "used_cores is {a}, and this is vector core {b} of {c}",
    "call it on just the first used_cores cores, which must all run",
)
