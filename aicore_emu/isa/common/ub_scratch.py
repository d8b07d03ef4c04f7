"""The last 8 KiB of UB, which a kernel may allocate but some of the vendor's calls overwrite."""

from aicore_emu.errors import FaultKind
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import Core, holds_data

_SIZE = 8 << 10


def holds(core: Core, address: int) -> bool:
    """Whether the address lies in it, past the kernel's buffers. Raw pointers may use it too."""
    taken = max(core.used[Memory.UB], core.placed[Memory.UB])
    return max(core.capacity[Memory.UB] - _SIZE, taken) <= address < core.capacity[Memory.UB]


def borrow(core: Core) -> None:
    """For the plan of such a call. A queue's free buffer holds nothing that could be lost."""
    start = core.capacity[Memory.UB] - _SIZE
    if max(core.used[Memory.UB], core.placed[Memory.UB]) <= start:
        return
    for index in range(core.tensor_count, core.buffer_count):
        buffer = core.buffers[index]
        if buffer.memory == Memory.UB and buffer.stop > start and holds_data(buffer):
            core.fail(IN_SCRATCH, start, buffer.stop - start, buffer=index)


IN_SCRATCH = Check(
    FaultKind.CAPACITY,
    "this call uses UB from byte {a} on as scratch, and {buffer} reaches {b} B into that",
    "leave the last 8 KiB of UB unallocated",
)
