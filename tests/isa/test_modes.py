"""Modes that outlive a kernel, and reports that name them."""

import pytest

import aicore_emu.lang as asc
from support.faults import drain, faults, filled, floats, only, scratch

FLOAT, CAST = asc.SaturationMode.FLOAT, asc.SaturationMode.CAST
SWITCHES = {
    "float": ("910B1", lambda on: asc.set_saturation_flag(FLOAT, on)),
    "cast": ("910B1", lambda on: asc.set_saturation_flag(CAST, not on)),
    "bit 48": ("950", lambda on: asc.set_ctrl_spr(48, 48, 1 - on)),
    "bit 50": ("950", lambda on: asc.set_ctrl_spr(50, 50, on)),
    "bit 60": ("950", lambda on: asc.set_ctrl_spr(60, 60, 1 - on)),
    "bit 59": ("950", lambda on: asc.set_ctrl_spr(59, 59, on)),
    "overflow": ("310P3", lambda on: asc.set_overflow(1 - on)),
}


@pytest.mark.parametrize("name", SWITCHES)
def test_saturation_must_end_as_it_began(name):
    soc, switch = SWITCHES[name]
    only(faults(lambda: switch(True), soc=soc), "mode-left-set", at=name, severity="warning")
    assert faults(lambda: (switch(True), switch(False)), soc=soc) == []


def test_saturation_of_the_launch_is_not_the_kernels_to_undo():
    assert faults(lambda: asc.set_saturation_flag(FLOAT, True), saturate=True) == []


def test_the_310p_has_no_control_calls():
    only(faults(lambda: asc.set_saturation_flag(FLOAT, True), soc="310P3"), "not-on-chip")
    only(faults(lambda: asc.set_ctrl_spr(53, 53, 1), soc="310P3"), "not-on-chip")


@pytest.mark.parametrize(("count", "kind"), [(None, "field-range"), (100, "local-overrun")])
def test_a_report_names_counter_mode_and_the_mask(count, kind):
    def kernel(repaired):
        tile = filled(64)
        asc.set_mask_count()
        asc.set_vector_mask(count) if count else asc.reset_mask()
        if repaired:
            asc.set_mask_norm()
            asc.reset_mask()
        asc.duplicate(tile, 0, 0, 1, 1, 8, False)

    counter_mode, mask, *_ = only(faults(kernel, False), kind).details
    assert "counter mode" in counter_mode
    assert counter_mode.endswith("asc.set_mask_count()")
    assert mask.endswith("else asc.reset_mask()")
    assert faults(kernel, True) == []


def test_undefined_data_names_the_mask_that_left_it():
    def kernel(y):
        tile = scratch(asc.TPipe(), 64)
        asc.set_vector_mask(8)
        asc.duplicate(tile, 0, 0, 1, 1, 8, False)
        asc.reset_mask()
        drain()
        asc.data_copy(y, tile, 64)

    (detail,) = only(faults(kernel, floats(64)), "undefined-data").details
    assert detail.endswith("asc.set_vector_mask(8)")
