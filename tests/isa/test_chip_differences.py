"""Comparisons, selections, gathers and reductions, where the chips or their modes differ."""

import operator

import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import CMPMODE, HardEvent
from support.faults import faults, filled, only
from support.vector_unit import assert_same, random, run

BITS = np.zeros(32, "u1")
WITH_SCALAR = asc.SelMode.VSEL_TENSOR_SCALAR_MODE


def kinds(body, *arrays, **options):
    with pytest.raises(ae.KernelFault) as raised:
        run(body, *arrays, **options)
    return [fault.kind for fault in raised.value.faults]


@pytest.mark.parametrize(("soc", "byte"), [("910B", 0), ("950", 255)])
def test_whether_nan_differs_from_itself(soc, byte):
    nans = np.full(64, np.nan, "f4")
    bits, _ = run(lambda d, x: asc.compare(d, x, x, CMPMODE.NE, 64), BITS, nans, soc=soc)
    assert bits[:8].tolist() == [byte] * 8


@pytest.mark.parametrize(
    ("dtype", "mode", "test"),
    [
        ("i4", CMPMODE.LT, operator.lt),
        ("u1", CMPMODE.GE, operator.ge),
        ("i8", CMPMODE.NE, operator.ne),
        (ml_dtypes.bfloat16, CMPMODE.GT, operator.gt),
    ],
)
def test_the_950_compares_and_selects_any_integer(dtype, mode, test):
    x, y = (random("i2", 256, seed).astype(dtype) for seed in range(2))

    def body(x, y, bits):
        asc.compare(bits, x, y, mode, 256)
        asc.select(x, bits, x, 7, WITH_SCALAR, 256)

    assert_same(run(body, x, y, BITS, soc="950")[0], np.where(test(x, y), x, 7))


@pytest.mark.parametrize("dtype", ["i1", "i8"])
def test_the_950_moves_bytes_and_longs(dtype):
    x, per_block = random("i2", 300).astype(dtype), 32 // np.dtype(dtype).itemsize
    order = np.arange(300)[::-1]

    def body(x, offsets, gathered, spread, copied):
        asc.gather(gathered, x, offsets, 0, 300)
        asc.brcb(spread, x, 1)
        asc.copy(copied, x, 30, 1)

    offsets = (order * x.itemsize).astype("u4")
    *_, gathered, spread, copied = run(body, x, offsets, 0 * x, 0 * x, 0 * x, soc="950")
    assert_same(gathered, x[order])
    assert_same(spread[: 8 * per_block], x[:8].repeat(per_block))
    assert_same(copied[:31], [*x[:30], 0])


def test_the_950_packs_bytes_and_fills_with_8_bit_floats():
    x = random("i1", 256)

    def body(x, packed, small):
        assert asc.gather_mask(packed, x, 2, False, 0, asc.GatherMaskParams()) == 128
        asc.duplicate(small, -1.5, 40)

    _, packed, small = run(body, x, x[:128], np.zeros(41, ml_dtypes.float8_e4m3fn), soc="950")
    assert_same(packed, x[1::2])
    assert small.astype("f4").tolist() == [-1.5] * 40 + [0]


def test_a_sum_of_16_bit_integers_has_32_bits():
    x = np.array([30000, 30000, -7] + [0] * 125 + [-30000] * 128, "i2")
    sums = run(lambda d, x: asc.whole_reduce_sum(d, x, 128, 2), np.zeros(2, "i4"), x, soc="950")[0]
    assert sums.tolist() == [59993, -3_840_000]


@pytest.mark.parametrize(
    ("soc", "dtype", "body"),
    [
        ("950", "i2", lambda t, _: asc.whole_reduce_sum(t, t, 128, 1)),
        ("950", "i4", lambda t, _: asc.reduce_sum(t, t, t, 64)),
        ("950", "i4", lambda t, _: asc.block_reduce_max(t, t, 1, 64)),
        ("950", "i1", lambda t, bits: asc.gather(t, t, bits, 0, 8, 1)),
        ("310P", ml_dtypes.bfloat16, lambda t, _: asc.brcb(t[128:], t, 1)),
        ("310P", "f4", lambda *_: asc.get_acc_val()),
        (
            "910B",
            "f2",
            lambda t, bits: asc.gather_mask(t, t, bits, True, 8, asc.GatherMaskParams()),
        ),
    ],
)
def test_what_a_chip_lacks(soc, dtype, body):
    assert kinds(body, np.zeros(256, dtype), np.zeros(8, "u4"), soc=soc) == ["not-on-chip"]


def test_the_950_gathers_by_16_bit_indices():
    x = np.zeros(2**16 + 1, "f2")

    def body(x, dst, offsets):
        asc.gather(dst, x, offsets, 0, 1)

    assert kinds(body, x, x[:1], np.array([2**17], "u4"), soc="950") == ["field-range"]
    x[-2] = 3
    assert run(body, x, x[:1], np.array([2**17 - 2], "u4"), soc="950")[1] == 3


def select_sets_its_mask(t, bits):
    asc.set_vector_mask(8)
    asc.select(t, bits, t, 5, WITH_SCALAR, 64, 1, is_set_mask=False)


def compare_keeps_the_mask(t, bits):
    asc.set_vector_mask(8)
    asc.compare(bits, t, t, CMPMODE.EQ, 64)
    asc.compare(bits, t, t, CMPMODE.EQ, 64, 1)
    asc.duplicate(t, 5, 0, 1, is_set_mask=False)


def gather_mask_ends_counter_mode(t, _):
    asc.set_mask_count()
    asc.gather_mask(t, t, 1, False, 0, asc.GatherMaskParams())
    asc.duplicate(t, 5, 8, 2)


@pytest.mark.parametrize(
    ("body", "lanes"),
    [(select_sets_its_mask, 64), (compare_keeps_the_mask, 8), (gather_mask_ends_counter_mode, 16)],
)
def test_what_a_call_does_to_the_mask(body, lanes):
    assert (run(body, np.zeros(128, "f4"), BITS)[0] == 5).sum() == lanes


@pytest.mark.parametrize("event", [HardEvent.V_S, HardEvent.S_V, HardEvent.S_MTE3])
def test_a_reduction_takes_the_lowest_free_event_ids(event):
    def kernel(reserve):
        t = filled(64)
        event_id = asc.alloc_event_id(event) if reserve else 0
        asc.set_flag(event, event_id)
        asc.reduce_sum(t, t, t, 64)
        asc.wait_flag(event, event_id)

    assert "alloc_event_id" in only(faults(kernel, False), "flag-set-twice", "reduce_sum").repair
    assert not faults(kernel, True)


@pytest.mark.parametrize(("count", "races"), [(40, False), (64, False), (70, True)])
def test_a_sum_on_the_310p_ends_in_v_s_unless_it_has_a_tail(count, races):
    def kernel():
        t = filled(256)
        asc.reduce_sum(t[128:], t, t[192:], count)
        t.get_value(128)

    assert [fault.kind for fault in faults(kernel, soc="310P")] == ["race"] * races
