"""How much scratch a call takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

REPEAT = 256
"""The bytes of one repeat, which is the least that a call works on at a time."""


class Sizes(NamedTuple):
    """In bytes. A call is fastest with the first, and faults with less than the second."""

    max_value: int
    min_value: int


class Factor(NamedTuple):
    """The scratch is so many times the bytes of a source, and some bytes more."""

    max_live_node_count: int
    extra_buffer: int = 0


@dataclass(frozen=True)
class Copies:
    """The scratch of an element-wise call, as a number of copies of its source."""

    half: int
    """For elements of 2 bytes."""
    single: int
    """For other elements."""
    reused: int | None = None
    """Replaces `single` where `is_reuse_source` gives the source up."""

    def count(self, type_size: int, is_reuse_source: bool = False) -> int:
        if type_size == 2:
            return self.half
        return self.reused if is_reuse_source and self.reused is not None else self.single

    def sizes(self, shape: Sequence[int], type_size: int, is_reuse_source: bool = False) -> Sizes:
        """As `Get...MaxMinTmpSize`."""
        copies = self.count(type_size, is_reuse_source)
        return Sizes(copies * max(math.prod(shape) * type_size, REPEAT), copies * REPEAT)

    def factor(self, type_size: int) -> Factor:
        """As `Get...TmpBufferFactorSize`."""
        return Factor(self.count(type_size))


NO_SCRATCH = Copies(0, 0)
