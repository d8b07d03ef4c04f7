"""Hides the host's memory latency: while a tile is computed, the next is drawn into cache.

A large copy guesses that the next one goes on where it ended. Vector loops then prefetch a little
of that at every step. A wrong guess costs nothing but time, as a prefetch cannot fault.

Long element-wise loops also take turns to run backwards, so that each starts on the bytes that the
one before has left in the host's first cache.
"""

import numpy as np

from aicore_emu.host_memory import LINE
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import cold, inlined, prefetch
from aicore_emu.machine.state import Access, Core

_LEAST_BYTES = 2048
_ROWS_AHEAD = 48
_LEAST_REPEATS = 64


@inlined
def expect_more(core: Core, access: Access) -> None:
    """After a copy, for its operand in GM."""
    if access.extent >= _LEAST_BYTES and access.extent == access.rows * access.length:
        stream = 1 if access.write else 0
        core.ahead[stream], core.ahead_left[stream] = access.host + access.extent, access.extent
        core.went_backwards = False


@inlined
def next_stretch(core: Core, steps: int, pace: int) -> tuple[int, int]:
    """Where a loop of so many steps should prefetch: a start, and `pace` or 0 bytes a step."""
    stream = 0 if core.ahead_left[0] > 0 else 1
    start = core.ahead[stream]
    pace = pace if core.ahead_left[stream] > 0 else 0
    core.ahead[stream] += steps * pace
    core.ahead_left[stream] -= steps * pace
    return start, pace


@inlined
def turns_back(core: Core, repeats: int) -> bool:
    """Whether a loop over so many repeats should start with the last."""
    if repeats < _LEAST_REPEATS:
        return False
    core.went_backwards = not core.went_backwards and _is_order_free(core)
    return core.went_backwards


@cold
def _is_order_free(core: Core) -> bool:
    """Whether no repeat writes what another one touches."""
    dst = core.accesses[0]
    for index in range(core.access_count):
        other = core.accesses[index]
        is_apart = other.host + other.extent <= dst.host or dst.host + dst.extent <= other.host
        in_step = other.host == dst.host and other.row_stride == dst.row_stride >= other.length
        if not (is_apart or in_step):
            return False
    return True


@inlined
def is_scattered(in_gm: Access) -> bool:
    """Whether it is many short rows, which the host's own prefetcher does not follow."""
    return in_gm.rows > _ROWS_AHEAD and LINE <= in_gm.length < min(_LEAST_BYTES, in_gm.row_stride)


@traced
def _move_line(target: Lanes, source: Lanes) -> None:
    lanes.store(target, lanes.load(source, np.uint8, LINE))


def move_scattered(dst: Access, src: Access, in_gm: Access) -> None:
    """Between GM and a local memory, asking for each row well before its turn."""
    target, source, coming = dst.host, src.host, in_gm.host + _ROWS_AHEAD * in_gm.row_stride
    dst_stride, src_stride, gm_stride = dst.row_stride, src.row_stride, in_gm.row_stride
    last = min(dst.length, src.length) - LINE
    for _ in range(dst.rows):
        for offset in range(0, last, LINE):
            prefetch(coming + offset)
            _move_line(target + offset, source + offset)
        prefetch(coming + last)
        prefetch(coming + last + LINE - 1)
        _move_line(target + last, source + last)
        target, source, coming = target + dst_stride, source + src_stride, coming + gm_stride
