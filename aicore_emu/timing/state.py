"""What a replay holds: for each core, for each GM tensor, and for the launch."""

from typing import Annotated

from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.hardware import FLAG_COUNT
from aicore_emu.machine.state import CROSS_IDS, CROSS_MODES, MAX_TENSORS
from aicore_emu.timing.rates import Rates

PIPES = 7
SUBJECTS = CROSS_MODES * CROSS_IDS


@struct
class Track(Struct):
    """One core's trace, and what came of it. Every field has 8 bytes, so NumPy can fill a row."""

    kind: int
    steps: int
    step_count: int
    transfers: int
    transfer_count: int
    cross_core_syncs: int
    """Its cross-core sets and waits, and its `sync_all`s."""
    span_room: int

    spans: int
    """Where the `Span`s of its first `span_room` steps go."""
    work_count: int
    start: float
    end: float
    busy: Annotated[list[float], PIPES]


@struct
class Span(Struct):
    """When one step occupied its pipe, or held it up."""

    pipe: int
    start: float
    end: float
    issuing: float
    """What the scalar unit took to issue it, and the calls since the last step."""


@struct
class CoreClock(Struct):
    """A physical core, replaying one track. Times are cycles from the start of the first core."""

    track: int
    step: int
    transfer: int
    same_as_previous: bool
    """Its times are those of the core before it."""
    at_sync_all: int
    """1 more than the subject of the SYNC_ALL at which it waits, or 0."""
    free: Annotated[list[float], PIPES]
    """When each pipe can start its next instruction."""
    drained: Annotated[list[float], PIPES]
    """When all that each pipe has started will have finished."""
    flags: Annotated[list[float], FLAG_COUNT]
    """When each flag was last set."""
    function_detail: int
    line_operations: int
    """With `function_detail`, what the last `Control.FUNCTION_WORK` step held."""

    demand: float
    """Cycles of the whole chip's bandwidth that it needs before its next `sync_all`."""
    slowdown: float
    """The factor by which sharing the bandwidth with other cores lengthens that demand."""
    served: float
    """The earliest that its transfers so far can have ended, at its share of the bandwidth."""

    set_times: int
    """The times of its cross-core sets, by subject: `set_totals` of them from `set_starts`."""
    set_starts: Annotated[list[int], SUBJECTS]
    set_totals: Annotated[list[int], SUBJECTS]
    sets_made: Annotated[list[int], SUBJECTS]
    sets_taken: Annotated[list[int], SUBJECTS]


@struct
class Traffic(Struct):
    """Bytes of one GM tensor. Once all are counted, the last two become shares of `read`."""

    read: float
    written: float
    bypassed: float
    missed: float
    contested: float
    """Read past L2 while another core read the same address."""


@struct
class Replay(Struct):
    """The input, the working state and the totals of one replay."""

    rates: Rates
    warm: bool
    outputs: int
    tensors_read: int
    """With `outputs`, a bit for each GM tensor."""
    tracks: int
    track_count: int
    block_size: int
    """Cores in a block."""
    clocks: int
    clock_count: int
    active: int
    """How many cores run in the present wave of blocks."""
    set_times: int
    tiles: int
    """The address of a hash table of `memory.TileUse`."""
    tile_mask: int

    traffic: Annotated[list[Traffic], MAX_TENSORS]
    stalled: bool
    evicted: float
    """The share of written bytes that reach memory before the launch ends."""
    bytes_read: float
    bytes_written: float
    memory_bytes: float

    def clock(self, index: int) -> CoreClock:
        return CoreClock.at(self.clocks, index)
