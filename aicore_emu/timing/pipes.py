"""Playing one core's tape on its pipes. Each is in order, and only flags and barriers link them."""

import numpy as np

from aicore_emu.jit.primitives import peek
from aicore_emu.machine.forms import Cost
from aicore_emu.machine.hardware import REPEAT, PipeID
from aicore_emu.timing import cross_core, memory, trace
from aicore_emu.timing.rates import Rates
from aicore_emu.timing.state import PIPES, Player, Replay, Span, Track
from aicore_emu.timing.trace import STEP_SIZE, Control

_S, _V = int(PipeID.PIPE_S), int(PipeID.PIPE_V)
_PARTIALS = 32
"""Results of one round of a library reduction that the next takes in a repeat."""


def play(replay: Replay, index: int) -> None:
    """Until the tape ends, or the core has to wait for another."""
    player, rates = replay.player(index), replay.rates
    track = Track.at(player.track)
    while player.step < track.step_count and not player.meeting:
        step = peek(track.steps + player.step * STEP_SIZE, np.int64)
        kind, pipe, calls, detail, amount = trace.unpack(step)
        if kind == Control.CROSS_WAIT:
            arrival = cross_core.take(replay, index, amount)
            if arrival < 0:
                return
            _hold(player, pipe, arrival)
        player.step += 1
        if calls & trace.AFTER_BARRIER:
            _hold(player, _V, player.drained[_V])
        issuing = (calls & trace.MOST_CALLS) * rates.call
        if (kind == Control.SET or kind == Control.WAIT) and detail & trace.BY_QUEUE:
            issuing += rates.queue_call
        player.free[_S] += issuing
        track.busy[_S] += issuing
        if kind == Control.SWEEP:
            player.sweep, player.line_operations = detail, amount
        elif kind >= Control.SET:
            _control(rates, player, kind, pipe, amount)
        elif kind != Cost.SCALAR:
            _work(replay, player, kind, pipe, detail, amount)


def _idle_at(player: Player, pipe: int) -> float:
    """When a pipe has finished all that has been issued to it."""
    return max(player.drained[pipe], max(player.free[pipe], player.free[_S]))


def _hold(player: Player, pipe: int, time: float) -> None:
    player.free[pipe] = max(player.free[pipe], time)


def _control(rates: Rates, player: Player, kind: int, pipe: int, subject: int) -> None:
    if kind == Control.BARRIER:
        if pipe == PipeID.PIPE_ALL:
            for other in range(PIPES):
                _hold(player, _S, _idle_at(player, other))
        else:
            _hold(player, pipe, player.drained[pipe])
    elif kind == Control.SET:
        player.flags[subject] = _idle_at(player, pipe)
    elif kind == Control.WAIT:
        _hold(player, pipe, player.flags[subject])
    elif kind == Control.ORDER:
        _hold(player, pipe, _idle_at(player, subject >> 3))
    elif kind == Control.CROSS_SET:
        cross_core.post(player, subject, _idle_at(player, pipe) + rates.cross_flag)
    elif kind == Control.SYNC_ALL:
        player.meeting = subject + 1
        player.transfer += 1


def _work(replay: Replay, player: Player, kind: int, pipe: int, detail: int, amount: int) -> None:
    rates, track = replay.rates, Track.at(player.track)
    start = max(player.free[pipe], player.free[_S])
    if kind == Cost.VECTOR_FUNCTION:
        held, latency = _function_cycles(rates, player, detail, amount), rates.function_drain
    else:
        held, latency = _cycles(rates, kind, pipe, detail, amount)
    left = start + held
    if (kind == Cost.TRANSFER or kind == Cost.FIXPIPE) and detail & trace.WITH_GM:
        moved, latency = memory.time_transfer(replay, player, start)
        left = max(left, moved)
    # A pipe is busy while any instruction is in it; where two overlap, the older has the time.
    start = max(start, player.drained[pipe])
    end = max(left + latency, start)
    player.free[pipe], player.drained[pipe] = left, end
    track.busy[pipe] += end - start
    if track.work_count < track.span_room:
        span = Span.at(track.spans, track.work_count)
        span.pipe, span.start, span.end = pipe, start, end
    track.work_count += 1


def _cycles(rates: Rates, kind: int, pipe: int, detail: int, amount: int) -> tuple[float, float]:
    """How long an instruction holds its pipe, and how much later its result is there."""
    if kind == Cost.TRANSFER:
        if detail & trace.WITH_GM:
            return 0.0, 0.0
        if pipe == PipeID.PIPE_V:
            return _vector_cycles(rates, Cost.UNARY + 0, 0, (amount + REPEAT - 1) // REPEAT)
        return amount * rates.local_pace[detail >> trace.DETAIL_SHIFT], rates.local_latency
    if pipe == PipeID.PIPE_V:
        return _vector_cycles(rates, kind, detail, amount)
    if kind == Cost.MMAD:
        fractal = rates.mmad_float32 if detail & trace.WIDE else 1.0
        return rates.mmad_head + amount * fractal, rates.mmad_drain
    if kind == Cost.FIXPIPE:
        return amount * rates.fixpipe_pace[detail & trace.WIDE], rates.local_latency
    return max(amount * rates.scalar_access - rates.call, 0.0), 0.0


def _function_cycles(rates: Rates, player: Player, detail: int, sweeps: int) -> float:
    plain, slow_casts = trace.unpair(detail)
    divisions, stores = trace.unpair(player.sweep)
    # Steps overlap, so the slowest of issuing, dividing and casting sets the pace.
    each = (plain + slow_casts + divisions) * rates.register_op + stores * rates.register_store
    each = max(each, max(divisions * rates.repeat[2 * Cost.DIVIDE], slow_casts * rates.slow_cast))
    if not stores:  # a reduction, in which each step waits for the accumulator
        each = max(each, rates.fold_step)
    return rates.function_start + sweeps * each + player.line_operations * rates.line_op


def _vector_cycles(rates: Rates, kind: int, detail: int, repeats: int) -> tuple[float, float]:
    conflicts, drain = detail >> trace.DETAIL_SHIFT, rates.drain[kind]
    each = max(rates.clash[conflicts & 3], float(1 << (conflicts >> 2)))
    each = max(each, rates.repeat[2 * kind + (detail & trace.NARROW)])
    held = repeats * each
    if kind == Cost.BINARY and detail & trace.PARTIAL:
        drain += rates.partial_drain
    if kind == Cost.FULL_REDUCE:
        while repeats > 1:
            repeats = (repeats + _PARTIALS - 1) // _PARTIALS
            held += drain + repeats * each
    return max(held, rates.vector_least), drain
