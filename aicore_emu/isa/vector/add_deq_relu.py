"""AddDeqRelu: a sum of int32, scaled to float16 and rectified.

A2 has no such instruction. Its library takes several steps, through scratch and both sources.
"""

from collections.abc import Callable

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules, ub_scratch
from aicore_emu.isa.common.addressing import is_on, lane_offset, touch_again
from aicore_emu.isa.vector.arithmetic import rectified
from aicore_emu.isa.vector.cast import dequantised, take_deq_scale
from aicore_emu.isa.vector.lanewise import BINARY, followed_by, lanewise_loop
from aicore_emu.jit.lanes import Lanes
from aicore_emu.jit.primitives import fill_bytes
from aicore_emu.machine.forms import Call, Cost, Variant
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import POISON, Access, Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import elementary

_DTYPES = rules.everywhere((DType.int32,))
_IN_STEPS = 0
"""Which constant of the variant says that the library takes those steps."""
_OPERANDS = 3


def _mark_undefined(core: Core, source: Access) -> None:
    """Declare that a source is left undefined, but for what dst takes of it."""
    dst = core.accesses[0]
    taken = (dst.start - source.start >> 3) + dst.extent
    shares = 0 < taken < dst.extent + source.extent
    dense = source.rows == 1 or source.row_stride == source.length
    if shares and (core.iteration.sparse or source.block_stride != BLOCK or not dense):
        return
    if shares and taken >= source.extent:
        return
    lost = touch_again(core, source)
    lost.write = True
    if shares:
        lost.start, lost.alignment, lost.rows = lost.start + 8 * taken, 1, 1
        lost.extent = lost.length = lost.last_length = source.extent - taken
    lost.with_undefined_ends(lost.length, 0)


def _finish_plan(core: Core) -> None:
    take_deq_scale(core)
    if core.access_count and constant(core, _IN_STEPS):
        ub_scratch.borrow(core)
        _mark_undefined(core, core.accesses[1])
        _mark_undefined(core, core.accesses[2])


def _poisoning(compute: Callable[[Core], None]) -> Callable[[Core], None]:
    def loop(core: Core) -> None:
        compute(core)
        for index in range(_OPERANDS, core.access_count):
            lost = core.accesses[index]
            for repeat in range(lost.rows):
                length = lost.last_length if repeat == lost.rows - 1 else lost.length
                for lane in range(length // 4):
                    if not lost.sparse or is_on(core.iteration, repeat, lane):
                        fill_bytes(lost.host + lane_offset(lost, repeat, lane), POISON, 4)

    return loop


def _decode(call: Call) -> Variant:
    source = rules.shared_dtype(call, _DTYPES, "src0", "src1")
    rules.require_operand(call, "dst", DType.float16)
    saturate, in_float32 = call.saturate, call.family != Family.P310

    def compute(first: Lanes, second: Lanes, scale: Lanes) -> Lanes:
        scaled = dequantised(first + second, scale, in_float32)
        return elementary.rounded(rectified(scaled), DType.float16, saturate)

    return Variant(
        loop=_poisoning(lanewise_loop(compute, DType.float16, [source] * 2, lambda real, _: real)),
        cost=Cost.BINARY,
        constants=(call.family == Family.A2,),
        propagation=Propagation.LANES,
        overlap=Overlap.IN_PLACE,
    )


add_deq_relu = rules.vector_instruction(
    "add_deq_relu",
    "AddDeqRelu",
    "`max((src0 + src1) * scale, 0)` as float16, with the scale of `set_deq_scale`",
    *followed_by(BINARY, _finish_plan),
    decode=_decode,
    dtypes=_DTYPES,
)
