"""A twin's transfers, from those of its leader. See `machine.twins`."""

from functools import cache

import numpy as np

from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import move_bytes, peek
from aicore_emu.jit.words import WORD
from aicore_emu.machine.state import MAX_TENSORS
from aicore_emu.machine.twins import Move
from aicore_emu.timing.trace import TRANSFER_SIZE, Transfer


def _move_transfers(move: Move) -> None:
    target = move.target.append(move.size)
    move_bytes(target, move.source, move.size)
    for index in range(move.size // TRANSFER_SIZE):
        transfer = Transfer.at(target, index)
        transfer.place += MAX_TENSORS * peek(move.distances + WORD * transfer.tensor, np.int64)
        transfer.align()


@cache
def transfer_mover() -> Native:
    return Native(_move_transfers, Move, "the timing model")
