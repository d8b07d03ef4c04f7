"""Quantising and its inverses, bit for bit against NumPy, in the least scratch."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import adv
from aicore_emu.library import quantization
from support.faults import faults, filled, only
from support.library import findings

HALF, SINGLE, A950 = np.float16, np.float32, "Ascend950PR_9599"


def uniform(low, high, shape, dtype, seed=0):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(dtype)


def saturated(x):
    return np.clip(x, -128, 127).astype(np.int8)


@pytest.mark.parametrize("dtype", [HALF, SINGLE])
def test_quant_by_tensor_works_in_place_and_in_float16(dtype):
    x = uniform(-90, 90, 611, dtype)
    x[:2] = np.inf, -np.inf
    expected = saturated(np.rint(x.astype(HALF) * HALF(1.7) + HALF(0.5)))

    def call(x, tmp):
        adv.quant(x.reinterpret_cast(asc.int8), x, 1.7, 0.5, shared_tmp_buffer=tmp)

    assert findings(call, x, tmp_bytes=quantization.quant_sizes(x.shape).min_value) == []
    np.testing.assert_array_equal(x.view(np.int8)[:611], expected)


@pytest.mark.parametrize("dtype", [HALF, SINGLE])
def test_quant_by_channel(dtype):
    x, (scale, offset) = uniform(-90, 90, (3, 288), dtype), uniform(-2, 2, (2, 288), dtype, 1)
    y = np.zeros(x.shape, np.int8)

    def call(y, x, scale, offset, tmp):
        adv.quant(y, x, scale, offset, shared_tmp_buffer=tmp)

    assert findings(call, y, x, scale, offset, tmp_bytes=512) == []
    exact = x.astype(HALF) * scale.astype(HALF) + offset.astype(HALF)
    np.testing.assert_array_equal(y, saturated(np.rint(exact)))


@pytest.mark.parametrize(
    ("dtype", "of_scale"), [(SINGLE, SINGLE), (bfloat16, bfloat16), (HALF, np.uint64)]
)
@pytest.mark.parametrize(
    ("params", "m", "n", "count"), [((3, 72, 67), 3, 72, 67), ((1, 96, 32), 3, 32, 32)]
)
def test_dequant_pads_its_rows(params, m, n, count, dtype, of_scale):
    x, scale = uniform(-9000, 9000, (m, n), np.int32), uniform(-1, 1, n, bfloat16).astype(SINGLE)
    y = np.zeros((m, asc.align_up(n, 32 // np.dtype(dtype).itemsize)), dtype)
    given = scale.view(np.uint32).astype(np.uint64) | 1 << 46 if dtype == HALF else scale

    def call(y, x, scale, tmp):
        adv.dequant(y, x, scale, adv.DequantParams(*params), tmp)

    size = quantization.dequant_sizes((m, n)).min_value
    assert findings(call, y, x, given.astype(of_scale), tmp_bytes=size) == []
    np.testing.assert_array_equal(y[:, :count], (x.astype(SINGLE) * scale).astype(dtype)[:, :count])


@pytest.mark.parametrize("dtype", [HALF, bfloat16])
@pytest.mark.parametrize("transposed", [False, True])
def test_anti_quant_by_groups(dtype, transposed):
    shape, groups = ((3, 96), (3, 3)) if transposed else ((6, 96), (2, 96))
    x, (offset, scale) = uniform(-128, 127, shape, np.int8), uniform(-2, 2, (2, *groups), dtype, 1)
    y, info = np.zeros(shape, dtype), adv.AntiQuantShapeInfo(*groups, *groups)

    def call(y, x, offset, scale, *tmp):
        adv.anti_quant(y, x, offset, scale, shape[transposed], info, *tmp, is_transpose=transposed)

    size = quantization.anti_quant_sizes(shape, groups, transposed, dtype == HALF).min_value
    assert findings(call, y, x, offset, scale, tmp_bytes=size) == []
    wide, times = HALF if dtype == HALF else SINGLE, 32 if transposed else 3
    offset, scale = (
        np.repeat(each.astype(wide), times, int(transposed)) for each in (offset, scale)
    )
    np.testing.assert_array_equal(y, ((x.astype(wide) + offset) * scale).astype(dtype))


@pytest.mark.parametrize(
    ("policy", "k_dim", "group"),
    [
        ("PER_CHANNEL", 1, (35, 1)),
        ("PER_TOKEN", 1, (1, 96)),
        ("PER_GROUP", 0, (32, 1)),
        ("PER_GROUP", 1, (1, 64)),
    ],
)
def test_the_950_takes_each_policy_there_and_back(policy, k_dim, group):
    x, params = uniform(-90, 90, (35, 96), SINGLE), adv.QuantizeParams(35, 96, max(group))
    scale = uniform(0.5, 2, (asc.ceil_div(35, group[0]), asc.ceil_div(96, group[1])), SINGLE, 1)
    y, small = np.zeros(x.shape, np.int8), np.zeros(x.shape, float8_e4m3fn)
    back, scaled, how = (
        np.zeros_like(x),
        np.zeros(x.shape, HALF),
        (params, adv.QuantizePolicy[policy], k_dim),
    )

    def call(x, scale, y, small, back, scaled):
        adv.quantize(y, x, scale, 3, *how, round_mode=asc.RoundMode.CAST_FLOOR)
        adv.quantize(small, x, scale, 0, *how)
        adv.anti_quantize(back, y, scale, -3, *how)
        adv.dequantize(scaled, x, scale, 0, *how)

    assert findings(call, x, scale, y, small, back, scaled, soc=A950) == []
    each = np.repeat(np.repeat(scale, group[0], 0), group[1], 1)[:35, :96]
    np.testing.assert_array_equal(y, saturated(np.floor(x * each + 3)))
    np.testing.assert_array_equal(small, (x * each).astype(float8_e4m3fn))
    np.testing.assert_array_equal(back, (y.astype(SINGLE) - 3) * each)
    np.testing.assert_array_equal(scaled, (x * each).astype(HALF))


def test_spare_ub_that_only_the_emulator_needs_is_not_the_kernels_fault():
    def kernel():
        whole = filled(ae.soc(A950).ub_physical // 4)
        y, x = whole.reinterpret_cast(asc.bfloat16), whole[64:].reinterpret_cast(asc.int8)
        adv.anti_quantize(y, x, 2, 0, adv.QuantizeParams(1, 32), adv.QuantizePolicy.PER_TENSOR)

    assert "a chip needs none" in only(faults(kernel, soc=A950), "not-emulated").message


def test_a_count_that_the_scales_do_not_divide_is_a_fault():
    arrays = np.zeros(96, np.int8), np.zeros(96, HALF), np.ones(64, HALF)
    found = findings(lambda y, x, scale: adv.quant(y, x, scale, 0), *arrays)
    assert [fault.kind for fault in found] == ["field-range"]


def test_anti_quant_unpacks_int4():
    nibbles, y = uniform(-8, 8, 192, np.int8), np.zeros(192, bfloat16)
    packed = (nibbles[::2] & 15 | nibbles[1::2] << 4).view(np.uint8)

    def call(y, x):
        adv.anti_quant(y, x.reinterpret_cast(asc.int4), 1, 0.5, 1)

    assert findings(call, y, packed) == []
    np.testing.assert_array_equal(y.astype(SINGLE), (nibbles + 1) / 2)
