"""Ctrl-C and forks while something is being compiled."""

import multiprocessing
import signal
import threading
import time

import llvmlite.binding as llvm
import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.jit import host
from aicore_emu.jit.compiler import linking

TIMEOUT_SECONDS = 60


@pytest.fixture
def while_compiling(monkeypatch, tmp_path):
    """Has the next compilation call a function, with every lock held."""

    def arrange(action):
        link = linking._link

        def act_and_link(*args):
            monkeypatch.setattr(linking, "_link", link)
            action()
            return link(*args)

        monkeypatch.setenv("AICORE_EMU_CACHE", str(tmp_path))
        monkeypatch.setattr(linking, "_link", act_and_link)

    return arrange


def new_kernel():
    fresh = time.time_ns()
    return asc.kernel(lambda y: y.set_value(0, fresh)), fresh


def new_vector_function():
    """Its loop is compiled while a core waits."""
    fresh = time.time_ns()
    same = asc.vector_map(lambda x: x * (fresh // fresh))

    @asc.kernel
    def kernel(y):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 32)
        same(buffer.get(asc.float32), 5.0, 1, 8)
        y.set_value(0, int(buffer.get(asc.float32).get_value(0)))

    return kernel, 5


def check(kernel, expected, **options):
    y = np.zeros(1, np.int64)
    ae.launch(kernel, [y], block_dim=1, soc="950", **options)
    assert y[0] == expected


def compilers():
    return [thread for thread in threading.enumerate() if thread.name == "aicore_emu compiler"]


STAGES = pytest.mark.parametrize(
    ("make", "options"), [(new_kernel, {}), (new_vector_function, {"python": True})]
)


@STAGES
def test_ctrl_c_interrupts_before_the_compiler_ends(make, options, while_compiling):
    interrupted, in_time = threading.Event(), []

    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        in_time.append(interrupted.wait(TIMEOUT_SECONDS))

    check(*make(), **options)
    kernel, expected = make()
    while_compiling(interrupt)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            check(kernel, expected, **options)
    finally:
        signal.signal(signal.SIGINT, before)
    interrupted.set()
    for thread in compilers():
        thread.join(TIMEOUT_SECONDS)
    assert in_time == [True]
    assert not compilers()
    check(kernel, expected, **options)


@STAGES
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_meanwhile_can_compile(make, options, while_compiling):
    started = threading.Event()
    check(*make(), **options)
    while_compiling(lambda: (started.set(), time.sleep(0.2)))
    thread = threading.Thread(target=check, args=make(), kwargs=options)
    thread.start()
    assert started.wait(TIMEOUT_SECONDS)
    child = multiprocessing.get_context("fork").Process(target=check, args=make(), kwargs=options)
    child.start()
    thread.join()
    child.join(TIMEOUT_SECONDS)
    child.kill()
    assert child.exitcode == 0


def test_a_cpu_whose_features_llvm_cannot_tell_has_none(monkeypatch):
    def fail():
        raise RuntimeError("failed to get host cpu features")

    monkeypatch.delenv("NUMBA_CPU_NAME", raising=False)
    monkeypatch.delenv("NUMBA_CPU_FEATURES", raising=False)
    monkeypatch.setattr(llvm, "get_host_cpu_features", fail)
    assert host.cpu.__wrapped__()[1] == ""
