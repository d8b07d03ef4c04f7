"""Local buffers: their sizes, scratch, queues and the regions of a slab."""

import aicore_emu.lang as asc

BLOCK = 32


def size_of(count: int, dtype: asc.DType) -> int:
    """In bytes."""
    return count * dtype.bits // 8


def pitch_of(length: int, dtype: asc.DType) -> int:
    """Elements from one row to the next in UB, where each row starts on a block."""
    return asc.align_up(length, 8 * BLOCK // dtype.bits)


@asc.routine
def new_buffer(pipe: asc.TPipe, name: str, size: int) -> asc.TBuf:
    """A size of 0 is for a buffer that this launch does not need, and takes no memory."""
    buffer = asc.TBuf(asc.TPosition.VECCALC, name)
    if size:
        pipe.init_buffer(buffer, size)
    return buffer


@asc.routine
def new_queue(
    pipe: asc.TPipe, position: asc.TPosition, name: str, size: int, buffers: int = 1
) -> asc.TQue:
    queue = asc.TQue(position, buffers, name)
    if size:
        pipe.init_buffer(queue, buffers, size)
    return queue


@asc.routine
def carve(
    slab: asc.TBuf, at: int, name: str, count: int, dtype: asc.DType = asc.float32
) -> tuple[asc.LocalTensor, int]:
    """A region that starts at byte `at`, and the byte at which the next may start."""
    region = slab.get_with_offset(count, at, dtype, name=name)
    return region, at + asc.align_up(size_of(count, dtype), BLOCK)
