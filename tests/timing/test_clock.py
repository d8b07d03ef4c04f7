"""The rules of the clock, on kernels small enough to work out by hand."""

import json

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.timing import recorder
from support.timed_kernels import PATTERNS, add_loop, copy_to_ub, dry, halves, time_add, whole_ub

SOC = ae.soc("910B2")
SETS = [[0, 32768 + 256, 65536], [98304, 131072 + 256, 163840]]
MIB = 1 << 20


def timed(kernel, *arguments, block_dim=1, **more):
    options = {"soc": SOC, "python": True, "dry": True, "checks": "basic"} | more
    return ae.launch(kernel, arguments, block_dim=block_dim, clock=True, **options)


def cycles(launch):
    return [core.us * SOC.frequency_mhz for core in launch.profile.cores]


def adds(ub, count, barrier=True):
    """Each takes 64 cycles, and 22 more where it is waited for."""
    for _ in range(count):
        asc.add(ub[32768:], ub, ub[16448:], 4096)
        if barrier:
            asc.pipe_barrier(asc.PipeID.PIPE_V)


@asc.kernel(auto_sync=False)
def adding(count, barrier):
    adds(whole_ub(SOC.ub_size, asc.float32), count, barrier)


def added_by_100(kernel, *arguments, **more):
    longer, shorter = (max(cycles(timed(kernel, n, *arguments, **more))) for n in (110, 10))
    return (longer - shorter) / 100


def test_only_a_barrier_exposes_an_instructions_latency():
    assert added_by_100(adding, False) == pytest.approx(64)
    assert added_by_100(adding, True) == pytest.approx(86)


def test_the_compilers_barriers_cost_as_much_as_the_kernels():
    assert added_by_100(adding, False, auto_sync=True) == pytest.approx(86)


@pytest.mark.parametrize(
    ("src1", "dst", "block_stride", "each"),
    [(65792, 131072, 1, 1), (65536, 131072, 1, 2), (65792, 16416, 1, 1.77), (65792, 131072, 16, 8)],
)
def test_bank_conflicts(src1, dst, block_stride, each):
    profile = dry(add_loop, [1000, 64, 0, src1, dst, block_stride, 8, SOC.ub_size], SOC, 1)
    assert profile.cores[0].us * 1.8 == pytest.approx(22 + 64 * each, rel=0.01)


def test_double_buffering_beats_single():
    single, double = (time_add(SOC, 1, (64, 16384), 16384, n, SETS[:n]) for n in (1, 2))
    assert double.us < 0.85 * single.us
    assert double.pipes["vector"]["mte2"] > single.pipes["vector"]["mte2"]


def test_one_core_is_slower_than_48_but_they_share_the_memory():
    one, many = (time_add(SOC, cores, (4800, 16384), 16384, 2, SETS) for cores in (1, 48))
    assert 10 < one.us / many.us < 40
    assert many.bound == "memory"
    assert (many.bytes_read, many.bytes_written) == (4 * 4800 * 16384, 2 * 4800 * 16384)
    assert many.memory_bytes / many.us * 1e6 < SOC.memory_bandwidth


def read(size, pattern="once", bypass=False):
    rows = size // 32768
    arguments = halves((rows, 16384)), rows, 16384, 1, 16384, PATTERNS.index(pattern), bypass
    return timed(copy_to_ub, *arguments, block_dim=48, python=False)


def test_l2_serves_what_fits_and_nothing_of_what_does_not():
    assert read(48 * MIB, "repeat_whole").profile.memory_bytes == 48 * MIB
    assert read(240 * MIB, "repeat_whole").profile.memory_bytes == 4 * 240 * MIB
    assert read(48 * MIB, "repeat_whole", bypass=True).profile.memory_bytes == 4 * 48 * MIB


def test_a_warm_l2_helps_only_what_fits():
    small, large = read(48 * MIB), read(480 * MIB)
    assert small.predict(l2="warm").memory_bytes == 0
    assert small.predict(l2="warm").us < small.profile.us / 2
    assert large.predict(l2="warm").us > 0.97 * large.profile.us


def test_cores_that_read_one_address_together_are_served_in_turn():
    same, staggered = (read(3 * MIB, pattern, bypass=True).profile.us for pattern in PATTERNS[3:])
    assert same > 1.5 * staggered


