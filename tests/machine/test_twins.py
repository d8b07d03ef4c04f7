"""A dry run gives the same faults, records and work, whether or not its cores may be twins."""

import random
from collections import Counter

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu import coverage
from aicore_emu.cases.request import make_case
from aicore_emu.checks.observer import FullChecks
from aicore_emu.machine import scripts
from aicore_emu.operators.params import make_params
from aicore_emu.runtime import launch as launching
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.sweeps.evaluate import launch_dry
from support.faults import order

CORES, ROOM = 12, 256
PLAIN, RACES, WRAPS, SPINS, STORES, FILLS, STEERS, WAITS, QUITS, CLEARS = range(10)


@pytest.fixture
def twins_in(monkeypatch):
    """Calls a dry run with twins and without, holds them equal, and gives the twins' indices."""

    def compare(dry_run):
        twins, copy = [], FullChecks.copy

        def note(checks, leader, twin, move):
            twins.append(twin.index)
            copy(checks, leader, twin, move)

        with monkeypatch.context() as patch:
            patch.setattr(FullChecks, "copy", note)
            shared = dry_run()
            patch.setattr(launching, "FEWEST_CORES", 1 << 20)
            alone = dry_run()
        assert [*map(vars, shared.faults)] == [*map(vars, alone.faults)]
        assert (shared.work, shared.tiling_reads) == (alone.work, alone.tiling_reads)
        assert list(shared.allocations) == list(alone.allocations)
        assert (shared.recording, shared.reach) == (alone.recording, alone.reach)
        np.testing.assert_equal(shared.writes, alone.writes)
        return sorted(twins), [str(fault.kind) for fault in shared.faults]

    return compare


@asc.kernel(auto_sync=False)
def tiles(x, y, counts, first, pitch, view, step, turns, length, gap, skew, act, odd):
    """Core `odd`, or with -1 every core, also does the `act`."""
    core, pipe, buffer = asc.get_block_idx(), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, 4 * ROOM)
    local, start = buffer.get(asc.int8), first + core * pitch
    act = act if odd == core or odd < 0 else PLAIN
    asc.u32(core - 2 * CORES * (act == WRAPS))
    while act == SPINS and start != 1:
        start = start * start % 1000 * 2
    if act == STEERS:
        asc.data_copy(local, counts[8 * core :].reinterpret_cast(asc.int8), 32)
        order(asc.HardEvent.MTE2_S)
        turns = local.reinterpret_cast(asc.int32).get_int(0)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if act == CLEARS:
        asc.init_global_memory(y[start:].reinterpret_cast(asc.half), 16, 0)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for turn in range(0 if act == QUITS else turns):
        at = start + turn * (step + skew * core)
        source = x[at : start + view].reinterpret_cast(asc.half)
        bursts = asc.DataCopyExtParams(2, length, gap, 0)
        asc.data_copy_pad(local.reinterpret_cast(asc.half), source, bursts)
        if act != RACES:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if act == FILLS:
            asc.duplicate(local.reinterpret_cast(asc.float32), 3.0, ROOM)
            order(asc.HardEvent.V_MTE3)
        asc.data_copy_pad(y[at:], local, asc.DataCopyExtParams(2, length, 0, gap))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if act == STORES:
        y.set_value(7, 1)
    if act == WAITS:
        asc.sync_all()


def launch_tiles(short=0, threads=1, limit=50_000, counts=(3,) * CORES, **changes):
    numbers = {"first": 0, "view": 1 << 20, "turns": 3, "length": 256, "gap": 0, "skew": 0}
    numbers |= {"act": PLAIN, "odd": -1} | changes
    step = numbers.setdefault("step", 2 * numbers["length"])
    size = CORES * abs(numbers.setdefault("pitch", 3 * step)) - short
    x, y = (
        ae.GlobalMemory(dtype=asc.int8, nbytes=max(size, 0), data=None, role=role)
        for role in ("input", "output")
    )
    table = np.repeat(np.int32(counts), 8)
    table.flags.writeable = False
    options = {"checks": "full", "clock": True, "traced": 100, "work_limit": limit}
    return launching.launch(
        tiles,
        {"x": x, "y": y, "counts": table, **numbers},
        soc=ae.soc("Ascend910B1"),
        block_dim=CORES,
        options=LaunchOptions(dry=True, log_writes=True, threads=threads, **options),
    )


def but(*cores):
    return [core for core in range(CORES) if core not in cores]


@pytest.mark.parametrize(
    ("changes", "twins", "kind"),
    [
        ({}, but(0), None),
        ({"length": 258}, but(0), None),  # whose copies cost more on some cores
        ({"short": 64}, but(0, 11), "gm-overrun"),
        ({"pitch": 1538}, but(0), "output-unwritten"),
        ({"pitch": 1534, "short": -24}, but(0), "core-race"),
        ({"pitch": 1537}, [], "misaligned"),
        ({"view": 1500}, [], "gm-overrun"),
        ({"skew": -2, "act": PLAIN}, [], "output-unwritten"),
        ({"act": WRAPS, "odd": 5}, but(0, 5, 6), "integer-wrap"),
        ({"act": SPINS, "odd": 5}, [1, 2, 3, 4], "runaway"),
        ({"act": QUITS, "odd": 5}, but(0, 5, 6), "output-unwritten"),
        ({"act": WAITS, "odd": 5}, but(0, 5, 6), "deadlock"),
        ({"act": WAITS}, [], None),
        ({"act": STEERS, "counts": (3,) * 11 + (2,)}, [], "output-unwritten"),
        ({"act": STORES}, [], "core-race"),
        ({"act": FILLS, "pitch": 1534, "short": -24}, [], "core-race"),
    ],
)
def test_which_cores_are_twins(twins_in, changes, twins, kind):
    found, kinds = twins_in(lambda: launch_tiles(**changes))
    assert found == twins
    assert kind in kinds if kind else not kinds


