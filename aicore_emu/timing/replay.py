"""From a recording to the time of each core."""

import ctypes
from collections.abc import Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from aicore_emu.errors import EmulatorError
from aicore_emu.jit.byte_buffer import address_in
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import fill_bytes, peek
from aicore_emu.jit.structs import address_of
from aicore_emu.jit.words import signed
from aicore_emu.timing import cross_core, memory, pipes
from aicore_emu.timing.rates import Rates
from aicore_emu.timing.recorder import MAX_TRACE_BYTES, Recording
from aicore_emu.timing.state import PIPES, CoreClock, Replay, Span, Track
from aicore_emu.timing.trace import STEP_SIZE, TRANSFER_SIZE, Transfer

_CLOCK_SIZE = ctypes.sizeof(CoreClock)
_TRACK, _SPAN, _TILE_USE = np.dtype(Track), np.dtype(Span), np.dtype(memory.TileUse)
_MOST_TILE_BITS = 20


def replay_cores(replay: Replay) -> None:
    memory.find_hit_rates(replay)
    # Blocks beyond those that the chip runs at once follow in waves, on the same cores.
    for first in range(0, replay.track_count, replay.clock_count):
        replay.active = min(replay.clock_count, replay.track_count - first)
        for index in range(replay.active):
            _start(replay, replay.clock(index), first + index)
        memory.share_bandwidth(replay)
        for index in range(1, replay.active):
            _skip_if_same(replay.clock(index - 1), replay.clock(index))
        while _advance(replay) or cross_core.release_sync_all(replay):
            pass
        for index in range(replay.active):
            clock = replay.clock(index)
            track = Track.at(clock.track)
            track.end = clock.free[0]
            replay.stalled |= clock.step < track.step_count
            if clock.same_as_previous:
                before = Track.at(replay.clock(index - 1).track)
                track.end, track.work_count = before.end, before.work_count
                for pipe in range(PIPES):
                    track.busy[pipe] = before.busy[pipe]


def _start(replay: Replay, clock: CoreClock, number: int) -> None:
    track = Track.at(replay.tracks, number)
    if number >= replay.clock_count:
        block = number - number % replay.block_size - replay.clock_count
        for before in range(block, block + replay.block_size):
            track.start = max(track.start, Track.at(replay.tracks, before).end)
    fill_bytes(address_of(clock), 0, _CLOCK_SIZE)
    clock.track, clock.free[0] = address_of(track), track.start
    cross_core.prepare(replay, clock)
    memory.find_demand(replay, clock)


def _skip_if_same(before: CoreClock, clock: CoreClock) -> None:
    """Most cores do just what their neighbour does, at other addresses, and need no replay."""
    ours, theirs = Track.at(clock.track), Track.at(before.track)
    if (
        ours.cross_core_syncs
        or ours.span_room
        or ours.start != theirs.start
        or ours.step_count != theirs.step_count
        or ours.transfer_count != theirs.transfer_count
    ):
        return
    unlike = 0
    for offset in range(0, ours.step_count * STEP_SIZE, STEP_SIZE):
        unlike |= int(peek(ours.steps + offset, np.int64) ^ peek(theirs.steps + offset, np.int64))
    for index in range(0 if unlike else ours.transfer_count):
        one, other = Transfer.at(ours.transfers, index), Transfer.at(theirs.transfers, index)
        unlike |= one.length ^ other.length | one.runs ^ other.runs | one.traits ^ other.traits
        unlike |= one.tensor ^ other.tensor
    if not unlike:
        clock.same_as_previous, clock.step = True, ours.step_count


def _advance(replay: Replay) -> bool:
    moved = False
    for index in range(replay.active):
        before = replay.clock(index).step
        pipes.replay_core(replay, index)
        moved |= replay.clock(index).step != before
    return moved


@cache
def _native() -> Native:
    return Native(replay_cores, Replay, "the timing model's replay")


class Replayed(NamedTuple):
    """The outcome of a replay, in cycles."""

    tracks: np.ndarray
    """A `Track` for each core."""
    spans: np.ndarray
    """A `Span` for each traced step of each core, in order."""
    totals: Replay


def replay(recording: Recording, rates: Rates, warm: bool, traced: Sequence[int]) -> Replayed:
    """`traced` is empty, or says how many of each core's first steps get a span."""
    traces = recording.traces
    if not recording.complete:
        raise EmulatorError(
            f"the launch issues too much to be timed: the limit is {MAX_TRACE_BYTES >> 30} GiB of "
            "records, about 8 bytes an instruction, shared equally by the cores"
        )
    tracks = np.zeros(len(traces), _TRACK)
    given = np.array(
        [
            (
                core_trace.kind,
                address_in(core_trace.steps),
                len(core_trace.steps) // STEP_SIZE,
                address_in(core_trace.transfers),
                len(core_trace.transfers) // TRANSFER_SIZE,
                core_trace.cross_core_syncs,
                traced[index] if traced else 0,
            )
            for index, core_trace in enumerate(traces)
        ],
        np.int64,
    )
    tracks.view(np.int64).reshape(len(traces), -1)[:, : given.shape[1]] = given
    most_sets, labels = int(tracks["cross_core_syncs"].sum()), int(tracks["span_room"].sum())
    spans, set_times = np.zeros(labels, _SPAN), np.empty(most_sets)
    if labels:
        rooms = tracks["span_room"]
        tracks["spans"] = spans.ctypes.data + (rooms.cumsum() - rooms) * _SPAN.itemsize
    reads = sum([core_trace.reads for core_trace in traces])
    tiles = np.zeros(1 << min((3 * reads // 2 + 64).bit_length(), _MOST_TILE_BITS), _TILE_USE)
    block_size = len(traces) // (traces[-1].block + 1)
    clock_count = min(len(traces), recording.blocks_at_once * block_size)
    clocks = np.empty(clock_count * _CLOCK_SIZE, np.uint8)
    state = Replay(
        rates=rates,
        warm=warm,
        outputs=signed(recording.outputs),
        tensors_read=reduce(or_, [core_trace.tensors_read for core_trace in traces]),
        tracks=tracks.ctypes.data,
        track_count=len(traces),
        block_size=block_size,
        clocks=clocks.ctypes.data,
        clock_count=clock_count,
        set_times=set_times.ctypes.data,
        tiles=tiles.ctypes.data,
        tile_mask=tiles.size - 1,
    )
    if reason := _native().call(address_of(state)):
        raise RuntimeError(reason.decode())
    if state.stalled:
        raise EmulatorError(
            "the launch cannot be timed: a core waits for one that would start only later; "
            f"keep the block dim within {recording.blocks_at_once}"
        )
    return Replayed(tracks, spans, state)
