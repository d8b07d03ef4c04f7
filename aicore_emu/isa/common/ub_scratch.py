"""The last 8 KiB of UB, which a kernel may allocate but some of the vendor's calls overwrite."""

import numpy as np

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit.primitives import peek
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.queueing import flush
from aicore_emu.machine.state import POISON, Buffer, Core, holds_data

SIZE = 8 << 10


def holds(core: Core, address: int) -> bool:
    """Whether the address lies in it, past the kernel's buffers. Raw pointers may use it too."""
    taken = max(core.used[Memory.UB], core.placed[Memory.UB])
    return max(core.capacity[Memory.UB] - SIZE, taken) <= address < core.capacity[Memory.UB]


def borrow(core: Core, written: int = SIZE) -> None:
    """For the plan of such a call. A queue's free buffer holds nothing that could be lost.

    A call that is known to write only the first `written` bytes harms only data that lies there.
    """
    start = core.capacity[Memory.UB] - SIZE
    if max(core.used[Memory.UB], core.placed[Memory.UB]) <= start:
        return
    for index in range(core.tensor_count, core.buffer_count):
        buffer = core.buffers[index]
        if buffer.memory == Memory.UB and buffer.stop > start and holds_data(buffer):
            if written == SIZE or _was_written(core, buffer, start, start + written):
                core.fail(IN_SCRATCH, start, buffer.stop - start, buffer=index)
            check = PERHAPS_IN_SCRATCH if core.dry else IDLE_IN_SCRATCH
            core.report(check, start, buffer.stop - start, written, buffer=index)


def _was_written(core: Core, buffer: Buffer, start: int, stop: int) -> bool:
    """A new buffer is full of poison. A dry run has no data to tell by."""
    if core.dry:
        return False
    flush(core)
    for place in range(max(start, buffer.start), min(stop, buffer.stop)):
        if peek(buffer.host + place, np.uint8) != POISON:
            return True
    return False


IN_SCRATCH = Check(
    FaultKind.CAPACITY,
    "this call uses UB from byte {a} on as scratch, and {buffer} reaches {b} B into that",
    "leave the last 8 KiB of UB unallocated",
)
IDLE_IN_SCRATCH = Check(
    FaultKind.CAPACITY,
    "this call uses UB from byte {a} on as scratch, and {buffer} reaches {b} B into that; "
    "in this run the {c} B that it overwrites held no data",
    "leave the last 8 KiB of UB unallocated",
    severity=Severity.WARNING,
)
PERHAPS_IN_SCRATCH = Check(
    FaultKind.CAPACITY,
    "this call uses UB from byte {a} on as scratch, and {buffer} reaches {b} B into that; "
    "only a run with data can tell whether the {c} B that it overwrites hold any",
    "leave the last 8 KiB of UB unallocated",
    severity=Severity.WARNING,
)
