"""Single elements of an access, for the loops and propagation rules that go one at a time."""

from collections.abc import Callable

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common.rules import FLOATS, SIGNED, UNSIGNED, WORDS, DTypes
from aicore_emu.jit.primitives import peek, poke
from aicore_emu.machine.state import Core

Action = Callable[[Core, int, int, int], None]
"""Gets the offsets of an element in dst and in its source, and of what chose it."""


def moved_dtypes(*on_950: DType) -> DTypes:
    """The types of 16 and 32 bits that each chip has, and more on the 950."""
    return {
        Family.A2: WORDS,
        Family.P310: (*FLOATS, *SIGNED, *UNSIGNED),
        Family.A950: (*WORDS, *on_950),
    }


def mover(dtype: DType, source_access: int) -> Action:
    bits = np.dtype(f"u{dtype.sizeof()}").type

    def move(core: Core, target: int, source: int, _: int) -> None:
        value = peek(core.accesses[source_access].host + source, bits)
        poke(core.accesses[0].host + target, bits, value)

    return move
