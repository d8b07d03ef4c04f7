"""The scratch of the math calls. The figures are the vendor's."""

import math
from collections.abc import Sequence

from aicore_emu.chips import Chip
from aicore_emu.library.scratch import NO_SCRATCH, REPEAT, Copies, Factor, Sizes
from aicore_emu.tiling.arithmetic import align_up


class _Acosh(Copies):
    def sizes(
        self,
        shape: Sequence[int],
        type_size: int,
        is_reuse_source: bool = False,
        soc: Chip | None = None,
    ) -> Sizes:
        """The most is never under 256 elements."""
        most, least = super().sizes(shape, type_size)
        return Sizes(max(most, 256 * type_size), least)


log = log10 = NO_SCRATCH
log2 = Copies(2, 0, half_least=128)
exp = Copies(8, 3, reused=2, half_least=128)

sin = cos = Copies(8, 3, reused=2)
tan = Copies(10, 4)
asin = acos = Copies(6, 2)
atan = Copies(12, 5)

sinh = tanh = atanh = Copies(4, 1)
cosh = Copies(6, 2)
asinh = Copies(3, 3)
acosh = _Acosh(2, 1)

floor = Copies(2, 0)
ceil = trunc = Copies(2, 1)
round = Copies(1, 0, on_310p=Copies(2, 1), on_950=NO_SCRATCH)
frac = Copies(4, 0)
fmod = Copies(8, 1)

erf = Copies(8, 3)
erfc = Copies(16, 7)
lgamma = Copies(26, 8, 7, factors=(13, 8), on_950=Copies(2, 1, at_once=True, factors=(13, 8)))
digamma = Copies(16, 7, reused=6, on_950=Copies(4, 0))

sign = Copies(3, 3)
axpy = Copies(4, 0, factors=(4, 1))
xor = Copies(1, 1)
clamp = Copies(1 / 2, 1 / 4)
"""A byte for each element, for `clamp_max` and `clamp_min`."""

in_registers = NO_SCRATCH
"""Of every call that only the 950 has, but for `sin_cos`."""


def power(both_are_tensors: bool, is_int: bool) -> Copies:
    """A scalar takes one more copy of 4-byte elements."""
    scalar = int(not both_are_tensors)
    if is_int:
        return Copies(0, 6 + scalar, on_310p=Copies(0, 7 + scalar), on_950=NO_SCRATCH)
    on_310p = Copies(16, 5 + scalar, half_least=128, extra=REPEAT)
    on_950 = Copies(6, 3, at_once=True)
    return Copies(14, 4 + scalar, half_least=128, extra=REPEAT, on_310p=on_310p, on_950=on_950)


def power_sizes(
    base_shape: Sequence[int],
    exponent_shape: Sequence[int],
    is_int: bool,
    type_size: int,
    soc: Chip | None = None,
) -> Sizes:
    """As `GetPowerMaxMinTmpSize`. The shape `(1,)` stands for a scalar."""
    tensors = [shape for shape in (base_shape, exponent_shape) if tuple(shape) != (1,)]
    return power(len(tensors) == 2, is_int).sizes([*tensors, (1,)][0], type_size, soc=soc)


def power_factor(
    both_are_tensors: bool, is_int: bool, type_size: int, soc: Chip | None = None
) -> Factor:
    """As `GetPowerTmpBufferFactorSize`."""
    return power(both_are_tensors, is_int).factor(type_size, soc)


def full_range_bytes(count: int) -> int:
    """The scratch of the 950's `sin_cos`, and of its `sin` and `cos` with `full_range`."""
    return 8 * align_up(count, 32) + 32


def full_range_sizes(shape: Sequence[int]) -> Sizes:
    size = full_range_bytes(math.prod(shape))
    return Sizes(size, size)


def full_range_factor(type_size: int) -> Factor:
    return Factor(4) if type_size == 2 else Factor(2, 32)
