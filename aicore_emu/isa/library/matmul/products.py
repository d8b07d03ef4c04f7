"""The calls that compute: tile by tile, all at once, or a batch of products."""

from typing import Annotated

from aicore_emu.errors import FaultKind
from aicore_emu.isa.cube.fractals import padded
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.matmul import service, tiles
from aicore_emu.isa.library.matmul.settings import MatmulHandle, object_of, passes_over, rewind
from aicore_emu.isa.library.matmul.state import Job, Matrix, Object, workshop
from aicore_emu.isa.library.matmul.steps import await_answer
from aicore_emu.isa.library.matmul.tiles import Place
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class, not_emulated
from aicore_emu.machine.hardware import CoreKind, HardEvent, Memory, Range, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_up

AtomicMode = Annotated[int, Range(0, 3)]


def _lay(matrix: Matrix, own: tuple[int, int], whole: tuple[int, int]) -> None:
    """The shapes are those of the matrix before any transposing."""
    outer, inner = own if matrix.is_local else whole
    outer, inner = (inner, outer) if matrix.transposed else (outer, inner)
    matrix.pitch = padded(outer) if matrix.is_nz else inner


@cold
def begin(core: Core, own: Object) -> Job:
    """The object's job, with its settings checked, and as yet with nothing to do."""
    job, blocks = own.job, own.job.blocks
    if core.kind == CoreKind.VECTOR and not workshop(core).is_served:
        core.fail(NOT_REGISTERED)
    if not (own.has_tiling and job.a.given and job.b.given):
        core.fail(NO_MATRIX if own.has_tiling else NO_TILING)
    if min(blocks.base_m, blocks.base_n, blocks.base_k) <= 0:
        core.fail(NO_BASE, blocks.base_m, blocks.base_n, blocks.base_k)
    if core.kind == CoreKind.VECTOR:
        service.require_intact(core, job, job.a)
        service.require_intact(core, job, job.b)
        service.require_intact(core, job, job.bias)
    for matrix in (job.a, job.b):
        if matrix.tensor.memory == Memory.L1:
            matrix.is_nz = True
    _lay(job.a, (job.m, job.k), (own.whole_m, own.whole_ka))
    _lay(job.b, (job.k, job.n), (own.whole_kb, own.whole_n))
    clear(job)
    return job


def clear(job: Job) -> None:
    job.first = job.stop = job.atomic = 0
    job.computes = job.accumulates = job.writes = job.sequential = False
    job.answers_each_tile = job.paired = job.sums.given = False


@routine
def aim(core: Core, own: Object, dst: Tensor, atomic: int) -> bool:
    """Have the job write to dst. True if that is by way of the system workspace."""
    job, is_local = own.job, dst.memory != Memory.GM
    is_staged = dst.memory == Memory.UB and core.kind == CoreKind.VECTOR
    if is_staged and atomic:
        core.fail(ATOMIC_IN_UB)
    if is_staged:
        order_pipes(HardEvent.MTE2_MTE3)  # the last tile has left the system workspace
    job.c.hold(service.staging(core, job, service.C_PART, dst.dtype) if is_staged else dst)
    columns = own.whole_nc or (job.n if is_local else own.whole_n)
    rows = job.m if is_local else own.whole_m
    job.c.pitch = padded(rows) if job.strip else align_up(columns, job.column_unit)
    job.writes, job.atomic = True, atomic
    return is_staged


@routine
def fetch(core: Core, dst: Tensor, src: Tensor, place: Place, sync: bool) -> None:
    """With `sync` the vector pipe may use dst at once, and need not have finished with it."""
    if sync:
        order_pipes(HardEvent.V_MTE2)
    service.bring_down(core, dst, src, place)
    if sync:
        order_pipes(HardEvent.MTE2_V)


@form_class
class Iterate(LibraryForm):
    matmul: MatmulHandle
    en_partial_sum: bool = False
    sync: Template[bool] = True


