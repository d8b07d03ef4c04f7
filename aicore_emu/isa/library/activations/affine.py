"""A matrix times scales and plus offsets, between two casts: quantising and its inverses."""

from aicore_emu.dtypes import DType
from aicore_emu.isa.library import operands, scratch
from aicore_emu.isa.library.chunks import Value
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.scalar.elements import get_value
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.isa.vector.arithmetic import add, adds, mul, muls
from aicore_emu.isa.vector.cast import cast
from aicore_emu.isa.vector.gather_mask import GatherMaskParams, gather_mask
from aicore_emu.jit.words import value_class
from aicore_emu.machine.hardware import BLOCK, HardEvent, PipeID
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.tiling.arithmetic import align_down, align_up, ceil_div

_EVEN_LANES = 1
"""GatherMask's pattern."""


@value_class
class Groups:
    """The matrix, and how many of its rows and columns share a scale. Pitches count elements."""

    rows: int
    columns: int
    src_pitch: int
    dst_pitch: int
    rows_in_group: int
    columns_in_group: int


@value_class
class Affine:
    dst: Tensor
    src: Tensor
    scale: Value
    offset: Value
    groups: Groups
    dtype: DType
    """Of the arithmetic."""
    adds_first: bool
    mode: RoundMode


def per_channel(rows: int, columns: int) -> Groups:
    return Groups(rows, columns, columns, columns, max(rows, 1), 1)


def _is_vector(job: Affine, term: Value) -> bool:
    return not term.is_number and job.groups.columns_in_group == 1


def _is_converted(job: Affine, term: Value) -> bool:
    return _is_vector(job, term) and term.tensor.dtype != job.dtype


def _by_way_of_half(dtype: DType, other: DType) -> bool:
    """No cast joins float32 and the small integers."""
    return dtype == DType.float32 and other in (DType.int8, DType.int4)


def _needs_stage(job: Affine) -> bool:
    widens = _by_way_of_half(job.dtype, job.src.dtype) and job.dst.dtype.bits != 16
    return widens or _by_way_of_half(job.dtype, job.dst.dtype)


@routine
def _convert(dst: Tensor, src: Tensor, mode: RoundMode, count: int) -> None:
    if src.dtype == DType.uint64:  # the low word is a float
        words, to = src.reinterpret_cast(DType.uint32), dst.reinterpret_cast(DType.uint32)
        gather_mask(to, words, _EVEN_LANES, True, 2 * count, GatherMaskParams(1, 1, 8, 0))
    else:
        cast(dst, src, mode, count)
    pipe_barrier(PipeID.PIPE_V)


@routine
def _apply(multiplies: bool, dst: Tensor, src: Tensor, term: Value, count: int) -> None:
    if term.is_number and multiplies:
        muls(dst, src, term.number, count)
    elif term.is_number:
        adds(dst, src, term.number, count)
    elif multiplies:
        mul(dst, src, term.tensor, count)
    else:
        add(dst, src, term.tensor, count)
    pipe_barrier(PipeID.PIPE_V)


@routine
def _term(job: Affine, given: Value, index: int, slot: Tensor, count: int, is_new: bool) -> Value:
    """For one stretch of a row. Unless it `is_new`, the slot still holds it."""
    if given.is_number:
        return given
    if not _is_vector(job, given):
        return Value.from_float(get_value(given.tensor, index, False))
    if not _is_converted(job, given):
        return Value.from_Tensor(given.tensor[index:])
    if is_new:
        _convert(slot, given.tensor[index:], RoundMode.CAST_NONE, count)
    return Value.from_Tensor(slot)


