"""What a dry run knows. It moves only the data that may steer the kernel, where that is given."""

from aicore_emu.jit.primitives import cold
from aicore_emu.machine.hardware import BLOCK, Memory
from aicore_emu.machine.state import MAX_KNOWN_RANGES, Access, Core


def has_data(core: Core, access: Access) -> bool:
    """Whether the bytes of an admitted access hold what they would in a run with data."""
    if not core.dry:
        return True
    if access.memory == Memory.GM:
        buffer = core.buffers[access.buffer]
        # After a barrier or a flag, another core may have written there.
        outdated = buffer.outdated or core.cross.called_sync_all or core.cross.used
        return buffer.host != 0 and (buffer.read_only or not outdated)
    for index in range(core.known_count if access.memory == Memory.UB else 0):
        known = core.known[index]
        if known.start <= access.address and access.address + access.extent <= known.stop:
            return True
    return False


def moves_data(core: Core, may_steer: bool) -> bool:
    """Whether the present instruction runs its loop. Notes what its writes then hold."""
    moves = may_steer and core.access_count > 0
    for index in range(core.access_count if moves else 0):
        access = core.accesses[index]
        # A dry run never changes the caller's arrays.
        moves &= access.memory == Memory.UB if access.write else has_data(core, access)
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write and access.memory == Memory.GM:
            core.buffers[access.buffer].outdated = True
        elif access.write and moves:
            _learn(core, access)
        elif access.write and access.memory == Memory.UB and core.known_count:
            forget(core, access.address, access.address + access.extent)
    return moves


@cold
def _learn(core: Core, access: Access) -> None:
    if access.block_stride != BLOCK or access.sparse or access.planes > 1:
        forget(core, access.address, access.address + access.extent)
    elif access.row_stride <= access.length:
        _remember(core, access.address, access.address + access.extent)
    else:
        for row in range(access.rows):
            start = access.address + row * access.row_stride
            _remember(core, start, min(start + access.length, access.address + access.extent))


@cold
def _remember(core: Core, start: int, stop: int) -> None:
    for index in range(core.known_count - 1, -1, -1):
        known = core.known[index]
        if known.start <= stop and start <= known.stop:
            start, stop = min(start, known.start), max(stop, known.stop)
            _drop(core, index)
    # When the list is full the last range gives way, and a read of it is reported.
    core.known_count = min(core.known_count + 1, MAX_KNOWN_RANGES)
    last = core.known[core.known_count - 1]
    last.start, last.stop = start, stop


@cold
def forget(core: Core, start: int, stop: int) -> None:
    """These bytes of UB no longer hold real data."""
    for index in range(core.known_count - 1, -1, -1):
        low, high = core.known[index].start, core.known[index].stop
        if low < stop and start < high:
            _drop(core, index)
            if low < start:
                _remember(core, low, start)
            if stop < high:
                _remember(core, stop, high)


def _drop(core: Core, index: int) -> None:
    core.known_count -= 1
    last = core.known[core.known_count]
    core.known[index].start, core.known[index].stop = last.start, last.stop
