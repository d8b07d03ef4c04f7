"""What the checker holds: for a launch, and for each of its cores."""

import ctypes
from enum import IntEnum
from typing import Annotated

from aicore_emu.checks.arena import Arena, ArenaList, Lock, Map, mix
from aicore_emu.checks.clocks import PIPES, Clock, Clocks
from aicore_emu.checks.shadow import Shadow
from aicore_emu.checks.strided_ranges import Patch
from aicore_emu.jit.primitives import cold
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.propagation import Dependence
from aicore_emu.machine.state import MAX_ACCESSES, MAX_BUFFERS, MAX_TENSORS, Access, Core


class Use(IntEnum):
    """What an access does to its bytes. An atomic write is WRITE plus its `Atomic`."""

    READ = 0
    WRITE = 1
    CACHED_READ = 5
    """A scalar read, counted from when its line was loaded."""
    UNFLUSHED = 6
    """A scalar store, counted until its line is written back."""
    DIRTY_LINE = 7
    """The whole of that line, from its loading to its writing back."""


def conflict(first: int, second: int) -> bool:
    """For reads, writes and atomic writes."""
    return first != second or first == Use.WRITE


@struct
class Deed(Struct):
    """One instruction's use of a patch of bytes."""

    start: int
    stop: int
    length: int
    stride: int
    stamp: int
    site: int
    form: int
    atomic_site: int
    """Where the atomic mode was set."""

    @property
    def patch(self) -> Patch:
        return Patch(self.start, self.stop, self.length, self.stride)

    def cover(self, patch: Patch) -> None:
        self.start, self.stop = patch.start, patch.stop
        self.length, self.stride = patch.length, patch.stride


@struct
class Visit(Struct):
    """Uses of GM by one line of a kernel on one core, which other cores must keep clear of."""

    deed: Deed
    """With the stamp at which its pipe has finished it."""
    core: int
    tensor: int
    use: int
    pipe: int
    signals: int
    """How many signals the core had given and taken before it began."""
    last_signals: int
    """And before it ended."""
    fill: int
    """The constant that it writes, as in `fills`."""
    polls: int
    seen: int
    """Whether a poll has read what it wrote."""


class Message(IntEnum):
    """What a core tells the host of its signals."""

    SET = 0
    WAIT = 1
    LOOK = 2
    """A pipe needs a view of its own."""
    POST = 3
    POLL = 4


@struct
class Signal(Struct):
    """A `sync_all`, a set of or a wait for a cross-core flag, or a write or a poll of a word."""

    message: int
    subject: int
    """As in `Sync`, or a tensor."""
    pipe: int
    place: Deed
    finished: Clock


@struct
class Outlook(Struct):
    """What one pipe knows of other cores, where waits hold only some of the pipes."""

    signals: int
    next_waits: Clock
    """For each pipe, the stamp of its first wait that this one does not come after, or 0."""


KEPT_FILLS = 8


@struct
class Fill(Struct):
    start: int
    stop: int
    fill: int
    element_size: int


@struct
class Fills(Struct):
    """The latest stretches of UB that hold a constant."""

    bits: int
    """Scratch, for a float."""
    start: int
    stop: int
    newest: int
    took_scalar: bool
    kept: Annotated[list[Fill], KEPT_FILLS]


class Problem(IntEnum):
    RACE = 0
    OVERLAP = 1
    UNDEFINED_SCALAR = 2
    UNDEFINED_TOTAL = 3
    UNFLUSHED = 4
    STALE = 5
    STALE_STORE = 6
    """A scalar store in a line that a copy has changed."""
    UNDER_DIRTY = 7
    """A copy beside a scalar store that is still in the cache."""
    UNDEFINED_SUM = 16
    UNDEFINED_CHOICE = 17


@struct
class Party(Struct):
    site: int
    form: int
    pipe: int
    use: int
    atomic_site: int


@struct
class Mention(Struct):
    """An instruction, and some bytes counted from the start of a buffer."""

    party: Party
    buffer_name: int
    buffer_site: int
    dtype: int
    start: int
    stop: int

    def point_at(self, core: Core, access: Access, start: int, stop: int) -> None:
        buffer = core.buffers[access.buffer]
        self.party.site, self.party.form = core.site, core.form
        self.party.pipe, self.party.use = access.pipe, access.write
        self.buffer_name, self.buffer_site, self.dtype = buffer.name, buffer.site, access.dtype
        self.start, self.stop = start - buffer.start, stop - buffer.start


