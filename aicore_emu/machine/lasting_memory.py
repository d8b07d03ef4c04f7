"""GM that outlives a launch, and so remembers which of its bytes are defined."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aicore_emu.errors import Fault
from aicore_emu.machine.arguments import GlobalMemory


class UndefinedStore(NamedTuple):
    """Undefined data that one line has stored."""

    fault: Fault
    start: int
    stop: int
    """No byte of it lies beyond."""


@dataclass(frozen=True, kw_only=True, eq=False)
class LastingMemory(GlobalMemory):
    """It starts undefined. It may be a mere workspace, so only its reader can judge its bytes."""

    data: np.ndarray
    undefined_stores: list[UndefinedStore] = field(default_factory=list)

    @cached_property
    def bits(self) -> np.ndarray:
        """One for each byte, the lowest first. The full checks keep them up to date."""
        return np.zeros((self.nbytes + self.slack >> 3) + 8, np.uint8)

    def is_defined(self, start: int, stop: int) -> np.ndarray:
        bits = np.unpackbits(self.bits[start >> 3 : stop + 7 >> 3], bitorder="little")
        return bits[start & 7 :][: stop - start].view(bool)

    def define(self, start: int, stop: int, defined: np.ndarray | bool = True) -> None:
        words = self.bits[start >> 3 : stop + 7 >> 3]
        bits = np.unpackbits(words, bitorder="little")
        bits[start & 7 :][: stop - start] = defined
        words[:] = np.packbits(bits, bitorder="little")

    def forget_overwritten_stores(self) -> None:
        kept = {
            (store.fault.site, store.start): store
            for store in self.undefined_stores
            if not self.is_defined(store.start, store.start + 1)[0]
        }
        self.undefined_stores[:] = kept.values()
