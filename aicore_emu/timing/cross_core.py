"""Where one core's time depends on another's: cross-core flags and `sync_all`."""

import numpy as np

from aicore_emu.jit.primitives import peek, poke
from aicore_emu.machine.hardware import CoreKind
from aicore_emu.machine.state import CROSS_IDS, CROSS_MODES, KERNEL_IDS
from aicore_emu.timing import memory, trace
from aicore_emu.timing.state import SUBJECTS, CoreClock, Replay, Span, Track
from aicore_emu.timing.trace import STEP_SIZE, Control

TIME_SIZE = 8


def prepare(replay: Replay, clock: CoreClock) -> None:
    """Make room for the times of a core's sets."""
    track = Track.at(clock.track)
    for index in range(track.step_count if track.cross_core_syncs else 0):
        step = trace.step_at(track.steps + index * STEP_SIZE)
        if step.kind == Control.CROSS_SET:
            clock.set_totals[step.amount] += 1
    for subject in range(1, SUBJECTS):
        clock.set_starts[subject] = clock.set_starts[subject - 1] + clock.set_totals[subject - 1]
    clock.set_times = replay.set_times
    replay.set_times += track.cross_core_syncs * TIME_SIZE


def _slot(clock: CoreClock, subject: int, number: int) -> int:
    return clock.set_times + (clock.set_starts[subject] + number) * TIME_SIZE


def set_flag(clock: CoreClock, subject: int, time: float) -> None:
    poke(_slot(clock, subject, clock.sets_made[subject]), np.float64, time)
    clock.sets_made[subject] += 1


def wait_flag(replay: Replay, index: int, flag: int) -> float:
    """When the core's next wait on this id ends. Negative until the sets have been replayed."""
    waiter = replay.clock(index)
    for mode in range(CROSS_MODES):
        subject = mode * CROSS_IDS + flag
        arrival = _arrival(replay, index, mode, subject, waiter.sets_taken[subject])
        if arrival >= 0:
            waiter.sets_taken[subject] += 1
            return arrival
    return -1.0


def _arrival(replay: Replay, index: int, mode: int, subject: int, number: int) -> float:
    """Mode 0 joins all cores of a kind, 1 those of one block, 2 the two kinds of one block."""
    kind, arrival = Track.at(replay.clock(index).track).kind, -1.0
    first = index - index % replay.block_size if mode else 0
    for other in range(first, first + replay.block_size if mode else replay.active):
        sender = replay.clock(other)
        owner = subject % CROSS_IDS - KERNEL_IDS  # of a flag that only one vector core has
        left_out = owner >= 0 and other != first and other != first + 1 + owner
        if (Track.at(sender.track).kind == kind) != (mode == 2) and not left_out:
            if sender.sets_made[subject] <= number:
                return -1.0
            arrival = max(arrival, peek(_slot(sender, subject, number), np.float64))
    return arrival


def release_sync_all(replay: Replay) -> bool:
    """Let the cores at a `sync_all` go on, once all its participants have arrived."""
    for with_cube in range(2):
        arrival, complete = -1.0, True
        for index in range(replay.active):
            clock = replay.clock(index)
            if with_cube or Track.at(clock.track).kind != CoreKind.CUBE:
                complete &= clock.at_sync_all == with_cube + 1
                arrival = max(arrival, clock.free[0])
        if complete and arrival >= 0:
            for index in range(replay.active):
                clock = replay.clock(index)
                if clock.at_sync_all == with_cube + 1:
                    clock.at_sync_all, clock.free[0] = 0, arrival + replay.rates.sync_all
                    track = Track.at(clock.track)
                    if clock.step <= track.span_room:
                        Span.at(track.spans, clock.step - 1).end = clock.free[0]
                    memory.find_demand(replay, clock)
            memory.share_bandwidth(replay)
            return True
    return False
