"""Calls of the library from C++, on ragged sizes. Each leaves its result in a slot of y."""

import numpy as np

from support.activations import gelu, parabolic_gelu, sigmoid
from support.cpp import faults_of, kernel_from

X = (np.random.default_rng(0).permutation(256).astype(np.float32) - 128) / 32
X[[100, 128, 129]], X[[0, 2]] = 0, 0
x, other = X[:77].astype(float), X[128:205].astype(float)
ACTIVATIONS, REDUCTIONS, CONFIGS, SHIFTED_SOFTMAX, SOFTMAXES, QUANTISING = range(6)


def slots(group=0, soc="910B1"):
    y, kernel = np.zeros((24, 256), np.float32), kernel_from("library_slots.cpp", auto_sync=False)
    assert faults_of(kernel, [X, y, group], block_dim=1, soc=soc, checks="full") == []
    return y


def check(results, expected, rtol=1e-5):
    """Nothing may be written past a result. One of float64 is compared with floats."""
    for slot, (result, exact) in enumerate(zip(results, expected, strict=False)):
        seen = result if exact.dtype == float else result.view(exact.dtype)
        padded = np.pad(exact.ravel().astype(float), (0, seen.size - exact.size))
        tolerances = (rtol, 1e-6) if exact.dtype == float else (0, 0)
        np.testing.assert_allclose(seen.astype(float), padded, *tolerances, err_msg=f"slot {slot}")


def test_the_activations():
    swish = x * sigmoid(2 * x)
    plain = [sigmoid(x), x * sigmoid(x), swish, gelu(x), x * sigmoid(1.702 * x), parabolic_gelu(x)]
    check(slots(ACTIVATIONS), [*plain, other * swish, other * gelu(x), other * np.maximum(x, 0)])


def test_the_reductions_by_pattern():
    rows = X[:80].reshape(5, 16)[:, :13].astype(float)
    truths = (rows[:2] > 0).astype(float)
    expected = [rows.mean(1), rows.prod(0), rows.min(1), truths.max(0), truths.min(0)]
    check(slots(REDUCTIONS)[1:], expected)


def test_a_config_takes_the_place_of_an_argument():
    y, powers = slots(CONFIGS), np.exp(X[:64].reshape(2, 32)[:, :29].astype(float))
    shares = powers / powers.sum(1, keepdims=True)
    np.testing.assert_allclose(y[0, :64].reshape(2, 32)[:, :29], shares, 1e-5)
    smallest = np.argsort(X[:96], kind="stable")[:5].astype(np.int32)
    check(y[1:], [np.rint(4 * x[:45]).astype(np.int8), X[smallest], smallest])


def test_the_shifted_softmax():
    row = x[:64]
    powers = np.exp(row - row.max())
    statistics = [np.full(64, each) for each in (row.mean(), 8 * powers.sum(), row.max())]
    check(slots(SHIFTED_SOFTMAX), [*statistics, powers], rtol=1e-3)


def test_the_softmaxes_leave_the_padding_out():
    first, second = X[:144].reshape(2, 3, 24)[..., :19].astype(float)
    peak, later = first.max(1, keepdims=True), np.c_[first, second].max(1, keepdims=True)
    total, powers = np.exp(first - peak).sum(1, keepdims=True), np.exp(second - later)
    shares, factor = np.exp(first - peak) / total, np.exp(peak - later)
    front, both = (first * shares).sum(1)[:, None], factor * total + powers.sum(1)[:, None]
    expected = [total, peak, shares, shares, np.log10(shares), (first - front) * shares, front]
    expected += [both, later, factor, powers / both, powers, 0 * first + [[0], [7], [0]]]
    for slot, (result, exact) in enumerate(zip(slots(SOFTMAXES), expected, strict=False)):
        rows = result[:24].reshape(3, 8) if exact.size == 3 else result[:72].reshape(3, 24)[:, :19]
        np.testing.assert_allclose(rows, exact + 0 * rows, 1e-5, 1e-6, err_msg=f"slot {slot}")


def test_quantising_and_masking():
    y, rows = slots(QUANTISING), X[:72].reshape(3, 24).astype(float)
    quantised = np.pad(np.rint(X[:93] / 2), (0, 3)).astype(np.int8)
    is_set, words = quantised.reshape(3, 32)[:, :24] != 0, np.arange(-100, 116, 3, np.int32)
    expected = [quantised, np.where(is_set, 2 * rows, 0), np.where(is_set, 9, rows)]
    check(y, [*expected, ((quantised + 2) / 2).astype(np.float16), words])
    dequantised = words.reshape(3, 24)[:, :19] * x[:19]
    np.testing.assert_array_equal(y[5, :72].reshape(3, 24)[:, :19], dequantised)


def test_the_calls_of_the_950():
    rows, a, b = X[:96].reshape(3, 32).astype(float), X[:77].view("i4"), X[128:205].view("i4")
    quantised = np.floor(rows * other[:32] + 3).astype(np.int8)
    expected = [quantised, (quantised - 3) * 0.5, rows * other[:3, None]]
    expected += [np.hypot(x, other), np.sin(x), np.cos(x), a & b, a | b, a ^ b, ~a]
    expected += [each(x, other) for each in (np.logical_and, np.logical_or, np.logical_xor)]
    with np.errstate(all="ignore"):
        quotients = x / other
    assert np.isinf(quotients).any()
    assert np.isnan(quotients).any()
    expected += [x == 0, quotients, np.isinf(quotients), np.isnan(quotients), x != 0]
    check(slots(soc="950"), expected)


def test_the_proposals_and_the_saturation_of_the_310p():
    taken = np.r_[x[:16], np.sort(x[16:32])[3:]]
    check(slots(soc="310P3")[3:], [np.sort(taken)[::-1], np.full(13, 65504, np.float16)])
