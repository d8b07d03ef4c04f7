"""Batches of products, each of which is one job."""

from aicore_emu.errors import FaultKind
from aicore_emu.isa.cube.fractals import padded
from aicore_emu.isa.library.calls import LibraryForm
from aicore_emu.isa.library.matmul import products, service, tiles
from aicore_emu.isa.library.matmul.memories import per_block
from aicore_emu.isa.library.matmul.params import LayoutMode
from aicore_emu.isa.library.matmul.products import NO_WORKSPACE, AtomicMode
from aicore_emu.isa.library.matmul.settings import MatmulHandle, object_of, passes_over, rewind
from aicore_emu.isa.library.matmul.state import Batches, Matrix, Object
from aicore_emu.isa.library.matmul.steps import await_answer
from aicore_emu.isa.library.matmul.tiles import Place
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class, not_emulated
from aicore_emu.machine.hardware import U32, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.tiling.arithmetic import align_up


def _is_interleaved(batches: Batches) -> bool:
    return batches.layout in (LayoutMode.BSNGD.value, LayoutMode.SBNGD.value)


@cold
def _lay(batches: Batches, matrix: Matrix, outer: int, inner: int, unit: int) -> int:
    """Sets the pitch, and returns the elements of a matrix that lies by itself."""
    outer, inner = (inner, outer) if matrix.transposed else (outer, inner)
    outer, inner, axes = (
        padded(outer) if matrix.is_nz else outer,
        align_up(inner, unit),
        batches.axes,
    )
    matrix.pitch = outer if matrix.is_nz else inner
    if _is_interleaved(batches):
        matrix.pitch = (
            axes.n * axes.g * axes.d * (axes.b if batches.layout == LayoutMode.SBNGD else 1)
        )
    return outer * inner


@cold
def _offset(batches: Batches, index: int, size: int) -> int:
    axes = batches.axes
    if batches.layout == LayoutMode.BSNGD:
        heads = max(axes.n * axes.g, 1)
        return (index // heads * axes.s * heads + index % heads) * axes.d
    return index * (axes.d if batches.layout == LayoutMode.SBNGD else size)


@routine
def _multiply(
    core: Core, own: Object, counts: tuple[int, int], rounds: int, strides: tuple[int, int]
) -> int:
    """The job is ready but for its matrices. Returns how far into C the last product reaches."""
    job, count = own.job, max(counts[0], counts[1])
    if min(counts[0], counts[1]) <= 0 or count % counts[0] or count % counts[1]:
        core.fail(UNEVEN, counts[0], counts[1])
    if job.accumulates and count > 1:  # L0C holds the sums of only the last product
        core.fail(PARTIAL_SUMS)
    groups = max(own.a_batches.axes.g, own.b_batches.axes.g)
    if own.c_batches.layout != LayoutMode.NORMAL and own.c_batches.axes.g == 1 < groups:
        core.fail(SUMS_GROUPS)
    a, b, c, bias = job.a.tensor, job.b.tensor, job.c.tensor, job.bias.tensor
    a_size = _lay(own.a_batches, job.a, job.m, job.k, per_block(a.dtype) if job.a.is_nz else 1)
    b_size = _lay(own.b_batches, job.b, job.k, job.n, per_block(b.dtype) if job.b.is_nz else 1)
    job.c.is_nz = job.strip > 0
    c_size = _lay(own.c_batches, job.c, job.m, job.n, job.strip or job.column_unit)
    job.computes, job.stop, own.has_tile, start = True, tiles.count(job), False, 0
    for index in range(rounds * count):
        start = _offset(own.c_batches, index, c_size)
        job.a.hold(a[_offset(own.a_batches, index * counts[0] // count, strides[0] or a_size) :])
        job.b.hold(b[_offset(own.b_batches, index * counts[1] // count, strides[1] or b_size) :])
        job.c.hold(c[start:])
        if job.bias.given and job.config.is_bias_batch:
            job.bias.hold(bias[index * job.n :])
        own.answer = service.submit(core, job)
    job.a.hold(a)
    job.b.hold(b)
    job.c.hold(c)
    if job.bias.given:
        job.bias.hold(bias)
    rewind(own)
    return start + tiles.place(job, 0, 0, job.m, job.n, False).extent


@form_class
class IterateBatch(LibraryForm):
    matmul: MatmulHandle
    tensor: Tensor
    batch_a: U32
    batch_b: U32
    matrix_stride_a: U32 = 0
    matrix_stride_b: U32 = 0
    en_partial_sum: bool = False
    en_atomic: AtomicMode = 0
    sync: Template[bool] = True


def iterate_batch(core: Core, op: IterateBatch) -> None:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return
    job = products.begin(core, own)
    is_staged, job.accumulates = products.aim(core, own, op.tensor, op.en_atomic), op.en_partial_sum
    strides = op.matrix_stride_a, op.matrix_stride_b
    extent = _multiply(core, own, (op.batch_a, op.batch_b), 1, strides)
    if op.sync or is_staged:
        await_answer(core, own.answer)
    if is_staged:
        products.fetch(core, op.tensor, job.c.tensor, Place(0, 1, extent, extent), True)


@form_class
class IterateBatches(LibraryForm):
    matmul: MatmulHandle
    batch_loop: U32
    batch_a: U32
    batch_b: U32
    matrix_stride_a: U32 = 0
    matrix_stride_b: U32 = 0
    sync: Template[bool] = True


def iterate_batches(core: Core, op: IterateBatches) -> None:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return
    if not own.workspace.given:
        core.fail(NO_WORKSPACE)
    products.begin(core, own)
    products.aim(core, own, own.workspace.tensor, 0)
    strides = op.matrix_stride_a, op.matrix_stride_b
    _multiply(core, own, (op.batch_a, op.batch_b), op.batch_loop, strides)
    own.taken, own.batched = 0, op.batch_loop * max(op.batch_a, op.batch_b)
    if op.sync:
        await_answer(core, own.answer)


@form_class
class TakeBatch(LibraryForm):
    matmul: MatmulHandle
    batch_a: U32
    batch_b: U32


@form_class
class CopyBatch(LibraryForm):
    matmul: MatmulHandle
    tensor: Tensor
    batch_a: U32
    batch_b: U32


@routine
def _next_batch(core: Core, own: Object, count: int) -> tuple[Tensor, int]:
    job, first = own.job, own.taken
    own.taken += count
    if own.taken > own.batched:
        core.fail(products.NO_TILE)
    await_answer(core, own.answer - own.batched + own.taken)
    size = _lay(own.c_batches, job.c, job.m, job.n, job.strip or job.column_unit)
    return own.workspace.tensor[_offset(own.c_batches, first, size) :], count * size


def batch_in_workspace(core: Core, op: TakeBatch) -> Tensor:
    own = object_of(core, op.matmul)
    if passes_over(core, own):
        return own.workspace.tensor
    return _next_batch(core, own, max(op.batch_a, op.batch_b))[0]


def copy_batch(core: Core, op: CopyBatch) -> None:
    own = object_of(core, op.matmul)
    if not passes_over(core, own):
        src, size = _next_batch(core, own, max(op.batch_a, op.batch_b))
        products.fetch(core, op.tensor, src, Place(0, 1, size, size), True)


UNEVEN = Check(
    FaultKind.FIELD_RANGE, "the batches have {a} and {b} matrices, and one must divide the other"
)
PARTIAL_SUMS = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("a batch of several products with en_partial_sum").message,
    "add the products in GM, with en_atomic",
)
SUMS_GROUPS = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("a batch whose C is summed over the G axis").message,
    "give C that axis, and sum it on a vector core",
)
