"""Cores that meet, on any number of host threads."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.results import LaunchOptions

any_threads = pytest.mark.parametrize("threads", [1, 2, 7])


def scratch(dtype):
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, 32)
    return buffer.get(dtype)


@asc.kernel
def rotate(ring, rounds, absent):
    """Each round, every core takes the block of the next."""
    core, block = asc.get_block_idx(), scratch(ring.dtype)
    if core == absent:
        return
    for _ in range(rounds):
        asc.data_copy(block, ring[(core + 1) % asc.get_block_num() * 8 :], 8)
        asc.sync_all()
        asc.data_copy(ring[core * 8 :], block, 8)
        asc.sync_all()


@any_threads
@pytest.mark.parametrize("cores", [1, 5, 48])
def test_sync_all_orders_the_cores(cores, threads):
    ring = np.arange(8 * cores, dtype=np.int32)
    expected = np.roll(ring, -8 * 3)
    ae.launch(rotate, [ring, 3, -1], block_dim=cores, threads=threads)
    assert np.array_equal(ring, expected)


def test_python_and_compiled_cores_meet():
    ring = np.arange(32, dtype=np.int32)
    ae.launch(rotate, [ring, 1, -1], block_dim=4, python=[0, 2])
    assert np.array_equal(ring, np.roll(np.arange(32), -8))


@any_threads
def test_a_barrier_that_a_core_misses_is_a_deadlock_report(threads):
    with pytest.raises(ae.KernelFault) as caught:
        ae.launch(rotate, [np.zeros(40, np.int32), 1, 3], block_dim=5, threads=threads)
    (fault,) = caught.value.faults
    assert (fault.kind, fault.cores, fault.site.text) == (
        "deadlock",
        (0, 1, 2, 4),
        "asc.sync_all()",
    )
    assert "cores 0 to 2, 4 would wait for ever" in str(fault)
    assert "core 3: ended" in fault.details


@any_threads
def test_a_fault_before_a_barrier_is_the_only_report(threads):
    with pytest.raises(ae.KernelFault) as caught:
        ae.launch(rotate, [np.zeros(32, np.int32), 1, -1], block_dim=5, threads=threads)
    assert [(fault.kind, fault.cores) for fault in caught.value.faults] == [("gm-overrun", (3,))]


@asc.kernel
def accumulate(parts, total):
    block = scratch(parts.dtype)
    asc.data_copy(block, parts[asc.get_block_idx() * 8 :], 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.set_atomic_add(total.dtype)
    asc.data_copy(total, block, 8)
    asc.set_atomic_none()


@any_threads
def test_float_atomic_sums_come_in_core_order(threads):
    rng = np.random.default_rng(0)
    parts = (rng.standard_normal((200, 8)) * 10.0 ** rng.integers(-4, 4, (200, 8))).astype("f4")
    total = np.zeros(8, np.float32)
    ae.launch(accumulate, [parts, total], block_dim=200, threads=threads)
    assert total.tobytes() == np.cumsum(parts, axis=0)[-1].tobytes()


@asc.kernel
def endless():
    while asc.get_block_num():
        asc.pipe_barrier(asc.PipeID.PIPE_V)


@any_threads
def test_a_core_that_runs_away_ends_the_launch(threads):
    options = LaunchOptions(threads=threads, work_limit=1000)
    (fault,) = launch(endless, {}, soc=ae.soc(), block_dim=60000, options=options).faults
    assert fault.kind == "runaway"


def test_threads_that_cancel_the_cores_at_once_leave_the_heap_whole():
    """The collector's callback lets another thread in at any allocation."""
    script = (
        "import gc, runpy, sys, time\n"
        "run_away = runpy.run_path(sys.argv[1])['test_a_core_that_runs_away_ends_the_launch']\n"
        "gc.callbacks.append(lambda *_: time.sleep(1e-4))\n"
        "for _ in range(3): run_away(7); gc.collect()"
    )
    checked = os.environ | {"PYTHONMALLOC": "debug"}
    done = subprocess.run([sys.executable, "-c", script, __file__], env=checked)
    assert done.returncode == 0


@pytest.mark.parametrize("threads", [None, 2])
def test_ctrl_c_ends_a_long_run_and_the_next_one_works(threads):
    launch(endless, {}, soc=ae.soc(), block_dim=1, options=LaunchOptions(work_limit=9))  # compile
    options = LaunchOptions(threads=threads, work_limit=2**60)
    threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        launch(endless, {}, soc=ae.soc(), block_dim=4, options=options)
    test_sync_all_orders_the_cores(5, threads)


def test_launches_from_several_threads_do_not_mix():
    rings = [np.arange(40, dtype=np.int32) + n for n in range(4)]
    callers = [
        threading.Thread(
            target=ae.launch, args=(rotate, [ring, 51, -1]), kwargs={"block_dim": 5, "threads": 2}
        )
        for ring in rings
    ]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert all(np.array_equal(r, np.roll(np.arange(40) + n, -8)) for n, r in enumerate(rings))
