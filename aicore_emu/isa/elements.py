"""Single elements of an access, for the loops and flows that go one at a time."""

from collections.abc import Callable

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.machine.state import Core
from aicore_emu.native.primitives import peek, poke

Action = Callable[[Core, int, int, int], None]
"""Gets the offsets of an element in dst and in its source, and of what chose it."""


def mover(dtype: DType, source_access: int) -> Action:
    bits = np.dtype(f"u{dtype.sizeof()}").type

    def move(core: Core, target: int, source: int, _: int) -> None:
        value = peek(core.accesses[source_access].host + source, bits)
        poke(core.accesses[0].host + target, bits, value)

    return move
