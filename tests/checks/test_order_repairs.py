"""Each report on order is followed to the letter, and the kernel is then clean."""

import re
from itertools import product

import pytest

import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent, PipeID
from support.faults import copy_exactly, drain, faults, filled, floats, only, order, scratch

clean = asc.data_cache_clean_and_invalid


def local(pipe, position, dtype=asc.half):
    buffer = asc.TBuf(position)
    pipe.init_buffer(buffer, 1024)
    return buffer.get(dtype)


def cube_uses(y):
    """By name: uses of L1, L0A, L0C and GM."""
    pipe, at, halves = asc.TPipe(), asc.TPosition, y.reinterpret_cast(asc.half)
    l1, left, right = (local(pipe, position) for position in (at.A1, at.A2, at.B2))
    sums, fractal = local(pipe, at.CO1, asc.float32), asc.LoadData2DParams(0, 1, 1)
    return {
        "load": lambda: asc.data_copy(l1, halves, 256),
        "load_data": lambda: asc.load_data(left, l1, fractal),
        "mmad": lambda: asc.mmad(sums, left, right, asc.MmadParams(16, 16, 16)),
        "store": lambda: asc.fixpipe(y, sums, asc.FixpipeParamsV220(16, 16, 16, 16)),
        "get": lambda: y.get_value(0, steers=False),
    }


def vector_uses(y):
    t = filled(16, asc.get_block_idx())
    return {
        "load": lambda: asc.data_copy(t, y, 8),
        "store": lambda: asc.data_copy(y, t, 8),
        "abs": lambda: asc.abs(t, t, 8),
        "get_local": lambda: t.get_value(0, steers=False),
        "set_local": lambda: t.set_value(0, 1),
        "get": lambda: y.get_value(0, steers=False),
        "set": lambda: y.set_value(0, asc.get_block_idx()),
        "store_beside": lambda: asc.data_copy(y[8:], t[8:], 8),
        "get_beside": lambda: y.get_value(8, steers=False),
    }


def uses(y):
    return cube_uses(y) if asc.is_cube_core() else vector_uses(y)


def follow(repairs, earlier=True, later=True):
    """What the repairs ask for between two lines, on a core that runs either or both."""
    text = " ".join(repairs)

    def between(y):
        if earlier and re.search("after the (scalar )?store", text):
            clean(y, asc.CacheLine.ENTIRE_DATA_CACHE)
        for event in re.findall(r"HardEvent\.(\w+)", text):
            order(HardEvent[event])
        for pipe in re.findall(r"pipe_barrier\(PipeID\.(\w+)", text):
            asc.pipe_barrier(PipeID[pipe])
        if "sync_all" in text:
            asc.sync_all("sync_all(False)" not in text)
        elif "mode 0" in text:
            drain()
            asc.cross_core_set_flag(0, 0, PipeID.PIPE_FIX)
            asc.cross_core_wait_flag(0)
        if later and re.search("before the (scalar )?(read|store)", text):
            clean(y, asc.CacheLine.ENTIRE_DATA_CACHE)

    return between


@pytest.mark.parametrize(
    ("cores", "names", "reports"),
    [
        ("vector", "load store abs get_local set_local get set store_beside get_beside", 30),
        ("cube", "load load_data mmad store get", 12),
    ],
)
def test_within_a_core(cores, names, reports):
    def kernel(y):
        use = uses(y)
        use[first]()
        follow(repairs)(y)
        use[second]()

    reported = 0
    for first, second in product(names.split(), repeat=2):
        repairs = []
        found = faults(kernel, floats(256), cores=cores, dry=True)
        assert {fault.kind for fault in found} <= {"race", "stale-cache"}
        repairs, reported = [fault.repair for fault in found], reported + bool(found)
        assert not faults(kernel, floats(256), cores=cores, dry=True), (first, second, repairs)
    assert reported >= reports


