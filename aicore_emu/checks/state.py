"""What the checker holds: for a launch, and for each of its cores."""

from enum import IntEnum
from typing import Annotated

from aicore_emu.checks.accesses import PastAccess
from aicore_emu.checks.arena import Arena, ArenaList, Lock, Map, mix
from aicore_emu.checks.clocks import PIPES, Clock, Clocks
from aicore_emu.checks.findings import FINDING_SIZE, CheckerFinding, InheritedMask
from aicore_emu.checks.footprints import RANGE_SIZE, append_ranges, is_one_run
from aicore_emu.checks.shadow import Shadow
from aicore_emu.checks.strided_ranges import contiguous
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.propagation import Dependence
from aicore_emu.machine.state import (
    COMPARE_MASK_BITS,
    MAX_ACCESSES,
    MAX_BUFFERS,
    MAX_TENSORS,
    Access,
    Core,
)


class SignalKind(IntEnum):
    """Why a core hands its `Signal` to the host."""

    SET = 0
    WAIT = 1
    PIPE_VIEW = 2
    """A pipe needs a view of its own."""
    POST = 3
    """A small write to GM, which another core may be polling for."""
    POLL = 4


@struct
class Signal(Struct):
    """A `sync_all`, a set of or a wait for a cross-core flag, or a write or a poll of a word."""

    kind: int
    subject: int
    """As in `Sync`, or a tensor."""
    pipe: int
    gm_bytes: PastAccess
    """What a POST writes or a POLL reads."""
    finished: Clock


@struct
class PipeView(Struct):
    """What one pipe knows to have finished on other cores, where waits block single pipes."""

    signals: int
    next_waits: Clock
    """For each pipe, the stamp of its first wait that this one does not come after, or 0."""


DEFINED_RUNS = 16


@struct
class DefinedRuns(Struct):
    """Runs of UB that are known to be defined."""

    starts: Annotated[list[int], DEFINED_RUNS]
    stops: Annotated[list[int], DEFINED_RUNS]


KEPT_FILLS = 8
FILLING_FORMS = 4


@struct
class Fill(Struct):
    """A range of UB that holds one constant."""

    start: int
    stop: int
    fill: int
    element_size: int


@struct
class Fills(Struct):
    """The ranges of UB most recently filled with a constant. `start` and `stop` bound them all."""

    bits: int
    """Scratch for the bits of a float. It must be the first field."""
    start: int
    stop: int
    newest: int
    took_scalar: bool
    """Whether the core has read any data into a scalar."""
    hangs_on_address: bool
    """Whether the fill of some write to GM has depended on the address written."""
    kept: Annotated[list[Fill], KEPT_FILLS]


KEPT_NDDMA_READS = 32


@struct
class NdDmaRead(Struct):
    tensor: int
    view: int
    read: PastAccess
    changed: PastAccess
    """Some of those bytes that the core has since written, if its stop is not 0."""


@struct
class NdDmaCache(Struct):
    dropped: int
    """The core's view at its last NdDmaDci."""
    count: int
    """Of the reads since, in tensors that can be written."""
    reads: Annotated[list[NdDmaRead], KEPT_NDDMA_READS]


@struct
class Shared(Struct):
    """The checker's state that all the cores of a launch share."""

    arena: Arena
    auto_sync: bool
    filling_forms: Annotated[list[int], FILLING_FORMS]
    """The forms of `duplicate`."""
    tensors: Annotated[list[Shadow], MAX_TENSORS]
    is_result: Annotated[list[bool], MAX_TENSORS]
    origin_lock: Lock
    """Held while an atomic write becomes the origin of undefined data."""


@struct
class Checker(Struct):
    """The checker's state for one core. It starts as zeros, but for the first two fields."""

    dependence: Dependence
    shared: int
    arena: Arena
    started: bool
    findings: ArenaList
    finding_numbers: Map
    """From the key of a finding to its place in `findings`, counted from 1."""

    # The present instruction.
    ranges: ArenaList
    range_ends: Annotated[list[int], MAX_ACCESSES + 1]
    stamps: Annotated[list[int], MAX_ACCESSES]
    pending_marks: ArenaList
    recent_origin: int
    recent_source: int
    overlapped: bool
    """Whether its operands overlap as they must not."""

    # Order within the core.
    automatic_events: int
    """A bit for each event that the chip or the compiler supplies without the kernel's help."""
    phase: int
    search_steps: int
    histories: ArenaList
    history_of: Annotated[list[int], MAX_BUFFERS]

    # Undefined data.
    memories: Annotated[list[Shadow], len(Memory)]
    defined_runs: DefinedRuns
    origins: Map
    last_mask: InheritedMask
    sum_origin: int
    """The origin of the undefined data in the accumulator, or 0."""
    summed: Access
    """Where that data was read."""
    compare_mask_origins: Annotated[list[int], COMPARE_MASK_BITS]
    """For each bit of the compare mask, the origin of its undefined data, or 0."""
    compare_mask_tainted: bool

    # Order between cores, and the scalar cache.
    gm_accesses: ArenaList
    sealed: int
    """How many of those came before the last signal."""
    coalesced: int
    """How many of the rest were left by the last coalescing."""
    open_accesses: Map
    boundaries: Annotated[list[ArenaList], PIPES]
    """Scratch for coalescing: for each pipe, the stamps that some vector clock holds."""
    fills: Fills
    signals: int
    exchanged: int
    """The value of `signals` after the last signal other than a `SignalKind.PIPE_VIEW`."""
    pipes_wait: bool
    """Whether a cross-core wait has blocked one pipe, and not the whole core."""
    pipe_views: Annotated[list[PipeView], PIPES]
    signal: Signal
    waiting: bool
    lines: ArenaList
    line_of: Map
    cached: Annotated[list[int], MAX_TENSORS]
    """How many lines of each tensor the scalar cache holds."""
    nddma: NdDmaCache

    clocks: Clocks

    @cold
    def list_ranges(self, core: Core) -> None:
        """Fill `ranges` and `range_ends` for the present instruction."""
        ranges = self.ranges
        ranges.count = 0
        for index in range(core.access_count):
            access = core.accesses[index]
            if is_one_run(access):
                whole = contiguous(access.address, access.address + access.extent)
                words.write(ranges.append(self.arena, RANGE_SIZE), whole)
            else:
                append_ranges(access, core.iteration, ranges, self.arena)
            self.range_ends[index + 1] = ranges.count

    def shadow(self, access: Access) -> Shadow:
        if access.memory == Memory.GM:
            return Shared.at(self.shared).tensors[access.buffer]
        return self.memories[access.memory]

    @cold
    def report(
        self, core: Core, problem: int, access: Access, start: int, stop: int, other: int
    ) -> CheckerFinding:
        """Count one occurrence of a problem. `other` tells it from other findings of this line and
        buffer. If the count is now 1, the finding is new and the caller fills in the rest."""
        buffer = core.buffers[access.buffer]
        key = mix(mix(mix(mix(mix(0, problem), core.site), other), buffer.name), buffer.site)
        if not self.finding_numbers.get(key):
            finding = CheckerFinding.at(self.findings.append(self.arena, FINDING_SIZE))
            finding.problem = problem
            finding.location.point_at(core, access, start, stop)
            self.finding_numbers.put(self.arena, key, self.findings.count)
        finding = CheckerFinding.at(self.findings.address, self.finding_numbers.get(key) - 1)
        finding.count += 1
        return finding
