"""The scratch of the activation functions. The figures are the vendor's."""

from collections.abc import Sequence

from aicore_emu.chips import Chip
from aicore_emu.library.scratch import NO_SCRATCH, REPEAT, Copies, Sizes


class _Gelu(Copies):
    def sizes(
        self,
        shape: Sequence[int],
        type_size: int,
        is_reuse_source: bool = False,
        soc: Chip | None = None,
    ) -> Sizes:
        """The copies are float32, whatever the source is."""
        return super().sizes(shape, 4)


class _ReGlu(Copies):
    def sizes(
        self,
        shape: Sequence[int],
        type_size: int,
        is_reuse_source: bool = False,
        soc: Chip | None = None,
    ) -> Sizes:
        """float32 gains nothing from more than the least."""
        return Sizes(REPEAT, REPEAT) if type_size == 4 else super().sizes(shape, type_size)


sigmoid = Copies(half=1, single=1)
silu = swish = NO_SCRATCH
gelu = _Gelu(half=3, single=3)
"""Also of `faster_gelu` and `faster_gelu_v2`."""
swiglu = Copies(half=6, single=0)
geglu = Copies(half=4, single=0)
reglu = _ReGlu(half=6, single=1)