@asc.kernel(auto_sync=False)
def taking_turns(count, with_sync_all):
    ub = whole_ub(SOC.ub_size, asc.float32)
    adds(ub, count * (asc.get_block_idx() == 0))
    if with_sync_all:
        asc.sync_all()
    adds(ub, count * (asc.get_block_idx() == 1))


def test_sync_all_waits_for_the_slowest_core():
    assert added_by_100(taking_turns, False, block_dim=2) == pytest.approx(86)
    assert added_by_100(taking_turns, True, block_dim=2) == pytest.approx(2 * 86)


@asc.kernel(cores="mixed", auto_sync=False)
def relay(count):
    """The second vector core's work reaches the first by way of the cube core."""
    if asc.is_cube_core():
        asc.cross_core_wait_flag(0)
        asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_FIX)
        return
    ub = whole_ub(SOC.ub_size, asc.float32)
    adds(ub, count * asc.get_sub_block_idx())
    asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_V)
    asc.cross_core_wait_flag(1)
    adds(ub, count * (1 - asc.get_sub_block_idx()))


def test_time_passes_along_cross_core_flags():
    assert added_by_100(relay, block_dim=2) == pytest.approx(2 * 86)


@asc.kernel(auto_sync=False)
def waiting_on(count, vector):
    ub, late = whole_ub(SOC.ub_size, asc.float32), asc.get_block_idx()
    adds(ub, count * (1 - late))
    asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_V)
    asc.cross_core_wait_flag(0, 0, asc.PipeID.PIPE_V if vector else asc.PipeID.PIPE_MTE2)
    adds(ub, count * late)


@pytest.mark.parametrize(("soc", "ratio"), [("910B2", 1), ("950", 2)])
def test_the_950s_wait_delays_only_its_pipe(soc, ratio):
    held, free = (added_by_100(waiting_on, v, block_dim=2, soc=soc) for v in (True, False))
    assert held == pytest.approx(ratio * free, rel=0.02)


def test_blocks_beyond_the_cores_wait_their_turn():
    full, over = (timed(adding, 20, True, block_dim=n).profile for n in (48, 49))
    assert over.us - over.launch_us == pytest.approx(2 * (full.us - full.launch_us))
    assert over.cores[48].start_us == pytest.approx(full.cores[0].us)
    assert (full.imbalance, over.imbalance) == (0, pytest.approx(0.5))


@asc.kernel
def counting(x):
    ub = whole_ub(256, asc.int32)
    for _ in range(x.get_int(0)):
        ub.set_value(0, 1)


def test_a_scalar_loop_is_scalar_bound():
    profile = timed(counting, np.array([2000], np.int32), dry=False).profile
    assert profile.bound == "scalar"
    assert profile.cores[0].us * 1800 == pytest.approx(2000 * 11.3, rel=0.01)


def test_a_bounded_trace_says_what_it_left_out(monkeypatch, tmp_path):
    monkeypatch.setattr("aicore_emu.api.DEFAULT_TRACED", 10)
    timed(adding, 8, True, block_dim=2).save_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())
    shown = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert [event["pid"] for event in shown] == ["core0.veccore0"] * 5 + ["core0.veccore1"] * 5
    assert {(event["name"], event["tid"]) for event in shown} == {("add", "VECTOR")}
    assert [event["dur"] for event in shown] == pytest.approx([86 / 1800] * 10, abs=0.0011)
    assert "asc.add(" in shown[0]["args"]["code"]
    assert trace["otherData"]["instructions_left_out"] == 6


def test_refusals(monkeypatch):
    with pytest.raises(ae.EmulatorError, match="clock=True"):
        ae.launch(adding, [1, True], block_dim=1, python=True, dry=True).predict()
    with pytest.raises(ae.EmulatorError, match="cold or warm"):
        timed(adding, 1, True).predict(l2="hot")
    monkeypatch.setattr(recorder, "MAX_TRACE_BYTES", 64)
    with pytest.raises(ae.EmulatorError, match="too much to be timed"):
        timed(adding, 50, True).predict()
    with pytest.raises(ae.KernelFault, match="only GM"):
        timed(asc.kernel(lambda: whole_ub(32, asc.int8).set_l2_cache_hint()))
