"""Cast: which pairs and rounding modes each chip has, and what they compute."""

from collections.abc import Callable, Mapping

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Mask, UnaryRepeatParams
from aicore_emu.isa.vector.lanewise import lanewise_loop, plan_unary_count, plan_unary_repeats
from aicore_emu.jit.lanes import Lanes, where
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_emulated, not_on_chip
from aicore_emu.machine.hardware import (
    U8,
    Count,
    Operand,
    Template,
)
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.queueing import LaneFunction, Queueing, queueable
from aicore_emu.machine.state import Core
from aicore_emu.numerics import elementary, formats
from aicore_emu.numerics.formats import RoundMode

Pairs = Mapping[tuple[DType, DType], tuple[RoundMode, ...]]
# N, then E, F, C, R, T for RINT (to even), FLOOR, CEIL, ROUND and TRUNC, then O for ODD.
_MODES = dict(zip("NEFCRTO", RoundMode, strict=False))
_TABLE = """
    from      to        A2       310P     950
    float16   float32   N        N        N
    bfloat16  float32   N        -        N
    float32   float16   NEFCRTO  NO       NEFCRTO
    float32   bfloat16  EFCRT    -        EFCRT
    float32   float32   EFCRT    -        EFCRT
    float32   int32     EFCRT    EFCRT    EFCRT
    float32   int16     EFCRT    -        EFCRT
    float32   int64     EFCRT    -        EFCRT
    float16   int8      NEFCRT   NFCRT    NEFCRT
    float16   uint8     NEFCRT   NFCRT    NEFCRT
    float16   int4      NEFCRT   N        NEFCRT
    float16   int16     EFCRT    E        EFCRT
    float16   int32     EFCRT    EFCRT    EFCRT
    bfloat16  int32     EFCRT    -        EFCRT
    int8      float16   N        N        N
    uint8     float16   N        N        N
    int4      float16   N        -        N
    int16     float16   NEFCRT   N        NEFCRT
    int16     float32   N        -        N
    int32     float32   NEFCRT   N        NEFCRT
    int32     float16   NEFCRTO  NEFCRTO  NEFCRTO
    int32     int16     N        N        N
    int32     int64     N        -        N
    int64     int32     N        -        N
    int64     float32   EFCRT    -        EFCRT
"""
_ONLY_950 = """
    from           to                  modes
    float16        bfloat16            EFCRT
    bfloat16       float16             EFCRT
    float32        float8_e4m3fn       E
    float32        float8_e5m2         E
    float32        hifloat8            R
    float16        hifloat8            R
    float8_e4m3fn  float32             N
    float8_e5m2    float32             N
    hifloat8       float16,float32     N
    int4           int16,bfloat16      N
    int16          int4                N
    int8           int16,int32         N
    uint8          uint16,uint32       N
    int16          uint8,int32,uint32  N
    uint16         uint8,uint32        N
    int32          uint8,uint16        N
    uint32         uint8,int16,uint16  N
"""


def _read_table() -> Mapping[Family, Pairs]:
    (_, _, *families), *rows = (line.split() for line in _TABLE.strip().splitlines())
    casts = {
        Family(family): {
            (DType[row[0]], DType[row[1]]): tuple(_MODES[letter] for letter in row[2 + column])
            for row in rows
            if row[2 + column] != "-"
        }
        for column, family in enumerate(families)
    }
    for source, targets, letters in map(str.split, _ONLY_950.strip().splitlines()[1:]):
        for target in targets.split(","):
            casts[Family.A950][DType[source], DType[target]] = tuple(
                map(_MODES.__getitem__, letters)
            )
    return casts


CASTS = _read_table()


def _wrapped(wide: Lanes, target: DType, mode: RoundMode) -> Lanes:
    """Floats to the low bits of their rounded value. Infinities still give the limits."""
    finite = abs(wide) < np.inf
    whole = formats.integral(where(finite, wide, 0), mode).astype(np.float64)
    rest = whole - 2.0**64 * (whole * 2.0**-64).intrinsic("rint")
    low_bits = where(rest < 2.0**63, rest, -(2.0**63)).astype(np.int64)
    limits = formats.to_integer(wide, target, mode)
    return where(finite, low_bits.astype(limits.dtype), limits)


def convert(
    raw: Lanes, source: DType, target: DType, mode: RoundMode, saturate: bool, wrap: bool = False
) -> Lanes:
    wide = formats.widen(raw, source)
    if not target.is_float:
        if source.is_float:
            return (_wrapped if wrap else formats.to_integer)(wide, target, mode)
        return (
            wide.astype(formats.raw_type(target))
            if wrap
            else formats.saturate_integer(wide, target)
        )
    if source == target:
        return formats.integral(wide, mode) + 0.0  # the sum turns -0 into +0
    if not source.is_float:
        wide = formats.from_integer(wide, mode)
    return formats.narrow(wide, target, mode, saturate)


def dequantised(raw: Lanes, scale: Lanes, in_float32: bool) -> Lanes:
    """int32 times the DEQSCALE register: in float32, or else exactly, for one later rounding."""
    wide = np.float32 if in_float32 else np.float64
    return raw.astype(wide) * scale.astype(wide)


