"""SoftmaxFlashV3: the flash softmax of rows that were shifted by their pieces' means."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library import operands, scratch
from aicore_emu.isa.library.activations import softmax_passes, tiles
from aicore_emu.isa.library.activations.tiles import LANES, PER_BLOCK, Matrix, Space, Strip, Tile
from aicore_emu.isa.library.calls import MOST_REPEATS, Body, LibraryForm, library_call
from aicore_emu.isa.library.formulas import Op
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.mask import reset_mask
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.vector.cast import cast
from aicore_emu.isa.vector.group_reductions import block_reduce_sum
from aicore_emu.isa.vector.repeat_reductions import whole_reduce_sum
from aicore_emu.jit.words import value_class
from aicore_emu.library.softmax import flash_v3_scratch
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import Count, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode

_DTYPES = {Family.A2: (DType.float16,), Family.A950: (DType.float16,)}
_PIECES = 8
_LEAST_COLUMNS = LANES * PER_BLOCK
_MAX, _SUM, _MEAN, _SHIFT, _EARLIER, _OTHER, _STATISTICS = range(1, 8)


@value_class
class SoftMaxParams:
    """The shape, how many pieces of the rows there have been with this one, and the shift."""

    src_m: Count
    src_k: Count
    ori_src_m: Count
    ori_src_k: Count
    loop_cnt: Count = 1
    split_mean_cnt: Count = _PIECES
    alpha: float = 0.9375


@form_class
class FlashV3(LibraryForm):
    dst: Tensor
    mean: Tensor
    sum: Tensor
    max: Tensor
    src: Tensor
    exp_max: Tensor
    in_mean: Tensor
    in_sum: Tensor
    in_max: Tensor
    params: SoftMaxParams
    shared_tmp_buffer: Tensor = SPARE_UB
    is_update: bool = False


@routine
def _times(dst: Tensor, src: Tensor, factor: float) -> None:
    tiles.scale(Tile(0, 0, PER_BLOCK, 1, 0), Strip(dst, 1, 1), Strip(src, 1, 1), factor)


@routine
def _combine(op: Op, x: Tensor, other: Strip, count: int, stride: int) -> None:
    """`x = x op other` for `count` elements of a row. x moves on by `stride` blocks a repeat."""
    done = 0
    while done < count:
        lanes = min(LANES, count - done)
        repeats = min((count - done) // lanes, MOST_REPEATS)
        ours = Strip(x[done if stride else 0 :], 1, stride)
        theirs = Strip(
            other.tensor[0 if stride else done :], other.block_stride, other.repeat_stride
        )
        tile = Tile(0, 0, lanes, repeats, 0)
        tiles.apply(op, tile, ours, ours if stride else theirs, theirs if stride else ours)
        done += lanes * repeats


@routine
def _shift_pieces(space: Space, x: Tensor, mean: Tensor, ratio: float) -> None:
    """Each eighth of x loses `ratio` times what its mean lacks of the row's.

    In the documented means, columns past 512 count lane by lane, and not by eighth.
    """
    total, shifts, length = space.floats, tiles.statistic(space, _SHIFT), x.get_size() // _PIECES
    block_reduce_sum(total, x, PER_BLOCK, LANES)
    pipe_barrier(PipeID.PIPE_V)
    rest = Strip(x[_LEAST_COLUMNS:], 1, PER_BLOCK)
    _combine(Op.ADD, total, rest, x.get_size() - _LEAST_COLUMNS, 0)
    block_reduce_sum(shifts, total, 1, LANES)
    pipe_barrier(PipeID.PIPE_V)
    _times(shifts, shifts, 1 / length)
    whole_reduce_sum(mean, shifts, _PIECES, PER_BLOCK, 1, 1, 0)
    pipe_barrier(PipeID.PIPE_V)
    _times(mean, mean, 1 / _PIECES)
    tiles.combine(Op.SUB, space, 0, shifts, mean, shifts)
    _times(shifts, shifts, ratio)
    tiles.spread(total, shifts, 0, _PIECES)
    for piece in range(_PIECES):
        shift = Strip(total[piece * PER_BLOCK :], 0, 0)
        _combine(Op.SUB, x[piece * length :], shift, length, PER_BLOCK)


@routine
def _take_row(op: FlashV3, space: Space, x: Tensor, row: int) -> None:
    maxima, sums = tiles.statistic(space, _MAX), tiles.statistic(space, _SUM)
    mean, shift = tiles.statistic(space, _MEAN), tiles.statistic(space, _SHIFT)
    earlier, other = tiles.statistic(space, _EARLIER), tiles.statistic(space, _OTHER)
    k, at, pieces = x.get_size(), row * PER_BLOCK, op.params.loop_cnt
    ratio = op.params.alpha / (1 - op.params.alpha)
    cast(x, op.src[row * k :], RoundMode.CAST_NONE, k)
    pipe_barrier(PipeID.PIPE_V)
    _shift_pieces(space, x, mean, ratio)
    softmax_passes.find_maxima(space, 0, x, maxima)
    subtracted = maxima
    if op.is_update:  # both maxima move to the mean of all pieces so far
        _times(other, op.in_mean[at:], pieces - 1.0)
        tiles.combine(Op.ADD, space, 0, other, other, mean)
        _times(other, other, 1 / pieces)
        tiles.combine(Op.SUB, space, 0, shift, mean, other)
        tiles.combine(Op.SUB, space, 0, earlier, op.in_mean[at:], other)
        _times(mean, other, 1.0)
        _times(shift, shift, ratio)
        _times(earlier, earlier, ratio)
        tiles.combine(Op.ADD, space, 0, maxima, maxima, shift)
        tiles.combine(Op.ADD, space, 0, earlier, earlier, op.in_max[at:])
        tiles.combine(Op.MAX, space, 0, maxima, maxima, earlier)
        tiles.combine(Op.SUB, space, 0, earlier, earlier, maxima)
        tiles.combine(Op.EXP, space, 0, earlier, earlier, earlier)
        tiles.store_statistic(space, 0, op.exp_max[2 * at :], earlier, False)
        tiles.combine(Op.SUB, space, 0, other, maxima, shift)
        subtracted = other
    softmax_passes.sum_powers(space, 0, x, x, subtracted, sums, True)
    if op.is_update:
        tiles.combine(Op.MUL, space, 0, earlier, earlier, op.in_sum[at:])
        tiles.combine(Op.ADD, space, 0, sums, sums, earlier)
    for dst, blocks in ((op.mean, mean), (op.sum, sums), (op.max, maxima)):
        _times(dst[at:], blocks, 1.0)
    cast(op.dst[row * k :], x, RoundMode.CAST_NONE, k)
    pipe_barrier(PipeID.PIPE_V)


def _specialise(call: Call) -> Body:
    rules.shared_dtype(call, _DTYPES, "dst", "src", "exp_max")
    rules.common_dtype(call, "mean", "sum", "max", "in_mean", "in_sum", "in_max")
    rules.require_operand(call, "mean", DType.float32)
    on_950 = call.family == Family.A950

    def body(core: Core, op: FlashV3) -> None:
        params, m, k = op.params, op.params.src_m, op.params.src_k
        is_padded = params.ori_src_m != m or params.ori_src_k != k
        if is_padded or m == 0 or m % PER_BLOCK or k % LANES or k < _LEAST_COLUMNS:
            core.fail(OTHER_SHAPE, m, k)
        if params.split_mean_cnt != _PIECES or params.loop_cnt < op.is_update or params.alpha == 1:
            core.fail(OTHER_COUNTS)
        most, least = flash_v3_scratch(m, k, op.is_update, on_950)
        held = scratch.take(core, op.shared_tmp_buffer, least, most)
        operands.require_apart_or_same(core, op.dst[: m * k], op.src[: m * k])
        for operand in (op.dst[: m * k], op.src[: m * k], op.sum[: m * PER_BLOCK]):
            scratch.require_outside(core, held, operand)
        space = tiles.lay_out(core, held[4 * k :], Matrix(1, k, k, False), 4, _STATISTICS, 0)
        for row in range(m):
            _take_row(op, space, held.reinterpret_cast(DType.float32)[:k], row)
        reset_mask()
        scratch.give_up_used(op.shared_tmp_buffer, held, 4 * (k + space.floats.get_size()))

    return body


softmax_flash_v3 = library_call(
    "softmax_flash_v3",
    "SoftmaxFlashV3",
    "As `softmax_flash_v2`, for rows shifted by their means, with a running mean too",
    FlashV3,
    specialise=_specialise,
    dtypes=_DTYPES,
)

OTHER_SHAPE = Check(
    FaultKind.FIELD_RANGE,
    "the shape is {a} by {b}; it must be unpadded, with a multiple of 8 rows, "
    "and a multiple of 64 columns from 512 on",
)
OTHER_COUNTS = Check(
    FaultKind.FIELD_RANGE, "split_mean_cnt must be 8, loop_cnt at least 1, and alpha other than 1"
)
