"""GatherMask, where a pattern decides how many bytes are written.

The plan admits the pattern before it reads it. The loop stays within what the plan declared, since
an overlapping dst could change the pattern on the way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.errors import FaultKind
from aicore_emu.isa import rules
from aicore_emu.isa.addressing import (
    bit_at,
    lane_offset,
    touch_bits,
    touch_strided,
    walk_count,
    walk_long_repeats,
    walk_unmasked,
)
from aicore_emu.isa.elements import Action, mover
from aicore_emu.isa.rules import UNSIGNED, WORDS, everywhere
from aicore_emu.machine.dry_run import has_data
from aicore_emu.machine.faults import Check
from aicore_emu.machine.flow import depends
from aicore_emu.machine.hardware import BLOCK, REPEAT, U8, U16, Count, Operand, Range
from aicore_emu.machine.instruction import Call, Cost, Variant
from aicore_emu.machine.issue import admit
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.native import words

_DTYPES = everywhere(WORDS)
_PATTERNS = (0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF)
"""For each built-in pattern, the lanes that it keeps of every eight."""
_PATTERN = 0
"""Which of `core.immediates` holds those; 0 where a tensor holds the pattern."""
_MASK_IS_TOTAL = 0
"""Which constant says that `mask` counts the lanes of all repeats, as on the 310P."""


@dataclass(frozen=True)
class GatherMaskParams:
    """The strides are 32-byte blocks, start to start."""

    src0_block_stride: U8 = 1
    repeat_times: U16 = 1
    src0_repeat_stride: U16 = 8
    src1_repeat_stride: U8 = 0


@dataclass(frozen=True)
class GatherByNumber:
    dst: Operand
    src0: Operand
    src1_pattern: Annotated[int, Range(1, 7)]
    reduce_mode: bool
    mask: Count
    params: GatherMaskParams

    def plan(self, core: Core) -> None:
        if _plan_packing(core, self):
            core.immediates[_PATTERN] = _PATTERNS[self.src1_pattern]
            _plan_packed(core, self.dst)


@dataclass(frozen=True)
class GatherByBits:
    dst: Operand
    src0: Operand
    src1_pattern: Operand
    reduce_mode: bool
    mask: Count
    params: GatherMaskParams

    def plan(self, core: Core) -> None:
        if _plan_packing(core, self):
            core.immediates[_PATTERN] = 0
            stride = self.params.src1_repeat_stride * BLOCK
            bits = touch_bits(core, self.src1_pattern, False, core.walk.last_active, stride)
            admit(core, bits)
            if not has_data(core, bits):
                core.fail(NO_PATTERN, buffer=bits.buffer)
            _plan_packed(core, self.dst)


def _plan_packing(core: Core, op: GatherByNumber | GatherByBits) -> bool:
    """Declares dst, whose length `_plan_packed` then sets, and src0."""
    words.write(core.result_address, 0)
    strides, dtype = op.params, op.src0.dtype
    if not op.reduce_mode:
        work = walk_unmasked(core, strides.repeat_times, dtype)
    elif constant(core, _MASK_IS_TOTAL):
        work = walk_count(core, op.mask, dtype)
    else:
        work = walk_count(core, op.mask, dtype) and strides.repeat_times > 0
        walk_long_repeats(core, op.mask, strides.repeat_times)
    if work:
        core.touch(op.dst, True, 1)
        src = touch_strided(
            core, op.src0, False, strides.src0_block_stride, strides.src0_repeat_stride
        )
        admit(core, src)
    return work


def _is_kept(core: Core, repeat: int, lane: int) -> int:
    if core.immediates[_PATTERN]:
        return core.immediates[_PATTERN] >> (lane & 7) & 1
    return bit_at(core.accesses[2].host + repeat * core.accesses[2].row_stride, lane)


def _lanes_in(core: Core, repeat: int) -> int:
    return core.walk.last_active if repeat == core.accesses[1].rows - 1 else core.walk.active


def _plan_packed(core: Core, dst: Operand) -> None:
    kept, size, room = 0, dst.dtype.sizeof(), (dst.stop - dst.start) >> 3
    for repeat in range(core.accesses[1].rows):
        for lane in range(_lanes_in(core, repeat)):
            kept += _is_kept(core, repeat, lane)
        if kept * size > room:
            break  # an overrun already, and `issue` will say so
    words.write(core.result_address, kept)
    packed = core.accesses[0]
    packed.extent = packed.length = packed.last_length = kept * size
    if not kept:
        core.access_count = 0
    # The clock counts a long repeat as several.
    core.walk.repeats *= (core.walk.active * size + REPEAT - 1) // REPEAT


def _each_kept(action: Action) -> Callable[[Core], None]:
    def visit(core: Core) -> None:
        dst, src, target = core.accesses[0], core.accesses[1], 0
        for repeat in range(src.rows):
            for lane in range(_lanes_in(core, repeat)):
                if _is_kept(core, repeat, lane):
                    if target == dst.length:
                        core.fail(OVERWRITTEN)
                    bit = repeat * core.accesses[2].row_stride + (lane >> 3)
                    action(core, target, lane_offset(src, repeat, lane), bit)
                    target += dst.element_size

    return visit


def _flow(core: Core, target: int, source: int, bit: int) -> None:
    dst = core.accesses[0]
    size = dst.element_size
    depends(core, dst, target, size, core.accesses[1], source, size)
    if not core.immediates[_PATTERN]:
        depends(core, dst, target, size, core.accesses[2], bit, 1)


def _decode(call: Call) -> Variant:
    dtype, on_310p = rules.shared_dtype(call, _DTYPES, "dst", "src0"), call.family == Family.P310
    if isinstance(call.op, GatherByBits):
        rules.require_operand(call, "src1_pattern", *UNSIGNED)
    return Variant(
        loop=_each_kept(mover(dtype, 1)),
        cost=Cost.GATHER_MASK,
        constants=(on_310p,),
        ranges={"src1_pattern": Range(1, 6)} if on_310p else {},
        flow=_each_kept(_flow),
    )


gather_mask = rules.vector_instruction(
    "gather_mask",
    "GatherMask",
    "Pack the lanes that a pattern keeps, and return their number",
    GatherByNumber,
    GatherByBits,
    decode=_decode,
    dtypes=_DTYPES,
    returns=int,
)

OVERWRITTEN = Check(
    FaultKind.OPERAND_OVERLAP,
    "dst overwrites a pattern that is still to be read",
    "give dst bytes of its own",
)
NO_PATTERN = Check(
    FaultKind.DATA_NEEDED,
    "gather_mask takes its pattern from {buffer}, whose contents a dry run does not have",
    "run with data",
)