class Stage(IntEnum):
    """Of junk, on its way to a result."""

    LEFT = 0
    """By an instruction, as filler or scratch."""
    READ = 1
    STORED = 2
    """To GM."""
    COMBINED = 3
    """By an atomic write, with bytes of a workspace that held nothing."""


@struct
class InheritedMask(Struct):
    """The lines that set a mask under which a later instruction wrote to a buffer."""

    buffer: int
    site: int
    counter_mode_site: int


@struct
class Origin(Struct):
    stage: int
    before: int
    """The address of the origin that it had until then, or 0."""
    core: int
    mention: Mention
    mode_site: int
    """Where the atomic mode was set, if one was."""
    mask: InheritedMask


@struct
class Note(Struct):
    """A fault within one core. `wording` puts it into words."""

    problem: int
    count: int
    mention: Mention
    other: Party
    detail: int


@struct
class Shared(Struct):
    arena: Arena
    auto_sync: bool
    filling_forms: Annotated[list[int], 2]
    tensors: Annotated[list[Shadow], MAX_TENSORS]
    results: Annotated[list[bool], MAX_TENSORS]
    blaming: Lock
    """Held while an atomic write becomes the origin of junk."""


NOTE_SIZE, ORIGIN_SIZE = ctypes.sizeof(Note), ctypes.sizeof(Origin)
VISIT_SIZE = ctypes.sizeof(Visit)


@struct
class Checker(Struct):
    """All zeros but for the first two fields when a core starts."""

    dependence: Dependence
    shared: int
    arena: Arena
    started: bool
    notes: ArenaList
    noted: Map

    # The present instruction.
    patches: ArenaList
    patch_ends: Annotated[list[int], MAX_ACCESSES + 1]
    stamps: Annotated[list[int], MAX_ACCESSES]
    spoilt: ArenaList
    recent_origin: int
    recent_source: int

    # Order within the core.
    automatic: int
    """Bit `first * 8 + second` is set for pipes that need nothing from the kernel."""
    phase: int
    search_steps: int
    ledgers: ArenaList
    ledger_of: Annotated[list[int], MAX_BUFFERS]

    # Undefined data.
    memories: Annotated[list[Shadow], 8]
    origins: Map
    last_mask: InheritedMask
    sum_origin: int
    """Of the junk in the accumulator, or 0."""
    summed: Access
    """Where that junk was read."""

    # What other cores will be held against.
    visits: ArenaList
    sealed: int
    """How many came before the last signal."""
    coalesced: int
    """How many of the rest were left by the last coalescing."""
    open_visits: Map
    partings: Annotated[list[ArenaList], PIPES]
    """Scratch for coalescing."""
    fills: Fills
    signals: int
    exchanged: int
    """That count at the last signal that was no `Message.LOOK`."""
    pipes_wait: bool
    outlooks: Annotated[list[Outlook], PIPES]
    signal: Signal
    waiting: bool
    lines: ArenaList
    line_of: Map
    cached: Annotated[list[int], MAX_TENSORS]
    """How many lines of each tensor the scalar cache holds."""

    clocks: Clocks

    def shadow(self, access: Access) -> Shadow:
        if access.memory == Memory.GM:
            return Shared.at(self.shared).tensors[access.buffer]
        return self.memories[access.memory]

    @cold
    def note(
        self, core: Core, problem: int, access: Access, start: int, stop: int, other: int
    ) -> Note:
        """Count a problem. `other` tells it from others of this line and buffer. If its count is
        now 1 it is new, and the caller fills in the rest."""
        buffer = core.buffers[access.buffer]
        key = mix(mix(mix(mix(mix(0, problem), core.site), other), buffer.name), buffer.site)
        if not self.noted.get(key):
            note = Note.at(self.notes.append(self.arena, NOTE_SIZE))
            note.problem = problem
            note.mention.point_at(core, access, start, stop)
            self.noted.put(self.arena, key, self.notes.count)
        note = Note.at(self.notes.address, self.noted.get(key) - 1)
        note.count += 1
        return note
