"""Replaying one core's trace on its pipes, which run in order and are linked only by syncs."""

from aicore_emu.jit.primitives import cold
from aicore_emu.machine.forms import Cost
from aicore_emu.machine.hardware import REPEAT, PipeID, setting_pipe
from aicore_emu.timing import banks, cross_core, memory, trace
from aicore_emu.timing.rates import Rates, repeat_index
from aicore_emu.timing.state import PIPES, CoreClock, Replay, Span, Track
from aicore_emu.timing.trace import STEP_SIZE, Control

_S, _V = int(PipeID.PIPE_S), int(PipeID.PIPE_V)
_PARTIALS = 32
"""Results of one round of a library reduction that the next takes in a repeat."""


def replay_core(replay: Replay, index: int) -> None:
    """Replay steps until the trace ends, or the core has to wait for another."""
    clock, rates = replay.clock(index), replay.rates
    track = Track.at(clock.track)
    while clock.step < track.step_count and not clock.at_sync_all:
        step = trace.step_at(track.steps + clock.step * STEP_SIZE)
        kind, pipe, detail, amount = step.kind, step.pipe, step.detail, step.amount
        if kind == Control.CROSS_WAIT:
            arrival = cross_core.wait_flag(replay, index, amount)
            if arrival < 0:
                return
            if clock.step < track.span_room:
                _open_span(clock, clock.step, pipe)
            _hold(clock, pipe, arrival)
            if clock.step < track.span_room:
                Span.at(track.spans, clock.step).end = _idle_at(clock, pipe)
        clock.step += 1
        if step.calls & trace.AFTER_BARRIER:
            _hold(clock, _V, clock.drained[_V])
        issuing = (step.calls & trace.MOST_CALLS) * rates.call
        if (kind == Control.SET or kind == Control.WAIT) and detail & trace.BY_QUEUE:
            issuing += rates.queue_call
        clock.free[_S] += issuing
        track.busy[_S] += issuing
        traced = clock.step <= track.span_room
        if traced:
            Span.at(track.spans, clock.step - 1).issuing = issuing
        if kind == Control.FUNCTION_WORK:
            clock.function_detail, clock.line_operations = detail, amount
        elif kind >= Control.SET:
            if traced:
                _trace_sync(rates, clock, kind, pipe, amount)
            else:
                _replay_sync(rates, clock, kind, pipe, amount)
        elif kind != Cost.SCALAR:
            _replay_work(replay, clock, kind, pipe, detail, amount)


def _idle_at(clock: CoreClock, pipe: int) -> float:
    """When a pipe has finished all that has been issued to it."""
    return max(clock.drained[pipe], max(clock.free[pipe], clock.free[_S]))


def _hold(clock: CoreClock, pipe: int, time: float) -> None:
    """Keep a pipe from starting anything before that time."""
    clock.free[pipe] = max(clock.free[pipe], time)


@cold
def _open_span(clock: CoreClock, step: int, pipe: int) -> Span:
    span = Span.at(Track.at(clock.track).spans, step)
    span.pipe, span.start = pipe, _idle_at(clock, pipe)
    return span


@cold
def _trace_sync(rates: Rates, clock: CoreClock, kind: int, pipe: int, subject: int) -> None:
    """Its span is the time for which it keeps a pipe idle."""
    if kind != Control.CROSS_WAIT:  # which has its span already
        span = _open_span(clock, clock.step - 1, _S if pipe == PipeID.PIPE_ALL else pipe)
        _replay_sync(rates, clock, kind, pipe, subject)
        span.end = _idle_at(clock, span.pipe)


def _replay_sync(rates: Rates, clock: CoreClock, kind: int, pipe: int, subject: int) -> None:
    if kind == Control.BARRIER:
        if pipe == PipeID.PIPE_ALL:
            for other in range(PIPES):
                _hold(clock, _S, _idle_at(clock, other))
        else:
            _hold(clock, pipe, clock.drained[pipe])
    elif kind == Control.SET:
        clock.flags[subject] = _idle_at(clock, pipe)
    elif kind == Control.WAIT:
        _hold(clock, pipe, clock.flags[subject])
    elif kind == Control.ORDER:
        _hold(clock, pipe, _idle_at(clock, setting_pipe(subject)))
    elif kind == Control.CROSS_SET:
        cross_core.set_flag(clock, subject, _idle_at(clock, pipe) + rates.cross_flag)
    elif kind == Control.SYNC_ALL:
        clock.at_sync_all = subject + 1
        clock.transfer += 1


def _replay_work(
    replay: Replay, clock: CoreClock, kind: int, pipe: int, detail: int, amount: int
) -> None:
    rates, track = replay.rates, Track.at(clock.track)
    start = max(clock.free[pipe], clock.free[_S])
    if kind == Cost.VECTOR_FUNCTION:
        held, latency = _function_cycles(rates, clock, detail, amount), rates.function_drain
    else:
        held, latency = _cycles(rates, kind, pipe, detail, amount)
    left = start + held
    if (kind == Cost.TRANSFER or kind == Cost.FIXPIPE) and detail & trace.WITH_GM:
        moved, latency = memory.time_transfer(replay, clock, start)
        left = max(left, moved)
    # A pipe is busy while any instruction is in it; where two overlap, the older has the time.
    start = max(start, clock.drained[pipe])
    end = max(left + latency, start)
    clock.free[pipe], clock.drained[pipe] = left, end
    track.busy[pipe] += end - start
    if clock.step <= track.span_room:
        span = Span.at(track.spans, clock.step - 1)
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


def _function_cycles(rates: Rates, clock: CoreClock, detail: int, repeats: int) -> float:
    plain, slow_casts = trace.unpair(detail)
    divisions, stores = trace.unpair(clock.function_detail)
    # Steps overlap, so the slowest of issuing, dividing and casting sets the pace.
    each = (plain + slow_casts + divisions) * rates.register_op + stores * rates.register_store
    each = max(
        each,
        max(divisions * rates.repeat[repeat_index(Cost.DIVIDE, 0)], slow_casts * rates.slow_cast),
    )
    if not stores:  # a reduction, in which each step waits for the accumulator
        each = max(each, rates.fold_step)
    return rates.function_start + repeats * each + clock.line_operations * rates.line_op


def _vector_cycles(rates: Rates, kind: int, detail: int, repeats: int) -> tuple[float, float]:
    conflicts, drain = detail >> trace.DETAIL_SHIFT, rates.drain[kind]
    each = max(rates.bank_conflict[banks.kind_of(conflicts)], float(banks.crowding_of(conflicts)))
    each = max(each, rates.repeat[repeat_index(kind, detail & trace.NARROW)])
    held = repeats * each
    if kind == Cost.BINARY and detail & trace.PARTIAL:
        drain += rates.partial_drain
    if kind == Cost.FULL_REDUCE:
        while repeats > 1:
            repeats = (repeats + _PARTIALS - 1) // _PARTIALS
            held += drain + repeats * each
    return max(held, rates.vector_least), drain
