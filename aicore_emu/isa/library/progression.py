"""ArithProgression: the scalar unit writes one block, and vector sums extend it."""

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.isa.vector.arithmetic import adds
from aicore_emu.isa.vector.repeats import lanes_of
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.forms import Call, form_class
from aicore_emu.machine.hardware import BLOCK, Count, HardEvent, PipeID
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats

_DTYPES = rules.everywhere((*rules.FLOATS, *rules.SIGNED), (DType.int64,))


@form_class
class Progression(LibraryForm):
    dst: Tensor
    first_value: Number
    diff_value: Number
    count: Count


def _specialise(call: Call) -> Body:
    dtype = rules.shared_dtype(call, _DTYPES)
    block, repeat = BLOCK // dtype.sizeof(), lanes_of(dtype)

    @traced
    def rounded(real: Lanes, whole: Lanes) -> Lanes:
        return formats.widen(formats.encode(real, whole, dtype), dtype).astype(np.float64)

    def body(core: Core, op: Progression) -> None:
        first = Number(rounded(op.first_value.real, op.first_value.whole), op.first_value.whole)
        diff = Number(rounded(op.diff_value.real, op.diff_value.whole), op.diff_value.whole)
        if op.count <= block:
            order_pipes(HardEvent.V_S)
        for index in range(min(op.count, block)):
            term = Number(first.real + index * diff.real, first.whole + index * diff.whole)
            op.dst.set_value(index, term)
        order_pipes(HardEvent.S_V)
        done = block
        while done < op.count:
            step = block if done < repeat else repeat
            distance = Number(step * diff.real, step * diff.whole)
            adds(op.dst[done:], op.dst[done - step :], distance, min(step, op.count - done))
            pipe_barrier(PipeID.PIPE_V)
            done += step

    return body


arith_progression = library_call(
    "arith_progression",
    "ArithProgression",
    "`first_value + i * diff_value`",
    Progression,
    specialise=_specialise,
    dtypes=_DTYPES,
)
