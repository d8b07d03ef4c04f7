"""Gatherb, which gathers whole blocks. The plan admits the offsets before it reads them."""

from collections.abc import Callable

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import advance, iterate_unmasked, touch_strided
from aicore_emu.isa.common.rules import BYTES, LONGS, WORDS
from aicore_emu.isa.vector.gather import OVERWRITTEN, SPLIT_OFFSET
from aicore_emu.jit.primitives import move_bytes, peek
from aicore_emu.jit.words import value_class
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, REPEAT, U8, Operand
from aicore_emu.machine.issue import admit
from aicore_emu.machine.propagation import copies, depends
from aicore_emu.machine.state import Core

_DTYPES = {Family.A2: WORDS, Family.A950: (*WORDS, *BYTES, *LONGS)}
_BLOCKS = REPEAT // BLOCK


@value_class
class GatherRepeatParams:
    """Strides in 32-byte blocks, start to start. A block stride of 0 counts as 1."""

    dst_blk_stride: U8 = 1
    dst_rep_stride: U8 = 8


@form_class
class GatherBlocks:
    dst: Operand
    src: Operand
    offset: Operand
    repeat_times: U8
    repeat_params: GatherRepeatParams = GatherRepeatParams()

    def plan(self, core: Core) -> None:
        """src counts as read from the lowest offset to the highest."""
        if not iterate_unmasked(core, self.repeat_times, self.dst.dtype):
            return
        strides, count = self.repeat_params, self.repeat_times * _BLOCKS
        touch_strided(core, self.dst, True, max(strides.dst_blk_stride, 1), strides.dst_rep_stride)
        admit(core, core.touch(self.offset, False, 4 * count))
        room, lowest, highest = max(self.src.stop - self.src.start, 0) >> 3, 2**32, 0
        for block in range(count):
            offset = 0 if core.dry else _offset(core, block)
            if offset + BLOCK > room and self.src.buffer >= 0:
                core.fail(FAR_BLOCK, block, offset, room, buffer=self.src.buffer)
            if offset % BLOCK:
                core.fail(SPLIT_OFFSET, block, offset, BLOCK)
            lowest, highest = min(lowest, offset), max(highest, offset)
        core.figures.gather.lowest = lowest
        advance(core.touch(self.src, False, highest - lowest + BLOCK), lowest)


def _offset(core: Core, block: int) -> int:
    return peek(core.accesses[1].host + 4 * block, np.uint32)


def _each_block(action: Callable[[Core, int, int, int], None]) -> Callable[[Core], None]:
    def visit(core: Core) -> None:
        dst = core.accesses[0]
        for block in range(dst.rows * _BLOCKS):
            source = _offset(core, block) - core.figures.gather.lowest
            if source < 0 or source + BLOCK > core.accesses[2].length:
                core.fail(OVERWRITTEN)
            target = block // _BLOCKS * dst.row_stride + block % _BLOCKS * dst.block_stride
            action(core, target, source, block)

    return visit


def _move(core: Core, target: int, source: int, _: int) -> None:
    move_bytes(core.accesses[0].host + target, core.accesses[2].host + source, BLOCK)


def _propagate(core: Core, target: int, source: int, block: int) -> None:
    depends(core, core.accesses[0], target, BLOCK, core.accesses[1], 4 * block, 4)
    copies(core, core.accesses[0], target, core.accesses[2], source, BLOCK)


def _decode(call: Call) -> Variant:
    rules.shared_dtype(call, _DTYPES, "dst", "src")
    rules.require_operand(call, "offset", DType.uint32)
    return Variant(
        loop=_each_block(_move), cost=Cost.GATHER_MASK, propagation=_each_block(_propagate)
    )


gatherb = rules.vector_instruction(
    "gatherb",
    "Gatherb",
    "Block i of dst is the 32 bytes at byte `offset[i]` of src, eight a repeat",
    GatherBlocks,
    decode=_decode,
    dtypes=_DTYPES,
)

FAR_BLOCK = Check(
    FaultKind.LOCAL_OVERRUN,
    "offset[{a}] is {b}, and this view of {buffer} holds {c} B",
    "give all eight blocks of each repeat an offset inside src",
)
