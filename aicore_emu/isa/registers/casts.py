"""Instructions whose result has another dtype, and where the narrower elements lie."""

import operator

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.common.rules import BFLOAT, FLOATS
from aicore_emu.isa.registers.arithmetic import sources, zeroing
from aicore_emu.isa.registers.operands import (
    Field,
    MaskMergeMode,
    MaskRegister,
    VectorRegister,
    stretch,
    unsigned,
    worst,
)
from aicore_emu.isa.registers.steps import (
    PLAIN,
    Compute,
    operation,
    register_instruction,
    shared_dtype,
)
from aicore_emu.isa.vector.arithmetic import in_steps
from aicore_emu.isa.vector.cast import CASTS, conversion, convert, require_pair, require_rounding
from aicore_emu.jit.lanes import Lanes, larger, where
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.registers import Step, Work
from aicore_emu.numerics import block_formats, elementary, formats
from aicore_emu.numerics.formats import RoundMode


class RegLayout(Named):
    """Which place the narrower element takes within the bytes of the wider one."""

    ZERO = 0
    ONE = 1
    TWO = 2
    THREE = 3
    UNKNOWN = 255


class SatMode(Named):
    """It counts only while bit 60 of CTRL is 0."""

    NO_SAT = 0
    SAT = 1
    UNKNOWN = 255


class ByteFormat(Named):
    """What the uint8 register of a cast from or to bfloat16 holds."""

    NONE = 0
    FP4X2_E2M1 = 1
    FP4X2_E1M2 = 2
    FP8_E8M0 = 3


_SLOW_CAST = Work(slow_casts=1)
_REALS = (*FLOATS, *BFLOAT)
_PAIRS = {
    pair: modes
    for pair, modes in CASTS[Family.A950].items()
    if pair not in ((DType.float32, DType.float32), (DType.int32, DType.float16))
}
_TO_WHOLE = (RoundMode.CAST_NONE, *_PAIRS[DType.float32, DType.int32])


