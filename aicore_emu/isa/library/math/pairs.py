"""The 950's SinCos."""

from aicore_emu.isa.common import rules
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import WHOLE, Body, LibraryForm, library_call
from aicore_emu.isa.library.math.trigonometric import cos, sin
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.library.math import full_range_bytes
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.state import Core

_DTYPES = rules.only_950(rules.everywhere(rules.FLOATS))


@form_class
class SinCos(LibraryForm):
    dst0: Tensor
    dst1: Tensor
    src: Tensor
    count: int = WHOLE
    shared_tmp_buffer: Tensor = scratch.SPARE_UB


def _specialise(call: Call) -> Body:
    rules.shared_dtype(call, _DTYPES, "dst0", "dst1", "src")

    def body(core: Core, op: SinCos) -> None:
        if not scratch.is_spare(op.shared_tmp_buffer):
            size = full_range_bytes(op.src.get_size() if op.count == WHOLE else op.count)
            scratch.require(core, op.shared_tmp_buffer, size)
            scratch.discard(op.shared_tmp_buffer, size)
        sine_comes_last = op.dst0.start == op.src.start
        if not sine_comes_last:
            sin(op.dst0, op.src, op.count, full_range=True)
        cos(op.dst1, op.src, op.count, full_range=True)
        if sine_comes_last:
            sin(op.dst0, op.src, op.count, full_range=True)

    return body


sin_cos = library_call(
    "sin_cos",
    "SinCos",
    "The sine in dst0 and the cosine in dst1, of any number",
    SinCos,
    specialise=_specialise,
    dtypes=_DTYPES,
)
