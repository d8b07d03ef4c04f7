"""Letters from the vector cores of a block to its cube core, as Matmul sends them.

A letter only carries words. Order and time come from the sender's own cross-core flag, which it
sets with each letter and on which the cube core answers. Letters are delivered between rounds.
"""

import ctypes
from collections.abc import Sequence

from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.state import KERNEL_IDS

NOBODY = -1
WORKSPACE = "the system workspace"
WORKSPACE_OF_A_CORE = 13 << 18
"""Bytes for each vector core. Only the pages that it uses take memory."""
MOST_BLOCKS = 64
"""Those beyond have no share of the system workspace."""


@struct
class Letter(Struct):
    """The start of one."""

    size: int
    sender: int
    """The sub-block. A receiver puts a bit here for each that it will hear, and is given NOBODY
    once those have ended."""


def deliver(receiver: CoreRun, senders: Sequence[CoreRun]) -> bool:
    """Whether the receiver, which waits for a letter, may go on. The senders take turns."""
    core = receiver.core
    letter = Letter.at(core.request_value)
    heard = [run for run in senders if letter.sender >> run.sub_block & 1]
    if ready := [run for run in heard if run.letters]:
        sender = min(ready, key=lambda run: core.cross.waits[KERNEL_IDS + run.sub_block])
        data = sender.letters.pop(0)
        ctypes.memmove(core.request_value, data, len(data))
        letter.sender = sender.sub_block
    elif any(run.live for run in heard):
        return False
    else:
        letter.sender = NOBODY
    return True
