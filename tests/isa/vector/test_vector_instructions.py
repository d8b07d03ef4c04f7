"""Masks, strides, reductions and moves, against NumPy."""

import functools

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from support.faults import faults, scratch
from support.vector_unit import assert_same, mapped, random, run

X, Y, Z = (random("f4", 2048, seed) for seed in range(3))


def at(repeats, block_stride, repeat_stride):
    repeat, lane = np.ogrid[:repeats, :64]
    return (repeat * repeat_stride + lane // 8 * block_stride) * 8 + lane % 8


def tree(values):
    values = np.pad(values, (0, -values.size % 64))
    while values.size > 1:
        values = np.pad(values, (0, values.size % 2)).reshape(-1, 2).sum(1)
    return values[0]


@pytest.mark.parametrize("bits", [2**64 - 1, 2**21 - 1, 0x8000_00F0_0000_5501])
@pytest.mark.parametrize("strides", [(1, 1, 0, 8, 8, 1), (2, 3, 1, 17, 1, 0)])
def test_masks_and_strides(bits, strides):
    on = [lane for lane in range(64) if bits >> lane & 1]
    dst, first, second = (at(3, strides[i], strides[3 + i])[:, on] for i in range(3))
    expected = Z.copy()
    expected[dst] = X[first] * Y[second]
    assert_same(
        run(lambda *t: asc.mul(*t, [bits, 0], 3, asc.BinaryRepeatParams(*strides)), Z, X, Y)[0],
        expected,
    )


def test_counter_mode_counts_each_repeat_of_a_copy():
    def body(dst, src):
        asc.set_mask_count()
        asc.copy(dst, src, 75, 2, asc.CopyRepeatParams(1, 0, 10, 1))

    expected = Z.copy()
    expected[:160].reshape(2, 80)[:, :75] = np.tile(X[:16].reshape(2, 8), 10)[:, :75]
    assert_same(run(body, Z, X)[0], expected)


@pytest.mark.parametrize("soc", ["910B", "310P", "950"])
@pytest.mark.parametrize("count", [200, 2000])
def test_order_of_a_sum(soc, count):
    rows = np.pad(X[:count], (0, -count % 64)).reshape(-1, 64)
    sums = np.array([tree(row) for row in rows])
    expected = {
        "910B": functools.reduce(np.add, sums),
        "310P": tree(sums[:-1]) + sums[-1],
        "950": tree(functools.reduce(np.add, rows) if count <= 256 else sums),
    }[soc]
    assert run(lambda *t: asc.reduce_sum(*t, count), Z, X, Y, soc=soc)[0][0] == expected


def test_blocks_with_no_lane_on_are_not_written():
    expected = Z.copy()
    expected[[1, 3]] = X[8:16].max(), X[24]
    assert_same(
        run(lambda *t: asc.block_reduce_max(*t, 1, [0x100FF00, 0]), Z, X, checks="full")[0],
        expected,
    )


def test_compare_then_select():
    def body(dst, x, y, bits):
        asc.compare(bits, x, y, asc.CMPMODE.LT, 128)
        asc.select(dst, bits, x, 7.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 100)

    dst = run(body, Z, X, Y, np.zeros(32, "u1"), checks="full")[0]
    assert_same(dst, np.append(np.where(X < Y, X, 7)[:100], Z[100:]))


def test_gather_mask_packs_and_counts():
    def body(dst, src, bits):
        assert asc.gather_mask(dst, src, 2, False, 0, asc.GatherMaskParams(1, 2, 8, 0)) == 64
        assert asc.gather_mask(dst[64:], src, bits, True, 70, asc.GatherMaskParams()) == 3

    dst = run(body, Z, X, np.array([1, 2, 0x84], "u4"), checks="full")[0]
    assert_same(dst, [*X[1:128:2], *X[[0, 33, 66]], *Z[67:]])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda d, s, i: asc.gather(d, s, i, 0, 2), r"src_offset\[1\] is 4294967292"),
        (lambda d, s, i: asc.gather(d, s, i, 2, 1), "src_base is 2"),
        (lambda d, s, i: asc.shift_left(i, i, 33, 1), "0 to 32"),
        (lambda d, s, i: asc.reduce_max(d, s, d[:8], 2048), "needs 64 elements"),
        (
            lambda d, s, i: asc.compare(i.reinterpret_cast(asc.uint8), d, s, asc.CMPMODE.LT, 70),
            "whole repeats",
        ),
        (lambda d, s, i: asc.subs(d, s, 1, 8), "chip cannot"),
        (lambda d, s, i: asc.set_ctrl_spr(53, 53, 1), "not emulated"),
    ],
)
def test_faults(body, message):
    with pytest.raises(ae.KernelFault, match=message):
        run(body, Z, X, np.array([0, 2**32 - 4], "u4"))


