"""The gradient of softmax."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import operands, scratch
from aicore_emu.isa.library.activations import softmax_passes, tiles
from aicore_emu.isa.library.activations.softmax_passes import DTYPES, SoftMaxShapeInfo
from aicore_emu.isa.library.activations.tiles import Space
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.mask import reset_mask, set_mask_norm
from aicore_emu.library.softmax import grad_scratch
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core

_SUM, _STATISTICS = 1, 2


@form_class
class Front(LibraryForm):
    dst: Tensor
    grad: Tensor
    src: Tensor
    shape: SoftMaxShapeInfo
    shared_tmp_buffer: Tensor = SPARE_UB
    is_data_format_nz: bool = False

    def whole(self) -> "Grad":
        tmp, is_nz = self.shared_tmp_buffer, self.is_data_format_nz
        return Grad(self.dst, self.grad, self.src, self.shape, tmp, is_nz, True)


@form_class
class Grad(Front):
    is_front: bool = False

    def whole(self) -> "Grad":
        return self


@routine
def _take_rows(op: Grad, space: Space, row: int) -> None:
    sums = tiles.statistic(space, _SUM)
    tiles.begin_total(space, row, 0.0)
    tile = tiles.tile_at(space, row, 0)
    while tile.column < space.matrix.valid_columns:
        grad, src = tiles.load(space, tile, op.grad, 0), tiles.load(space, tile, op.src, 1)
        tiles.apply(Op.MUL, tile, tiles.temporary(space, 0), grad, src)
        tiles.add_to_total(Op.ADD, space, tile, tiles.temporary(space, 0))
        tile = tiles.tile_at(space, row, tile.stop)
    tiles.end_total(Op.ADD, space, row, sums)
    if op.is_front:
        tiles.store_statistic(space, row, op.dst, sums, False)
        return
    tile = tiles.tile_at(space, row, 0)
    while tile.column < space.matrix.columns:
        grad, src = tiles.load(space, tile, op.grad, 0), tiles.load(space, tile, op.src, 1)
        result = tiles.in_float32(space, tile, op.dst, 0)
        tiles.apply(Op.SUB, tile, tiles.temporary(space, 0), grad, tiles.per_row(space, sums))
        tiles.apply(Op.MUL, tile, result, tiles.temporary(space, 0), src)
        tiles.store(space, tile, op.dst, result)
        tile = tiles.tile_at(space, row, tile.stop)


@routine
def _run(core: Core, op: Grad, on_950: bool) -> None:
    matrix = softmax_passes.checked_matrix(core, op.shape, op.src.dtype, op.is_data_format_nz)
    m, k, size = matrix.rows, matrix.columns, op.src.dtype.bits // 8
    if m == 0:
        return
    most, least = grad_scratch(m, k, size, op.is_front, on_950)
    held = scratch.take(core, op.shared_tmp_buffer, least, most)
    dst = op.dst[: m * (BLOCK // size if op.is_front else k)]
    scratch.require_outside(core, held, dst)
    for source in (op.grad, op.src):
        scratch.require_outside(core, held, source[: m * k])
        operands.require_apart_or_same(core, dst, source[: m * k])
    widened = 1 if op.src.dtype == DType.float32 else 2
    space = tiles.lay_out(core, held, matrix, size, _STATISTICS, widened)
    set_mask_norm()
    for row in range(0, m, space.rows):
        _take_rows(op, space, row)
    reset_mask()
    scratch.give_up_used(op.shared_tmp_buffer, held, space.floats.get_size() * 4)


def _specialise(call: Call) -> Body:
    rules.shared_dtype(call, DTYPES, "dst", "grad", "src")
    on_950 = call.family == Family.A950

    def body(core: Core, op: Front) -> None:
        _run(core, op.whole(), on_950)

    return body


softmax_grad = library_call(
    "softmax_grad",
    "SoftmaxGrad",
    "(grad - sum) * src, where sum is each row's of grad * src",
    Grad,
    specialise=_specialise,
    dtypes=DTYPES,
)
softmax_grad_front = library_call(
    "softmax_grad_front",
    "SoftmaxGradFront",
    "Each row's sum of grad * src, as a block",
    Front,
    specialise=_specialise,
    dtypes=DTYPES,
)
