"""The scalar unit's casts that plain C++ has no words for. Only C++ issues these."""

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.jit import words
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.forms import Call, Cost, Variant, When, form_class, not_on_chip
from aicore_emu.machine.hardware import Template
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats
from aicore_emu.numerics.formats import RoundMode

_TO_INTEGER = (RoundMode.CAST_ROUND, RoundMode.CAST_CEIL, RoundMode.CAST_FLOOR, RoundMode.CAST_RINT)
_SMALL_FLOATS = (DType.hifloat8, DType.float8_e4m3fn, DType.float8_e5m2)
_CASTS = {
    (DType.float32, DType.float16, RoundMode.CAST_ODD),
    *((DType.float32, DType.int32, mode) for mode in _TO_INTEGER),
    *((small, DType.float32, RoundMode.CAST_NONE) for small in _SMALL_FLOATS),
}


@form_class
class CastBits:
    bits: int
    source: Template[DType]
    target: Template[DType]
    round_mode: Template[RoundMode]

    def plan(self, core: Core) -> None:
        core.scalar_int = self.bits


def _decode(call: Call) -> Variant:
    source, target, mode = call.op.source, call.op.target, call.op.round_mode
    if (source, target, mode) not in _CASTS:
        raise not_on_chip(call, f"cast a scalar from {source} to {target} with {mode}")

    @traced
    def convert(bits: Lanes) -> Lanes:
        raw = bits.astype(f"u{source.sizeof()}").view(formats.raw_type(source))
        wide = formats.widen(raw, source)
        if target == DType.int32:
            result = formats.to_integer(wide, target, mode)
        else:
            result = formats.narrow(wide, target, mode)
        return result.view(f"i{target.sizeof()}").astype(np.int64)

    def loop(core: Core) -> None:
        words.write(core.result_address, convert(core.scalar_int))

    return Variant(loop=loop, cost=Cost.NONE, when=When.ALWAYS)


cast_bits: Instruction[int] = Instruction(
    "scalar_cast", "ScalarCast", "Cast the bits of a scalar", CastBits, decode=_decode, returns=int
)
