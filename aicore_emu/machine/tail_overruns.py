"""An access of whole blocks that runs less than one block past the end of a GM tensor.

Kernels round their last copy up on purpose. Were it to stop the core, it would hide every later
fault at every unaligned size. So a plain copy is cut at the tensor's end, and the core goes on.
"""

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.state import Access, Core
from aicore_emu.machine.variants import Decoded


@cold
def report(core: Core, access: Access, excess: int) -> None:
    """Returns only once the access lies within its tensor."""
    index, buffer = access.buffer, core.buffers[access.buffer]
    size, first = buffer.stop - buffer.start, access.address - buffer.start
    check, last = OVERRUN, first + access.extent
    if not _can_cut(core, access, excess):
        core.fail(FATAL_OVERRUN, excess, size, buffer=index, start=first, stop=last)
    # Only for one burst can the full checks follow what was read past the end.
    if not access.write and access.rows == 1:
        core.accesses[0].undefined_tail = excess
        if excess <= -size % BLOCK:
            check = READS_LAST_BLOCK
    core.report(check, excess, size, 0, 0, index, first, last, 0, 0)
    access.extent -= excess
    access.last_length -= excess
    flush(core)
    core.enqueue = 0  # a fused loop would copy whole bursts


def _can_cut(core: Core, access: Access, excess: int) -> bool:
    """A copy that pads nothing, and of which only the last burst is too long."""
    if not (Decoded.at(core.variant).cuts_tail and core.access_count == 2 and excess > 0):
        return False
    is_apart = access.rows == 1 or access.row_stride >= excess
    return is_apart and core.accesses[0].length == core.accesses[1].length


PAST_END = "the access runs {a} B past the end of {buffer}, which holds {b} B"
_REPAIR = "copy the exact bytes with data_copy_pad, or declare that the tensor has slack"
OVERRUN = Check(FaultKind.GM_TAIL_OVERRUN, PAST_END, _REPAIR)
FATAL_OVERRUN = Check(
    FaultKind.GM_TAIL_OVERRUN,
    PAST_END,
    "shorten the access, or declare that the tensor has slack",
    fatal=True,
)
READS_LAST_BLOCK = Check(
    FaultKind.GM_TAIL_OVERRUN,
    PAST_END + "; it reads the rest of the last block, which is undefined",
    _REPAIR,
    severity=Severity.WARNING,
)
