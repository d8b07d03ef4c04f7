"""How a vector instruction addresses its operands: masks, repeats and strides. For plans."""

import ctypes

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, bytes_of, log2_bits
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit.primitives import bit_length, inlined, move_bytes, peek
from aicore_emu.jit.structs import address_of
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import (
    BLOCK,
    U8,
    U16,
    Operand,
)
from aicore_emu.machine.state import Access, Core, Iteration
from aicore_emu.machine.variants import FAMILIES

_ACCESS_SIZE = ctypes.sizeof(Access)
_MOST_ELEMENTS = 2**31 - 1
_A950 = FAMILIES.index(Family.A950)
_LARGEST_WHOLE = 2.0**63 - 1024


@value_class
class Number:
    """A scalar operand, before its instruction's dtype is known."""

    real: float
    whole: int

    @staticmethod
    def from_int(value: int) -> "Number":
        return Number(float(value), value)

    @staticmethod
    def from_float(value: float) -> "Number":
        whole = int(max(min(value, _LARGEST_WHOLE), -_LARGEST_WHOLE)) if value == value else 0
        return Number(value, whole)

    from_bool = from_int


@value_class
class Mask:
    """A number of lanes, or `(low, high)` with a bit for each lane."""

    low: int
    high: int
    by_bits: int

    @staticmethod
    def from_int(lanes: int) -> "Mask":
        return Mask(lanes, 0, 0)

    @staticmethod
    def from_tuple(bits: tuple[int, int]) -> "Mask":
        low, high = bits
        return Mask(low, high, 1)


@value_class
class UnaryRepeatParams:
    """Strides in 32-byte blocks, start to start: between the blocks of a repeat, and repeats."""

    dst_blk_stride: U16 = 1
    src_blk_stride: U16 = 1
    dst_rep_stride: U8 = 8
    src_rep_stride: U8 = 8


@value_class
class BinaryRepeatParams:
    dst_blk_stride: U8 = 1
    src0_blk_stride: U8 = 1
    src1_blk_stride: U8 = 1
    dst_rep_stride: U8 = 8
    src0_rep_stride: U8 = 8
    src1_rep_stride: U8 = 8


def _log_lanes(dtype: DType) -> int:
    """log2 of the lanes in a repeat. Shifts, since a division would cost more than the rest."""
    return 11 - log2_bits(dtype)  # a repeat is 2**11 bits


def _ones(count: int) -> int:
    return -1 if count >= 64 else 0 if count <= 0 else (1 << count) - 1


def _has_work(core: Core, amount: int) -> bool:
    """Of a count or a number of repeats."""
    if amount == 0 and core.family == _A950:
        core.report(NO_WORK)
    return amount > 0


def _spread(core: Core, count: int, widest: DType) -> bool:
    iteration, shift = core.iteration, _log_lanes(widest)
    iteration.lanes = iteration.active = 1 << shift
    iteration.full_repeats = count >> shift
    iteration.repeats = (count + iteration.lanes - 1) >> shift
    iteration.last_active = count - ((iteration.repeats - 1) << shift)
    iteration.low = iteration.high = -1
    iteration.sparse = False
    return _has_work(core, count)


@inlined
def iterate_count(core: Core, count: int, widest: DType) -> bool:
    """Set `core.iteration` for the count form. False when there is nothing to do."""
    core.mask_low = core.mask_high = -1
    core.counter_mode, core.mask_site = False, 0
    return _spread(core, count, widest)


def iterate_unmasked(core: Core, repeats: int, widest: DType) -> bool:
    """Set `core.iteration` for an instruction that takes whole repeats, whatever the mask."""
    return _spread(core, repeats << _log_lanes(widest), widest)


@inlined
def set_mask(core: Core, mask: Mask, lanes: int) -> None:
    if core.counter_mode:
        if mask.low < 0 or mask.low > _MOST_ELEMENTS or mask.high:
            core.fail(COUNTER_RANGE, mask.low, _MOST_ELEMENTS)
        core.mask_low, core.mask_high = mask.low, 0
    elif mask.by_bits:
        if mask.low & ~_ones(lanes) or mask.high & ~_ones(lanes - 64):
            core.fail(MASK_BITS, lanes)
        core.mask_low, core.mask_high = mask.low, mask.high
    else:
        if mask.low < 0 or mask.low > lanes:
            core.fail(MASK_RANGE, mask.low, lanes)
        core.mask_low, core.mask_high = _ones(mask.low), _ones(mask.low - 64)


def _read_mask(core: Core, lanes: int, just_set: bool) -> int:
    """The lanes up to the last that the mask's bits enable. Notes any gaps in `core.iteration`."""
    low, high = core.mask_low & _ones(lanes), core.mask_high & _ones(lanes - 64)
    active = 64 + bit_length(high) if high else bit_length(low)
    if low != _ones(active) or high != _ones(active - 64):
        core.iteration.low, core.iteration.high, core.iteration.sparse = low, high, True
    elif active == 128 and not just_set:  # 8-bit types have more lanes than the mask has bits
        return lanes
    return active