@form_class
class IterateInto(LibraryForm):
    matmul: MatmulHandle
    en_partial_sum: bool
    local_cmatrix: Tensor


def _step(own: Object) -> bool:
    """Give the job the next tile, if there is one."""
    job = own.job
    own.last_tile = job.first = tiles.next_wanted(job, own.next_tile)
    own.has_tile = job.first < tiles.count(job)
    own.next_tile = job.stop = job.first + 1
    if not own.has_tile:
        rewind(own)
    return own.has_tile


@routine
def _run_ahead(core: Core, own: Object, job: Job) -> None:
    """With no workspace, each tile is computed only when it is asked for."""
    own.next_tile, own.taken, own.runs_ahead = 0, 0, True
    job.stop = tiles.count(job)
    if own.workspace.given and job.stop:
        order_pipes(HardEvent.MTE2_MTE3)
        aim(core, own, own.workspace.tensor, 0)
        job.sequential = job.answers_each_tile = True
        own.answer = service.submit(core, job) - job.stop


def iterate(core: Core, op: Iterate) -> bool:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return False
    job = begin(core, own)
    job.computes, job.accumulates = True, op.en_partial_sum
    if job.accumulates and (job.m > job.blocks.base_m or job.n > job.blocks.base_n):
        core.fail(SUMS_OF_MANY_TILES, job.m, job.n, job.blocks.base_m, job.blocks.base_n)
    if core.kind == CoreKind.VECTOR and not op.sync:
        _run_ahead(core, own, job)
        return job.stop > 0
    own.runs_ahead = False
    if _step(own):
        await_answer(core, service.submit(core, job))
    return own.has_tile


def iterate_into(core: Core, op: IterateInto) -> bool:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return False
    job = begin(core, own)
    job.computes, job.accumulates = True, op.en_partial_sum
    job.sums.hold(op.local_cmatrix)
    if _step(own):
        await_answer(core, service.submit(core, job))
    return own.has_tile


@form_class
class TakeTile(LibraryForm):
    matmul: MatmulHandle
    tensor: Tensor
    en_atomic: AtomicMode = 0
    en_sequential_write: bool = False
    sync: Template[bool] = True


@form_class
class OfObject(LibraryForm):
    matmul: MatmulHandle


def _place_of_tile(job: Job, number: int, alone: bool) -> Place:
    tile = tiles.numbered(job, number)
    return tiles.place(job, tile.row, tile.column, tile.m, tile.n, alone)


@routine
def _next_in_workspace(core: Core, own: Object) -> tuple[Tensor, Place]:
    if not _step(own):
        core.fail(NO_TILE)
    place, start = _place_of_tile(own.job, own.last_tile, True), own.taken
    own.taken += place.runs * place.pitch
    await_answer(core, own.answer + own.next_tile)
    return own.workspace.tensor[start:], place


def take_tile(core: Core, op: TakeTile) -> None:
    own, dst = object_of(core, op.matmul), op.tensor
    if passes_over(core, own):
        return
    job, ahead, to_ub = begin(core, own), own.runs_ahead, dst.memory == Memory.UB
    if ahead and to_ub and own.workspace.given:
        src, place = _next_in_workspace(core, own)
        fetch(core, dst, src, place, op.sync)
        return
    if not (_step(own) if ahead else own.has_tile) or own.last_tile >= tiles.count(job):
        core.fail(NO_TILE)
    job.first, job.stop, job.computes = own.last_tile, own.last_tile + 1, ahead
    job.sequential = op.en_sequential_write or (ahead and to_ub)
    is_staged = aim(core, own, dst, op.en_atomic)
    await_answer(core, service.submit(core, job))
    if is_staged:
        fetch(core, dst, job.c.tensor, _place_of_tile(job, job.first, job.sequential), op.sync)


def tile_in_workspace(core: Core, op: OfObject) -> Tensor:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return own.workspace.tensor
    if not (own.runs_ahead and own.workspace.given):
        core.fail(NO_WORKSPACE)
    return _next_in_workspace(core, own)[0]