@pytest.mark.parametrize(
    ("cores", "blocks", "actors"),
    [
        ("vector", 2, (0, 1)),
        ("vector", 100, (0, 1)),
        ("cube", 2, (0, 1)),
        ("mixed", 1, (0, 1)),
        ("mixed", 1, (1, 0)),
        ("mixed", 2, (0, 3)),
        ("mixed", 1, (1, 2)),
    ],
)
def test_between_cores(cores, blocks, actors):
    def kernel(y):
        use, core = uses(y), asc.get_block_idx()
        if cores == "mixed":
            core = 3 * core if asc.is_cube_core() else core + core // 2 + 1
        if core == actors[0]:
            use.get(first, use["store"])()
        follow(repairs, core == actors[0], core == actors[1])(y)
        if core == actors[1]:
            use.get(second, use["store"])()

    for first, second in product(["load", "store", "get", "set"], repeat=2):
        repairs = []
        found = faults(kernel, floats(256), cores=cores, blocks=blocks, dry=True)
        races = [fault for fault in found if fault.kind == "core-race"]
        assert bool(races) == bool({first, second} & {"store", "set"}), (first, second)
        repairs = [fault.repair for fault in races]
        lowered = re.search(r"block dim to (\d+)", " ".join(repairs))
        again = faults(
            kernel,
            floats(256),
            cores=cores,
            blocks=int(lowered[1]) if lowered else blocks,
            dry=True,
        )
        assert not again, (first, second, repairs)


def test_a_shared_cache_line():
    def kernel(y, step, by_copy):
        core = asc.get_block_idx()
        if by_copy:
            copy_exactly(y[core * step :], filled(8, core), 1)
        else:
            y.set_value(core * step, core)

    repair = only(faults(kernel, floats(64), 1, False, blocks=4), "shared-cache-line").repair
    assert repair == "give each core aligned 64 B of its own, or store with data_copy_pad"
    assert not faults(kernel, floats(64), 16, False, blocks=4)
    assert not faults(kernel, floats(64), 1, True, blocks=4)


@pytest.mark.parametrize("blocks", [1, 2])
def test_a_report_names_the_atomic_modes_and_their_lines(blocks):
    def kernel(y):
        t, core = filled(8), asc.get_block_idx()
        if core == 0:
            asc.set_atomic_add(asc.float32)
            asc.data_copy(y, t, 8)
        follow(repairs)(y)
        if core == blocks - 1:
            asc.set_atomic_max(asc.float32)
            asc.data_copy(y, t, 8)
        asc.set_atomic_none()

    repairs = []
    (fault,) = faults(kernel, floats(8), blocks=blocks)
    for mode in "add", "max":
        assert re.search(rf"atomic {mode}, .* at .*:\d+: asc.set_atomic_{mode}\(", str(fault))
    repairs = [fault.repair]
    assert not faults(kernel, floats(8), blocks=blocks)


def test_a_load_after_a_scalar_read_is_a_warning_and_after_a_store_an_error():
    def kernel(x, stored):
        t = scratch(asc.TPipe(), 16)
        asc.data_copy(t, x, 16)
        drain()
        if stored:
            t.set_value(8, 2)
        t.get_value(0)
        asc.data_copy(t, x, 16)

    fault = only(faults(kernel, floats(16), False), "race", "data_copy", "get_value", "warning")
    assert "S_MTE2" in fault.repair
    only(faults(kernel, floats(16), True), "race", "data_copy", "set_value")
    assert not faults(kernel, floats(16), True, auto_sync=True)


def test_a_vector_write_after_a_scalar_read_is_a_warning_that_hides_no_error():
    def kernel(stored):
        t = scratch(asc.TPipe(), 16)
        asc.duplicate(t, 1, 16)
        drain()
        if stored:
            t.set_value(8, 2)
        t.get_value(0)
        asc.duplicate(t, 3, 8)
        asc.abs(t[8:], t[8:], 8)

    assert "S_V" in only(faults(kernel, False), "race", "3, 8", "get_value", "warning").repair
    assert [fault.severity for fault in faults(kernel, True)] == ["error", "warning"]
    assert not faults(kernel, True, auto_sync=True)
