"""Outputs read as zeros wherever nothing wrote, whatever their memory held before."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.machine.lazy_zeros import LazyZeros
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.results import LaunchOptions

COUNT = 300_001


@asc.kernel
def add_ones(out, rows, gap):
    pipe, ones = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(ones, 32 * rows)
    asc.duplicate(ones.get(asc.int32), 1, 8 * rows)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.set_atomic_add(asc.int32)
    asc.data_copy_pad(out[4094:], ones.get(asc.int32), asc.DataCopyExtParams(rows, 20, 0, 4 * gap))
    asc.data_copy_pad(out[COUNT - 1 :], ones.get(asc.int32), asc.DataCopyExtParams(1, 4))
    asc.set_atomic_none()


@pytest.mark.parametrize(("rows", "gap"), [(1, 0), (200, 1000), (7, 40_955)])
def test_cores_add_to_zeros(rows, gap):
    out = LazyZeros.like(ae.GlobalMemory(dtype=asc.int32, nbytes=4 * COUNT), at_once=False)
    out.data[:] = 0xAB
    arguments, options = {"out": out, "rows": rows, "gap": gap}, LaunchOptions(threads=4)
    assert not launch(add_ones, arguments, soc=ae.soc(), block_dim=9, options=options).faults
    out.clear_rest()

    expected = np.zeros(COUNT, np.int32)
    expected[4094 + (5 + gap) * np.arange(rows)[:, None] + np.arange(5)] = expected[-1] = 9
    np.testing.assert_array_equal(out.data.view(np.int32), expected)


def test_rows_that_a_tiling_leaves_out_do_not_show_the_run_before():
    x = np.ones((960, 1024), np.float16)
    short = ae.tile("dynamic_quant", shape=x.shape).replace(block_dim=24)
    for _ in range(3):  # until the allocator hands out the same memory
        assert (ae.run("dynamic_quant", {"x": x}, checks="basic").outputs["y"] == 127).all()
    y = ae.run("dynamic_quant", {"x": x}, checks="basic", tiling=short).outputs["y"]
    assert (y[:480] == 127).all()
    assert not y[480:].any()


@asc.kernel
def copy_ones(out, length, pitch, faulty):
    """Each core copies one run. With a negative pitch, the last core's lies first."""
    core, pipe, ones = asc.get_block_idx(), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(ones, 4 * length)
    asc.duplicate(ones.get(asc.int32), 1, length)
    source = ones.get(asc.int32)[8 if core == faulty else 0 :]
    start = (asc.get_block_num() - 1 - core if pitch < 0 else core) * abs(pitch) + 100
    asc.data_copy_pad(out[start:], source, asc.DataCopyExtParams(1, 4 * length))


@pytest.mark.parametrize("fusion", ["never", "always"])
@pytest.mark.parametrize(("length", "pitch"), [(1000, 1000), (1000, -1300), (9000, 9500)])
def test_long_copies_leave_zeros_around_them(length, pitch, fusion, monkeypatch):
    monkeypatch.setenv("AICORE_EMU_FUSION", fusion)
    out = LazyZeros.like(ae.GlobalMemory(dtype=asc.int32, nbytes=4 * COUNT), at_once=False)
    out.data[:] = 0xAB
    arguments = {"out": out, "length": length, "pitch": pitch, "faulty": 4}
    options = LaunchOptions(checks="basic", threads=3)
    (fault,) = launch(copy_ones, arguments, soc=ae.soc(), block_dim=9, options=options).faults
    assert (fault.kind, fault.cores) == ("local-overrun", (4,))
    out.clear_rest()

    expected = np.zeros(COUNT, np.int32)
    expected[100 + abs(pitch) * np.delete(np.arange(9), 4)[:, None] + np.arange(length)] = 1
    np.testing.assert_array_equal(out.data.view(np.int32), expected)