def test_padding_and_atomics():
    @asc.kernel
    def kernel(x, total):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 64)
        local = buffer.get(x.dtype)
        asc.set_pad_value(9, x.dtype)
        asc.data_copy_pad(
            local, x, asc.DataCopyExtParams(2, 8, 4), asc.DataCopyPadExtParams(False, 1, 0)
        )
        asc.set_atomic_add(x.dtype)
        asc.data_copy(total, local, 16)
        asc.set_atomic_none()

    total = np.ones(16, "f4")
    ae.launch(kernel, [np.arange(5, dtype="f4"), total], block_dim=2, python=True, checks="basic")
    assert_same(total, 1 + 2 * np.array([9, 0, 1, 9, 9, 9, 9, 9, 9, 3, 4, 9, 9, 9, 9, 9]))


def test_index_vectors_round_as_they_grow():
    expected = (2040 + np.arange(300)).astype("f2")
    for i in range(16, 300):
        step = 16 if i < 128 else 128
        expected[i] = expected[i - step] + np.float16(step)
    assert_same(run(lambda t: asc.create_vec_index(t, 2040, 300), np.zeros(300, "f2"))[0], expected)


@pytest.mark.parametrize("amount", [0, 3, 16])
def test_a_rounding_shift(amount):
    x = random("i2", 128) * 99
    shifted = run(lambda t: asc.shift_right(t, t, amount, 128, 1, round_en=True), x)[0]
    assert_same(shifted, (x.astype("i4") + (1 << amount >> 1)) >> amount)


def test_the_first_nan_or_tie_wins():
    x = np.full(128, -np.inf, "f4")
    x[[5, 9, 70]] = 3, 3, -np.nan
    pairs = run(lambda *t: asc.whole_reduce_max(*t, 64, 2), Z, x)[0]
    assert_same(pairs[[0, 2]], [3, np.nan])
    assert pairs.view("u4")[1] == 5


@pytest.mark.parametrize(
    ("source", "target", "mode"),
    [("f2", "bfloat16", "RINT"), ("f4", "float8_e4m3fn", "RINT"), ("i1", "i4", "NONE")],
)
def test_casts_that_only_the_950_has(source, target, mode):
    def body(dst, src):
        asc.cast(dst, src, asc.RoundMode[f"CAST_{mode}"], 200)

    x, dst = random(source, 200), np.zeros(200, target)
    assert_same(run(body, dst, x, soc="950")[0], x)
    with pytest.raises(ae.KernelFault, match="chip cannot"):
        run(body, dst, x)


def test_calls_that_are_not_emulated_say_so():
    with pytest.raises(ae.EmulatorError, match="bilinear_interpolation is not emulated"):
        asc.bilinear_interpolation()


def test_lists_of_blocks_and_gather_when_compiled():
    @asc.kernel
    def kernel(x, offsets, y):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 2048)
        a = buffer.get(x.dtype)
        b, places = a[128:], a[256:].reinterpret_cast(asc.uint32)
        asc.data_copy(a, x, 128)
        asc.data_copy(places, offsets, 128)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.trans_data_to_5hd(rows(b), rows(a), asc.TransDataTo5HDParams())
        asc.gather(a, b, places, 0, 128)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y, a, 128)

    y = np.zeros(128, "f4")
    ae.launch(kernel, [X, np.arange(508, -4, -4).astype("u4"), y], block_dim=1, checks="full")
    assert_same(y, X[:128].reshape(16, 8).T.ravel()[::-1])


