"""UB bank conflicts of a vector instruction, from its addresses. The geometry is the A2's.

There are 16 groups of banks, 32 bytes wide. In a cycle a group serves one read and one write, and
each of its banks, one for every 64 KiB of addresses, only one of the two.
"""

from enum import IntEnum

from aicore_emu.jit.primitives import lowest_bit
from aicore_emu.machine.hardware import BLOCK, REPEAT
from aicore_emu.machine.state import Access, Core

_ROW = 16 * BLOCK
_BANK_SHIFT = 16
_KINDS = 4
"""The members of `BankConflict`."""


class BankConflict(IntEnum):
    NONE = 0
    ALTERNATE = 1
    """Two sources share a bank group in every second repeat."""
    WRITE = 2
    """The write, which trails by a repeat, shares a bank with a read."""
    SOURCES = 3
    """Two sources share a bank group in every repeat."""


def conflicts(core: Core) -> int:
    """The present instruction's conflicts, packed for `kind_of` and `crowding_of`."""
    crowding = 0
    for index in range(core.access_count):
        stride = core.accesses[index].block_stride
        if stride > BLOCK:
            crowding = max(crowding, min(lowest_bit(stride // BLOCK), 4) - 1)
    return _worst_conflict(core) + _KINDS * crowding


def kind_of(packed: int) -> int:
    """The `BankConflict` in a result of `conflicts`."""
    return packed % _KINDS


def crowding_of(packed: int) -> int:
    """How many blocks of a repeat share a bank group, in a result of `conflicts`."""
    return 1 << packed // _KINDS


def _worst_conflict(core: Core) -> int:
    dst, first = core.accesses[0], core.accesses[1]
    worst = BankConflict.NONE + 0
    for index in range(1, core.access_count):
        src = core.accesses[index]
        if index > 1:
            worst = max(worst, _between_sources(first, src))
        same_bank = dst.address >> _BANK_SHIFT == src.address >> _BANK_SHIFT
        in_step = dst.row_stride == REPEAT and src.row_stride == REPEAT and src.rows > 1
        if same_bank and in_step and (dst.address - src.address) % _ROW:
            worst = max(worst, BankConflict.WRITE + 0)
    return worst


def _between_sources(first: Access, second: Access) -> int:
    if first.rows > 1 and (first.row_stride - second.row_stride) % _ROW:
        return BankConflict.ALTERNATE + 0
    if first.address == second.address or (first.address - second.address) % _ROW == REPEAT:
        return BankConflict.NONE + 0
    return BankConflict.SOURCES + 0