def _take(register: Lanes, count: int, size: int, place: int) -> Lanes:
    """From each of `count` groups of bytes, the `size` bytes at one place."""
    groups = register.view(unsigned(register.count * register.dtype.itemsize // count))
    return (groups >> 8 * size * place).astype(unsigned(size))


def _laid_out(
    call: Call, compute: Compute, work: Work, scalar: DType | None = None, nibbles: bool = False
) -> Step:
    """`compute` turns raw elements of the sources into those of dst. With `nibbles`, the narrower
    ones lie two to a byte, and move as one. The mask chooses among the sources' elements."""
    reads = sources(call)
    source, target = Field.of(call, reads[0]), Field.of(call, "dst")
    sizes = (source.dtype.sizeof(), target.dtype.sizeof())
    taken, given = (4 if nibbles and size == 2 else size for size in sizes)
    count = min(source.size // taken, target.size // given)
    places = max(source.size // taken, target.size // given) // count
    if places > 1 and call.op.layout >= places:
        known = ", ".join(RegLayout(place).name for place in range(places))
        what = f"run {call.name} from {source.dtype} to {target.dtype} with the layout"
        raise not_on_chip(call, f"{what} {call.op.layout}; it takes {known}")
    place = int(call.op.layout) if places > 1 else 0
    start, end = (place, 0) if taken < given else (0, place)
    raw, group = formats.raw_type(source.dtype), unsigned(target.size // count)

    def bits(mask: Lanes) -> Lanes:
        return _take(mask, count, 1, start * taken)

    def placed(elements: Lanes) -> Lanes:
        return elements.view(unsigned(given)).astype(group) << 8 * given * end

    def on_registers(mask: Lanes, *values: Lanes) -> Lanes:
        raws = (_take(v, count, taken, start).view(raw) if v.count else v for v in values)
        return where(bits(mask) & 1 != 0, placed(compute(*raws)), 0)

    def follow(codes: list[Lanes], values: list[Lanes]) -> Lanes:
        found, on = bits(codes[0]), bits(values[0]) & 1 != 0
        for each in codes[1:]:
            if each is not None:
                found = larger(found, where(on, worst(_take(each, count, taken, start), count), 0))
        return placed(stretch(found, count * given))

    zeroing(call)
    return operation(call, on_registers, ["mask", *reads], follow=follow, scalar=scalar, work=work)


@form_class
class Cast:
    dst: VectorRegister
    src: VectorRegister
    mask: MaskRegister
    round_mode: RoundMode = RoundMode.CAST_NONE
    layout: RegLayout = RegLayout.ZERO
    sat_mode: SatMode = SatMode.UNKNOWN
    mode: MaskMergeMode = MaskMergeMode.ZEROING
    byte_format: ByteFormat = ByteFormat.NONE


def _decode_block_format(call: Call) -> Step:
    source, target, kind = call.op.src.dtype, call.op.dst.dtype, call.op.byte_format
    if {source, target} != {DType.uint8, DType.bfloat16}:
        raise not_on_chip(call, f"cast {kind} from or to anything but bfloat16")
    widens, e2m1, mode = source == DType.uint8, kind == ByteFormat.FP4X2_E2M1, call.op.round_mode
    if kind == ByteFormat.FP8_E8M0:
        recode = block_formats.e8m0_to_bfloat16 if widens else block_formats.bfloat16_to_e8m0
        return _laid_out(call, recode, _SLOW_CAST)
    if not widens:
        require_rounding(call, source, kind, mode, _TO_WHOLE)

    def compute(raw: Lanes) -> Lanes:
        if widens:
            wide = block_formats.from_float4(formats.unpack(raw, DType.int4), e2m1)
            return formats.narrow(wide, target)
        codes = block_formats.to_float4(formats.widen(raw, source), e2m1, mode)
        return formats.pack(codes, DType.int4)

    return _laid_out(call, compute, _SLOW_CAST, nibbles=True)


def _decode_cast(call: Call) -> Step:
    if call.op.byte_format != ByteFormat.NONE:
        return _decode_block_format(call)
    source, target, mode = call.op.src.dtype, call.op.dst.dtype, call.op.round_mode
    modes = require_pair(call, source, target, _PAIRS)
    if modes == (RoundMode.CAST_NONE,):  # nothing is rounded, so any mode will do
        mode = RoundMode.CAST_NONE
    elif mode == RoundMode.CAST_NONE and RoundMode.CAST_RINT in modes:
        mode = RoundMode.CAST_RINT
    require_rounding(call, source, target, mode, modes)
    own = call.op.sat_mode
    saturates = own == SatMode.SAT or (own == SatMode.UNKNOWN and not target.is_float)
    converted = conversion(call, source, target, mode, saturates)

    def compute(raw: Lanes) -> Lanes:
        return formats.pack(converted(formats.unpack(raw.view(np.uint8), source)), target)

    quick = source in _REALS and target in _REALS
    nibbles = DType.int4 in (source, target)
    return _laid_out(call, compute, PLAIN if quick else _SLOW_CAST, nibbles=nibbles)


cast = register_instruction(
    "cast", "Cast", "Convert to the dtype of dst", Cast, decode=_decode_cast
)


@form_class
class Truncate:
    dst: VectorRegister
    src: VectorRegister
    mask: MaskRegister
    round_mode: RoundMode = RoundMode.CAST_NONE
    mode: MaskMergeMode = MaskMergeMode.ZEROING


def _decode_truncate(call: Call) -> Step:
    dtype, mode = shared_dtype(call, _REALS), call.op.round_mode
    require_rounding(call, dtype, "a whole number", mode, _TO_WHOLE)

    def compute(raw: Lanes) -> Lanes:
        return formats.narrow(convert(raw, dtype, dtype, mode, saturate=False), dtype)

    return operation(call, compute, ["src"], masked=zeroing(call), work=_SLOW_CAST)


truncate = register_instruction(
    "truncate",
    "Truncate",
    "Round to a whole number, in the same dtype",
    Truncate,
    decode=_decode_truncate,
    dtypes=_REALS,
)


@form_class
class ExpSub:
    dst: VectorRegister
    src0: VectorRegister
    src1: VectorRegister
    mask: MaskRegister
    layout: RegLayout = RegLayout.ZERO
    mode: MaskMergeMode = MaskMergeMode.ZEROING


def _decode_exp_sub(call: Call) -> Step:
    source = shared_dtype(call, FLOATS, "src0", "src1")
    rules.require_operand(call, "dst", DType.float32)
    exp = in_steps([elementary.exp], DType.float32, saturate=False, flushes=True)

    def compute(first: Lanes, second: Lanes) -> Lanes:
        return exp(formats.widen(first, source) - formats.widen(second, source))

    return _laid_out(call, compute, Work(divisions=1))


exp_sub = register_instruction(
    "exp_sub",
    "ExpSub",
    "e to the power `src0 - src1`, as float32",
    ExpSub,
    decode=_decode_exp_sub,
    dtypes=FLOATS,
)


@form_class
class MulsCast:
    dst: VectorRegister
    src: VectorRegister
    scalar: Number
    mask: MaskRegister
    layout: RegLayout = RegLayout.ZERO


def _decode_muls_cast(call: Call) -> Step:
    rules.require_operand(call, "src", DType.float32)
    rules.require_operand(call, "dst", DType.float16)
    product = in_steps([operator.mul], DType.float32, saturate=False, flushes=False)
    saturate = rules.saturates(call, DType.float16)

    def compute(raw: Lanes, scalar: Lanes) -> Lanes:
        return formats.narrow(product(raw, scalar), DType.float16, RoundMode.CAST_ROUND, saturate)

    return _laid_out(call, compute, PLAIN, scalar=DType.float32)


muls_cast = register_instruction(
    "muls_cast",
    "MulsCast",
    "`src * scalar` in float32, cast to float16 with `CAST_ROUND`",
    MulsCast,
    decode=_decode_muls_cast,
)
