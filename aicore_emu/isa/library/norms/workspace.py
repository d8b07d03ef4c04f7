"""Taking a call's scratch, and giving it up."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.library import scratch
from aicore_emu.isa.library.chunks import IN_THE_SCRATCH
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.machine.variants import FAMILIES

_A950 = FAMILIES.index(Family.A950)


def on_950(core: Core) -> bool:
    return core.family == _A950


@routine
def take(core: Core, tmp: Tensor, least: int, most: int) -> Tensor:
    """From `least` to `most` bytes of the scratch."""
    space = scratch.given_or_spare(tmp).reinterpret_cast(DType.uint8)
    return space[: min(scratch.require(core, space, least), max(least, most))]


@routine
def take_floats(core: Core, tmp: Tensor, least: int, needed: int, wanted: int) -> Tensor:
    """`least` is the vendor's figure in bytes; the body works in `needed` to `wanted` floats.

    Only the 950 is promised less than is needed, as it has registers. Spare UB stands in for them.
    """
    space = take(core, tmp, least, 4 * wanted)
    if space.get_size() < 4 * needed:
        space = take(core, scratch.SPARE_UB, 4 * needed, 4 * wanted)
    return space.reinterpret_cast(DType.float32)


def overlap(one: Tensor, other: Tensor) -> bool:
    return min(one.stop, other.stop) > max(one.start, other.start)


def keep_apart(core: Core, space: Tensor, dst: Tensor, src: Tensor, count: int) -> None:
    """`count` is the elements of each operand."""
    if overlap(space, dst[:count]) or overlap(space, src[:count]):
        core.fail(IN_THE_SCRATCH, buffer=space.buffer)


@routine
def give_up(space: Tensor) -> None:
    size = space.reinterpret_cast(DType.uint8).get_size()
    if size:
        scratch.discard(space, size)


@routine
def give_up_source(src: Tensor, dst: Tensor) -> None:
    """Unless the result lies in it."""
    if not overlap(src, dst):
        give_up(src)