@inlined
def iterate_repeats(core: Core, mask: Mask, repeats: int, is_set_mask: bool, widest: DType) -> bool:
    """Set `core.iteration` for the repeat form. False when there is nothing to do."""
    lanes = 1 << _log_lanes(widest)
    if is_set_mask:
        set_mask(core, mask, lanes)
        core.mask_site = core.mask_site if core.counter_mode else 0
    if core.counter_mode:
        if core.mask_low < 0 or core.mask_low > _MOST_ELEMENTS:
            core.fail(COUNTER_RANGE, core.mask_low, _MOST_ELEMENTS)
        return _spread(core, core.mask_low, widest)
    iteration, active = core.iteration, mask.low
    iteration.low = iteration.high = -1
    iteration.sparse = False
    if mask.by_bits or not is_set_mask:
        active = _read_mask(core, lanes, is_set_mask)
    iteration.lanes, iteration.repeats = lanes, repeats
    iteration.active = iteration.last_active = active
    iteration.full_repeats = repeats if active == lanes and not iteration.sparse else 0
    return _has_work(core, repeats) and active > 0


def iterate_long_repeats(core: Core, count: int, repeats: int) -> None:
    """Change `core.iteration` to repeats of `count` lanes each, however many that is."""
    iteration = core.iteration
    iteration.lanes = iteration.active = iteration.last_active = count
    iteration.repeats, iteration.full_repeats = repeats, 0


@inlined
def touch_dense(core: Core, tensor: Operand, write: bool) -> Access:
    """An operand of the count form."""
    iteration = core.iteration
    access = core.touch(tensor, write, bytes_of(iteration.lanes, tensor.dtype))
    access.rows, access.row_stride = iteration.repeats, access.length
    access.last_length = bytes_of(iteration.last_active, tensor.dtype)
    access.extent = (iteration.repeats - 1) * access.length + access.last_length
    return access


def _reach(length: int, block_stride: int) -> int:
    """From the start of a row to the end of its last byte."""
    last_block = (length - 1) >> 5
    return max(last_block * (block_stride - 1) * BLOCK + length, min(length, BLOCK))


@inlined
def touch_strided(
    core: Core, tensor: Operand, write: bool, block_stride: int, repeat_stride: int
) -> Access:
    """An operand of the repeat form, with its strides in blocks."""
    iteration = core.iteration
    access = core.touch(tensor, write, bytes_of(iteration.active, tensor.dtype))
    access.last_length = bytes_of(iteration.last_active, tensor.dtype)
    access.rows, access.row_stride = iteration.repeats, repeat_stride * BLOCK
    access.block_stride, access.sparse = block_stride * BLOCK, iteration.sparse
    reach, last_reach = access.length, access.last_length
    if block_stride != 1:
        if block_stride == 0 and write:
            core.fail(ZERO_STRIDE)
        iteration.full_repeats = 0
        reach, last_reach = _reach(reach, block_stride), _reach(last_reach, block_stride)
    if iteration.repeats > 1:
        last_reach = max(last_reach, reach - access.row_stride)
    access.extent = (iteration.repeats - 1) * access.row_stride + last_reach
    return access


def touch_bits(
    core: Core, tensor: Operand, write: bool, last_lanes: int, stride: int = -1
) -> Access:
    """An operand with a bit for each lane. Its repeats are adjacent, or `stride` bytes apart."""
    iteration = core.iteration
    access = core.touch(tensor, write, (iteration.lanes if write else iteration.active) + 7 >> 3)
    access.in_rows(iteration.repeats, iteration.lanes >> 3 if stride < 0 else stride)
    access.last_length = last_lanes + 7 >> 3
    shortfall = access.length - access.last_length
    access.extent -= min(shortfall, access.row_stride) if iteration.repeats > 1 else shortfall
    return access


def touch_again(core: Core, written: Access) -> Access:
    """Declare that the bytes of an access are read too."""
    read = core.new_access()
    move_bytes(address_of(read), address_of(written), _ACCESS_SIZE)
    read.write = False
    return read


def advance(access: Access, offset: int) -> None:
    """Start so many bytes into the operand. One that is misaligned stays, for `issue` to report."""
    if offset and not access.start & (8 * access.alignment - 1):
        access.start, access.alignment = access.start + 8 * offset, 1


def is_on(iteration: Iteration, repeat: int, lane: int) -> bool:
    if lane >= (iteration.last_active if repeat == iteration.repeats - 1 else iteration.active):
        return False
    return (iteration.low if lane < 64 else iteration.high) >> (lane & 63) & 1 != 0


def lane_offset(access: Access, repeat: int, lane: int) -> int:
    """Bytes from the start of an access to a lane of one of its repeats."""
    byte = lane << log2_bits(access.dtype) >> 3
    return repeat * access.row_stride + (byte >> 5) * access.block_stride + (byte & BLOCK - 1)


def bit_at(address: int, lane: int) -> int:
    return peek(address + (lane >> 3), np.uint8) >> (lane & 7) & 1


MASK_RANGE = Check(
    FaultKind.FIELD_RANGE, "mask is {a}, and here it holds 0 to {b}", "use more repeats, or a count"
)
NO_WORK = Check(
    FaultKind.FIELD_RANGE,
    "the count or repeat_times is 0, and the 950 does not promise to do nothing then",
    "skip the call when there is no work",
    severity=Severity.WARNING,
)
COUNTER_RANGE = Check(
    FaultKind.FIELD_RANGE,
    "in counter mode the mask is a count of 0 to {b} elements, and it is {a}",
    "give the mask a count, or call set_mask_norm first",
)
MASK_BITS = Check(FaultKind.FIELD_RANGE, "the mask has a bit beyond the {a} lanes of a repeat")
ZERO_STRIDE = Check(
    FaultKind.FIELD_RANGE, "the block stride of dst is 0, which the chip leaves undefined"
)
