"""How much scratch a call takes."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from aicore_emu.chips import Chip, Family

REPEAT = 256
"""The bytes of one repeat, which is the least that a call asks for to hold a copy."""
_SMALLEST_PART = 32
"""The fewest elements that an element-wise call works on at a time."""


class Sizes(NamedTuple):
    """In bytes. A call is fastest with the first, and reports a fault with less than the second."""

    max_value: int
    min_value: int


class Factor(NamedTuple):
    """The scratch is so many times the bytes of a source, and some bytes more."""

    max_live_node_count: int
    extra_buffer: int = 0


@dataclass(frozen=True)
class Copies:
    """The scratch of an element-wise call, as a number of copies of its source."""

    half: float
    """For elements of 2 bytes."""
    single: float
    """For other elements."""
    reused: int | None = None
    """Replaces `single` where `is_reuse_source` gives the source up."""
    _: KW_ONLY
    half_least: int = REPEAT
    """The fewest bytes in a copy of elements of 2 bytes."""
    extra: int = 0
    """Bytes on top of the copies."""
    at_once: bool = False
    """Whether the least is the most, as the call cannot work in parts."""
    factors: tuple[int, int] | None = None
    """For `half` and `single`, where the vendor's factors are not those of its sizes."""
    on_310p: "Copies | None" = None
    on_950: "Copies | None" = None

    def on(self, family: Family) -> "Copies":
        return {Family.P310: self.on_310p, Family.A950: self.on_950}.get(family) or self

    def count(self, type_size: int, is_reuse_source: bool = False) -> float:
        if type_size == 2:
            return self.half
        return self.reused if is_reuse_source and self.reused is not None else self.single

    def sizes(
        self,
        shape: Sequence[int],
        type_size: int,
        is_reuse_source: bool = False,
        soc: Chip | None = None,
    ) -> Sizes:
        """As `Get...MaxMinTmpSize`. Without `soc`, for the A2."""
        rule = self.on(soc.family) if soc else self
        copies = rule.count(type_size, is_reuse_source)
        most = int(copies * math.prod(shape) * type_size) + rule.extra
        least = int(copies * (rule.half_least if type_size == 2 else REPEAT)) + rule.extra
        return Sizes(most, most) if rule.at_once else Sizes(max(most, least), least)

    def bare(self, type_size: int, is_reuse_source: bool = False) -> int:
        """The bytes for the smallest part that the call works on."""
        return int(self.count(type_size, is_reuse_source) * type_size * _SMALLEST_PART) + self.extra

    def factor(self, type_size: int, soc: Chip | None = None) -> Factor:
        """As `Get...TmpBufferFactorSize`."""
        rule = self.on(soc.family) if soc else self
        half, single = rule.factors or (rule.half, rule.single)
        return Factor(math.ceil(half if type_size == 2 else single), rule.extra)


NO_SCRATCH = Copies(0, 0)
