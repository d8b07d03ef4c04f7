import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.results import LaunchOptions
from support.faults import drain, faults, floats, memory, only, scratch


@asc.kernel
def scatter(starts, out):
    pipe, table, zeros = asc.TPipe(), asc.TBuf(name="table"), asc.TBuf()
    pipe.init_buffer(table, 32)
    pipe.init_buffer(zeros, 64)
    asc.data_copy(table.get(asc.int64), starts, 4)
    asc.duplicate(zeros.get(asc.float32), 0, 16)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    start = table.get(asc.int64).get_int(asc.get_block_idx())
    asc.data_copy(out[start:], zeros.get(asc.float32), asc.DataCopyParams(2, 1, 0, 3))


def dry(starts, out):
    options = LaunchOptions(dry=True, log_writes=True)
    return launch(
        scatter, {"starts": starts, "out": out}, soc=ae.soc(), block_dim=2, options=options
    )


def test_a_dry_run_follows_steering_data_and_needs_no_other():
    huge = ae.GlobalMemory(dtype=asc.float32, nbytes=2**44)
    launched = dry(np.array([8, 2**40, 0, 0]), huge)
    assert not launched.faults
    assert launched.writes["out"].tolist() == [(0, 0, 32, 32, 2, 128), (1, 0, 2**42, 32, 2, 128)]


def test_a_dry_run_checks_bounds_and_changes_nothing():
    out = np.ones(48, np.float32)
    (fault,) = dry(np.array([0, 16, 0, 0]), out).faults
    assert (fault.kind, fault.core) == ("gm-overrun", 1)
    assert out.all()


def test_a_dry_run_refuses_to_guess_an_integer():
    (fault,) = dry(ae.GlobalMemory(dtype=asc.int64, nbytes=32), np.ones(48, np.float32)).faults
    assert (fault.kind, fault.buffer) == ("data-needed", "table")


@pytest.mark.parametrize("start", [-1, -(2**63), 2**63 - 1, 2**59, 2**61, 2**62])
def test_no_offset_wraps_back_into_a_tensor(start):
    out = np.ones(48, np.float32)
    with pytest.raises(ae.KernelFault) as caught:
        ae.launch(scatter, [np.full(4, start), out], block_dim=1)
    assert caught.value.faults[0].kind == "gm-overrun"
    assert out.all()


def test_a_value_that_a_dry_run_lacks_is_reported_unless_it_steers_nothing():
    def kernel(x, steers):
        x.get_value(3, steers)

    lacking = ae.GlobalMemory(dtype=asc.float32, nbytes=32)
    only(faults(kernel, lacking, True, dry=True), "data-needed", "get_value", severity="warning")
    assert faults(kernel, lacking, False, dry=True) == []
    assert faults(kernel, floats(8), True, dry=True) == []


@pytest.mark.parametrize(("index", "known"), [(0, 0), (8, None), (16, 16), (24, None), (25, 7)])
def test_a_dry_run_knows_exactly_the_bytes_that_it_moved(index, known):
    seen = []

    def kernel(x):
        tile = scratch(asc.TPipe(), 32)
        asc.data_copy(tile, x, 24)
        drain()
        asc.muls(tile[8:], tile[8:], 2, 8)
        tile.set_value(25, 7)
        drain()
        seen.append(tile.get_value(index))

    found = faults(kernel, floats(24), dry=True)
    assert [fault.kind for fault in found] == ["data-needed"] * (known is None)
    assert np.isnan(seen[0]) if known is None else seen == [known]


def test_a_dry_run_does_not_pass_off_old_contents_as_what_another_core_stored():
    def kernel(x):
        if asc.get_block_idx() == 0:
            x.set_value(0, 1)
            asc.data_cache_clean_and_invalid(x)
        asc.sync_all()
        x.get_value(0)

    found = faults(kernel, memory("inout", 8), blocks=2, dry=True)
    assert only(found, "data-needed", severity="warning").cores == (0, 1)
