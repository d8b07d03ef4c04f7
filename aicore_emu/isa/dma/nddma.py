"""What concerns the whole of a multi-dimensional copy, which `copy_box` carries out in parts."""

from aicore_emu.errors import FaultKind
from aicore_emu.jit.primitives import cold
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import form_class
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.state import Core, SyncKind

Axes = tuple[int, int, int, int, int]
_AXES = 5


@form_class
class BeginNdDma:
    """Of dst, in elements, innermost first and with the padding."""

    sizes: Axes
    strides: Axes

    def plan(self, core: Core) -> None:
        sizes, strides, count = self.sizes, self.strides, 1
        for axis in range(_AXES):
            count = min(count * sizes[axis], 1 << 30)
        outer, reach = _first_tangle(sizes, strides)
        if not count or outer < 0:
            return
        # More elements than UB has bytes either overlap or overrun.
        if _ascend(sizes, strides) or count > core.capacity[Memory.UB] or _collide(sizes, strides):
            core.report(ROWS_OVERLAP, outer, strides[outer], reach + 1)


def _first_tangle(sizes: Axes, strides: Axes) -> tuple[int, int]:
    """An axis whose stride does not clear those with smaller strides, or -1; and their reach."""
    for axis in range(_AXES):
        reach = 0
        for other in range(_AXES):
            if strides[other] < strides[axis] or (strides[other] == strides[axis] and other < axis):
                reach += (sizes[other] - 1) * strides[other]
        if sizes[axis] > 1 and strides[axis] <= reach:
            return axis, reach
    return -1, 0


def _ascend(sizes: Axes, strides: Axes) -> bool:
    """Then the axes may not even interleave."""
    last = 0
    for axis in range(_AXES):
        if sizes[axis] > 1:
            if strides[axis] < last:
                return False
            last = strides[axis]
    return True


@cold
def _collide(sizes: Axes, strides: Axes) -> bool:
    """Whether some steps, forward or back along each axis, lead to where they began."""
    ways = 1
    for axis in range(_AXES):
        ways *= 2 * sizes[axis] - 1
    for way in range(ways // 2):  # the middle one takes no step, and the rest mirror these
        distance, rest = 0, way
        for axis in range(_AXES):
            rest, steps = divmod(rest, 2 * sizes[axis] - 1)
            distance += (steps - sizes[axis] + 1) * strides[axis]
        if not distance:
            return True
    return False


@form_class
class DropNdDmaCache:
    def plan(self, core: Core) -> None:
        core.sync(SyncKind.NDDMA_DROP, 0)


begin_nd_dma: Instruction[None] = Instruction(
    "begin_nd_dma", "DataCopy", "Check the shape of a multi-dimensional copy", BeginNdDma
)
drop_nd_dma_cache: Instruction[None] = Instruction(
    "drop_nd_dma_cache", "NdDmaDci", "Empty the cache of multi-dimensional copies", DropNdDmaCache
)

ROWS_OVERLAP = Check(
    FaultKind.OPERAND_OVERLAP,
    "loopDstStride[{a}] is {b}, and what that loop repeats spans {c} elements of dst, so its turns "
    "overlap or interleave",
    "raise the stride to that span, padding included",
)