def _overflow(call: Call, source: DType, target: DType, own: bool) -> tuple[bool, bool]:
    """Whether floats saturate, and whether integers wrap. See `conversion`."""
    if not target.is_float:
        widens_integer = not source.is_float and target.bits > source.bits
        return False, (not own if call.casts_choose else call.wrap_casts) and not widens_integer
    can_overflow = target.bits < 32 and (source, target) != (DType.float16, DType.bfloat16)
    can_overflow &= source.is_float or source.bits > 16
    return (own if call.casts_choose else call.saturate) and can_overflow, False


def conversion(
    call: Call, source: DType, target: DType, mode: RoundMode, saturates: bool = True
) -> Callable[[Lanes], Lanes]:
    """A cast of raw lanes under the modes in force. `saturates` is the instruction's own choice,
    which counts only where the 950 has been told to leave it to each cast."""
    saturate, wrap = _overflow(call, source, target, saturates)
    keeps_nan = saturate and call.keep_float8_nan
    keeps_nan &= target in (DType.float8_e4m3fn, DType.float8_e5m2)

    def compute(raw: Lanes) -> Lanes:
        converted = convert(raw, source, target, mode, saturate, wrap)
        if keeps_nan:
            return where(raw == raw, converted, convert(raw, source, target, mode, False))
        return converted

    return compute


def _loop(call: Call, source: DType, target: DType, mode: RoundMode) -> Callable[[Core], None]:
    saturate, wrap = _overflow(call, source, target, own=True)
    if (source, target) == (DType.int32, DType.float16):
        mode = RoundMode.CAST_RINT
        # With a scale of 1, whatever float32 has to round overflows float16 anyway.
        if not call.unit_deq_scale:
            in_float32 = call.family == Family.A950

            def scaled(raw: Lanes, scale: Lanes) -> Lanes:
                return elementary.rounded(dequantised(raw, scale, in_float32), target, saturate)

            return lanewise_loop(scaled, target, [source], lambda real, _: real, fuses=True)

    compute = conversion(call, source, target, mode)
    # The chip takes integers to bytes by way of float16. Fused, the two casts are one clamp.
    clamps = source.is_float and not target.is_float and target.bits <= 8 and not wrap
    function = LaneFunction(
        compute,
        target,
        (source,),
        keeps_bytes=target == DType.float16 and not source.is_float,
        of_integers=(lambda raw: formats.saturate_integer(raw, target)) if clamps else None,
    )
    return queueable(lanewise_loop(compute, target, [source]), Queueing.LANES, function)


def require_pair(call: Call, source: DType, target: DType, pairs: Pairs) -> tuple[RoundMode, ...]:
    """The rounding modes of a cast that the chip must have."""
    if (source, target) not in pairs:
        targets = ", ".join(str(to) for start, to in pairs if start == source) or "nothing"
        what = f"cast {source} to {target}; it casts {source} to {targets}"
        raise not_on_chip(call, what, "chain two casts, through float16 or float32")
    return pairs[source, target]


def require_rounding(
    call: Call, source: DType, target: object, mode: RoundMode, modes: tuple[RoundMode, ...]
) -> None:
    if target is DType.hifloat8 and mode == RoundMode.CAST_HYBRID:
        raise not_emulated(f"a cast to hifloat8 with {mode}", "use CAST_ROUND")
    if mode not in modes:
        known = ", ".join(map(str, modes))
        raise not_on_chip(call, f"cast {source} to {target} with {mode}; it takes {known}")


def _decode(call: Call) -> Variant:
    source, target, mode = call.op.src.dtype, call.op.dst.dtype, call.op.round_mode
    modes = require_pair(call, source, target, CASTS[call.family])
    require_rounding(call, source, target, mode, modes)
    loop = _loop(call, source, target, mode)
    overlap = Overlap.WIDENING if target.bits > source.bits else Overlap.IN_PLACE
    return Variant(loop=loop, cost=Cost.CAST, propagation=Propagation.LANES, overlap=overlap)


def take_deq_scale(core: Core) -> None:
    if core.access_count and not core.deq_scale_set:
        core.fail(NO_DEQ_SCALE)
    core.scalar_float = core.deq_scale


def _check(core: Core, dst: Operand, src: Operand) -> None:
    if not core.access_count:
        return
    if src.dtype == DType.int32 and dst.dtype == DType.float16:
        take_deq_scale(core)
    if (src.dtype == DType.int4 or dst.dtype == DType.int4) and core.iteration.last_active & 1:
        core.fail(ODD_COUNT)


@form_class
class CastCount:
    dst: Operand
    src: Operand
    round_mode: RoundMode
    count: Count

    def plan(self, core: Core) -> None:
        plan_unary_count(core, self.dst, self.src, self.count)
        _check(core, self.dst, self.src)


@form_class
class CastRepeats:
    dst: Operand
    src: Operand
    round_mode: RoundMode
    mask: Mask
    repeat_times: U8
    repeat_params: UnaryRepeatParams
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        strides = self.repeat_params
        plan_unary_repeats(
            core, self.dst, self.src, self.mask, self.repeat_times, strides, self.is_set_mask
        )
        _check(core, self.dst, self.src)


cast = rules.vector_instruction(
    "cast", "Cast", "Convert to the dtype of dst", CastCount, CastRepeats, decode=_decode
)

NO_DEQ_SCALE = Check(
    FaultKind.UNSET_REGISTER,
    "a cast from int32 to float16 multiplies by the DEQSCALE register, which has not been set",
    "call set_deq_scale(1.0) first",
)
ODD_COUNT = Check(FaultKind.FIELD_RANGE, "a cast of int4 needs an even number of elements")
