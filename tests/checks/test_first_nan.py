import numpy as np

import aicore_emu.lang as asc
from support.faults import drain, faults, floats, memory, only, scratch


def normalise(y, x):
    tile = scratch(asc.TPipe(), 256)
    halves = tile[128:].reinterpret_cast(asc.float16)
    asc.data_copy(tile, x, 64)
    drain()
    asc.cast(halves, tile, asc.RoundMode.CAST_RINT, 128)  # half of these lanes were never written
    drain()
    asc.cast(tile, halves, asc.RoundMode.CAST_NONE, 128)
    drain()
    asc.div(tile, tile, tile, 128)
    drain()
    asc.muls(tile, tile, 2, 64)
    drain()
    asc.data_copy(y, tile, 64)


def traced(x):
    return faults(normalise, memory("output", 64), x, trace_nan=True)


def test_the_nans_of_fresh_memory_do_not_count():
    assert traced(floats(64) + 1) == []


def test_the_instruction_that_makes_the_first_nan_is_named():
    fault = only(traced(floats(64) - 5), "first-nan", at="asc.div", severity="warning")
    assert fault.byte_range == (20, 24)
    assert faults(normalise, memory("output", 64), floats(64) - 5) == []


def test_a_nan_in_an_input_is_named_as_such():
    found = traced(np.where(floats(64) == 9, np.nan, floats(64)))
    assert "comes from x" in only(found, "first-nan", "(tile, x", severity="warning").message
