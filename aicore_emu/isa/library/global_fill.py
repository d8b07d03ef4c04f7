"""InitGlobalMemory and InitOutput: GM set to one value, by way of the spare UB."""

from functools import partial
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.dma.copies import DataCopyExtParams, data_copy, data_copy_pad
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.isa.sync.flags import pipe_barrier
from aicore_emu.isa.sync.ordering import order_pipes
from aicore_emu.isa.vector.moves import duplicate
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class, not_emulated
from aicore_emu.machine.hardware import BLOCK, U32, HardEvent, PipeID, Range
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats

_COMMON = (*rules.FLOATS, *rules.SIGNED, *rules.UNSIGNED)
_DTYPES = rules.everywhere(_COMMON, (*rules.BFLOAT, *rules.BYTES, *rules.LONGS))
_OUTPUT_DTYPES = {**_DTYPES, Family.A2: (*_COMMON, DType.bfloat16)}
_MOST_BYTES = 255 * 256
"""What the repeats of one vector instruction cover."""


@form_class
class FillGlobal(LibraryForm):
    dst: Tensor
    size: Annotated[int, Range(0, 2**63 - 1)]
    value: Number


def _specialise(dtypes: rules.DTypes, call: Call) -> Body:
    dtype = rules.require_dtype(call, call.op.dst.dtype, dtypes)
    size, whole_blocks = dtype.sizeof(), call.family == Family.P310

    @traced
    def holds(address: Lanes, real: Lanes, whole: Lanes) -> Lanes:
        return lanes.load(address, formats.raw_type(dtype)) == formats.encode(real, whole, dtype)

    def body(core: Core, op: FillGlobal) -> None:
        if op.size == 0:
            return
        if whole_blocks and op.size * size % BLOCK:
            core.fail(RAGGED_END)
        values = scratch.spare_ub().reinterpret_cast(dtype)
        held = min(scratch.require(core, values, BLOCK), _MOST_BYTES)
        step = min(op.size, held // BLOCK * BLOCK // size)
        # An earlier call may still be copying from here, which is harmless with the same value.
        first = core.buffers[values.buffer].host + (values.start >> 3)
        if core.dry or holds(first, op.value.real, op.value.whole):
            order_pipes(HardEvent.MTE3_V)
            pipe_barrier(PipeID.PIPE_V)
        duplicate(values, op.value, step)
        order_pipes(HardEvent.V_MTE3)
        for start in range(0, op.size, step):
            count = min(step, op.size - start)
            if whole_blocks:
                data_copy(op.dst[start:], values, count)
            else:
                data_copy_pad(op.dst[start:], values, DataCopyExtParams(1, count * size, 0, 0))

    return body


init_global_memory = library_call(
    "init_global_memory",
    "InitGlobalMemory",
    "Set `size` elements of GM to one value",
    FillGlobal,
    specialise=partial(_specialise, _DTYPES),
    dtypes=_DTYPES,
    in_gm=("dst",),
)


@form_class
class FillOutput(FillGlobal):
    size: U32


init_output = library_call(
    "init_output",
    "InitOutput",
    "As `init_global_memory`, and for bfloat16 too",
    FillOutput,
    specialise=partial(_specialise, _OUTPUT_DTYPES),
    dtypes=_OUTPUT_DTYPES,
    in_gm=("dst",),
)

RAGGED_END = Check(
    FaultKind.NOT_EMULATED,
    not_emulated("filling GM up to the middle of a block on the 310P").message,
    "fill a multiple of 32 B",
)
