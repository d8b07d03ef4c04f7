"""Scalar reads and writes of GM that go past the scalar cache, as copies do."""

from collections.abc import Callable
from dataclasses import replace

from aicore_emu.chips import Family
from aicore_emu.isa.common import rules
from aicore_emu.isa.scalar import elements
from aicore_emu.machine.forms import Call, Variant
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.instruction import Instruction

_INTEGERS = (*rules.BYTES, *rules.SIGNED, *rules.UNSIGNED, *rules.LONGS)
_DTYPES = dict.fromkeys((Family.A2, Family.A950), _INTEGERS)


def _past_cache(decode: Callable[[Call], Variant]) -> Callable[[Call], Variant]:
    def checked(call: Call) -> Variant:
        rules.require_memory(call, "tensor", Memory.GM)
        rules.require_dtype(call, call.op.tensor.dtype, _DTYPES)
        return replace(decode(call), past_cache=True)

    return checked


read_gm_by_pass_dcache: Instruction[int] = Instruction(
    "read_gm_by_pass_dcache",
    "ReadGmByPassDCache",
    "One integer from GM itself, whatever the scalar cache holds",
    elements.GetInt,
    decode=_past_cache(elements.decode_get_int),
    returns=int,
    dtypes=_DTYPES,
)
write_gm_by_pass_dcache: Instruction[None] = Instruction(
    "write_gm_by_pass_dcache",
    "WriteGmByPassDCache",
    "Store one integer straight in GM, with no line of the scalar cache",
    elements.SetValue,
    decode=_past_cache(elements.decode_set_value),
    dtypes=_DTYPES,
)