@routine
def _stretch(
    job: Affine, dst: Tensor, src: Tensor, scale: Value, offset: Value, space: Tensor, count: int
) -> None:
    """`space` has room for the values, if dst cannot hold them, and then for them in float16."""
    values = dst if dst.dtype == job.dtype else space
    stage = dst if dst.dtype.bits == 16 else space[space.get_size() // 2 :]
    stage = stage.reinterpret_cast(DType.float16)
    if _by_way_of_half(job.dtype, src.dtype):
        _convert(stage, src, RoundMode.CAST_NONE, count)
        src = stage
    if src.dtype != job.dtype:
        mode = RoundMode.CAST_RINT if src.dtype == DType.int32 else RoundMode.CAST_NONE
        _convert(values, src, mode, count)
        src = values
    has_offset = not offset.is_number or offset.number.real != 0
    if has_offset and job.adds_first:
        _apply(False, values, src, offset, count)
        src = values
    _apply(True, values, src, scale, count)
    if has_offset and not job.adds_first:
        _apply(False, values, values, offset, count)
    if _by_way_of_half(job.dtype, dst.dtype):  # rounded first, so that it is rounded once
        _convert(values, values, job.mode, count)
        _convert(stage, values, RoundMode.CAST_NONE, count)
        values = stage
    if dst.dtype != job.dtype:
        _convert(dst, values, job.mode, count)


@routine
def _rows(job: Affine, groups: Groups, space: Tensor, chunk: int, own: int) -> None:
    """The first `own` chunks of the space are `_stretch`'s. Converted terms follow."""
    scales = space[own * chunk :]
    offsets = scales[chunk:] if _is_converted(job, job.scale) else scales
    shared = groups.columns_in_group
    length, per_row = groups.columns if shared == 1 else shared, ceil_div(groups.columns, shared)
    for row in range(groups.rows):
        column, is_new = 0, row % groups.rows_in_group == 0 or chunk < groups.columns
        while column < groups.columns:
            count = min(chunk, length - column % length, groups.columns - column)
            index = row // groups.rows_in_group * per_row + column // shared
            scale = _term(job, job.scale, index, scales, count, is_new)
            offset = _term(job, job.offset, index, offsets, count, is_new)
            dst = job.dst[row * groups.dst_pitch + column :]
            src = job.src[row * groups.src_pitch + column :]
            _stretch(job, dst, src, scale, offset, space[: own * chunk], count)
            column += count


@routine
def run(core: Core, job: Affine, shared_tmp_buffer: Tensor, most: int, least: int) -> None:
    """`most` and `least` are the vendor's. Where the 950 needs none, this borrows the spare UB."""
    groups, narrowest = job.groups, min(job.dst.dtype.bits, job.src.dtype.bits)
    if groups.rows * groups.columns == 0:
        return
    all_numbers = job.scale.is_number and job.offset.is_number
    if all_numbers and groups.src_pitch == groups.dst_pitch == groups.columns:
        groups = per_channel(1, groups.rows * groups.columns)
    operands.require_whole_blocks(core, groups.rows, groups.src_pitch * job.src.dtype.bits // 8)
    operands.require_whole_blocks(core, groups.rows, groups.dst_pitch * job.dst.dtype.bits // 8)
    dst, src = job.dst[: groups.rows * groups.dst_pitch], job.src[: groups.rows * groups.src_pitch]
    operands.require_apart_or_same(core, dst, src)
    own = 2 if _needs_stage(job) else int(job.dst.dtype != job.dtype)
    slots = own + int(_is_converted(job, job.scale)) + int(_is_converted(job, job.offset))
    granule, per_element = 8 * BLOCK // narrowest, slots * job.dtype.bits // 8
    chunk, held = align_up(groups.columns, max(granule, 16)), scratch.SPARE_UB
    if least:
        held = scratch.take(core, shared_tmp_buffer, least, most)
    if held.get_size() < per_element * granule:
        shared_tmp_buffer = scratch.SPARE_UB
        held = scratch.borrow(core, per_element * granule, per_element * chunk)
    scratch.require_outside(core, held, dst)
    scratch.require_outside(core, held, src)
    if slots:
        chunk = min(chunk, align_down(held.get_size() // per_element, granule))
    reads_scalars = not all_numbers and groups.columns_in_group > 1
    if reads_scalars:
        order_pipes(HardEvent.V_S)
    _rows(job, groups, held.reinterpret_cast(job.dtype), chunk, own)
    if reads_scalars:
        order_pipes(HardEvent.S_V)
    scratch.give_up_used(shared_tmp_buffer, held, chunk * per_element)
