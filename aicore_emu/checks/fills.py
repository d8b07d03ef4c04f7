"""Constants on their way to GM. Cores that write the same one to a place cannot disagree.

A constant is known by where it comes from, not by its value, so data that happens to be all zeros
excuses nothing, and a dry run gives the same verdict. A *fill* is a digest of it, or 0 for data.
"""

from aicore_emu.checks.arena import mix
from aicore_emu.checks.footprints import is_dense
from aicore_emu.checks.sorted_runs import NO_ADDRESS
from aicore_emu.checks.state import FILLING_FORMS, KEPT_FILLS, Checker, Fills, Shared
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold, inlined
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.state import Access, Core

_ZEROS = 1
"""The fill of zeros, in any dtype."""
_NOT_ZEROS = 2
"""Set in every other fill, to keep it apart from 0 and `_ZEROS`."""


@inlined
def follow(checker: Checker, core: Core, access: Access) -> None:
    """Keep `Checker.fills` up to date with one access."""
    fills, start = checker.fills, access.address
    if not access.write:
        fills.took_scalar |= core.pipe == PipeID.PIPE_S
    elif access.memory == Memory.UB:
        if (start < fills.stop) & (fills.start < start + access.extent):
            _forget(fills, start, start + access.extent)
        if core.access_count == 1 and access.pipe == PipeID.PIPE_V:
            _remember(checker, core, access)


@cold
def _forget(fills: Fills, start: int, stop: int) -> None:
    fills.start, fills.stop = NO_ADDRESS, 0
    for index in range(KEPT_FILLS):
        kept = fills.kept[index]
        if start < kept.stop and kept.start < stop:
            kept.start = kept.stop = 0
        elif kept.stop:
            fills.start, fills.stop = min(fills.start, kept.start), max(fills.stop, kept.stop)


def _scalar_operand(fills: Fills, core: Core, access: Access) -> int:
    words.write(address_of(fills), core.scalar_float)
    if fills.bits == 0 and core.scalar_int == 0:
        return _ZEROS
    return mix(mix(mix(0, fills.bits), core.scalar_int), access.dtype) | _NOT_ZEROS


@cold
def _remember(checker: Checker, core: Core, access: Access) -> None:
    fills, is_fill = checker.fills, False
    for index in range(FILLING_FORMS):
        is_fill |= core.form == Shared.at(checker.shared).filling_forms[index]
    if not (is_fill and is_dense(access)):
        return
    start, stop = access.address, access.address + access.extent
    fills.start, fills.stop = min(fills.start, start), max(fills.stop, stop)
    fill, kept = _scalar_operand(fills, core, access), fills.kept[fills.newest]
    if kept.stop != start or kept.fill != fill:
        if kept.stop:
            fills.newest = (fills.newest + 1) % KEPT_FILLS
        kept = fills.kept[fills.newest]
        kept.start, kept.fill, kept.element_size = start, fill, access.element_size
    kept.stop = stop


def written(checker: Checker, core: Core, access: Access) -> int:
    """The fill that a plain write to GM stores."""
    fills = checker.fills
    if access.pipe == PipeID.PIPE_S:  # once the core has read data, any scalar may be data
        return 0 if fills.took_scalar else _scalar_operand(fills, core, access)
    source = core.accesses[1]
    if core.access_count != 2 or source.memory != Memory.UB:
        return 0
    for index in range(KEPT_FILLS):
        kept = fills.kept[index]
        if kept.start <= source.address and source.address + source.extent <= kept.stop:
            fills.hangs_on_address |= kept.fill != _ZEROS
            in_step = (access.address | access.row_stride) % kept.element_size == 0
            return kept.fill if in_step or kept.fill == _ZEROS else 0
    return 0
