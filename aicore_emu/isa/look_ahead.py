"""Hides the host's memory latency: while a tile is computed, the next is drawn into cache.

A large copy guesses that the next one goes on where it ended. Vector loops then prefetch a little
of that at every step. A wrong guess costs nothing but time, as a prefetch cannot fault.
"""

from aicore_emu.machine.state import Access, Core
from aicore_emu.native.primitives import inlined

_LEAST_BYTES = 2048


@inlined
def expect_more(core: Core, access: Access) -> None:
    """After a copy, for its operand in GM."""
    if access.extent >= _LEAST_BYTES and access.extent == access.rows * access.length:
        stream = 1 if access.write else 0
        core.ahead[stream], core.ahead_left[stream] = access.host + access.extent, access.extent


@inlined
def next_stretch(core: Core, steps: int, pace: int) -> tuple[int, int]:
    """Where a loop of so many steps should prefetch: a start, and `pace` or 0 bytes a step."""
    stream = 0 if core.ahead_left[0] > 0 else 1
    start = core.ahead[stream]
    pace = pace if core.ahead_left[stream] > 0 else 0
    core.ahead[stream] += steps * pace
    core.ahead_left[stream] -= steps * pace
    return start, pace
