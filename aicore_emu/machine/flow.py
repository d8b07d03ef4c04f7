"""What an instruction tells the checker: how undefined bytes spread, and what may overlap.

A write whose sources are all defined is defined, and costs nothing more. Only when a source holds
an undefined byte is `Variant.flow` consulted. It is a `Flow`, or else a function of the core that
calls `depends` for each piece of what is written. Such a function is compiled. It runs after the
plan and before the loop, never in a dry run, and may read the operands at `Access.host`.

An instruction that accumulates declares its dst twice, as written and as read. Bytes that are
written with junk whatever the sources hold, such as scratch, are marked by `Access.with_junk`.
"""

from aicore_emu.machine.hardware import Named
from aicore_emu.machine.state import Access, Core
from aicore_emu.native.primitives import call_native
from aicore_emu.native.structs import Struct, address_of, struct


class Flow(Named):
    """Which bytes read each written byte depends on. Rows count on through the planes, elements
    have their access's dtype, and lanes that are masked off take no part."""

    ALL = 0
    """On all of them. This misses nothing, but objects to junk that the instruction drops."""
    LANES = 1
    """Element i of row r, on element i of row r of each source. A source with one row serves
    every row, and a source with one element in each row serves the whole of that row."""
    ROWS = 2
    """All of row r, on all of row r of each source. A source with one row serves every row."""
    COLUMNS = 3
    """Element i of a row, on element i of every row of each source."""
    BYTES = 4
    """Byte i of row r, on byte i of row r of each source."""
    SCALAR = 5
    """The kernel itself takes what is read, so an undefined byte is an error at once."""
    CUSTOM = 6
    """Stands for a function, once decoded."""


class Overlap(Named):
    """Which bytes the first access, dst, may share with the accesses that are read."""

    ANY = 0
    NONE = 1
    IN_PLACE = 2
    """Rows are repeats. In each, dst and a source are the same or disjoint, and no repeat reads
    what an earlier one wrote. A narrower dst may start where its source does; a wider may not."""
    ACCUMULATE = 3
    """As IN_PLACE, but the last source may be dst itself when either has a repeat stride of 0."""


@struct
class Dependence(Struct):
    """The checker's state starts with this, so that a flow need not know the checker."""

    follow: int
    target: int
    target_offset: int
    target_length: int
    source: int
    source_offset: int
    source_length: int


def depends(
    core: Core,
    target: Access,
    target_offset: int,
    target_length: int,
    source: Access,
    source_offset: int,
    source_length: int,
) -> None:
    """All these bytes of `target` are undefined if any of those of `source` is.

    Offsets are bytes from the start of the access. Sources count as they were before the
    instruction, and written bytes that no call names are defined.
    """
    link = Dependence.at(core.observing)
    link.target, link.source = address_of(target), address_of(source)
    link.target_offset, link.target_length = target_offset, target_length
    link.source_offset, link.source_length = source_offset, source_length
    call_native(link.follow, core)
