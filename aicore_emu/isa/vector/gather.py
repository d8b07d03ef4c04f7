"""Gather, where a tensor of offsets decides which bytes are read.

The plan admits the offsets before it reads them. It leaves a bad one for the loop to report, so
that the full checks can first say whether it was undefined. The loop holds every address to what
the plan declared, since an overlapping dst could change them on the way.
"""

from collections.abc import Callable

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import (
    Mask,
    advance,
    is_on,
    iterate_count,
    iterate_repeats,
    lane_offset,
    touch_dense,
    touch_strided,
)
from aicore_emu.isa.common.rules import BYTES, LONGS
from aicore_emu.isa.vector.elements import Action, moved_dtypes, mover
from aicore_emu.jit.primitives import cold, peek
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, U8, U16, U32, Count, Operand, Template
from aicore_emu.machine.issue import admit
from aicore_emu.machine.propagation import Overlap, copies, depends, steers
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import constant

_DTYPES = moved_dtypes(*BYTES, *LONGS)
_LARGEST_OFFSET = 0
"""Which constant holds it."""


@form_class
class GatherCount:
    dst: Operand
    src: Operand
    src_offset: Operand
    src_base: U32
    count: Count

    def plan(self, core: Core) -> None:
        if iterate_count(core, self.count, self.dst.dtype):
            touch_dense(core, self.dst, True)
            _plan_sources(core, self.src, self.src_offset, self.src_base)


@form_class
class GatherRepeats:
    dst: Operand
    src: Operand
    src_offset: Operand
    src_base: U32
    mask: Mask
    repeat_times: U8
    dst_rep_stride: U16 = 8
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        if iterate_repeats(core, self.mask, self.repeat_times, self.is_set_mask, self.dst.dtype):
            touch_strided(core, self.dst, True, 1, self.dst_rep_stride)
            _plan_sources(core, self.src, self.src_offset, self.src_base)


def _offset(core: Core, repeat: int, lane: int) -> int:
    offsets = core.accesses[1]
    return peek(offsets.host + repeat * offsets.row_stride + 4 * lane, np.uint32)


def _plan_sources(core: Core, src: Operand, src_offset: Operand, base: int) -> None:
    """src counts as read from the lowest offset to the highest."""
    iteration, size = core.iteration, src.dtype.sizeof()
    if base & (size - 1):
        core.fail(SPLIT_BASE, base, size)
    admit(core, touch_strided(core, src_offset, False, 1, iteration.lanes * 4 // BLOCK))
    room = max(src.stop - src.start, 0) >> 3
    lowest, highest, bad_lane = (0, 0, -1) if core.dry else _survey(core, size, room - base)
    core.figures.gather.lowest, core.figures.gather.bad_lane = lowest, bad_lane
    core.figures.gather.base, core.figures.gather.room = base, room
    if bad_lane < 0:
        advance(core.touch(src, False, highest - lowest + size), base + lowest)
    else:
        core.touch(src, False, size)


def _survey(core: Core, size: int, room: int) -> tuple[int, int, int]:
    """The lowest offset, the highest, and the first lane whose offset is bad, or -1."""
    iteration, lowest, highest = core.iteration, 2**32, 0
    largest = min(room - size, constant(core, _LARGEST_OFFSET))
    for repeat in range(iteration.repeats):
        for lane in range(iteration.active):
            if is_on(iteration, repeat, lane):
                offset = _offset(core, repeat, lane)
                if offset > largest or offset & (size - 1):
                    return 0, 0, repeat * iteration.lanes + lane
                lowest, highest = min(lowest, offset), max(highest, offset)
    return lowest, highest, -1


@cold
def _refuse_offset(core: Core) -> None:
    src, lane = core.accesses[2], core.figures.gather.bad_lane
    offset, size = _offset(core, 0, lane), src.element_size
    base, room = core.figures.gather.base, core.figures.gather.room
    if offset > constant(core, _LARGEST_OFFSET):
        core.fail(WIDE_OFFSET, lane, offset, constant(core, _LARGEST_OFFSET), src.dtype)
    if base + offset + size > room:
        core.fail(FAR_OFFSET, lane, offset, base, room, buffer=src.buffer)
    core.fail(SPLIT_OFFSET, lane, offset, size)


def _each_gathered(action: Action) -> Callable[[Core], None]:
    def visit(core: Core) -> None:
        iteration, dst, src = core.iteration, core.accesses[0], core.accesses[2]
        last = src.length - src.element_size
        for repeat in range(iteration.repeats):
            for lane in range(iteration.active):
                if is_on(iteration, repeat, lane):
                    source = _offset(core, repeat, lane) - core.figures.gather.lowest
                    if source < 0 or source > last:
                        core.fail(OVERWRITTEN)
                    index = repeat * iteration.lanes + lane
                    action(core, lane_offset(dst, repeat, lane), source, 4 * index)

    return visit


def _element_propagation(core: Core, target: int, source: int, offset: int) -> None:
    dst = core.accesses[0]
    size = dst.element_size
    depends(core, dst, target, size, core.accesses[1], offset, 4)
    copies(core, dst, target, core.accesses[2], source, size)


_gathered_propagation = _each_gathered(_element_propagation)


def _propagation(core: Core) -> None:
    if core.figures.gather.bad_lane < 0:
        _gathered_propagation(core)
    else:
        steers(core, core.accesses[1], 4 * core.figures.gather.bad_lane, 4)


def _decode(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _DTYPES, "dst", "src", count_only_bits=(8,))
    rules.require_operand(call, "src_offset", DType.uint32)
    has_short_indices = call.family == Family.A950 and dtype.bits <= 16
    move = _each_gathered(mover(dtype, 2))

    def loop(core: Core) -> None:
        if core.figures.gather.bad_lane >= 0:
            _refuse_offset(core)
        move(core)

    return Variant(
        loop=loop,
        cost=Cost.GATHER,
        constants=((dtype.sizeof() << 16 if has_short_indices else 2**32) - 1,),
        propagation=_propagation,
        overlap=Overlap.OVER_OFFSETS,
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
WIDE_OFFSET = Check(
    FaultKind.FIELD_RANGE,
    "src_offset[{a}] is {b}, and for {d:dtype} this chip takes offsets up to {c}",
    "move a part of the offset into src_base",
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
