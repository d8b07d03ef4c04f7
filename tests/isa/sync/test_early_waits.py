"""A wait_flag holds only its own pipe, so its set_flag may come later in the program."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from support.faults import drain, faults, floats, only, order, scratch

Event = asc.HardEvent


def backwards(y, x):
    tile = scratch(asc.TPipe(), 64)
    for start in (0, 64):
        asc.wait_flag(Event.V_MTE3)
        asc.data_copy(y[start:], tile, 64)
        asc.wait_flag(Event.MTE2_V)
        asc.set_vector_mask(32)
        asc.muls(tile, tile, 2, 0, 1, asc.UnaryRepeatParams(), False)
        asc.reset_mask()
        asc.set_flag(Event.V_MTE3)
        asc.data_copy(tile, x[start:], 64)
        asc.set_flag(Event.MTE2_V)
        order(Event.MTE3_MTE2)


@pytest.mark.parametrize("python", [True, False])
def test_stalled_pipes_run_after_the_set_with_the_modes_that_they_were_issued_under(python):
    y, x = np.zeros(128, np.float32), floats(128)
    launched = ae.launch(asc.kernel(backwards), [y, x], block_dim=1, python=python, clock=True)
    assert not launched.faults
    assert np.array_equal(y, np.where(np.arange(128) % 64 < 32, 2 * x, x))
    assert launched.profile.us > 0


def test_what_follows_the_set_is_not_covered_by_it():
    def kernel(x):
        tile = scratch(asc.TPipe(), 64)
        asc.wait_flag(Event.MTE2_V)
        asc.duplicate(tile, 1, 64)
        asc.set_flag(Event.MTE2_V)
        asc.data_copy(tile, x, 64)

    only(faults(kernel, floats(64)), "race", at="data_copy", see="duplicate")


BLOCKERS = {
    "a barrier on all pipes": lambda tile: drain(),
    "a wait of the scalar pipe": lambda tile: order(Event.V_S),
    "a wait of the setting pipe": lambda tile: order(Event.V_MTE2),
    "a scalar read of the result": lambda tile: tile.get_value(0),
    "a full queue": lambda tile: [asc.duplicate(tile, 1, 8) for _ in range(1100)],
}


@pytest.mark.parametrize("blocker", BLOCKERS)
def test_a_set_that_cannot_be_reached_is_a_deadlock(blocker):
    def kernel():
        tile = scratch(asc.TPipe(), 64)
        asc.wait_flag(Event.MTE2_V)
        asc.duplicate(tile, 1, 64)
        BLOCKERS[blocker](tile)
        asc.set_flag(Event.MTE2_V)

    only(faults(kernel), "deadlock", at="asc.wait_flag(Event.MTE2_V)")


def test_the_scalar_pipe_cannot_wait_for_a_later_set():
    def kernel():
        asc.wait_flag(Event.V_S)
        asc.set_flag(Event.V_S)

    only(faults(kernel), "deadlock", at="wait_flag")


@pytest.mark.parametrize(("event_id", "auto_sync", "warned"), [(5, 1, 0), (7, 0, 0), (7, 1, 1)])
def test_the_last_two_ids_are_the_systems(event_id, auto_sync, warned):
    def kernel():
        asc.set_flag(Event.S_V, event_id)
        asc.wait_flag(Event.S_V, event_id)

    found = faults(kernel, auto_sync=bool(auto_sync))
    assert [fault.kind for fault in found] == ["reserved-id"] * warned


@pytest.mark.parametrize("event", ["FIX_S", "M_S", "FIX_MTE3", "FIX_FIX"])
def test_the_events_of_a_cube_core(event):
    assert faults(lambda: order(Event[event]), cores="cube") == []
    only(faults(lambda: order(Event[event])), "not-on-chip")
