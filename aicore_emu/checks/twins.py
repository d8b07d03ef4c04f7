"""A twin's accesses to GM, from those of its leader. See `machine.twins`."""

from functools import cache

import numpy as np

from aicore_emu.checks.accesses import GM_ACCESS_SIZE, GmAccess
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import move_bytes, peek
from aicore_emu.jit.words import WORD
from aicore_emu.machine.twins import Move


def _move_accesses(move: Move) -> None:
    target = move.target.append(move.size)
    move_bytes(target, move.source, move.size)
    for index in range(move.size // GM_ACCESS_SIZE):
        access = GmAccess.at(target, index)
        distance = peek(move.distances + WORD * access.tensor, np.int64)
        access.start += distance
        access.stop += distance
        access.core = move.core


@cache
def access_mover() -> Native:
    return Native(_move_accesses, Move, "the checks")
