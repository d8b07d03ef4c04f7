"""Gather and GatherMask, where data decides which bytes are touched.

Their plans admit the operand that steers them before they read it. Their loops hold every address
to what the plan declared, since an overlapping dst could change that operand on the way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa import rules
from aicore_emu.isa.addressing import (
    Mask,
    advance,
    bit_at,
    is_on,
    lane_offset,
    touch_bits,
    touch_dense,
    touch_strided,
    walk_count,
    walk_long_repeats,
    walk_repeats,
    walk_unmasked,
)
from aicore_emu.isa.rules import UNSIGNED, WORDS, everywhere
from aicore_emu.machine.faults import Check
from aicore_emu.machine.flow import Overlap, depends
from aicore_emu.machine.hardware import BLOCK, U8, U16, U32, Count, Operand, Range
from aicore_emu.machine.instruction import Call, Cost, Variant
from aicore_emu.machine.issue import admit
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant
from aicore_emu.native import words
from aicore_emu.native.primitives import peek, poke

_DTYPES = everywhere(WORDS)
_LOWEST = 0
"""Which of `core.immediates` holds the lowest offset, where the access to src starts."""


@dataclass(frozen=True)
class GatherCount:
    dst: Operand
    src: Operand
    src_offset: Operand
    src_base: U32
    count: Count

    def plan(self, core: Core) -> None:
        if walk_count(core, self.count, self.dst.dtype):
            touch_dense(core, self.dst, True)
            _plan_sources(core, self.src, self.src_offset, self.src_base)


@dataclass(frozen=True)
class GatherRepeats:
    dst: Operand
    src: Operand
    src_offset: Operand
    src_base: U32
    mask: Mask
    repeat_times: U8
    dst_rep_stride: U16 = 8

    def plan(self, core: Core) -> None:
        if walk_repeats(core, self.mask, self.repeat_times, True, self.dst.dtype):
            touch_strided(core, self.dst, True, 1, self.dst_rep_stride)
            _plan_sources(core, self.src, self.src_offset, self.src_base)


def _offset(core: Core, repeat: int, lane: int) -> int:
    offsets = core.accesses[1]
    return peek(offsets.host + repeat * offsets.row_stride + 4 * lane, np.uint32)


def _plan_sources(core: Core, src: Operand, src_offset: Operand, base: int) -> None:
    """src counts as read from the lowest offset to the highest."""
    walk, size = core.walk, src.dtype.sizeof()
    if base & (size - 1):
        core.fail(SPLIT_BASE, base, size)
    admit(core, touch_strided(core, src_offset, False, 1, walk.lanes * 4 // BLOCK))
    lowest = highest = 0
    if not core.dry:
        lowest, room = 2**32, max(src.stop - src.start, 0) >> 3
        for repeat in range(walk.repeats):
            for lane in range(walk.active):
                if is_on(walk, repeat, lane):
                    offset, index = _offset(core, repeat, lane), repeat * walk.lanes + lane
                    if base + offset + size > room:
                        core.fail(FAR_OFFSET, index, offset, base, room, buffer=src.buffer)
                    if offset & (size - 1):
                        core.fail(SPLIT_OFFSET, index, offset, size)
                    lowest, highest = min(lowest, offset), max(highest, offset)
    core.immediates[_LOWEST] = lowest
    advance(core.touch(src, False, highest - lowest + size), base + lowest)


def _each_gathered(action: Callable[[Core, int, int, int], None]) -> Callable[[Core], None]:
    """`action` gets the offsets of an element in dst, in src and in src_offset."""

    def visit(core: Core) -> None:
        walk, dst, src = core.walk, core.accesses[0], core.accesses[2]
        last = src.length - (1 << (src.dtype & 7) >> 3)
        for repeat in range(walk.repeats):
            for lane in range(walk.active):
                if is_on(walk, repeat, lane):
                    source = _offset(core, repeat, lane) - core.immediates[_LOWEST]
                    if source < 0 or source > last:
                        core.fail(OVERWRITTEN)
                    action(
                        core,
                        lane_offset(dst, repeat, lane),
                        source,
                        4 * (repeat * walk.lanes + lane),
                    )

    return visit


def _mover(dtype: DType, source_index: int) -> Callable[[Core, int, int, int], None]:
    element = np.dtype(f"u{dtype.sizeof()}").type

    def move(core: Core, target: int, source: int, _: int) -> None:
        value = peek(core.accesses[source_index].host + source, element)
        poke(core.accesses[0].host + target, element, value)

    return move


def _gather_flow(core: Core, target: int, source: int, offset: int) -> None:
    dst = core.accesses[0]
    size = 1 << (dst.dtype & 7) >> 3
    depends(core, dst, target, size, core.accesses[1], offset, 4)
    depends(core, dst, target, size, core.accesses[2], source, size)


def _decode_gather(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _DTYPES, "dst", "src")
    rules.require_operand(call, "src_offset", DType.uint32)
    return Variant(
        loop=_each_gathered(_mover(dtype, 2)),
        cost=Cost.GATHER,
        flow=_each_gathered(_gather_flow),
        overlap=Overlap.NONE,
    )


gather = rules.vector_instruction(
    "gather",
    "Gather",
    "`dst[i]` is the element at byte `src_base + src_offset[i]` of src",
    GatherCount,
    GatherRepeats,
    decode=_decode_gather,
    dtypes=_DTYPES,
)

_PATTERNS = (0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF)
"""For each built-in pattern, the lanes that it keeps of every eight."""
_PATTERN = 0
"""Which of `core.immediates` holds those; 0 where a tensor holds the pattern."""
_MASK_IS_TOTAL = 0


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
            bits = touch_bits(
                core,
                self.src1_pattern,
                False,
                core.walk.last_active,
                self.params.src1_repeat_stride * BLOCK,
            )
            admit(core, bits)
            if core.buffers[bits.buffer].unknown:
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
        admit(
            core,
            touch_strided(
                core, op.src0, False, strides.src0_block_stride, strides.src0_repeat_stride
            ),
        )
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
    per_pass = 11 - (dst.dtype & 7)
    core.walk.repeats *= (core.walk.active + (1 << per_pass) - 1) >> per_pass


def _each_kept(action: Callable[[Core, int, int, int], None]) -> Callable[[Core], None]:
    """`action` gets the offsets of an element in dst and in src0, and of its bit in the pattern."""

    def visit(core: Core) -> None:
        dst, src, target = core.accesses[0], core.accesses[1], 0
        for repeat in range(src.rows):
            for lane in range(_lanes_in(core, repeat)):
                if _is_kept(core, repeat, lane):
                    if target == dst.length:
                        core.fail(OVERWRITTEN)
                    bit = repeat * core.accesses[2].row_stride + (lane >> 3)
                    action(core, target, lane_offset(src, repeat, lane), bit)
                    target += 1 << (dst.dtype & 7) >> 3

    return visit


def _packing_flow(core: Core, target: int, source: int, bit: int) -> None:
    dst = core.accesses[0]
    size = 1 << (dst.dtype & 7) >> 3
    depends(core, dst, target, size, core.accesses[1], source, size)
    if not core.immediates[_PATTERN]:
        depends(core, dst, target, size, core.accesses[2], bit, 1)


def _decode_gather_mask(call: Call) -> Variant:
    dtype, on_310p = rules.shared_dtype(call, _DTYPES, "dst", "src0"), call.family == Family.P310
    if isinstance(call.op, GatherByBits):
        rules.require_operand(call, "src1_pattern", *UNSIGNED)
    return Variant(
        loop=_each_kept(_mover(dtype, 1)),
        cost=Cost.GATHER_MASK,
        constants=(on_310p,),
        ranges={"src1_pattern": Range(1, 6)} if on_310p else {},
        flow=_each_kept(_packing_flow),
    )


gather_mask = rules.vector_instruction(
    "gather_mask",
    "GatherMask",
    "Pack the lanes that a pattern keeps, and return their number",
    GatherByNumber,
    GatherByBits,
    decode=_decode_gather_mask,
    dtypes=_DTYPES,
    returns=int,
)

_IN_BYTES = "offsets count bytes, not elements"
SPLIT_BASE = Check(
    FaultKind.MISALIGNED, "src_base is {a}, which is not a multiple of {b} B", _IN_BYTES
)
SPLIT_OFFSET = Check(
    FaultKind.MISALIGNED, "src_offset[{a}] is {b}, which is not a multiple of {c} B", _IN_BYTES
)
FAR_OFFSET = Check(
    FaultKind.LOCAL_OVERRUN,
    "src_offset[{a}] is {b} and src_base is {c}, and this view of {buffer} holds {d} B",
    "give every enabled lane an offset inside src",
)
OVERWRITTEN = Check(
    FaultKind.OPERAND_OVERLAP,
    "dst overwrites the offsets or the pattern still to be read",
    "give dst bytes of its own",
)
NO_PATTERN = Check(
    FaultKind.NOT_EMULATED,
    "gather_mask takes its pattern from {buffer}, whose contents a dry run does not have",
    "run with data",
)
