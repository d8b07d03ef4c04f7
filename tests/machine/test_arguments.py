"""Arrays of any layout, and arguments that share memory."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import TilingData, int64
from support.faults import drain, faults, floats, memory, only, scratch


def double(y, x):
    tile = scratch(asc.TPipe(), 64)
    asc.data_copy(tile, x, 64)
    drain()
    asc.muls(tile, tile, 2, 64)
    drain()
    asc.data_copy(y, tile, 64)


def given(data, role):
    return ae.GlobalMemory(dtype=asc.float32, nbytes=data.nbytes, data=data, role=role)


LAYOUTS = {
    "plain": lambda: floats(64),
    "transposed": lambda: floats(64).reshape(8, 8).T,
    "reversed": lambda: floats(64)[::-1],
    "strided": lambda: floats(128)[::2],
    "big-endian": lambda: floats(64).astype(">f4"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("roles", [None, ("output", "input")])
@pytest.mark.parametrize("in_place", [False, True])
def test_any_layout_gives_the_same_values(layout, roles, in_place):
    x = LAYOUTS[layout]()
    y, expected = x if in_place else LAYOUTS[layout](), 2 * x
    assert faults(double, *(map(given, (y, x), roles) if roles else (y, x))) == []
    assert np.array_equal(y, expected)


def test_a_torch_tensor_in_place():
    x = pytest.importorskip("torch").ones(8, 8).T
    assert faults(double, x, x) == []
    assert (x == 2).all()


def test_interleaved_arrays_share_nothing():
    both = floats(128)
    assert faults(double, both[::2], both[1::2]) == []
    assert np.array_equal(both[::2], 2 * floats(128)[1::2])


def test_one_memory_in_two_layouts_is_refused():
    x = floats(64).reshape(8, 8)
    with pytest.raises(ae.EmulatorError, match="y and x share memory in different layouts"):
        faults(double, x.T, x)


def test_an_array_that_repeats_its_elements_is_read_only():
    repeated = np.lib.stride_tricks.as_strided(floats(8), (8, 8), (0, 4))
    only(faults(double, repeated, floats(64)), "read-only")


def test_cores_race_through_two_arguments():
    def shift(y, x):
        start = 64 * asc.get_block_idx()
        double(y[start:], x[start:])

    both = floats(256)
    assert only(faults(shift, both[64:192], both[:128], blocks=2), "core-race").buffer == "x/y"
    assert faults(shift, both[128:], both[:128], blocks=2) == []


def test_pipes_race_through_two_arguments():
    def kernel(y, x):
        tile = scratch(asc.TPipe(), 16)
        asc.duplicate(tile, 1, 8)
        drain()
        asc.data_copy(y, tile, 8)
        asc.data_copy(tile[8:], x[8:], 8)

    both = floats(16)
    only(faults(kernel, both[8:], both), "race", at="x[8:]", see="data_copy(y")


def test_arguments_that_share_memory_keep_their_own_bounds_and_roles():
    both = floats(128)
    overrun = only(faults(double, both[8:64], both), "gm-overrun")
    assert (overrun.buffer, overrun.byte_range) == ("y", (0, 256))
    assert only(faults(double, given(both, "input"), both), "read-only").buffer == "y"


def test_an_output_that_shares_memory_starts_undefined_and_must_be_written():
    both = floats(160)
    found = faults(double, given(both[32:], "output"), given(both[:64], "input"))
    unwritten = only(found, "output-unwritten")
    assert (unwritten.buffer, unwritten.byte_range) == ("y", (256, 512))

    def reads_its_output(y, x):
        double(y, y)

    found = faults(reads_its_output, given(both[32:96], "output"), given(both[:64], "input"))
    assert only(found, "undefined-data").byte_range == (256, 384)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"role": "out"}, "input, output, inout, workspace"),
        ({"role": "Output"}, "input, output, inout, workspace"),
        ({"dtype": np.float64}, "no dtype float64"),
        ({"data": np.zeros(8)}, "data is float64"),
        ({"data": np.zeros(8, np.int32)}, "data is int32"),
        ({"data": [1.0]}, "NumPy array"),
        ({"shape": 8}, "shape must be"),
    ],
)
def test_a_tensor_that_makes_no_sense_is_refused(changes, message):
    with pytest.raises(ae.EmulatorError, match=message):
        ae.GlobalMemory(**{"dtype": np.float32, "nbytes": 32, "data": floats(8), **changes})


class Empty(TilingData):
    unused: int64


@pytest.mark.parametrize(("role", "severity"), [("inout", "warning"), ("output", "error")])
def test_a_key_without_a_branch_is_reported(role, severity):
    def kernel(y, tiling):
        if asc.get_tiling_key() == 0:
            y.set_value(0, 1)

    def launch(key):
        tiling = ae.Tiling(Empty(), block_dim=1, tiling_key=key)
        try:
            return ae.launch(
                asc.kernel(kernel), [memory(role, 1), tiling], python=True, checks="basic"
            )
        except ae.KernelFault as error:
            return error

    assert not launch(0).faults
    assert "key 144" in only(launch(144).faults, "no-work", severity=severity).message


@pytest.mark.parametrize(("mode", "cores", "warned"), [(0, 4, True), (1, 4, False), (0, 1, False)])
def test_sync_all_is_held_to_the_schedule_mode(mode, cores, warned):
    @asc.kernel
    def kernel(tiling):
        asc.sync_all()

    tiling = ae.Tiling(Empty(), block_dim=cores, schedule_mode=mode)
    found = ae.launch(kernel, [tiling], python=True).faults
    assert [(f.kind, f.site.text) for f in found] == [("schedule-mode", "asc.sync_all()")] * warned
