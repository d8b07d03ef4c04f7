"""GatherMask, where a pattern decides how many bytes are written.

The plan admits the pattern before it reads it, and refuses a dst that would change it on the way.
"""

from collections.abc import Callable
from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import (
    bit_at,
    iterate_count,
    iterate_long_repeats,
    iterate_unmasked,
    lane_offset,
    touch_again,
    touch_bits,
    touch_strided,
)
from aicore_emu.isa.common.rules import BYTES
from aicore_emu.isa.vector.elements import Action, moved_dtypes, mover
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold
from aicore_emu.jit.words import value_class
from aicore_emu.machine.dry_run import has_data
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, REPEAT, U8, U16, Count, Operand, Range
from aicore_emu.machine.issue import admit
from aicore_emu.machine.propagation import Overlap, copies, steers
from aicore_emu.machine.state import Access, Core
from aicore_emu.machine.variants import constant

_DTYPES = moved_dtypes(*BYTES)
_PATTERNS = (0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF)
"""For each built-in pattern, the lanes that it keeps of every eight."""
_MASK_IS_TOTAL = 0
"""Which constant says that `mask` counts the lanes of all repeats, as on the 310P."""


@value_class
class GatherMaskParams:
    """The strides are 32-byte blocks, start to start."""

    src0_block_stride: U8 = 1
    repeat_times: U16 = 1
    src0_repeat_stride: U16 = 8
    src1_repeat_stride: U8 = 0


@form_class
class GatherByNumber:
    dst: Operand
    src0: Operand
    src1_pattern: Annotated[int, Range(1, 7)]
    reduce_mode: bool
    mask: Count
    params: GatherMaskParams

    def plan(self, core: Core) -> None:
        if _plan_packing(core, self):
            core.figures.pattern = _PATTERNS[self.src1_pattern]
            _plan_packed(core, self.dst)


@form_class
class GatherByBits:
    dst: Operand
    src0: Operand
    src1_pattern: Operand
    reduce_mode: bool
    mask: Count
    params: GatherMaskParams

    def plan(self, core: Core) -> None:
        if _plan_packing(core, self):
            core.figures.pattern = 0
            stride = self.params.src1_repeat_stride * BLOCK
            bits = touch_bits(core, self.src1_pattern, False, core.iteration.last_active, stride)
            admit(core, bits)
            if not has_data(core, bits):
                core.fail(NO_PATTERN, buffer=bits.buffer)
            _plan_packed(core, self.dst)


def _plan_packing(core: Core, op: GatherByNumber | GatherByBits) -> bool:
    """Declares dst, whose length `_plan_packed` then sets, and src0."""
    words.write(core.result_address, 0)
    strides, dtype = op.params, op.src0.dtype
    if not op.reduce_mode:
        core.counter_mode = False  # the call always ends in normal mode
        if core.mask_low == -1 and core.mask_high == -1:
            core.mask_site = 0
        work = iterate_unmasked(core, strides.repeat_times, dtype)
    elif constant(core, _MASK_IS_TOTAL):
        work = iterate_count(core, op.mask, dtype)
    else:
        work = iterate_count(core, op.mask, dtype) and strides.repeat_times > 0
        iterate_long_repeats(core, op.mask, strides.repeat_times)
    if work:
        core.touch(op.dst, True, 1)
        src = touch_strided(
            core, op.src0, False, strides.src0_block_stride, strides.src0_repeat_stride
        )
        admit(core, src)
    return work


def _is_kept(core: Core, repeat: int, lane: int) -> int:
    if core.figures.pattern:
        return core.figures.pattern >> (lane & 7) & 1
    return bit_at(core.accesses[2].host + repeat * core.accesses[2].row_stride, lane)


def _lanes_in(core: Core, repeat: int) -> int:
    return (
        core.iteration.last_active if repeat == core.accesses[1].rows - 1 else core.iteration.active
    )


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
        _drop_dst(core)
    elif _overlaps(packed, core.accesses[1]) or _overlaps(
        packed, core.accesses[core.access_count - 1]
    ):
        _check_in_place(core)
    # The clock counts a long repeat as several.
    core.iteration.repeats *= (core.iteration.active * size + REPEAT - 1) // REPEAT


def _drop_dst(core: Core) -> None:
    """Nothing is written, but the sources are still read. A second read of src0 stands in."""
    count, core.access_count = core.access_count, 0
    touch_again(core, core.accesses[1])
    core.access_count = count


def _overlaps(dst: Access, source: Access) -> bool:
    return (
        dst.address < source.address + source.extent and source.address < dst.address + dst.extent
    )


@cold
def _check_in_place(core: Core) -> None:
    """dst may lie over src0 and the pattern, while no write overtakes a read."""
    dst, src, pattern = core.accesses[0], core.accesses[1], core.accesses[2]
    admit(core, dst)
    written = dst.address
    for repeat in range(src.rows):
        for lane in range(_lanes_in(core, repeat)):
            byte = pattern.address + repeat * pattern.row_stride + (lane >> 3)
            if not core.figures.pattern and dst.address <= byte < written:
                _refuse_overlap(core, pattern, byte, 1)
            if _is_kept(core, repeat, lane):
                element = src.address + lane_offset(src, repeat, lane)
                if dst.address <= element < written:
                    _refuse_overlap(core, src, element, src.element_size)
                written += dst.element_size


@cold
def _refuse_overlap(core: Core, source: Access, address: int, length: int) -> None:
    start = address - core.buffers[source.buffer].start
    core.fail(OVERWRITTEN, start, buffer=source.buffer, start=start, stop=start + length)


def _each_kept(action: Action) -> Callable[[Core], None]:
    def visit(core: Core) -> None:
        dst, src, target = core.accesses[0], core.accesses[1], 0
        for repeat in range(src.rows):
            for lane in range(_lanes_in(core, repeat)):
                if _is_kept(core, repeat, lane):
                    action(core, target, lane_offset(src, repeat, lane), 0)
                    target += dst.element_size

    return visit


def _element_propagation(core: Core, target: int, source: int, _: int) -> None:
    dst = core.accesses[0]
    copies(core, dst, target, core.accesses[1], source, dst.element_size)


_kept_propagation = _each_kept(_element_propagation)


def _propagation(core: Core) -> None:
    """Every bit of the pattern, set or not, goes into the count that the kernel gets."""
    if not core.figures.pattern:
        pattern = core.accesses[2]
        for repeat in range(pattern.rows):
            lanes = _lanes_in(core, repeat)
            for lane in range(0, lanes, 8):
                bits = (1 << min(lanes - lane, 8)) - 1
                steers(core, pattern, repeat * pattern.row_stride + (lane >> 3), 1, bits)
    _kept_propagation(core)


def _decode(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _DTYPES, "dst", "src0", count_only_bits=())
    on_310p = call.family == Family.P310
    if isinstance(call.op, GatherByBits):
        rules.require_operand(call, "src1_pattern", DType[f"uint{dtype.bits}"])
    return Variant(
        loop=_each_kept(mover(dtype, 1)),
        cost=Cost.GATHER_MASK,
        constants=(on_310p,),
        ranges={"src1_pattern": Range(1, 6)} if on_310p else {},
        propagation=_propagation,
        overlap=Overlap.IN_PLAN,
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
    "dst overwrites byte {a} of {buffer}, which gather_mask has yet to read",
    "give dst a place of its own",
)
NO_PATTERN = Check(
    FaultKind.DATA_NEEDED,
    "gather_mask takes its pattern from {buffer}, whose contents a dry run does not have",
    "run with data",
)
