"""Races between cores, and the scalar cache."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.lang import CacheLine, HardEvent, PipeID
from support.faults import copy_exactly, drain, faults, filled, floats, memory, only, order, scratch


def shares(y, step, count):
    core = asc.get_block_idx()
    copy_exactly(y[core * step :], filled(8, core), count)


@pytest.mark.parametrize("python", [True, False])
def test_a_rounded_up_copy_tramples_a_neighbour(python):
    found = faults(shares, memory("output", 10, slack=12), 5, 8, blocks=2, python=python)
    fault = only(found, "core-race", "copy_exactly", "copy_exactly")
    assert (fault.cores, fault.buffer, fault.byte_range) == ((0, 1), "y", (20, 32))
    assert "cores 0 and 1 both write elements 5 to 7 of y" in fault.message
    assert not faults(shares, memory("output", 10), 5, 5, blocks=2, python=python)


def test_the_verdict_does_not_depend_on_the_threads():
    def run(threads):
        y = memory("output", 400)
        return faults(shares, y, 5, 8, blocks=48, python=False, threads=threads)

    alone = run(1)
    assert [fault.kind for fault in alone] == ["core-race", "output-unwritten"]
    assert alone[0].cores == tuple(range(48))
    assert run(2) == run(7) == alone


@pytest.mark.parametrize(
    ("modes", "barrier", "races"),
    [
        ((None, None), False, True),
        ((None, None), True, False),
        ((asc.set_atomic_add, asc.set_atomic_add), False, False),
        ((asc.set_atomic_add, asc.set_atomic_max), False, True),
        ((asc.set_atomic_add, None), False, True),
    ],
)
def test_two_cores_write_the_same_bytes(modes, barrier, races):
    def kernel(y):
        t = filled(8, asc.get_block_idx())
        for core, mode in enumerate(modes):
            if core == asc.get_block_idx():
                if mode:
                    mode(asc.float32)
                copy_exactly(y[5:], t, 3)
                asc.set_atomic_none()
            if barrier:
                asc.sync_all()

    assert [fault.kind for fault in faults(kernel, floats(8), blocks=2)] == ["core-race"] * races


@pytest.mark.parametrize("reader", [0, 3])
def test_a_read_of_another_cores_write(reader):
    def kernel(x, partial, barrier):
        t = filled(64)
        asc.data_copy(t, x, 8)
        drain()
        asc.data_copy(partial[8 * asc.get_block_idx() :], t, 8)
        asc.sync_all() if barrier else drain()
        if asc.get_block_idx() == reader:
            asc.data_copy(t, partial, 32)
            drain()
            t.get_value(31)

    found = faults(kernel, floats(8), memory("workspace", 32), False, blocks=4)
    assert only(found, "core-race", "(t, partial", "(partial[").core == reader
    assert "sync_all" in found[0].repair
    assert not faults(kernel, floats(8), memory("workspace", 32), True, blocks=4)


def test_head_and_tail_cores_do_not_add_up():
    def kernel(y, right):
        core = asc.get_block_idx()
        rows = 3 if core < 2 else 2 if core < 4 else 0
        start = 3 * core if core < 2 else 2 * core + 2 * right
        if rows:
            asc.data_copy(y[8 * start :], filled(24, core), 8 * rows)

    twice, never = faults(kernel, memory("output", 10, 8), False, blocks=4, dry=True)
    assert "cores 1 and 2 both write rows 4 to 5 of y" in twice.message
    assert "no core writes rows 8 to 9 of y" in never.message
    assert not faults(kernel, memory("output", 10, 8), True, blocks=6, dry=True)


def test_scalar_stores_share_a_cache_line():
    def kernel(y, step, by_copy):
        core = asc.get_block_idx()
        if core < by_copy:
            copy_exactly(y[core * step :], filled(8), 1)
        else:
            y.set_value(core * step, 1)

    fault = only(faults(kernel, floats(64), 1, 0, blocks=4), "shared-cache-line", "set_value")
    assert (fault.cores, fault.byte_range) == ((0, 1, 2, 3), (0, 64))
    only(faults(kernel, floats(64), 15, 1, blocks=2), "shared-cache-line", "set_value", "copy_")
    assert not faults(kernel, floats(64), 16, 0, blocks=4) + faults(kernel, floats(64), 1, 0)
    assert not faults(kernel, floats(64), 1, 4, blocks=4)


def test_cores_may_take_turns_at_a_line_if_they_clean_it():
    def kernel(y, clean):
        for core in range(2):
            if core == asc.get_block_idx():
                y.set_value(core, 1)
                if clean:
                    asc.data_cache_clean_and_invalid(y)
            asc.sync_all()

    only(faults(kernel, floats(16), False, blocks=2), "shared-cache-line")
    assert not faults(kernel, floats(16), True, blocks=2)


@pytest.mark.parametrize(
    ("flushed", "looked", "invalidated", "repair"),
    [
        (None, False, False, "between the store and the sync"),
        (0, False, False, "between the store and the sync"),  # another line
        (31, False, False, None),
        (16, True, False, "between the sync and the read"),
        (16, True, True, None),
    ],
)
def test_a_scalar_store_must_be_flushed(flushed, looked, invalidated, repair):
    def kernel(y):
        writer = asc.get_block_idx() == 0
        if writer:
            y.set_value(20, 1)
            if flushed is not None:
                asc.data_cache_clean_and_invalid(y[flushed:])
        elif looked:
            y.get_value(21)
        asc.sync_all()
        if not writer:
            if invalidated:
                asc.data_cache_clean_and_invalid(y, CacheLine.ENTIRE_DATA_CACHE)
            y.get_value(20)

    found = faults(kernel, floats(32), blocks=2)
    if repair:
        fault = only(found, "stale-cache", "get_value(20)", "set_value")
        assert fault.repair == f"call data_cache_clean_and_invalid {repair}"
    else:
        assert not found


@pytest.mark.parametrize("clean", [False, True])
def test_a_cores_own_copies_bypass_its_cache(clean):
    def store_then_copy(y):
        t = filled(8)
        y.set_value(0, 1)
        if clean:
            asc.data_cache_clean_and_invalid(y)
        asc.data_copy(t, y, 8)

    def copy_then_read(y):
        t = filled(8)
        y.get_value(9)
        asc.data_copy(y, t, 8)
        if clean:
            asc.data_cache_clean_and_invalid(y)
        y.get_value(0)

    for kernel in store_then_copy, copy_then_read:
        found = faults(kernel, floats(16), auto_sync=True)
        assert [fault.kind for fault in found] == ([] if clean else ["stale-cache"])


@pytest.mark.parametrize(
    ("pipe", "chained", "mode", "reader", "races"),
    [
        (PipeID.PIPE_MTE3, False, 1, 1, False),
        (PipeID.PIPE_V, False, 1, 1, True),  # the set does not wait for the copy
        (PipeID.PIPE_V, True, 1, 1, False),
        (PipeID.PIPE_MTE3, False, 1, 2, True),  # another block
        (PipeID.PIPE_MTE3, False, 0, 2, False),
        (PipeID.PIPE_MTE3, False, 1, 0, False),  # the writer's own pipes, by the round trip
    ],
)
def test_cross_core_flags_order_what_their_pipe_has_done(pipe, chained, mode, reader, races):
    def kernel(between):
        if asc.is_vector_core():
            t = filled(16)
            if asc.get_block_idx() == 0:
                asc.data_copy(between, t, 8)
            if chained:
                order(HardEvent.MTE3_V)
            asc.cross_core_set_flag(3, mode, pipe)
            asc.cross_core_wait_flag(3)
            if asc.get_block_idx() == reader:
                asc.data_copy(t[8:], between, 8)

    found = faults(kernel, memory("workspace", 8), blocks=2, cores="mixed")
    assert [fault.kind for fault in found] == ["core-race"] * races


@pytest.mark.parametrize("with_cube", [False, True])
def test_a_barrier_of_the_vector_cores_leaves_the_cube_core_out(with_cube):
    def kernel(between):
        pipe, in_l1 = asc.TPipe(), asc.TBuf(asc.TPosition.A1)
        pipe.init_buffer(in_l1, 32)
        if asc.is_vector_core() and asc.get_block_idx() == 1:
            between.set_value(0, 1)
            asc.data_cache_clean_and_invalid(between)
        asc.sync_all(is_aiv_only=not with_cube)
        if asc.is_cube_core():
            asc.data_copy(in_l1.get(asc.float32), between, 8)

    found = faults(kernel, floats(8), cores="mixed")
    assert [fault.kind for fault in found] == ([] if with_cube else ["core-race"])


@pytest.mark.parametrize(("stores", "covered"), [(2, 1), (2, 2), (700, 1), (700, 699), (700, 700)])
def test_a_flag_covers_only_the_stores_before_it(stores, covered):
    def kernel(between, read):
        t = filled(8)
        for part in range(stores if asc.get_block_idx() == 0 else 0):
            asc.data_copy(between[8 * part :], t, 8)
            if part < covered:
                order(HardEvent.MTE3_V)
        asc.cross_core_set_flag(0, 0, PipeID.PIPE_V)
        asc.cross_core_wait_flag(0)
        if asc.get_block_idx() == 1:
            asc.data_copy(t, between[8 * read :], 8)

    assert not faults(kernel, floats(8 * stores), covered - 1, blocks=2)
    if covered < stores:
        only(faults(kernel, floats(8 * stores), covered, blocks=2), "core-race")


@pytest.mark.parametrize(
    ("soc", "pipe", "event", "races"),
    [
        ("910B1", PipeID.PIPE_V, None, False),
        ("950", PipeID.PIPE_V, None, True),
        ("950", PipeID.PIPE_V, HardEvent.V_MTE2, False),
        ("950", PipeID.PIPE_V, HardEvent.V_S, False),
        ("950", PipeID.PIPE_V, HardEvent.MTE3_MTE2, True),
        ("950", PipeID.PIPE_MTE2, None, False),
        ("950", PipeID.PIPE_S, None, False),
    ],
)
def test_the_950s_wait_holds_only_its_pipe(soc, pipe, event, races):
    def kernel(between, other):
        t = filled(16)
        if asc.get_block_idx() == 0:
            asc.data_copy(between, t, 8)
        asc.cross_core_set_flag(0, 0, PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(0, 0, pipe)
        if asc.get_block_idx() == 1:
            asc.data_copy(t[8:], other, 8)
            if event:
                order(event)
            asc.data_copy(t, between, 8)

    found = faults(kernel, floats(8), floats(8), blocks=2, soc=soc)
    assert [fault.kind for fault in found] == ["core-race"] * races


@pytest.mark.parametrize("cores", ["vector", "cube"])
def test_a_barrier_of_both_kinds_of_core_needs_both(cores):
    def kernel():
        asc.sync_all(False)

    assert 'cores="mixed"' in only(faults(kernel, blocks=2, cores=cores), "deadlock").repair
    assert not faults(kernel, blocks=2, cores="mixed")


@pytest.mark.parametrize(
    ("steps", "at"),
    [
        ("get copy drain set", "set_value"),
        ("get copy drain clean set", None),
        ("copy set", "set_value"),  # the line may be loaded before the copy lands
        ("copy drain set", None),
        ("get copy clean get drain get_copied", "get_value(0)"),
        ("set drain copy", "data_copy"),
        ("set clean drain copy", None),
        ("set drain load", None),
        ("get copy drain get", None),
    ],
)
def test_the_scalar_cache_holds_whole_lines(steps, at):
    def kernel(y):
        t = filled(8)
        actions = {
            "get": lambda: y.get_value(15),
            "get_copied": lambda: y.get_value(0),
            "set": lambda: y.set_value(12, 5),
            "copy": lambda: asc.data_copy(y, t, 8),
            "load": lambda: asc.data_copy(t, y, 8),
            "clean": lambda: asc.data_cache_clean_and_invalid(y),
            "drain": drain,
        }
        for step in steps.split():
            actions[step]()

    found = faults(kernel, floats(16))
    assert only(found, "stale-cache", at) if at else not found


@pytest.mark.parametrize("dry", [False, True])
@pytest.mark.parametrize(
    ("source", "severity"),
    [
        ("constant", "warning"),
        ("scalar", "warning"),
        ("own constant", "error"),
        ("own scalar", "error"),
        ("equal data", "error"),
        ("equal scalar data", "error"),
        ("last differs", "error"),
    ],
)
def test_cores_fill_one_place(source, severity, dry):
    def kernel(zeros, y):
        core = asc.get_block_idx()
        value = core if "own" in source else 0
        t = filled(8, value)
        if source == "equal data":
            asc.data_copy(t, zeros, 8)
            drain()
        if "scalar" in source:
            y.set_value(0, zeros.get_int(0) if "data" in source else value)
            return
        for last in False, True:
            if last and core == 0 and source == "last differs":
                asc.duplicate(t, 7, 8)
            drain()
            asc.data_copy(y, t, 8)
            drain()

    zeros = np.zeros(8, np.int32 if "scalar" in source else np.float32)
    found = faults(kernel, zeros, floats(8), blocks=3, dry=dry)
    assert {fault.kind for fault in found} == {"core-race"}
    assert found[0].severity == severity


def test_a_shared_fill_hides_no_undefined_data():
    def kernel(workspace, y):
        t = scratch(asc.TPipe(), 16)
        asc.duplicate(t, 0, 8)
        drain()
        asc.data_copy(workspace, t, 8)
        asc.data_copy(y[8 * asc.get_block_idx() :], t[8:], 8)

    found = faults(kernel, memory("workspace", 8), memory("output", 16), blocks=2)
    assert [(fault.kind, fault.severity) for fault in found] == [
        ("undefined-data", "error"),
        ("core-race", "warning"),
    ]
