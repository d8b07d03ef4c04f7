"""Vector instructions that fill or rearrange, and compute nothing."""

from dataclasses import dataclass

from aicore_emu.isa import numerics, rules
from aicore_emu.isa.addressing import (
    Mask,
    Number,
    touch_dense,
    touch_strided,
    walk_count,
    walk_repeats,
)
from aicore_emu.isa.lanewise import lanewise_loop
from aicore_emu.isa.rules import BFLOAT, BYTES, FLOATS, LONGS, SIGNED, UNSIGNED, everywhere
from aicore_emu.machine.hardware import U8, U16, Count, Operand, PipeID
from aicore_emu.machine.instruction import Call, Cost, Instruction, Variant
from aicore_emu.machine.state import Core

_FILLS = everywhere((*FLOATS, *BFLOAT, *SIGNED, *UNSIGNED), (*BYTES, *LONGS))


@dataclass(frozen=True)
class DuplicateCount:
    dst: Operand
    scalar: Number
    count: Count

    def plan(self, core: Core) -> None:
        core.real, core.whole = self.scalar.real, self.scalar.whole
        if walk_count(core, self.count, self.dst.dtype):
            touch_dense(core, self.dst, True)


@dataclass(frozen=True)
class DuplicateRepeats:
    dst: Operand
    scalar: Number
    mask: Mask
    repeat_times: U8
    dst_block_stride: U16 = 1
    dst_repeat_stride: U8 = 8
    is_set_mask: bool = True

    def plan(self, core: Core) -> None:
        core.real, core.whole = self.scalar.real, self.scalar.whole
        if walk_repeats(core, self.mask, self.repeat_times, self.is_set_mask, self.dst.dtype):
            touch_strided(core, self.dst, True, self.dst_block_stride, self.dst_repeat_stride)


def _decode_duplicate(call: Call) -> Variant:
    if rules.lacks_vector_unit(call):
        return Variant(ignored=True)
    rules.require_ub(call)
    dtype = rules.require_dtype(call, call.op.dst.dtype, _FILLS)
    loop = lanewise_loop(
        lambda raw: raw, dtype, (), lambda real, whole: numerics.encode(real, whole, dtype)
    )
    return Variant(PipeID.PIPE_V, loop, Cost.UNARY)


duplicate: Instruction[None] = Instruction(
    "duplicate",
    "Duplicate",
    "Fill with a scalar",
    DuplicateCount,
    DuplicateRepeats,
    decode=_decode_duplicate,
    dtypes=_FILLS,
)
