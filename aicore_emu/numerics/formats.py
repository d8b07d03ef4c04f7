"""The chip's number formats and roundings, on lanes. Every conversion is defined here, once.

*Raw* lanes hold elements as memory does: small floats as unsigned bits, int4 as int8.
*Wide* lanes hold them as arithmetic does: every float as float32. Rounding a float32 result to a
16-bit float gives the correctly rounded result of +, -, *, / and square root.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.dtypes import DType, Named
from aicore_emu.jit import host, lanes
from aicore_emu.jit.lanes import Lanes, larger, smaller, where


class RoundMode(Named):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6
    CAST_HYBRID = 7
    UNKNOWN = 255
    """For a cast on registers that has nothing to round."""


NEAREST_EVEN = (RoundMode.CAST_NONE, RoundMode.CAST_RINT)


class Format(NamedTuple):
    mantissa: int
    bias: int
    largest: int
    """The code of the largest finite value. The next is infinity, where the format has one."""
    nan: int


FORMATS = {
    DType.float16: Format(10, 15, 0x7BFF, 0x7E00),
    DType.bfloat16: Format(7, 127, 0x7F7F, 0x7FC0),
    DType.float8_e4m3fn: Format(3, 7, 0x7E, 0x7F),
    DType.float8_e5m2: Format(2, 15, 0x7B, 0x7E),
}
_TO_INTEGRAL = {
    RoundMode.CAST_NONE: "rint",
    RoundMode.CAST_RINT: "rint",
    RoundMode.CAST_FLOOR: "floor",
    RoundMode.CAST_CEIL: "ceil",
    RoundMode.CAST_ROUND: "round",
    RoundMode.CAST_TRUNC: "trunc",
}
_X86_ROUNDING = {
    RoundMode.CAST_NONE: 8,
    RoundMode.CAST_RINT: 8,
    RoundMode.CAST_FLOOR: 9,
    RoundMode.CAST_CEIL: 10,
    RoundMode.CAST_TRUNC: 11,
}
_MAGNITUDE = 0x7FFFFFFF
_INFINITY = 0x7F800000
_SMALLEST_NORMAL = 2.0**-126
_HIFLOAT8_INFINITY, _HIFLOAT8_NAN = 0x6F, 0x80


def raw_type(dtype: DType) -> np.dtype:
    if dtype.is_float and dtype != DType.float32:
        return np.dtype(f"u{dtype.sizeof()}")
    return np.dtype(np.int8) if dtype == DType.int4 else dtype.storage


def limits(dtype: DType) -> tuple[int, int]:
    if dtype == DType.int4:
        return -8, 7
    return int(np.iinfo(dtype.name).min), int(np.iinfo(dtype.name).max)


def unpack(data: Lanes, dtype: DType) -> Lanes:
    """Raw lanes from a vector of bytes."""
    if dtype != DType.int4:
        return data.view(raw_type(dtype))
    spread = data.astype(np.uint16)
    return ((spread | spread << 4) << 4).view(np.int8) >> 4


def pack(raw: Lanes, dtype: DType) -> Lanes:
    if dtype != DType.int4:
        return raw.view(np.uint8)
    pairs = raw.view(np.uint16) & 0x0F0F
    return (pairs | pairs >> 4).astype(np.uint8)


def load_raw(address: Lanes, dtype: DType, count: int) -> Lanes:
    return unpack(lanes.load(address, np.uint8, count * dtype.bits // 8), dtype)


def store_raw(address: Lanes, raw: Lanes, dtype: DType) -> None:
    lanes.store(address, pack(raw, dtype))


def widen(raw: Lanes, dtype: DType) -> Lanes:
    if dtype == DType.bfloat16:
        return (raw.astype(np.uint32) << 16).view(np.float32)
    if dtype == DType.float16 and host.converts_half():
        return lanes.opaque(raw.view(np.float16).astype(np.float32))
    if dtype == DType.hifloat8:
        return _from_hifloat8(raw)
    if dtype not in FORMATS:
        return raw
    form, sign_bit = FORMATS[dtype], 1 << (dtype.bits - 1)
    code = raw.astype(np.int32)
    magnitude = code & (sign_bit - 1)
    placed = magnitude << (23 - form.mantissa)
    subnormal = magnitude.astype(np.float32) * 2.0 ** (1 - form.bias - form.mantissa)
    bits = where(
        magnitude >> form.mantissa == 0,
        subnormal.view(np.int32),
        placed + ((127 - form.bias) << 23),
    )
    special = placed | _INFINITY
    special = where(special == _INFINITY, special, special | 0x400000)
    bits = where(magnitude > form.largest, special, bits)
    return (bits | (code & sign_bit) << (32 - dtype.bits)).view(np.float32)


def narrow(
    wide: Lanes, dtype: DType, mode: RoundMode = RoundMode.CAST_RINT, saturate: bool = False
) -> Lanes:
    """Raw lanes from wide ones. Saturating turns infinity into the largest value, NaN into 0.

    hifloat8 rounds to nearest with ties away from zero, whatever the mode.
    """
    if dtype == DType.hifloat8:
        return _to_hifloat8(wide, saturate)
    if dtype not in FORMATS:
        return wide
    if saturate:
        largest = float(np.array(FORMATS[dtype].largest, raw_type(dtype)).view(dtype.storage))
        wide = where(wide == wide, smaller(larger(wide, -largest), largest), 0)
    if mode in NEAREST_EVEN and dtype == DType.float16 and host.converts_half():
        return lanes.opaque(wide).astype(np.float16).view(np.uint16)
    return _round_to(wide, dtype, mode).astype(raw_type(dtype))


def _from_hifloat8(raw: Lanes) -> Lanes:
    """After the sign, a prefix shares out the bits between the exponent and the mantissa.

    `11 skkk m`, `10 skk mm`, `01 sk mmm`, `001 s mmm` and `0001 mmm`, where s is the exponent's
    sign and k its size without the leading 1. `0000 nnn` is 2^(n - 23), or zero.
    """
    code = raw.astype(np.int32)
    body = code & 0x7F
    width, has_k = 4 - larger(body >> 5, 1), body >= 0x20
    size = where(has_k, (16 | body & 15) >> width, body >> 4)
    exponent = where(where(has_k, body & 16, body & 8) != 0, -size, size)
    bits = (exponent + 127) << 23 | (body << (23 - width)) & 0x7FFFFF
    bits = where(body < 8, where(body == 0, 0, (body + 104) << 23), bits)
    bits = where(body == _HIFLOAT8_INFINITY, _INFINITY, bits) | code >> 7 << 31
    return where(code == _HIFLOAT8_NAN, np.nan, bits.view(np.float32))


def _to_hifloat8(wide: Lanes, saturate: bool) -> Lanes:
    def parts(magnitude: Lanes) -> tuple[Lanes, Lanes, Lanes]:
        """The exponent, its size, and how many mantissa bits go with it."""
        exponent = (magnitude >> 23) - 127
        size = abs(exponent)
        return exponent, size, where(size < 4, 3, where(size < 8, 2, (size < 16).astype(np.int32)))

    # The code of infinity is the one that 49152 would have.
    magnitude = smaller(abs(wide), 32768 if saturate else 49152).view(np.int32)
    dropped = 23 - parts(magnitude)[2]
    rounded = _shift_rounding(magnitude, dropped, wide < 0, RoundMode.CAST_ROUND) << dropped
    exponent, size, width = parts(rounded)
    sign = (exponent < 0).astype(np.int32)
    head = where(
        size > 1, (4 - width) << 5 | sign << 4 | (size << width) & 15, 8 << size | sign << 3
    )
    body = head | (rounded & 0x7FFFFF) >> (23 - width)
    body = where(size > 15, larger(exponent + 23, 1), body)
    code = where(abs(wide) < 2.0**-23, 0, where(wide < 0, body | 0x80, body))
    return where(wide == wide, code, 0 if saturate else _HIFLOAT8_NAN).astype(np.uint8)


def _round_to(wide: Lanes, dtype: DType, mode: RoundMode) -> Lanes:
    form, bits = FORMATS[dtype], wide.view(np.int32)
    magnitude, dropped = bits & _MAGNITUDE, 23 - form.mantissa
    if dtype == DType.bfloat16:
        code = _shift_rounding(magnitude, dropped, bits < 0, mode)
    else:
        exponent = larger(magnitude >> 23, 1)
        above_subnormal = exponent - (128 - form.bias)
        shift = smaller(dropped - smaller(above_subnormal, 0), 26)
        significand = magnitude - ((exponent - 1) << 23)
        code = _shift_rounding(significand, shift, bits < 0, mode)
        code += larger(above_subnormal, 0) << form.mantissa
        # Only a rounding that could go up in magnitude overflows to infinity.
        rises = {RoundMode.CAST_FLOOR: bits < 0, RoundMode.CAST_CEIL: bits >= 0}.get(mode)
        ceiling: Any = form.largest + 1
        if mode in (RoundMode.CAST_TRUNC, RoundMode.CAST_ODD):
            ceiling = form.largest + (magnitude == _INFINITY).astype(np.int32)
        elif rises is not None:
            ceiling = form.largest + (rises | (magnitude == _INFINITY)).astype(np.int32)
        code = smaller(code, ceiling)
    sign_bit = 1 << (dtype.bits - 1)
    code = where(magnitude > _INFINITY, form.nan | (magnitude >> dropped) & (sign_bit - 1), code)
    return code | (bits >> 31) & sign_bit


def _shift_rounding(magnitude: Lanes, shift: Any, negative: Lanes, mode: RoundMode) -> Lanes:
    """`magnitude >> shift`, rounded."""
    below = (1 << shift) - 1
    match mode:
        case RoundMode.CAST_TRUNC:
            return magnitude >> shift
        case RoundMode.CAST_ODD:
            return magnitude >> shift | (magnitude & below != 0).astype(magnitude.dtype)
        case RoundMode.CAST_ROUND:
            return (magnitude + (below >> 1) + 1) >> shift
        case RoundMode.CAST_FLOOR | RoundMode.CAST_CEIL:
            rises = negative if mode == RoundMode.CAST_FLOOR else ~negative
            return where(rises, magnitude + below, magnitude) >> shift
    return (magnitude + (below >> 1) + (magnitude >> shift & 1)) >> shift


def from_double(values: Lanes, mode: RoundMode) -> Lanes:
    """float64 to float32. CAST_ODD lets a second rounding, to fewer bits, act as the only one."""
    if mode == RoundMode.CAST_ODD:  # from the nearest, which is right for subnormals too
        nearest = values.astype(np.float32)
        excess = abs(nearest.astype(np.float64)) - abs(values)
        toward_zero = nearest.view(np.int32) - (excess > 0).astype(np.int32)
        return (toward_zero | (abs(excess) > 0).astype(np.int32)).view(np.float32)
    if mode not in NEAREST_EVEN:
        bits = values.view(np.int64)
        magnitude = _shift_rounding(bits & (2**63 - 1), 29, bits < 0, mode) << 29
        values = (magnitude | bits & -(2**63)).view(np.float64)
    return values.astype(np.float32)


def from_integer(values: Lanes, mode: RoundMode) -> Lanes:
    """Integers to float32."""
    if values.dtype.itemsize < 4 or mode in NEAREST_EVEN:
        return values.astype(np.float32)
    if values.dtype.itemsize == 8:
        # Rounded to odd where float64 would have to round.
        sticky = (values & 0x7FF != 0).astype(values.dtype) << 11
        values = where(
            abs(values.astype(np.float64)) < 2.0**53, values, values >> 11 << 11 | sticky
        )
    return from_double(values.astype(np.float64), mode)


def integral(wide: Lanes, mode: RoundMode) -> Lanes:
    return wide.intrinsic(_TO_INTEGRAL[mode])


def to_integer(wide: Lanes, dtype: DType, mode: RoundMode) -> Lanes:
    """Floats to raw integers: rounded, then saturated. NaN gives 0."""
    low, high = limits(dtype)
    packs = wide.count in (64, 128) and wide.dtype == np.float32 and host.has_feature("avx2")
    if packs and mode in _X86_ROUNDING and dtype in (DType.int16, DType.int8, DType.int4):
        parts = [_packed(wide[at : at + 64], dtype, mode) for at in range(0, wide.count, 64)]
        return smaller(larger(lanes.concatenate(parts), low), high)
    rounded = where(wide == wide, wide, 0)
    if mode != RoundMode.CAST_TRUNC:  # which the conversion does by itself
        rounded = integral(rounded, mode)
    if dtype.bits < 32:
        return smaller(larger(rounded, low), high).astype(np.int32).astype(raw_type(dtype))
    return where(rounded >= high + 1, high, larger(rounded, low).astype(raw_type(dtype)))


def _packed(wide: Lanes, dtype: DType, mode: RoundMode) -> Lanes:
    """Floats to int16 or int8, in a third of the instructions that LLVM finds.

    The packs saturate, but the conversion gives the least int32 for NaN and for what is far too
    high. So the floats are clamped only if a lane comes out as the least int16.
    """
    width, pack = (16, "avx512.{}.512") if host.has_feature("avx512bw") else (8, "avx2.{}")

    def in_pairs(name: str, narrower: type, parts: list[Lanes]) -> list[Lanes]:
        pairs, count = zip(parts[::2], parts[1::2], strict=True), 2 * parts[0].count
        return [lanes.call(f"llvm.x86.{pack.format(name)}", narrower, count, *p) for p in pairs]

    def to_int16(floats: Lanes) -> list[Lanes]:
        words = [_converted(floats[at : at + width], mode) for at in range(0, floats.count, width)]
        return in_pairs("packssdw", np.int16, words)

    def finished(parts: list[Lanes]) -> Lanes:
        if dtype != DType.int16:
            parts = in_pairs("packsswb", np.int8, parts)
        # A pack works within each 128 bits, which leaves the groups of four transposed.
        order = np.arange(parts[0].count // 4).reshape(width // 4, -1).T.ravel().tolist()
        group = f"i{4 * dtype.sizeof()}"
        return lanes.concatenate([part.view(group)[order].view(part.dtype) for part in parts])

    (least, most), unclamped = limits(DType.int16), to_int16(wide)
    return lanes.branch(
        (functools.reduce(smaller, unclamped) == least).any(),
        lambda: finished(to_int16(where(wide == wide, smaller(wide, most), 0))),
        lambda: finished(unclamped),
    )


def _converted(wide: Lanes, mode: RoundMode) -> Lanes:
    """One x86 register of floats, to int32."""
    if wide.count == 16:
        unmasked = [lanes.constant([0] * 16, np.int32), lanes.constant(-1, np.int16)]
        operands = wide, *unmasked, lanes.constant(_X86_ROUNDING[mode], np.int32)
        return lanes.call("llvm.x86.avx512.mask.cvtps2dq.512", np.int32, 16, *operands)
    if mode == RoundMode.CAST_TRUNC:
        return lanes.call("llvm.x86.avx.cvtt.ps2dq.256", np.int32, 8, wide)
    rounded = wide if mode in NEAREST_EVEN else integral(wide, mode)
    return lanes.call("llvm.x86.avx.cvt.ps2dq.256", np.int32, 8, rounded)


def saturate_integer(values: Lanes, dtype: DType) -> Lanes:
    (low, high), own = limits(dtype), np.iinfo(values.dtype.name)
    return smaller(larger(values, max(low, own.min)), min(high, own.max)).astype(raw_type(dtype))


def encode(real: Lanes, whole: Lanes, dtype: DType) -> Lanes:
    """A scalar operand as a raw element, converted as C++ would."""
    if not dtype.is_float:
        return whole.astype(raw_type(dtype))
    mode = RoundMode.CAST_RINT if dtype == DType.float32 else RoundMode.CAST_ODD
    return narrow(from_double(real, mode), dtype)


def flush(wide: Lanes) -> Lanes:
    """A float32 subnormal becomes a zero of the same sign."""
    zero = (wide.view(np.int32) & ~_MAGNITUDE).view(np.float32)
    return where(abs(wide) < _SMALLEST_NORMAL, zero, wide)


def maximum(first: Lanes, second: Any) -> Lanes:
    """NaN wins, and +0 is above -0."""
    return _extreme(first, second, True) if first.dtype.kind == "f" else larger(first, second)


def minimum(first: Lanes, second: Any) -> Lanes:
    return _extreme(first, second, False) if first.dtype.kind == "f" else smaller(first, second)


def _extreme(first: Lanes, second: Any, largest: bool) -> Lanes:
    """LLVM's own is slower, and leaves open which of two NaNs wins."""
    bits = np.dtype(f"i{first.dtype.itemsize}")
    if isinstance(second, Lanes) and first.count and not second.count:
        # The zero that wins a tie is compared as the next number beyond it.
        raw, zero = second.view(bits), 0 if largest else np.iinfo(bits).min
        bound = where(raw == zero, raw + 1, raw).view(first.dtype)
        return where(
            (first < bound if largest else first > bound) | (bound != bound), second, first
        )
    first, second = lanes.broadcast(first, second)
    winner = (larger if largest else smaller)(first, second).view(bits)
    tied = where(first == second, first.view(bits), -1 if largest else 0)
    return where(
        first == first, (winner & tied if largest else winner | tied).view(first.dtype), first
    )
