"""Softmax over the rows of a matrix: at once, from known statistics, or piece by piece."""

from functools import partial

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import operands, scratch
from aicore_emu.isa.library.activations import softmax_passes, tiles
from aicore_emu.isa.library.activations.softmax_passes import DTYPES, SoftMaxShapeInfo
from aicore_emu.isa.library.activations.tiles import Space
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.scratch import NOT_GIVEN, SPARE_UB, is_given
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.mask import reset_mask, set_mask_norm
from aicore_emu.jit.words import value_class
from aicore_emu.library.softmax import flash_scratch, flash_v2_scratch
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Template
from aicore_emu.machine.instruction import Instruction, routine
from aicore_emu.machine.state import Core

_MAX, _SUM, _FACTOR, _EARLIER, _STATISTICS = range(1, 6)
_BARE_SCRATCH = 288
"""The bytes that do for float32 rows of any length, if no statistics are returned."""


class SoftmaxMode(Named):
    SOFTMAX_NORMAL = 0
    SOFTMAX_OUTPUT_WITHOUT_BRC = 1
    """A statistic has one element for each row, and not a block."""


class _Kind(Named):
    PLAIN, SIMPLE, LOG, FLASH, FLASH_V2 = range(5)


@value_class
class _Update:
    """What a flash softmax adds to the plain one."""

    is_update: bool
    is_packed: bool
    exp_max: Tensor
    in_sum: Tensor
    in_max: Tensor
    reduce_max: Tensor


@value_class
class _Job:
    dst: Tensor
    sum: Tensor
    max: Tensor
    src: Tensor
    is_nz: bool
    update: _Update


def _no_update() -> _Update:
    return _Update(False, False, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN)


@form_class
class _WithStatistics(LibraryForm):
    dst: Tensor
    sum: Tensor
    max: Tensor
    src: Tensor


@form_class
class Whole(_WithStatistics):
    shape: SoftMaxShapeInfo
    shared_tmp_buffer: Tensor = SPARE_UB
    is_data_format_nz: bool = False

    def job(self) -> _Job:
        return _Job(self.dst, self.sum, self.max, self.src, self.is_data_format_nz, _no_update())


@form_class
class WithoutStatistics(LibraryForm):
    dst: Tensor
    src: Tensor
    shape: SoftMaxShapeInfo
    shared_tmp_buffer: Tensor = SPARE_UB

    def job(self) -> _Job:
        return _Job(self.dst, NOT_GIVEN, NOT_GIVEN, self.src, False, _no_update())


@form_class
class Flash(_WithStatistics):
    exp_max: Tensor
    in_sum: Tensor
    in_max: Tensor
    shape: SoftMaxShapeInfo
    shared_tmp_buffer: Tensor = SPARE_UB
    is_update: bool = False

    def job(self) -> _Job:
        update = _Update(self.is_update, False, self.exp_max, self.in_sum, self.in_max, NOT_GIVEN)
        return _Job(self.dst, self.sum, self.max, self.src, False, update)


@form_class
class FlashV2(Flash):
    is_data_format_nz: Template[bool] = False
    mode: Template[SoftmaxMode] = SoftmaxMode.SOFTMAX_NORMAL
    out_reduce_max: Tensor = NOT_GIVEN

    def job(self) -> _Job:
        is_packed = self.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
        update = _Update(
            self.is_update, is_packed, self.exp_max, self.in_sum, self.in_max, self.out_reduce_max
        )
        return _Job(self.dst, self.sum, self.max, self.src, self.is_data_format_nz, update)


@routine
def _take_rows(kind: _Kind, job: _Job, space: Space, row: int) -> None:
    maxima, sums = tiles.statistic(space, _MAX), tiles.statistic(space, _SUM)
    factors, earlier = tiles.statistic(space, _FACTOR), tiles.statistic(space, _EARLIER)
    dst, src, update, is_packed = job.dst, job.src, job.update, job.update.is_packed
    if kind == _Kind.SIMPLE:
        tiles.load_statistic(space, row, maxima, job.max, False)
        tiles.load_statistic(space, row, sums, job.sum, False)
        softmax_passes.normalise(space, row, dst, src, maxima, sums, False, False)
        return
    softmax_passes.find_maxima(space, row, src, maxima)
    if update.is_update:
        if is_given(update.reduce_max):
            tiles.store_statistic(space, row, update.reduce_max, maxima, is_packed)
        tiles.load_statistic(space, row, factors, update.in_max, is_packed)
        tiles.combine(Op.MAX, space, row, maxima, maxima, factors)
        tiles.combine(Op.SUB, space, row, factors, factors, maxima)
        tiles.combine(Op.EXP, space, row, factors, factors, factors)
    softmax_passes.sum_powers(space, row, dst, src, maxima, sums, kind == _Kind.FLASH_V2)
    if update.is_update:
        tiles.load_statistic(space, row, earlier, update.in_sum, is_packed)
        tiles.combine(Op.MUL, space, row, earlier, earlier, factors)
        tiles.combine(Op.ADD, space, row, sums, sums, earlier)
        if kind == _Kind.FLASH:
            tiles.combine(Op.DIV, space, row, factors, earlier, sums)
        tiles.store_statistic(space, row, update.exp_max, factors, is_packed)
    if is_given(job.sum):
        tiles.store_statistic(space, row, job.max, maxima, is_packed)
        tiles.store_statistic(space, row, job.sum, sums, is_packed)
    if kind != _Kind.FLASH_V2:
        has_powers = dst.dtype == DType.float32
        softmax_passes.normalise(space, row, dst, src, maxima, sums, has_powers, kind == _Kind.LOG)


