"""Gatherb, CastDeq, the register of extremes, and signals between cores through GM."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.errors import FaultKind
from aicore_emu.isa.cube.quantisation import trans_quant_param
from support.faults import drain, faults, only, scratch
from support.library import findings

RNG = np.random.default_rng(0)


def test_gatherb_picks_blocks():
    src, picks = np.arange(80, dtype=np.uint32), RNG.integers(2, 10, 16)
    dst = np.zeros((2, 16, 8), np.uint32)

    def call(dst, src, offsets):
        asc.gatherb(dst, src, offsets, 2, asc.GatherRepeatParams(2, 16))

    assert findings(call, dst, src, (32 * picks).astype(np.uint32)) == []
    assert dst[:, ::2].reshape(16, 8).tolist() == src.reshape(10, 8)[picks].tolist()
    assert not dst[:, 1::2].any()
    only(findings(call, dst, src, np.full(16, 16, np.uint32)), FaultKind.MISALIGNED)
    only(findings(call, dst, src, np.full(16, 320, np.uint32)), FaultKind.LOCAL_OVERRUN)


@pytest.mark.parametrize("by_table", [False, True])
def test_cast_deq_fills_half_of_each_block(by_table):
    src, dst = RNG.integers(-900, 900, 150).astype(np.int16), np.zeros((10, 32), np.int8)
    scales, offsets = (np.arange(16) / 32, np.arange(16) - 8) if by_table else (0.375, -3)

    def call(dst, src, words):
        asc.set_deq_scale(*([words] if by_table else [0.375, -3, True]))
        asc.cast_deq(dst, src, 150, by_table, half_block=by_table)

    assert findings(call, dst, src, trans_quant_param(scales, offsets)) == []
    expected = np.clip(np.rint(np.resize(src, (10, 16)) * scales + offsets), -128, 127)
    filled, other = (dst[:, 16:], dst[:, :16]) if by_table else (dst[:, :16], dst[:, 16:])
    assert filled.ravel().tolist() == [*expected.ravel()[:150], *[0] * 10]
    assert not other.any()


def test_the_register_holds_the_first_winner_of_all_repeats():
    src, seen = RNG.integers(-50, 50, 256).astype(np.float32), []
    src[[70, 200]] = 99

    def call(dst, src, tmp):
        asc.whole_reduce_max(dst, src, 64, 4, order=asc.ReduceOrder.ORDER_ONLY_VALUE)
        seen.append(asc.get_reduce_max_min_count())
        drain()
        asc.reduce_min(dst, src, tmp.reinterpret_cast(asc.float32), 250)
        seen.append(asc.get_reduce_max_min_count())

    assert findings(call, np.zeros(32, np.float32), src, tmp_bytes=64) == []
    assert [(each.value, each.index) for each in seen] == [(99, 70), (src[:250].min(), -1)]


def test_cores_take_turns_in_order():
    def kernel(total, signals):
        pipe = asc.TPipe()
        local, word = scratch(pipe, 8, "local", asc.int32), scratch(pipe, 8, "word", asc.int32)
        asc.init_determine_compute_workspace(signals, local)
        for _ in range(2):
            asc.wait_pre_block(signals, local)
            asc.data_copy(word, total, 8)
            drain()
            word.set_value(0, 10 * word.get_int(0) + asc.get_block_idx() + 1)
            drain()
            asc.data_copy(total, word, 8)
            asc.notify_next_block(signals, local)

    total = np.zeros(8, np.int32)
    assert faults(kernel, total, np.full(24, 7, np.int32), blocks=3) == []
    assert total[0] == 123123


@pytest.mark.parametrize(("awaited", "kinds"), [(1, []), (0, [FaultKind.DEADLOCK])])
def test_a_signal_orders_two_cores(awaited, kinds):
    def kernel(shared, signals):
        local = scratch(asc.TPipe(), 8, "local", asc.int32)
        if asc.get_block_idx() == 1:
            asc.write_gm_by_pass_dcache(shared, 0, 20)
            asc.ib_set(signals, local, 1, 1)
        else:
            asc.ib_wait(signals, local, 1, awaited)
            asc.write_gm_by_pass_dcache(shared, 1, asc.read_gm_by_pass_dcache(shared) + 1)

    shared, signals = np.zeros(2, np.int32), np.zeros(32, np.int32)
    assert [fault.kind for fault in faults(kernel, shared, signals, blocks=2)] == kinds
    assert shared.tolist() == [20, 0 if kinds else 21]
    assert kinds or not signals.any()


def test_a_barrier_for_some_of_the_cores():
    def kernel(words, signals):
        local, index = scratch(asc.TPipe(), 24, "local", asc.int32), asc.get_block_idx()
        for turn in range(2 if index < 3 else 0):
            neighbour = asc.read_gm_by_pass_dcache(words, 3 * turn + (index + 1) % 3)
            asc.write_gm_by_pass_dcache(words, 3 * turn + 3 + index, neighbour)
            asc.soft_sync_all(signals, local, 3)

    words = np.array([1, 2, 3, 0, 0, 0, 0, 0, 0], np.int32)
    assert faults(kernel, words, np.zeros(24, np.int32), blocks=4) == []
    assert words[3:].tolist() == [2, 3, 1, 3, 1, 2]


def test_stores_past_the_cache_may_share_a_line_but_not_a_word():
    def kernel(shared, step):
        asc.write_gm_by_pass_dcache(shared, asc.get_block_idx() * step, asc.get_block_idx())

    assert faults(kernel, np.zeros(4, np.int32), 1, blocks=4) == []
    only(faults(kernel, np.zeros(4, np.int32), 0, blocks=2), FaultKind.CORE_RACE)


def test_a_loop_that_reads_past_the_cache_polls():
    def kernel(words):
        if asc.get_block_idx() == 1:
            asc.write_gm_by_pass_dcache(words, 1, 5)
            asc.data_sync_barrier()
            asc.write_gm_by_pass_dcache(words, 0, 1)
        else:
            while asc.read_gm_by_pass_dcache(words) == 0:
                pass
            asc.write_gm_by_pass_dcache(words, 2, 2 * asc.read_gm_by_pass_dcache(words, 1))

    words = np.zeros(3, np.int32)
    assert not ae.launch(asc.kernel(kernel), [words], block_dim=2, checks="full").faults
    assert words.tolist() == [1, 5, 10]