def four(t):
    return t, t[8:], t[16:], t[24:]


def rows(t):
    return four(t) + four(t[32:]) + four(t[64:]) + four(t[96:])


@pytest.mark.parametrize(
    ("instruction", "dtype", "formula"),
    [
        (asc.bitwise_and, "i2", np.bitwise_and),
        (asc.bitwise_or, "i2", np.bitwise_or),
        (asc.add_relu, "f2", lambda a, b: np.maximum(a + b, 0)),
        (asc.sub_relu, "i2", lambda a, b: np.maximum(a - b, 0)),
    ],
)
def test_two_sources(instruction, dtype, formula):
    a, b = random(dtype, 200), random(dtype, 200, seed=1)
    assert_same(mapped(instruction, dtype, a, b), formula(a, b))


def test_one_source():
    a = random("f4", 200)
    assert_same(mapped(asc.subs, "f4", a, extra=[0.3], soc="950"), a - np.float32(0.3))
    assert_same(mapped(asc.divs, "f4", a, extra=[0.3], soc="950"), a / np.float32(0.3))
    assert_same(mapped(asc.bitwise_not, "i2", a.astype("i2")), ~a.astype("i2"))


def test_the_accumulator_holds_the_last_sum():
    def body(dst, src, tmp):
        asc.reduce_sum(dst, src, tmp, 100)
        dst.set_value(1, asc.get_acc_val())

    dst, *_ = run(body, np.zeros(2, "f4"), np.arange(100, dtype="f4"), np.zeros(8, "f4"))
    assert dst.tolist() == [4950, 4950]


def test_compare_select_and_gather_in_repeat_form():
    def body(bits, chosen, gathered, a, b, offsets):
        asc.compare(bits, a, b, asc.CMPMODE.LT, 64, 2)
        asc.select(chosen, bits, a, b, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 50, 2)
        asc.gather(gathered, a, offsets, 8, 50, 2)

    a, b, zeros = random("f4", 128), random("f4", 128, seed=1), np.zeros(128, "f4")
    picks, on = np.arange(128) * 7 % 120, np.arange(128) % 64 < 50
    bits, chosen, gathered, *_ = run(
        body, np.zeros(16, "u1"), zeros, zeros, a, b, (4 * picks).astype("u4")
    )
    assert_same(bits, np.packbits(a < b, bitorder="little"))
    assert_same(chosen, np.where(on, np.minimum(a, b), 0))
    assert_same(gathered, np.where(on, a[picks + 2], 0))


@pytest.mark.parametrize("length", [512, 496])
def test_transposed_lists_stay_inside_their_views(length):
    def kernel():
        tile = scratch(asc.TPipe(), 2048, "tile", asc.float16)
        asc.duplicate(tile, 0, 2048)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        lists = [[view[16 * i :] for i in range(16)] for view in (tile[1024:], tile[:length])]
        asc.trans_data_to_5hd(*lists, asc.TransDataTo5HDParams(False, False, 2, 16, 16))

    assert [fault.kind for fault in faults(kernel)] == ["local-overrun"] * (length < 512)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_the_pad_register_serves_64_bit_integers(dtype):
    def kernel(x, y):
        tile = scratch(asc.TPipe(), 4, "tile", x.dtype)
        asc.set_pad_value(0, x.dtype)
        padding = asc.DataCopyPadExtParams(False, 1, 1)
        asc.data_copy_pad(tile, x, asc.DataCopyExtParams(1, 16), padding)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y, tile, 4)

    y = np.ones(4, dtype)
    assert not faults(kernel, np.array([5, 6], dtype), y)
    assert y.tolist() == [0, 5, 6, 0]
