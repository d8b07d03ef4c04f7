"""The softmax calls, against their definitions in float64, in the least and the most scratch."""

import numpy as np
import pytest

from aicore_emu.lang import adv
from aicore_emu.library import softmax
from support.library import findings

HALF, SINGLE = np.float16, np.float32
PACKED = adv.SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC
SHAPES = [(3, 16, 9), (21, 144, 133), (2, 4112, 4100)]
"""Rows, columns, and the columns that are no padding."""


def scores(m, k, valid, dtype, seed=0):
    x = np.random.default_rng(seed).normal(0, 2, (m, k)).astype(dtype)
    x[:, 1], x[:, valid:] = -np.inf, np.nan
    return x


def blocks(values, dtype):
    return np.repeat(np.reshape(values, (-1, 1)), 32 // np.dtype(dtype).itemsize, 1).astype(dtype)


def powers(x, floor=-np.inf):
    peak = np.maximum(x.astype(np.float64).max(1, keepdims=True), floor)
    return np.exp(x - peak), peak


def close(result, exact):
    rtol, atol = (1e-3, 1e-7) if result.dtype == HALF else (3e-6, 1e-30)
    np.testing.assert_allclose(result, np.broadcast_to(exact, result.shape), rtol, atol)


def nz(x):
    return x.reshape(len(x), -1, 16).transpose(1, 0, 2).copy()


@pytest.mark.parametrize("end", ["min_value", "max_value"])
@pytest.mark.parametrize(("dtype", "wide"), [(SINGLE, SINGLE), (HALF, HALF), (HALF, SINGLE)])
@pytest.mark.parametrize(("m", "k", "valid"), SHAPES)
def test_softmax_in_place_leaves_the_padding_out(m, k, valid, dtype, wide, end):
    x, total, peak = scores(m, k, valid, dtype), blocks([0] * m, wide), blocks([0] * m, wide)
    power, exact_peak = powers(x[:, :valid])

    def call(x, total, peak, tmp):
        adv.softmax(x, total, peak, x, (m, k, m, valid), tmp)

    size = getattr(softmax.sizes((m, k), x.itemsize), end)
    assert findings(call, x, total, peak, tmp_bytes=size) == []
    close(x[:, :valid], power / power.sum(1, keepdims=True))
    close(total, power.sum(1, keepdims=True))
    close(peak, exact_peak)


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B1", "Ascend950PR_9599"])
def test_the_simple_and_the_log_softmax_in_nz(soc):
    x = scores(16, 48, 48, SINGLE)
    power, _ = powers(x)
    logs, shares, total, peak = nz(x), nz(x), blocks([0] * 16, SINGLE), blocks([0] * 16, SINGLE)

    def call(logs, shares, total, peak):
        adv.log_softmax(logs, total, peak, shares, (16, 48), is_data_format_nz=True)
        adv.simple_softmax(shares, total, peak, shares, (16, 48), is_data_format_nz=True)

    assert findings(call, logs, shares, total, peak, soc=soc) == []
    close(shares, nz(power / power.sum(1, keepdims=True)))
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(logs, nz(np.log10(power / power.sum(1, keepdims=True))), 0, 2e-6)


@pytest.mark.parametrize("end", ["min_value", "max_value"])
@pytest.mark.parametrize("form", ["v1", "v2", "packed"])
@pytest.mark.parametrize(("dtype", "wide"), [(SINGLE, SINGLE), (HALF, HALF), (HALF, SINGLE)])
@pytest.mark.parametrize(("m", "k", "valid"), SHAPES)
def test_a_flash_softmax_carries_its_statistics_on(m, k, valid, dtype, wide, form, end):
    x, (first, first_peak) = scores(m, k, valid, dtype), powers(scores(m, k, k, dtype, seed=1))
    shaped = (lambda values, to: values.astype(to)) if form == "packed" else blocks
    total, peak = shaped(first.sum(1, keepdims=True), wide), shaped(first_peak, wide)
    factor = shaped(0 * first_peak, dtype)
    power, exact_peak = powers(x[:, :valid], first_peak)
    exact_factor = np.exp(first_peak - exact_peak)
    carried = exact_factor * total[:, :1]
    exact_total = carried + power.sum(1, keepdims=True)
    if form == "v1":
        power, exact_factor = power / exact_total, carried / exact_total
        sizes = softmax.flash_sizes((m, k), x.itemsize, True)
    else:
        sizes = softmax.flash_v2_sizes((m, k), x.itemsize, total.itemsize, True)

    def call(x, total, peak, factor, tmp):
        flash = adv.softmax_flash if form == "v1" else adv.softmax_flash_v2
        mode = {"mode": PACKED} if form == "packed" else {}
        flash(x, total, peak, x, factor, total, peak, (m, k, m, valid), tmp, True, **mode)

    assert findings(call, x, total, peak, factor, tmp_bytes=getattr(sizes, end)) == []
    close(x[:, :valid], power)
    close(total, exact_total)
    close(peak, exact_peak)
    close(factor, exact_factor)


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR_9599"])
@pytest.mark.parametrize("dtype", [HALF, SINGLE])
@pytest.mark.parametrize(("m", "k", "valid"), SHAPES)
def test_the_gradient(m, k, valid, dtype, soc):
    grad, y = np.random.default_rng(0).uniform(0, 1, (2, m, k)).astype(dtype)
    front, exact_y = blocks([0] * m, dtype), y.astype(np.float64)
    total = (grad * exact_y)[:, :valid].sum(1, keepdims=True)

    def call(grad, y, front, tmp):
        adv.softmax_grad_front(front, grad, y, (m, k, m, valid), tmp)
        adv.softmax_grad(y, grad, y, (m, k, m, valid), tmp)

    size = softmax.grad_sizes((m, k), y.itemsize, False, soc=soc).min_value
    assert findings(call, grad, y, front, tmp_bytes=size, soc=soc) == []
    close(front, total)
    close(y, (grad - total) * exact_y)


def test_flash_v3_shifts_each_eighth_by_its_mean():
    x = np.random.default_rng(0).normal(0, 1, (8, 512)).astype(HALF)
    mean, total, peak = (blocks([value] * 8, SINGLE) for value in (0.125, 20, 2.5))
    factor, eighths = blocks([0] * 8, HALF), x.astype(np.float64).reshape(8, 8, 64)
    own = eighths.mean((1, 2)).reshape(8, 1)
    overall = (own + 2 * 0.125) / 3
    shifted = (eighths + 15 * eighths.mean(2, keepdims=True)).reshape(8, 512) - 15 * overall
    earlier = 2.5 + 15 * (0.125 - overall)
    power, exact_peak = powers(shifted, earlier)

    def call(x, mean, total, peak, factor, tmp):
        params = adv.SoftMaxParams(8, 512, 8, 512, loop_cnt=3)
        adv.softmax_flash_v3(x, mean, total, peak, x, factor, mean, total, peak, params, tmp, True)

    size = softmax.flash_v3_sizes(x.shape, True).min_value
    assert findings(call, x, mean, total, peak, factor, tmp_bytes=size) == []
    close(x, power)
    close(mean, overall)
    close(peak, exact_peak)
    close(factor, np.exp(earlier - exact_peak))
    close(total, 20 * np.exp(earlier - exact_peak) + power.sum(1, keepdims=True))


def test_adjusting_fills_the_rows_with_that_maximum():
    x, peak, found = np.ones((3, 16), SINGLE), blocks([2, -np.inf, 1], SINGLE), []

    def call(x, peak):
        found.extend(adv.adjust_softmax_res(x, peak, bits, 7, (3, 16)) for bits in (0, 0xFF800000))

    assert findings(call, x, peak) == []
    assert found == [False, True]
    close(x, [[1], [7], [1]])


@pytest.mark.parametrize(
    ("shape", "scratch_bytes", "kind"),
    [
        ((2, 16), 256, "local-overrun"),
        ((2, 12), 512, "misaligned"),
        ((2, 8, 2, 9), 512, "field-range"),
    ],
)
def test_a_wrong_softmax_is_a_fault(shape, scratch_bytes, kind):
    def call(x, tmp):
        adv.softmax(x, x, shape, tmp)

    found = findings(call, np.ones(32, SINGLE), tmp_bytes=scratch_bytes)
    assert [fault.kind for fault in found] == [kind]


@pytest.mark.parametrize(("m", "k", "valid"), SHAPES)
@pytest.mark.parametrize(("dtype", "severity"), [(SINGLE, "warning"), (HALF, "error")])
def test_float32_without_statistics_does_with_a_short_scratch(m, k, valid, dtype, severity):
    x = scores(m, k, valid, dtype)
    power, _ = powers(x[:, :valid])

    def call(x, tmp):
        adv.softmax(x, x, (m, k, m, valid), tmp)

    (fault,) = findings(call, x, tmp_bytes=288)
    assert (fault.kind, fault.severity) == ("local-overrun", severity)
    if severity == "warning":
        close(x[:, :valid], power / power.sum(1, keepdims=True))


def test_a_tiling_takes_the_rows_that_fit_in_eights():
    assert softmax.sizes((5, 20, 200), 4) == (100 * 272 * 4, 272 * 4)
    tiling = softmax.tiling((100, 200), 4, 30 * 272 * 4)
    assert (tiling.splitM, tiling.rangeM, tiling.tailM, tiling.reduceSize) == (24, 4, 4, 192)
