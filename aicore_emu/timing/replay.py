"""From a recording to the time of each core."""

import ctypes
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from aicore_emu.errors import EmulatorError
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import fill_bytes, peek
from aicore_emu.jit.structs import address_of
from aicore_emu.jit.words import signed
from aicore_emu.machine.state import MAX_TENSORS
from aicore_emu.timing import cross_core, memory, pipes
from aicore_emu.timing.rates import Rates
from aicore_emu.timing.recorder import MAX_TAPE_BYTES, Recording
from aicore_emu.timing.state import PIPES, Player, Replay, Span, Track
from aicore_emu.timing.trace import STEP_SIZE, Label, Transfer

_PLAYER_SIZE = ctypes.sizeof(Player)
_TRANSFER_SIZE, _LABEL_SIZE = ctypes.sizeof(Transfer), ctypes.sizeof(Label)
_TRACK, _SPAN, _LINE = np.dtype(Track), np.dtype(Span), np.dtype(memory.Line)
_MOST_LINE_BITS = 20


def _replay(replay: Replay) -> None:
    memory.find_hit_rates(replay)
    # Blocks beyond those that the chip runs at once follow in waves, each on its forerunner's core.
    for first in range(0, replay.track_count, replay.player_count):
        replay.active = min(replay.player_count, replay.track_count - first)
        for index in range(replay.active):
            _start(replay, replay.player(index), first + index)
        memory.share_bandwidth(replay)
        for index in range(1, replay.active):
            _skip_if_twin(replay.player(index - 1), replay.player(index))
        while _advance(replay) or cross_core.release_meeting(replay):
            pass
        for index in range(replay.active):
            player = replay.player(index)
            track = Track.at(player.track)
            track.end = player.free[0]
            replay.stalled |= player.step < track.step_count
            if player.is_twin:
                before = Track.at(replay.player(index - 1).track)
                track.end, track.work_count = before.end, before.work_count
                for pipe in range(PIPES):
                    track.busy[pipe] = before.busy[pipe]


def _start(replay: Replay, player: Player, number: int) -> None:
    track = Track.at(replay.tracks, number)
    if number >= replay.player_count:
        block = number - number % replay.block_size - replay.player_count
        for before in range(block, block + replay.block_size):
            track.start = max(track.start, Track.at(replay.tracks, before).end)
    fill_bytes(address_of(player), 0, _PLAYER_SIZE)
    player.track, player.free[0] = address_of(track), track.start
    cross_core.prepare(replay, player)
    memory.find_demand(replay, player)


def _skip_if_twin(before: Player, player: Player) -> None:
    """Most cores do just what their neighbour does, at other addresses, and need no replay."""
    ours, theirs = Track.at(player.track), Track.at(before.track)
    if (
        ours.crossings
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
        unlike |= (one.place ^ other.place) % MAX_TENSORS
    if not unlike:
        player.is_twin, player.step = True, ours.step_count


def _advance(replay: Replay) -> bool:
    moved = False
    for index in range(replay.active):
        before = replay.player(index).step
        pipes.play(replay, index)
        moved |= replay.player(index).step != before
    return moved


@cache
def _native() -> Native:
    return Native(_replay, Replay, "the clock's replay")


class Played(NamedTuple):
    tracks: np.ndarray
    """A `Track` for each core."""
    spans: np.ndarray
    """If traced, a `Span` for each label of each tape, in order."""
    totals: Replay


def replay(recording: Recording, rates: Rates, warm: bool, traced: bool) -> Played:
    tapes = recording.tapes
    if not recording.complete:
        raise EmulatorError(
            f"the launch issues too much to be timed: the limit is {MAX_TAPE_BYTES >> 30} GiB of "
            "records, about 8 bytes an instruction, shared equally by the cores"
        )
    tracks = np.zeros(len(tapes), _TRACK)
    given = np.array(
        [
            (
                tape.kind,
                _address(tape.steps),
                len(tape.steps) // STEP_SIZE,
                _address(tape.transfers),
                len(tape.transfers) // _TRANSFER_SIZE,
                tape.crossings,
                len(tape.labels) // _LABEL_SIZE if traced else 0,
            )
            for tape in tapes
        ],
        np.int64,
    )
    tracks.view(np.int64).reshape(len(tapes), -1)[:, : given.shape[1]] = given
    most_sets, labels = given[:, -2:].sum(axis=0).tolist()
    spans, set_times = np.zeros(labels, _SPAN), np.empty(most_sets)
    if labels:
        rooms = tracks["span_room"]
        tracks["spans"] = spans.ctypes.data + (rooms.cumsum() - rooms) * _SPAN.itemsize
    reads = sum([tape.reads for tape in tapes])
    lines = np.zeros(1 << min((3 * reads // 2 + 64).bit_length(), _MOST_LINE_BITS), _LINE)
    block_size = len(tapes) // (tapes[-1].block + 1)
    player_count = min(len(tapes), recording.blocks_at_once * block_size)
    players = np.empty(player_count * _PLAYER_SIZE, np.uint8)
    state = Replay(
        rates=rates,
        warm=warm,
        outputs=signed(recording.outputs),
        tensors_read=reduce(or_, [tape.tensors_read for tape in tapes]),
        tracks=tracks.ctypes.data,
        track_count=len(tapes),
        block_size=block_size,
        players=players.ctypes.data,
        player_count=player_count,
        set_times=set_times.ctypes.data,
        lines=lines.ctypes.data,
        line_mask=lines.size - 1,
    )
    if reason := _native().call(address_of(state)):
        raise RuntimeError(reason.decode())
    if state.stalled:
        raise EmulatorError(
            "the launch cannot be timed: a core waits for one that would start only later; "
            f"keep the block dim within {recording.blocks_at_once}"
        )
    return Played(tracks, spans, state)


_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(
    ("PyBytes_AsString", ctypes.pythonapi)
)
