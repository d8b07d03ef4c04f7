"""DataCopy, DataCopyPad and atomics, against byte-by-byte models."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aicore_emu as ae
import aicore_emu.lang as asc
from support.vector_unit import assert_same, random

SIZE = 1024
UB = np.arange(SIZE, 2 * SIZE, dtype=np.int16)
GM = np.arange(SIZE, dtype=np.int16)
small = st.integers(0, 3)


def after(copy):
    """What UB and GM hold once `copy(ub, gm)` has run on the contents above."""
    seen = []

    @asc.kernel
    def kernel(first, gm):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 2 * SIZE)
        ub = buffer.get(asc.int16)
        asc.data_copy(ub, first, SIZE)
        copy(ub, gm)
        seen.append(ub.numpy())

    gm = GM.copy()
    ae.launch(kernel, [UB, gm], block_dim=1, python=True, checks="basic")
    return seen[0], gm


@settings(max_examples=30)
@given(small, small, small, small, st.booleans())
def test_bursts_of_blocks(count, blocks, src_gap, dst_gap, inward):
    params = asc.DataCopyParams(count, blocks, src_gap, dst_gap)
    ub, gm = after(lambda ub, gm: asc.data_copy(*((ub, gm) if inward else (gm, ub)), params))
    expected, source = (UB.copy(), GM) if inward else (GM.copy(), UB)
    for burst in range(count):
        to, start = (16 * burst * (blocks + gap) for gap in (dst_gap, src_gap))
        expected[to : to + 16 * blocks] = source[start : start + 16 * blocks]
    assert_same(ub, expected if inward else UB)
    assert_same(gm, GM if inward else expected)


@settings(max_examples=60)
@given(small, st.integers(1, 40), small, small, st.sampled_from([0, 1, 16]), small)
def test_padded_bursts_fill_whole_slots(count, length, src_gap, dst_gap, left, right):
    params = asc.DataCopyExtParams(count, 2 * length, 2 * src_gap, dst_gap)
    padding = asc.DataCopyPadExtParams(True, left, right, -7)
    ub, _ = after(lambda ub, gm: asc.data_copy_pad(ub, gm[5:], params, padding))
    expected, slot = UB.copy(), -(-(left + length + right) // 16) * 16
    for burst in range(count):
        to, start = burst * (slot + 16 * dst_gap), 5 + burst * (length + src_gap)
        expected[to : to + slot] = -7 if left or right else GM[start]
        expected[to + left : to + left + length] = GM[start : start + length]
    assert_same(ub, expected)


@settings(max_examples=30)
@given(small, st.integers(1, 40), small, small)
def test_padded_bursts_write_exact_bytes_to_gm(count, length, src_gap, dst_gap):
    params = asc.DataCopyExtParams(count, 2 * length, src_gap, 2 * dst_gap)
    _, gm = after(lambda ub, gm: asc.data_copy_pad(gm[5:], ub, params))
    expected = GM.copy()
    for burst in range(count):
        to, start = 5 + burst * (length + dst_gap), burst * 16 * (-(-length // 16) + src_gap)
        expected[to : to + length] = UB[start : start + length]
    assert_same(gm, expected)


def test_the_older_padding_value_is_a_bit_pattern():
    def copy(ub, gm):
        halves = [tensor.reinterpret_cast(asc.half) for tensor in (ub, gm)]
        asc.data_copy_pad(*halves, asc.DataCopyParams(1, 2), asc.DataCopyPadParams(True, 1, 0, 3))

    assert after(copy)[0][:17].tolist() == [3, 0, *[3] * 14, UB[16]]


@pytest.mark.parametrize(
    ("enable", "combine", "dtype"),
    [
        (asc.set_atomic_add, np.add, "int8"),
        (asc.set_atomic_add, np.add, "float16"),
        (asc.set_atomic_max, np.maximum, "float32"),
        (asc.set_atomic_min, np.minimum, "bfloat16"),
    ],
)
def test_atomics_combine_element_by_element(enable, combine, dtype):
    @asc.kernel
    def kernel(x, total):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 256)
        exact = asc.DataCopyExtParams(1, 37 * x.dtype.sizeof())
        asc.data_copy_pad(buffer.get(x.dtype), x[37 * asc.get_block_idx() :], exact)
        enable(x.dtype)
        asc.data_copy_pad(total, buffer.get(x.dtype), exact)
        asc.set_atomic_none()

    x, total = random(dtype, (3, 37)), random(dtype, 40, seed=1)
    expected = total.copy()
    for row in x:
        expected[:37] = combine(expected[:37], row)
    ae.launch(kernel, [x, total], block_dim=3, python=True, checks="basic")
    assert_same(total, expected)
