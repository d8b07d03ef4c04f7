"""When launches fuse, and what random streams are too short to show."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.fusion import driver, queue, schedules
from aicore_emu.lang import RoundMode
from support.faults import faults, scratch


@pytest.fixture(autouse=True)
def _always(monkeypatch):
    monkeypatch.setenv(driver.SWITCH, "always")
    driver.account_of.cache_clear()


def quantise(x):
    result = ae.run("dynamic_quant", {"x": x}, checks="full", clock=True)
    return [output.tobytes() for output in result.outputs.values()], result.profile


def rows(count, length):
    x = np.random.default_rng(0).standard_normal((count, length)).astype(np.float16)
    x[3, 5], x[7, 9], x[11] = np.nan, np.inf, 0
    return x


def saved(kernel):
    return driver.account_of(kernel).savings.bytes


@pytest.mark.parametrize("shape", [(700, 4096), (20000, 128), (3000, 1000)])
def test_a_built_in_kernel_keeps_its_bits_and_its_time(shape, monkeypatch):
    x = rows(*shape)
    fused = quantise(x)
    monkeypatch.setenv(driver.SWITCH, "never")
    assert quantise(x) == fused
    assert shape[1] == 1000 or saved("b910_multi_row") > x.nbytes


def test_a_kernel_is_fused_only_once_it_is_hot(monkeypatch):
    monkeypatch.delenv(driver.SWITCH)
    x, account = rows(700, 4096), driver.account_of("b910_multi_row")
    cold = quantise(x)
    assert account.work
    assert not account.savings.loops
    account.work *= 10**6
    assert quantise(x) == cold
    assert account.savings.bytes


@pytest.mark.parametrize("lacking", [None, "_fused_loops", "_queue_code"])
def test_a_warm_kernel_fuses_only_with_code_from_the_cache(lacking, monkeypatch):
    x = rows(700, 4096)
    expected = quantise(x)
    monkeypatch.delenv(driver.SWITCH)
    monkeypatch.setattr(schedules, "_schedules", schedules._Schedules())
    monkeypatch.setattr(schedules, "_fused_loops", {})
    if lacking:
        monkeypatch.setattr(schedules, lacking, type(getattr(schedules, lacking))())
        monkeypatch.setattr(schedules.Unit, "find", lambda _: None)
    driver.account_of.cache_clear()
    account = driver.account_of("b910_multi_row")
    account.work = 7 * 10**8
    assert not account.may_compile
    assert quantise(x) == expected
    assert bool(account.savings.bytes) == account.is_hot == (lacking is None)


def test_a_kernel_that_gains_nothing_stops_queueing():
    account = driver.account_of("any")
    account.work = 10**12
    assert account.is_hot
    account.savings.loops = account.savings.bytes = 10**7
    assert not account.is_hot


@pytest.mark.parametrize("target", [np.int8, np.uint8])
def test_two_casts_to_bytes_clamp_every_int16(target):
    def narrow(y, x):
        pipe, count = asc.TPipe(), 8192
        whole, result = scratch(pipe, count, "whole", asc.int16), scratch(pipe, count, "y", y.dtype)
        for at in range(0, 1 << 16, count):
            asc.data_copy(whole, x[at:], count)
            asc.cast(whole.reinterpret_cast(asc.half), whole, RoundMode.CAST_RINT, count)
            asc.cast(result, whole.reinterpret_cast(asc.half), RoundMode.CAST_TRUNC, count)
            asc.data_copy(y[at:], result, count)

    x, y = np.arange(1 << 16).astype(np.int16), np.zeros(1 << 16, target)
    assert faults(narrow, y, x, checks="basic") == []
    assert (y == x.clip(np.iinfo(target).min, np.iinfo(target).max)).all()
    assert saved("narrow") == 5 << 16


def test_more_loops_than_the_queue_holds():
    def count_up(y):
        total = scratch(asc.TPipe(), 8)
        asc.duplicate(total, 0, 8)
        for _ in range(queue.CAPACITY + 10):
            asc.adds(total, total, 1, 8)
        asc.data_copy(y, total, 8)

    y = np.zeros(8, np.float32)
    assert faults(count_up, y, checks="basic") == []
    assert (y == queue.CAPACITY + 10).all()


def test_a_new_buffer_is_poisoned_after_the_loops_before_it():
    def reuse(y):
        pipe = asc.TPipe()
        asc.duplicate(scratch(pipe, 64), 1, 64)
        pipe.reset()
        asc.data_copy(y, scratch(pipe, 64), 64)

    y = np.zeros(64, np.float32)
    faults(reuse, y, checks="basic")
    assert np.isnan(y).all()


def test_an_unknown_setting_is_refused(monkeypatch):
    monkeypatch.setenv(driver.SWITCH, "yes")
    with pytest.raises(ae.EmulatorError, match="AICORE_EMU_FUSION is 'yes'; set it to auto"):
        quantise(rows(16, 64))
