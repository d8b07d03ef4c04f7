"""What an instruction tells the checker: how undefined bytes spread, and what may overlap.

A write whose sources are all defined is defined, and costs nothing more. `Variant.propagation` is
consulted only when a source holds an undefined byte. It is a `Propagation`, or else a compiled
function of the core that calls `depends` or `copies` for each piece of what is written. Such a
function runs after the plan and before the loop, never in a dry run, and may read the operands at
`Access.host`.

An instruction that accumulates declares its dst twice, as written and as read. Bytes that become
undefined whatever the sources hold, such as scratch, are marked by `Access.with_undefined_ends`.
"""

from enum import IntEnum

from aicore_emu.dtypes import Named
from aicore_emu.jit.primitives import call_native
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.state import Access, Core

ALL_BITS = 0xFF


class Propagation(Named):
    """Which bytes read each written byte depends on. Rows count on through the planes, elements
    have their access's dtype, and lanes that are masked off take no part."""

    ALL = 0
    """On all of them. This misses nothing, but also reports undefined bytes that go unused."""
    LANES = 1
    """Element i of row r, on element i of row r of each source. A source with one row serves
    every row, and a source with one element in each row serves the whole of that row."""
    ROWS = 2
    """All of row r, on all of row r of each source. A source with one row serves every row."""
    COLUMNS = 3
    """Element i of a row, on element i of every row of each source."""
    BYTES = 4
    """Each bit of byte i of row r, on that bit of byte i of row r of each source."""
    SCALAR = 5
    """The kernel itself takes what is read, so an undefined byte is an error at once."""
    CUSTOM = 6
    """Stands for a function, once decoded."""
    INTO_ACCUMULATOR = 7
    """As ALL, and so does the accumulator."""
    FROM_ACCUMULATOR = 8
    """As SCALAR, for an instruction that reads only the accumulator."""
    AND = 9
    """As BYTES, for two sources; but a defined 0 in either defines that bit."""
    OR = 10
    """As AND, with a defined 1."""


class Overlap(Named):
    """Which bytes of UB an instruction may both write and read. One that names no rule has NONE,
    as the vendor rules for a call whose page names none."""

    NONE = 0
    IN_PLAN = 1
    """The rule follows the instruction's own order of work, and its plan reports a breach."""
    IN_PLACE = 2
    """Rows are repeats. In each, dst and a source are the same or disjoint, and no repeat reads
    what an earlier one wrote. A narrower dst may start where its source does; a wider may not."""
    ACCUMULATE = 3
    """As IN_PLACE, but the last source may be dst itself when either has a repeat stride of 0."""
    WIDENING = 4
    """Any bytes, while no write overtakes a read: a lane of dst may land only on its own lane of
    the source, and on earlier ones."""
    IN_RUNS = 5
    """As IN_PLACE, where each access that is written is a part of one narrower dst."""
    LISTS = 6
    """As IN_PLACE, where the accesses that are written are together dst, and the rest src."""
    OVER_OFFSETS = 7
    """As IN_PLACE for the first source, if its elements are as wide as dst's. Otherwise NONE."""


class DependenceKind(IntEnum):
    """What a `Dependence` states: the functions below, by name."""

    DEPENDS = 0
    COPIES = 1
    STEERS = 2
    CLEARS_COMPARE_MASK = 3
    FILLS_COMPARE_MASK = 4
    TAKES_COMPARE_MASK = 5


@struct
class Dependence(Struct):
    """The arguments of one call of a function below. The checker's state starts with
    this, so that an instruction need not import the checker."""

    follow: int
    """The address of the checker's function that applies it."""
    kind: int
    target: int
    target_offset: int
    target_length: int
    target_bits: int
    source: int
    source_offset: int
    source_length: int
    source_bits: int


def _set_target(core: Core, target: Access, offset: int, length: int, bits: int) -> None:
    dependence = Dependence.at(core.observing)
    dependence.target, dependence.target_offset = address_of(target), offset
    dependence.target_length, dependence.target_bits = length, bits


def _follow(core: Core, kind: int, source: Access, offset: int, length: int, bits: int) -> None:
    dependence = Dependence.at(core.observing)
    dependence.kind, dependence.source, dependence.source_offset = kind, address_of(source), offset
    dependence.source_length, dependence.source_bits = length, bits
    call_native(dependence.follow, core)


def depends(
    core: Core,
    target: Access,
    target_offset: int,
    target_length: int,
    source: Access,
    source_offset: int,
    source_length: int,
    target_bits: int = ALL_BITS,
    source_bits: int = ALL_BITS,
) -> None:
    """All these bytes of `target` are undefined if any of those of `source` is.

    Offsets are bytes from the start of the access. Sources count as they were before the
    instruction, and written bytes that no call names are defined. Where an operand has a bit for
    each lane, `target_bits` or `source_bits` says which bits of the one byte are meant.
    """
    _set_target(core, target, target_offset, target_length, target_bits)
    _follow(core, DependenceKind.DEPENDS, source, source_offset, source_length, source_bits)


def copies(
    core: Core, target: Access, target_offset: int, source: Access, source_offset: int, length: int
) -> None:
    """Each bit of these bytes of `target` is as defined as the same bit of `source`."""
    _set_target(core, target, target_offset, length, ALL_BITS)
    _follow(core, DependenceKind.COPIES, source, source_offset, length, ALL_BITS)


def steers(core: Core, source: Access, offset: int, length: int, bits: int = ALL_BITS) -> None:
    """The kernel's control flow depends on these bytes, so an undefined one is an error at once."""
    _follow(core, DependenceKind.STEERS, source, offset, length, bits)


def clears_compare_mask(core: Core) -> None:
    """The whole compare mask is written. Its bits are defined, but for those filled after this."""
    _follow(core, DependenceKind.CLEARS_COMPARE_MASK, core.accesses[0], 0, 0, 0)


def fills_compare_mask(
    core: Core, bit: int, source: Access, offset: int, length: int, bits: int = ALL_BITS
) -> None:
    """As `depends`, where the target is one bit of the compare mask."""
    Dependence.at(core.observing).target_offset = bit
    _follow(core, DependenceKind.FILLS_COMPARE_MASK, source, offset, length, bits)


def takes_compare_mask(
    core: Core,
    target: Access,
    offset: int,
    length: int,
    first_bit: int,
    bit_count: int,
    target_bits: int = ALL_BITS,
) -> None:
    """As `depends`, where the source is some bits of the compare mask."""
    _set_target(core, target, offset, length, target_bits)
    _follow(core, DependenceKind.TAKES_COMPARE_MASK, target, first_bit, bit_count, ALL_BITS)
