"""Cores that signal through a word in GM."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent
from aicore_emu.lang.polling_loops import polling_lines
from support.faults import drain, faults, filled, floats, memory, only, order, scratch

clean = asc.data_cache_clean_and_invalid


def words(count=16):
    return np.zeros(count, np.int32)


def counters(count, value):
    tile = scratch(asc.TPipe(), count, "tile", asc.int32)
    asc.duplicate(tile, value, count)
    drain()
    return tile


def by_scalar(word, tile):
    while word.get_int(0) == 0:
        clean(word)


def by_scalar_read_first(word, tile):
    value = word.get_int(0)
    while value == 0:
        clean(word)
        value = word.get_int(0)


def by_copy(word, tile):
    while True:
        asc.data_copy(tile, word, 8)
        drain()
        if tile.get_int(0) != 0:
            break


def with_retries(word, tile):
    for _ in range(100_000):
        clean(word)
        if word.get_int(0):
            return


def store(word, tile):
    word.set_value(0, 1)
    clean(word)


def copy(word, tile):
    asc.data_copy(word, tile, 8)


def add(word, tile):
    asc.set_atomic_add(asc.int32)
    asc.data_copy(word, tile, 8)
    asc.set_atomic_none()


def hand_over(wait, signal, writer, finished=True):
    def kernel(word, between, y):
        tile = counters(16, 1)
        if asc.get_block_idx() == writer:
            asc.data_copy(between, tile, 8)
            if finished:
                drain()
            signal(word, tile)
        else:
            wait(word, tile)
            asc.data_copy(tile[8:], between, 8)
            drain()
            asc.data_copy(y, tile[8:], 8)

    return kernel


@pytest.mark.parametrize("writer", [0, 1])
@pytest.mark.parametrize("signal", [store, copy, add])
@pytest.mark.parametrize("wait", [by_scalar, by_scalar_read_first, by_copy, with_retries])
def test_a_signal_orders_what_had_finished(wait, signal, writer):
    y = words(8)
    assert not faults(hand_over(wait, signal, writer), words(), words(), y, blocks=2)
    assert (y == 1).all()
    early = faults(hand_over(wait, signal, writer, False), words(), words(), y, blocks=2)
    only(early, "core-race", "between", "between")


def software_barriers(arrived, slots, y, missing):
    core, cores = asc.get_block_idx(), asc.get_block_num()
    tile = counters(24, 1)
    for turn in range(3):
        asc.duplicate(tile[8:], 10 * turn + core, 8)
        drain()
        asc.data_copy(slots[8 * (turn * cores + core) :], tile[8:], 8)
        drain()
        if core != missing:
            add(arrived, tile)
        count = 0
        while count < (turn + 1) * cores:
            asc.data_copy(tile[16:], arrived, 8)
            drain()
            count = tile.get_int(16)
            drain()
        asc.data_copy(tile[16:], slots[8 * (turn * cores + (core + 1) % cores) :], 8)
        drain()
        asc.data_copy(y[8 * core :], tile[16:], 8)
        drain()


@pytest.mark.parametrize(
    "options",
    [{}, *({"python": False, "threads": n} for n in (1, 2, 5)), {"checks": "basic"}],
    ids=str,
)
def test_a_software_barrier(options):
    y = words(40)
    assert not faults(software_barriers, words(), words(120), y, -1, blocks=5, **options)
    assert y[::8].tolist() == [21, 22, 23, 24, 20]


def test_a_word_that_nobody_sets_is_a_deadlock():
    def run(threads):
        arguments = words(), words(120), words(40), 3
        return faults(software_barriers, *arguments, blocks=5, python=False, threads=threads)

    fault = only(run(1), "deadlock", "data_copy(tile[16:], arrived")
    assert fault.cores == (0, 1, 2, 3, 4)
    assert "polling GM" in fault.details[0]
    assert run(3) == [fault]


@pytest.mark.parametrize("waiters", [1, 4])
def test_a_barrier_that_waits_for_too_few_cores(waiters):
    def kernel(arrived, slots, count):
        tile, core = counters(48, 1), asc.get_block_idx()
        asc.data_copy(slots[8 * core :], tile, 8)
        drain()
        add(arrived, tile)
        if core < waiters:
            while arrived.get_int(0) < count:
                clean(arrived)
            asc.data_copy(tile[16:], slots, 32)

    assert not faults(kernel, words(), words(32), 4, blocks=4)
    only(faults(kernel, words(), words(32), 3, blocks=4), "core-race", "slots, 32")


def test_a_poll_may_overtake_the_cores_own_reset():
    def kernel(word):
        tile = counters(16, 0)
        copy(word, tile)
        while True:
            asc.data_copy(tile[8:], word, 8)
            drain()
            if tile.get_int(8) == 0:
                break

    assert "MTE3_MTE2" in only(faults(kernel, words()), "race", severity="warning").repair


def test_a_loop_may_give_up():
    def kernel(word):
        tries = 0
        while word.get_int(0) == 0 and tries < 50:
            clean(word)
            tries += 1
        word.set_value(1, tries)

    word = words()
    assert not faults(kernel, word)
    assert word[1] == 50


def test_the_poller_may_reset_the_word():
    def kernel(word):
        tile = counters(8, asc.get_block_idx())
        if asc.get_block_idx() == 0:
            by_scalar(word, tile)
            clean(word)
        copy(word, tile)

    word = words()
    assert not faults(kernel, word, blocks=2)
    assert not word.any()


@pytest.mark.parametrize("writer", [0, 1])
def test_a_loop_that_never_cleans_would_never_see_the_word(writer):
    def without_clean(word, tile):
        while word.get_int(0) == 0:
            pass

    found = faults(hand_over(without_clean, store, writer), words(), words(), words(), blocks=2)
    assert "in the loop" in only(found, "stale-cache", "while word", "set_value").repair


@pytest.mark.parametrize("cleaned", [False, True])
def test_a_store_that_stays_in_the_cache_signals_nothing(cleaned):
    def kernel(word):
        if asc.get_block_idx() == 0:
            word.set_value(0, 1)
            if cleaned:
                clean(word)
        else:
            by_scalar(word, word)
        asc.sync_all()

    found = faults(kernel, words(), blocks=2)
    assert not found if cleaned else "after the store" in only(found, "stale-cache").repair


def test_what_is_read_once_the_wait_is_over_is_no_poll():
    def kernel(word, between):
        tile, done = filled(8), False
        if asc.get_block_idx() == 0:
            store(word, tile)
            asc.data_copy(between, tile, 8)
            return
        while not done:
            clean(word)
            if word.get_int(0):
                asc.data_copy(tile, between, 8)
                done = True

    only(faults(kernel, words(), floats(8), blocks=2), "core-race", "(tile, between")


def test_a_dry_run_cannot_follow_a_poll():
    kernel = hand_over(by_scalar, store, 0)
    found = faults(kernel, words(), words(), memory("workspace", 8), blocks=2, dry=True)
    assert {fault.kind for fault in found} == {"data-needed"}


def test_loops_that_walk_through_data_do_not_wait():
    def kernel(x, tile, count):
        at, low, high = 0, 0, count
        while at < count:
            asc.data_copy(tile, x[at:], 8)
            order(HardEvent.MTE2_S)
            at += tile.get_int(0)
        while low < high:
            middle = (low + high) // 2
            if x.get_int(middle) < 5:
                low = middle + 1
            else:
                high = middle
        while at < x.get_int(0):
            at += 1
        for row in range(count):
            x.set_value(row, x.get_int(row) + 1)
            clean(x[row:])

    assert not polling_lines(kernel)


def test_a_helper_that_is_rebound_is_read_again(monkeypatch):
    def kernel(word):
        store(word, word)

    assert not polling_lines(kernel)
    monkeypatch.setitem(globals(), "store", by_scalar)
    assert polling_lines(kernel)


def search_by_for(word):
    for at in range(4):
        clean(word[at:])
        if word.get_int(at):
            break


def search_by_while(word):
    at = 0
    while at < 4 and word.get_int(at) == 0:
        clean(word)
        at += 1


@pytest.mark.parametrize("search", [search_by_for, search_by_while])
def test_a_search_that_cleans_the_cache_still_races(search):
    def kernel(word):
        if asc.get_block_idx() == 1:
            store(word, word)
        else:
            search(word)

    assert "core-race" in {fault.kind for fault in faults(kernel, words(), blocks=2)}


@pytest.mark.parametrize("python", [True, False])
@pytest.mark.parametrize("early", [True, False])
def test_a_helper_may_read_both_signals_and_data(early, python):
    def fresh(tensor):
        clean(tensor)
        return tensor.get_int(0)

    def kernel(word, data):
        if asc.get_block_idx() == 1:
            store(word if early else data, word)
            store(data if early else word, word)
        else:
            while fresh(word) == 0:
                pass
            fresh(data)

    def only_reads(data):
        fresh(data)

    assert not faults(only_reads, words(), python=python)  # which compiles it as a plain helper
    found = faults(kernel, words(), words(), blocks=2, python=python)
    assert ("core-race" in {fault.kind for fault in found}) if early else not found


def test_a_routine_may_hold_the_polling_loop():
    @asc.routine
    def wait(word, tile):
        while word.get_int(0) == 0:
            clean(word)

    y = words(8)
    assert not faults(hand_over(wait, store, 1), words(), words(), y, blocks=2)
    assert (y == 1).all()