@form_class
class IterateAll(LibraryForm):
    matmul: MatmulHandle
    tensor: Tensor
    en_atomic: AtomicMode = 0
    en_sequential_write: bool = False
    fake_msg: bool = False
    sync: Template[bool] = True


def iterate_all(core: Core, op: IterateAll) -> None:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return
    job = own.job if op.fake_msg else begin(core, own)
    clear(job)
    rewind(own)
    job.stop = 0 if op.fake_msg else tiles.count(job)
    job.computes, job.paired, own.has_tile = job.stop > 0, own.is_shared, False
    is_staged = aim(core, own, op.tensor, op.en_atomic)
    # Published kernels pass this on a cube core, and then read C at the pitch of the whole matrix.
    job.sequential = op.en_sequential_write and core.kind == CoreKind.VECTOR and not is_staged
    own.answer = service.submit(core, job)
    if op.sync or is_staged:
        await_answer(core, own.answer)
    if is_staged and job.stop:
        fetch(core, op.tensor, job.c.tensor, tiles.place(job, 0, 0, job.m, job.n, False), True)


def wait_for_job(core: Core, op: OfObject) -> None:
    await_answer(core, object_of(core, op.matmul).answer)


def wait_for_tile(core: Core, op: OfObject) -> None:
    if core.kind == CoreKind.VECTOR:
        order_pipes(HardEvent.MTE2_V)


def end(core: Core, op: OfObject) -> None:
    own = object_of(core, op.matmul)
    if core.kind == CoreKind.VECTOR and own.job.computes and not own.job.writes and own.has_tile:
        clear(own.job)  # which tells the cube core that the tile will not be taken
        service.submit(core, own.job)
    own.has_tile = False
    rewind(own)


@form_class
class Connect(LibraryForm):
    pass


def connect(core: Core, op: Connect) -> bool:
    """True on a cube core that has served its vector cores."""
    own = workshop(core)
    own.is_served = core.mixed
    if core.mixed and core.kind == CoreKind.CUBE:
        service.serve(core, own)
    return core.mixed and core.kind == CoreKind.CUBE


def disconnect(core: Core, op: Connect) -> None:
    own = workshop(core)
    if core.kind == CoreKind.VECTOR and own.is_served:
        own.is_served, own.inbox.is_last = False, True
        service.submit(core, own.inbox)


NOT_REGISTERED = Check(
    FaultKind.DEADLOCK,
    "a vector core calls Matmul, and no cube core serves it",
    "call register_matmul on every core of a mixed kernel",
)
NO_TILING = Check(FaultKind.QUEUE_MISUSE, "the Matmul object has no tiling", "give it one first")
NO_MATRIX = Check(
    FaultKind.QUEUE_MISUSE,
    "the Matmul object lacks A or B",
    "call set_tensor_a and set_tensor_b first",
)
NO_BASE = Check(
    FaultKind.FIELD_RANGE,
    "baseM, baseN and baseK of the tiling are {a}, {b} and {c}, and each must be positive",
    "check that the host's tiling succeeded, and that the kernel has read it",
)
SUMS_OF_MANY_TILES = Check(
    FaultKind.FIELD_RANGE,
    "with en_partial_sum, C must be the one tile that waits in L0C, but it is {a} by {b} and a "
    "tile is {c} by {d}",
    "make baseM and baseN cover this core's part of C, or add the products atomically in GM",
)
NO_TILE = Check(
    FaultKind.QUEUE_MISUSE, "there is no tile to take", "take one for each that is computed"
)
NO_WORKSPACE = Check(
    FaultKind.QUEUE_MISUSE,
    "the results are not in a workspace",
    "on a vector core, call set_workspace and then compute without sync",
)
ATOMIC_IN_UB = Check(FaultKind.NOT_EMULATED, not_emulated("an atomic write of C to UB").message)
