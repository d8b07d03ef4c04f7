"""The synchronisation that no queue brings with it."""

import aicore_emu.lang as asc


@asc.routine
def barrier() -> None:
    """Vector instructions overlap, so one that needs the result of another waits here."""
    asc.pipe_barrier(asc.PipeID.PIPE_V)


@asc.routine
def hand_over(event: asc.HardEvent) -> None:
    """The event's second pipe waits for all that the first has been given so far."""
    event_id = asc.fetch_event_id(event)
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


@asc.routine
def read_result(result: asc.LocalTensor) -> float:
    """Wait for the vector unit, and read the first element of its result on the scalar unit."""
    hand_over(asc.HardEvent.V_S)
    value = result.get_value(0, steers=False)
    hand_over(asc.HardEvent.S_V)
    return value
