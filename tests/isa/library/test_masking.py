"""The library's select and drop_out, in the least scratch."""

import numpy as np
import pytest

from aicore_emu.lang import adv
from aicore_emu.library import masking
from support.library import findings


def values(shape, dtype):
    x = np.random.default_rng(0).normal(0, 1, shape).astype(dtype)
    x[:, :3] = np.nan, np.inf, -0.0
    return x


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("of_mask", [np.uint8, np.int16, np.uint32])
@pytest.mark.parametrize("pitch", [208, 224])
def test_select_takes_any_element_but_0_as_set(dtype, of_mask, pitch):
    x, y = values((5, 208), dtype), np.zeros((5, 208), dtype)
    mask = np.random.default_rng(1).choice([0, 0, 1, 2, -1], (5, pitch)).astype(of_mask)
    is_set, given = mask[:, :208] != 0, x.copy()

    def call(y, x, mask, tmp):
        adv.select(y, 2.5, x, mask, tmp, (5, 208, pitch), False)
        adv.select(x, x, -np.inf, mask, tmp, (5, 208, pitch), False)

    size = masking.select_sizes(x.shape, (1,), mask.shape, mask.itemsize, False).min_value
    assert findings(call, y, x, mask, tmp_bytes=size) == []
    np.testing.assert_array_equal(y, np.where(is_set, given, 2.5))
    np.testing.assert_array_equal(x, np.where(is_set, -np.inf, given))


@pytest.mark.parametrize(("pitch", "kinds"), [(32, []), (64, ["undefined-data"])])
def test_select_gives_up_a_padded_mask(pitch, kinds):
    def call(x, mask, tmp):
        adv.select(x, x, 0, mask, tmp, (2, 32, pitch))

    found = findings(call, np.ones(64, np.float32), np.ones(2 * pitch, np.uint8), tmp_bytes=16384)
    assert [fault.kind for fault in found] == kinds


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("pitch", [80, 96, 10, 32])
def test_drop_out_tells_bytes_from_bits_by_the_shape(dtype, pitch):
    x, mask = values((3, 80), dtype), np.zeros((3, pitch), np.uint8)
    kept = np.random.default_rng(1).random(x.shape) < 0.6
    packed = kept if pitch >= 80 else np.packbits(kept, 1, "little")
    mask[:, : packed.shape[1]], expected = packed, np.where(kept, x * dtype(1 / 0.6), 0)

    def call(x, mask, tmp):
        adv.drop_out(x, x, mask, 0.6, (3, 80, pitch), tmp)

    assert findings(call, x, mask, tmp_bytes=masking.drop_out_sizes(x.shape).min_value) == []
    np.testing.assert_array_equal(x, expected)