@routine
def _run(
    core: Core, kind: _Kind, job: _Job, shape: SoftMaxShapeInfo, tmp: Tensor, on_950: bool
) -> None:
    matrix = softmax_passes.checked_matrix(core, shape, job.src.dtype, job.is_nz)
    m, k, size, update = matrix.rows, matrix.columns, job.src.dtype.bits // 8, job.update
    if m == 0:
        return
    most, least = flash_scratch(m, k, size, update.is_update, on_950)
    if kind == _Kind.FLASH_V2:
        most, least = flash_v2_scratch(
            m, k, size, job.sum.dtype.bits // 8, update.is_update, on_950
        )
    if size == 4 and not (on_950 or is_given(job.sum)):
        least = scratch.make_do(core, tmp, least, _BARE_SCRATCH)
    held = scratch.take(core, tmp, least, most)
    operands.require_apart_or_same(core, job.dst[: m * k], job.src[: m * k])
    for operand in (job.dst, job.src):
        scratch.require_outside(core, held, operand[: m * k])
    for operand in (job.sum, job.max, update.exp_max if update.is_update else job.sum):
        length = m if update.is_packed else m * 8 * BLOCK // operand.dtype.bits
        scratch.require_outside(core, held, operand[:length])
    space = tiles.lay_out(core, held, matrix, size, _STATISTICS, 1 if size == 2 else 0)
    set_mask_norm()
    for row in range(0, m, space.rows):
        _take_rows(kind, job, space, row)
    reset_mask()
    scratch.give_up_used(tmp, held, space.floats.get_size() * 4)


def _check_v2(call: Call) -> None:
    is_packed = call.op.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
    if is_packed and (call.family == Family.P310 or call.op.is_data_format_nz):
        raise not_on_chip(call, f"run {call.name} without broadcast in NZ, or at all on the 310P")
    if call.op.out_reduce_max.dtype != NOT_GIVEN.dtype:
        rules.common_dtype(call, "src", "max", "out_reduce_max")
        if not is_packed:
            what = f"give out_reduce_max in {call.name} with SOFTMAX_NORMAL"
            raise not_on_chip(call, what, "use SOFTMAX_OUTPUT_WITHOUT_BRC")


def _specialise(kind: _Kind, call: Call) -> Body:
    dtype = rules.shared_dtype(call, DTYPES, "dst", "src", "exp_max")
    if hasattr(call.op, "sum"):
        rules.common_dtype(call, "sum", "max", "in_sum", "in_max")
        rules.require_operand(call, "sum", *{dtype, dtype if kind == _Kind.LOG else DType.float32})
    if kind == _Kind.FLASH_V2:
        _check_v2(call)
    on_950 = call.family == Family.A950

    def body(core: Core, op: Whole) -> None:
        _run(core, kind, op.job(), op.shape, op.shared_tmp_buffer, on_950)

    return body


def _call(
    name: str, ascend_c: str, summary: str, kind: _Kind, *forms: type[LibraryForm]
) -> Instruction[None]:
    specialise = partial(_specialise, kind)
    return library_call(name, ascend_c, summary, *forms, specialise=specialise, dtypes=DTYPES)


softmax = _call(
    "softmax", "SoftMax", "Each row's exp(x - max) / sum", _Kind.PLAIN, Whole, WithoutStatistics
)
simple_softmax = _call(
    "simple_softmax",
    "SimpleSoftMax",
    "As `softmax`, with `sum` and `max` given",
    _Kind.SIMPLE,
    Whole,
)
log_softmax = _call(
    "log_softmax", "LogSoftMax", "The logarithm of `softmax`, to base 10", _Kind.LOG, Whole
)
softmax_flash = _call(
    "softmax_flash",
    "SoftmaxFlash",
    "As `softmax`, on the rows' next piece. `exp_max` rescales the earlier pieces",
    _Kind.FLASH,
    Flash,
)
softmax_flash_v2 = _call(
    "softmax_flash_v2",
    "SoftmaxFlashV2",
    "exp(x - max) for the rows' next piece, with a running sum and max. Nothing is divided",
    _Kind.FLASH_V2,
    FlashV2,
)