@pytest.mark.parametrize("threads", [1, 3])
def test_a_core_that_starts_again_is_counted_once(twins_in, threads):
    counts = []

    def counted():
        with coverage.recording() as seen:
            launched = launch_tiles(act=QUITS, odd=5, threads=threads)
        counts.append(seen.counts)
        return launched

    twins, _ = twins_in(counted)
    assert counts[0] == counts[1] != {}
    assert twins == (but(0, 5, 6) if threads == 1 else [])


def test_a_script_has_a_limit(twins_in):
    turns = scripts.MOST_BYTES // 400
    assert twins_in(lambda: launch_tiles(turns=3, step=0, pitch=512))[0]
    assert not twins_in(lambda: launch_tiles(turns=turns, step=0, pitch=512, limit=None))[0]


def test_random_launches(twins_in):
    seen = Counter()
    for seed in range(250):
        pick = random.Random(seed).choice
        length = pick([2, 32, 100, 256, 258, 512])
        step = 2 * length + pick([0, 0, 0, 2, -2, 64])
        changes = {
            "length": length,
            "step": step,
            "pitch": 3 * step + pick([0, 0, 0, 1, 2, -2, -32, 512]),
            "first": pick([0, 0, 0, 2, -4]),
            "view": pick([1 << 20, 1 << 20, 3 * step, 3 * step - 2]),
            "gap": pick([0, 0, 0, 2, 512]),
            "skew": pick([0] * 7 + [2]),
            "short": pick([0, 0, -4096, 2, 2000]),
            "act": (act := pick([PLAIN] * 6 + [*range(10)])),
            "odd": pick([-1, 0, 5, 11]),
            "counts": [pick([3, 3, 3, 2]) for _ in range(CORES)],
            "threads": 1 if act == SPINS else pick([1, 1, 3]),  # a runaway cuts the others short
        }
        if pick(range(8)) == 0:  # from the top down
            changes |= {"first": (CORES - pick([1, 2])) * changes["pitch"]}
            changes["pitch"] *= -1
        twins, kinds = twins_in(lambda: launch_tiles(**changes))  # noqa: B023
        seen.update(set(kinds) if twins else ())
    assert min(seen[kind] for kind in ("core-race", "gm-overrun", "output-unwritten")) >= 10


def test_broken_tilings_of_a_built_in_operator(twins_in):
    seen, op = Counter(), ae.find_operator("dynamic_quant")
    for seed in range(120):
        pick = random.Random(seed).choice
        shape = pick([50, 96, 333, 2000]), pick([40, 127, 1024, 4100])
        case = make_case(op, ae.soc("Ascend910B1"), make_params(op, {"shape": shape}, {}))
        name = pick(["coreNum", "headCoreNum", "rowLen", "rowPerHeadCore", "rowPerTailCore"])
        value = max(getattr(case.tiling.data, name) + pick([0, 1, -1, 8]), 1)
        case = case.with_tiling(case.tiling.replace(**{name: value}))
        twins, kinds = twins_in(lambda: launch_dry(case).launch)  # noqa: B023
        seen[bool(twins), bool(kinds)] += 1
    assert min(seen[True, False], seen[True, True]) >= 20


CPP = """
#include "kernel_operator.h"
using namespace AscendC;
int turns;  // each core starts with its own
extern "C" __global__ __aicore__ void copy(GM_ADDR x, GM_ADDR y, int64_t odd)
{
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x + 64 * GetBlockIdx());
    to.SetGlobalBuffer((__gm__ float*)y + 64 * GetBlockIdx());
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 128);
    for (; turns < 2; turns++) {
        DataCopy(buffer.Get<float>(), from[32 * turns], 32);
        PipeBarrier<PIPE_ALL>();
        DataCopy(to[32 * turns], buffer.Get<float>(), 32);
        PipeBarrier<PIPE_ALL>();
    }
    if (GetBlockIdx() >= odd) {
        PipeBarrier<PIPE_V>();
    }
}
"""


def test_a_cpp_kernel(twins_in, tmp_path):
    (tmp_path / "copy.cpp").write_text(CPP)
    kernel = ae.cpp_kernel(tmp_path / "copy.cpp")
    x, y = (
        ae.GlobalMemory(dtype=asc.float32, nbytes=256 * CORES, data=None, role=role)
        for role in ("input", "output")
    )
    options = {"block_dim": CORES, "dry": True, "clock": True, "threads": 1}
    assert twins_in(lambda: ae.launch(kernel, [x, y, 9], **options)) == (but(0, 9), [])
