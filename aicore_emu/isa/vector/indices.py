"""CreateVecIndex: `first_value + i`, built by repeated addition as the chip's library does."""

from collections.abc import Callable

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Mask, Number
from aicore_emu.isa.common.rules import FLOATS, SIGNED, everywhere
from aicore_emu.isa.vector import repeats
from aicore_emu.isa.vector.moves import DuplicateCount, DuplicateRepeats
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import BLOCK, U8, U16, Count, HardEvent, Operand
from aicore_emu.machine.state import Core, SyncKind
from aicore_emu.numerics import formats

_DTYPES = everywhere((*FLOATS, *SIGNED), (DType.int8, DType.int64))


@form_class
class IndexCount:
    dst: Operand
    first_value: Number
    count: Count

    def plan(self, core: Core) -> None:
        core.sync(SyncKind.ORDER, HardEvent.S_V)
        DuplicateCount(self.dst, self.first_value, self.count).plan(core)


@form_class
class IndexRepeats:
    dst: Operand
    first_value: Number
    mask: Mask
    repeat_times: U8
    dst_blk_stride: U16 = 1
    dst_rep_stride: U8 = 8

    def plan(self, core: Core) -> None:
        core.sync(SyncKind.ORDER, HardEvent.S_V)
        DuplicateRepeats(
            self.dst,
            self.first_value,
            self.mask,
            self.repeat_times,
            self.dst_blk_stride,
            self.dst_rep_stride,
            True,
        ).plan(core)


def _loop(dtype: DType, saturate: bool, by_blocks: bool) -> Callable[[Core], None]:
    count = repeats.lanes_of(dtype)
    width = BLOCK // dtype.sizeof() if by_blocks else count
    wide = np.dtype(np.float32) if dtype.is_float else dtype.storage

    def plus(raw: Lanes, step: np.ndarray | int) -> Lanes:
        wrapped = lanes.constant(np.asarray(step).astype(wide), wide)
        return formats.narrow(formats.widen(raw, dtype) + wrapped, dtype, saturate=saturate)

    @traced
    def first_repeat(real: Lanes, whole: Lanes) -> Lanes:
        parts = [plus(formats.encode(real, whole, dtype), np.arange(width))]
        while len(parts) * width < count:
            parts.append(plus(parts[-1], width))
        return lanes.concatenate(parts)

    @traced
    def step(
        accesses: Lanes, repeat: Lanes, raw: Lanes, active: Lanes, low: Lanes, high: Lanes
    ) -> Lanes:
        on = repeats.enabled(count, active, low, high)
        repeats.store_blocks(repeats.cursors(accesses, 1)[0], repeat, raw, dtype, active, on)
        return plus(raw, count)

    def loop(core: Core) -> None:
        iteration, raw = core.iteration, first_repeat(core.scalar_float, core.scalar_int)
        for repeat in range(iteration.repeats):
            active = iteration.last_active if repeat == iteration.repeats - 1 else iteration.active
            raw = step(
                address_of(core.accesses), repeat, raw, active, iteration.low, iteration.high
            )

    return loop


def _decode(call: Call) -> Variant:
    dtype = rules.shared_dtype(call, _DTYPES)
    loop = _loop(dtype, rules.saturates(call, dtype), call.family != Family.A950)
    return Variant(loop=loop, cost=Cost.UNARY)


create_vec_index = rules.vector_instruction(
    "create_vec_index",
    "CreateVecIndex",
    "`first_value + i`",
    IndexCount,
    IndexRepeats,
    decode=_decode,
    dtypes=_DTYPES,
)
