"""Long loops may run backwards, but only where that cannot show."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from support.faults import faults, floats, scratch

REPEATS, COUNT = 70, 64 * 160


@pytest.mark.parametrize(
    ("dst", "src", "dst_stride", "src_stride"),
    [
        (0, 0, 8, 8),
        (64 * REPEATS, 0, 8, 8),
        (64, 0, 8, 8),
        (0, 64, 8, 8),
        (64 * REPEATS - 8, 0, 8, 8),
        (0, 0, 4, 4),
        (0, 0, 16, 8),
        (0, 64, 0, 8),
    ],
)
def test_repeats_take_effect_in_order(dst, src, dst_stride, src_stride):
    strides = asc.UnaryRepeatParams(1, 1, dst_stride, src_stride)

    def add_three_times(y):
        ub = scratch(asc.TPipe(), COUNT)
        asc.data_copy(ub, y, COUNT)
        for _ in range(3):
            asc.adds(ub[dst:], ub[src:], 0.5, 64, REPEATS, strides)
        asc.data_copy(y, ub, COUNT)

    y, expected = floats(COUNT), floats(COUNT)
    assert not faults(add_three_times, y, checks="basic")
    for repeat in 3 * [*range(REPEATS)]:
        source = expected[src + 8 * src_stride * repeat :][:64]
        expected[dst + 8 * dst_stride * repeat :][:64] = source + 0.5
    np.testing.assert_array_equal(y, expected)
