"""Gather, where a tensor of offsets decides which bytes are read.

The plan admits the offsets before it reads them. The loop holds every address to what the plan
declared, since an overlapping dst could change them on the way.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa import rules
from aicore_emu.isa.addressing import (
    Mask,
    advance,
    is_on,
    lane_offset,
    touch_dense,
    touch_strided,
    walk_count,
    walk_repeats,
)
from aicore_emu.isa.elements import Action, mover
from aicore_emu.isa.rules import WORDS, everywhere
from aicore_emu.machine.faults import Check
from aicore_emu.machine.flow import Overlap, depends
from aicore_emu.machine.hardware import BLOCK, U8, U16, U32, Count, Operand
from aicore_emu.machine.instruction import Call, Cost, Variant
from aicore_emu.machine.issue import admit
from aicore_emu.machine.state import Core
from aicore_emu.native.primitives import peek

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


def _each_gathered(action: Action) -> Callable[[Core], None]:
    def visit(core: Core) -> None:
        walk, dst, src = core.walk, core.accesses[0], core.accesses[2]
        last = src.length - src.element_size
        for repeat in range(walk.repeats):
            for lane in range(walk.active):
                if is_on(walk, repeat, lane):
                    source = _offset(core, repeat, lane) - core.immediates[_LOWEST]
                    if source < 0 or source > last:
                        core.fail(OVERWRITTEN)
                    index = repeat * walk.lanes + lane
                    action(core, lane_offset(dst, repeat, lane), source, 4 * index)

    return visit


def _flow(core: Core, target: int, source: int, offset: int) -> None:
    dst = core.accesses[0]
    size = dst.element_size
    depends(core, dst, target, size, core.accesses[1], offset, 4)
    depends(core, dst, target, size, core.accesses[2], source, size)


def _decode(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _DTYPES, "dst", "src")
    rules.require_operand(call, "src_offset", DType.uint32)
    return Variant(
        loop=_each_gathered(mover(dtype, 2)),
        cost=Cost.GATHER,
        flow=_each_gathered(_flow),
        overlap=Overlap.NONE,
    )


gather = rules.vector_instruction(
    "gather",
    "Gather",
    "`dst[i]` is the element at byte `src_base + src_offset[i]` of src",
    GatherCount,
    GatherRepeats,
    decode=_decode,
    dtypes=_DTYPES,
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
    "dst overwrites offsets that are still to be read",
    "give dst bytes of its own",
)
