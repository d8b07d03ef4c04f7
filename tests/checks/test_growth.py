"""The work of the checks on order grows no faster than n log n. It is counted, never timed."""

import random

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.checks import final_checks
from aicore_emu.checks.observer import FullChecks
from support.faults import drain, faults, memory, only, scratch

FREE, DRAINED, BARRIERS, FLAGS = range(4)


def copies(starts, y, rows, pitch, length, between, reading):
    """Each core in turn copies `rows` bursts at the next start."""
    tile, core, cores = scratch(asc.TPipe(), 8 * rows), asc.get_block_idx(), asc.get_block_num()
    asc.duplicate(tile, core, 8 * rows)
    drain()
    gap = 4 * (pitch - length)
    for turn in range(
        0 if between > DRAINED else core, starts.get_size(), 1 if between > DRAINED else cores
    ):
        if turn % cores == core and turn % 7 < reading:
            bursts = asc.DataCopyExtParams(rows, 4 * length, gap, 0)
            asc.data_copy_pad(tile, y[starts.get_int(turn) :], bursts)
        elif turn % cores == core:
            bursts = asc.DataCopyExtParams(rows, 4 * length, 0, gap)
            asc.data_copy_pad(y[starts.get_int(turn) :], tile, bursts)
        if between:
            drain()
        if between == BARRIERS:
            asc.sync_all()
        if between == FLAGS:
            asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_MTE3)
            asc.cross_core_wait_flag(0)


def copy(starts, y, cores, rows=1, pitch=8, length=8, between=DRAINED, reading=0):
    data = np.asarray(starts, np.int32)
    table = type(y)(dtype=asc.int32, nbytes=data.nbytes, data=data, role="input")
    return faults(
        copies, table, y, rows, pitch, length, between, reading, blocks=cores, python=False
    )


def shuffled(count):
    return np.random.default_rng(0).permutation(count)


PATTERNS = {
    "scatter": lambda n: copy(8 * shuffled(n), memory("output", 8 * n), 48),
    "scatter with no waits": lambda n: copy(
        8 * shuffled(n), memory("output", 8 * n), 1, between=FREE
    ),
    "backwards": lambda n: copy(8 * np.arange(n)[::-1], memory("output", 8 * n), 2, between=FREE),
    "columns": lambda n: copy(shuffled(n), memory("output", 64, n), 8, 64, n, 1),
    "columns with no waits": lambda n: copy(shuffled(n), memory("output", 2, n), 1, 2, n, 1, FREE),
    "many readers": lambda n: copy([0] * n, memory("inout", 8), n // 4, reading=7),
    "barriers": lambda n: copy([0] * (n // 4), memory("inout", 8), 3, between=BARRIERS, reading=3),
    "flags": lambda n: copy([0] * (n // 4), memory("inout", 8), 3, between=FLAGS, reading=3),
}


@pytest.fixture
def work(monkeypatch):
    """Runs a launch, and returns its faults and the steps that the searches took."""
    steps, finish, run = [], FullChecks.finish, final_checks.FinalChecks._run

    def counting_finish(self, core):
        steps.append(self.checkers[core.index].search_steps)
        finish(self, core)

    def counting_run(self, function, scan):
        run(self, function, scan)
        steps.append(scan.work)

    def count(launch):
        steps.clear()
        return launch(), sum(steps)

    monkeypatch.setattr(FullChecks, "finish", counting_finish)
    monkeypatch.setattr(final_checks.FinalChecks, "_run", counting_run)
    return count


@pytest.mark.parametrize("pattern", PATTERNS)
def test_eight_times_the_copies(work, pattern):
    found, small = work(lambda: PATTERNS[pattern](1000))
    more, large = work(lambda: PATTERNS[pattern](8000))
    assert not found + more
    assert large <= 14 * small


def test_a_crowd_that_races_for_one_place(work):
    def crowd(cores):
        return copy([0] * cores, memory("inout", 8), cores, reading=3)

    (_, small), (found, large) = work(lambda: crowd(400)), work(lambda: crowd(3200))
    assert large < 14 * small
    assert {core for fault in found for core in fault.cores} == set(range(3200))


def test_the_rows_of_columns_cost_nothing(work):
    def columns(rows):
        return copy(shuffled(40)[1:], memory("output", rows, 40), 8, rows, 40, 1)

    (_, few), (found, many) = work(lambda: columns(40)), work(lambda: columns(4000))
    assert many == few
    assert only(found, "output-unwritten").details[-1].startswith("16000 of")


@pytest.mark.parametrize("cores", [1, 5])
def test_one_overlap_among_many_copies_is_found(cores):
    for seed in range(20):
        rng = random.Random(seed)
        rows, length = rng.choice([1, 3]), rng.choice([1, 5, 8])
        starts = 10 * shuffled(3000)
        # By the last copy, on any core but the first one's.
        victim = rng.randrange(0, 2990, 5)
        shift = rng.randrange(0, length + 2)
        starts[-1] = starts[victim] + shift
        y = memory("inout", 4, 30_020)
        found = copy(starts, y, cores, rows, 30_020, length, FREE)
        written = np.concatenate([np.arange(start, start + length) for start in starts])
        twice = np.flatnonzero(np.bincount(written) > 1)
        assert bool(found) == bool(twice.size), seed
        assert all(fault.byte_range[0] // 4 in twice for fault in found), seed


def test_the_last_checks_come_back_to_python_where_ctrl_c_is_heard(monkeypatch):
    def racy():
        return copy(8 * shuffled(500) // 3, memory("output", 4000), 7)

    whole, calls, compiled = racy(), [], final_checks._compiled
    monkeypatch.setattr(final_checks, "_WORK_AT_ONCE", 10)
    monkeypatch.setattr(final_checks, "_compiled", lambda *key: calls.append(key) or compiled(*key))
    assert racy() == whole != []
    assert len(calls) > 100
