"""Fill, once called InitConstValue: one value over blocks of L1, or fractals of L0A or L0B."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.isa.cube.fractals import FRACTAL, block_filler
from aicore_emu.jit.words import value_class
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Memory, Operand, PipeID, Range
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core

Count = Annotated[int, Range(0, 32767)]
_ON_310P = (DType.int16, DType.uint16, DType.float16)
_ELSEWHERE = (*_ON_310P, DType.bfloat16, DType.int32, DType.uint32, DType.float32)
_DTYPES = {Family.A2: _ELSEWHERE, Family.P310: _ON_310P, Family.A950: _ELSEWHERE}


@value_class
class InitConstValueParams:
    """`block_num` and `dst_gap` count blocks in L1, and fractals in L0A and L0B. The 310P ignores
    both, and fills one fractal in each repeat."""

    repeat_times: Count = 0
    block_num: Count = 0
    dst_gap: Count = 0
    init_value: float = 0.0


@form_class
class Fill:
    dst: Operand
    params: InitConstValueParams

    def plan(self, core: Core) -> None:
        params, unit = self.params, BLOCK if self.dst.memory == Memory.L1 else FRACTAL
        length, gap = params.block_num * unit, params.dst_gap * unit
        if core.family == Family.P310:
            length, gap = FRACTAL, 0
        value = Number.from_float(params.init_value)
        core.scalar_float, core.scalar_int = value.real, value.whole
        if params.repeat_times and length:
            core.touch(self.dst, True, length, unit).in_rows(params.repeat_times, length + gap)


@cache
def _loop(dtype: DType) -> Callable[[Core], None]:
    fill_block = block_filler(dtype)

    def loop(core: Core) -> None:
        dst = core.accesses[0]
        for row in range(dst.rows):
            for at in range(0, dst.length, BLOCK):
                fill_block(dst.host + row * dst.row_stride + at, core.scalar_float, core.scalar_int)

    return loop


def _decode(call: Call) -> Variant:
    memory = rules.require_memory(call, "dst", Memory.L1, Memory.L0A, Memory.L0B)
    if rules.lacks_cube_unit(call):
        return Variant(ignored=True)
    if memory != Memory.L1 and call.family == Family.A950:
        raise not_on_chip(call, f"fill {memory}", "fill L1, and load from there")
    dtype = rules.require_dtype(call, call.op.dst.dtype, _DTYPES)
    pipe = PipeID.PIPE_MTE2 if memory == Memory.L1 else PipeID.PIPE_MTE1
    return Variant(pipe, _loop(dtype), Cost.TRANSFER)


fill: Instruction[None] = Instruction(
    "fill", "Fill", "Set L1, L0A or L0B to one value", Fill, decode=_decode, dtypes=_DTYPES
)
