"""Copies from L1 to the bias table and the Fixpipe buffer, whose units are longer than a block."""

from collections.abc import Callable
from functools import cache

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.dma import transfers
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.forms import Call, Cost, Variant, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Memory, Operand, PipeID
from aicore_emu.machine.propagation import Propagation
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.numerics import formats

_UNITS = {
    Family.A2: {Memory.BT: 64, Memory.FB: 128},
    Family.A950: {Memory.BT: 32, Memory.FB: 64},
}
_BIASES = {
    (DType.int32, DType.int32),
    (DType.float32, DType.float32),
    (DType.float16, DType.float32),
}
_BIASES_ON_950 = {*_BIASES, (DType.bfloat16, DType.float32)}


def unit(core: Core) -> int:
    """The bytes that `block_len` and the destination's gap count."""
    return constant(core, 0)


def plan(
    core: Core, dst: Operand, src: Operand, count: int, units: int, src_gap: int, dst_gap: int
) -> None:
    length = units * unit(core)
    written = length * dst.dtype.bits // src.dtype.bits
    if count and length:
        target = core.touch(dst, True, written, max(unit(core), 64))
        target.in_rows(count, written + dst_gap * unit(core))
        core.touch(src, False, length).in_rows(count, length + src_gap * BLOCK)


@cache
def _widening(dtype: DType) -> Callable[[Core], None]:
    @traced
    def widen_block(target: Lanes, source: Lanes) -> None:
        lanes.store(target, formats.widen(formats.load_raw(source, dtype, BLOCK // 2), dtype))

    def loop(core: Core) -> None:
        dst, src = core.accesses[0], core.accesses[1]
        for row in range(src.rows):
            target, source = dst.host + row * dst.row_stride, src.host + row * src.row_stride
            for at in range(0, src.length, BLOCK):
                widen_block(target + 2 * at, source + at)

    return loop


def variant(call: Call, pipe: PipeID) -> Variant:
    src, dst = call.op.src, call.op.dst
    if call.family not in _UNITS:
        raise not_on_chip(call, f"copy to {dst.memory}, as it has none")
    if dst.memory == Memory.FB:
        rules.common_dtype(call)
    elif (src.dtype, dst.dtype) not in (_BIASES_ON_950 if call.family == Family.A950 else _BIASES):
        what = f"copy {src.dtype} to {dst.dtype} in the bias table"
        raise not_on_chip(call, what, "it takes int32, float32, or float16 widened to float32")
    constants = (_UNITS[call.family][dst.memory],)
    if src.dtype != dst.dtype:
        return Variant(
            pipe,
            _widening(src.dtype),
            Cost.TRANSFER,
            constants=constants,
            propagation=Propagation.LANES,
        )
    return Variant(
        pipe, transfers.move, Cost.TRANSFER, constants=constants, propagation=Propagation.BYTES
    )
