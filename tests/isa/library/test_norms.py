"""The normalisations against their definitions in float64, each in the least scratch."""

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.lang import adv
from aicore_emu.library import norm_tilings, norms
from aicore_emu.tiling.norm_structs import RmsNormTiling
from support.faults import only
from support.library import findings

EPSILON = 1e-3
A2 = ae.soc(None)
each_dtype = pytest.mark.parametrize("dtype", ["f2", "f4"])
each_scratch = pytest.mark.parametrize("end", [0, 1], ids=["most", "least"])


def normal(dtype, *shape, seed=0):
    return np.random.default_rng(seed).normal(1, 2, shape).astype(dtype)


def moments(x, axis):
    x = x.astype(float)
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + EPSILON), mean, variance


def close(result, exact):
    """float16 is the float32 result, rounded once."""
    step = 5e-4 if result.dtype == np.float16 else 5e-7
    np.testing.assert_allclose(result, exact.reshape(result.shape), step, 3e-6)


def run(call, *arrays, size, **options):

    def exactly(*tensors):
        call(*tensors[:-1], tensors[-1][:size])

    assert findings(exactly, *arrays, tmp_bytes=size + 32, **options) == []


@each_scratch
@each_dtype
@pytest.mark.parametrize("soc", [None, "310P"])
def test_rmsnorm_in_place(dtype, end, soc):
    x, gamma = normal(dtype, 2, 5, 208), normal(dtype, 208, seed=1)
    x[..., 201:] = np.nan
    size, y = norms.rmsnorm_sizes(x.shape, x.itemsize)[end], x.copy()
    tiling = norm_tilings.rmsnorm(x.shape, (2, 5, 201), size, x.itemsize)

    def call(y, gamma, tmp):
        adv.rmsnorm(y, y, gamma, EPSILON, tiling, tmp)

    run(call, y, gamma, size=size, soc=soc)
    x = x[..., :201].astype(float)
    close(y[..., :201], x / np.sqrt((x * x).mean(2, keepdims=True) + EPSILON) * gamma[:201])


def test_a_tiling_that_failed_is_empty_and_is_refused():
    tiling = norm_tilings.rmsnorm((1, 2, 64), (1, 2, 64), 287, 4)
    assert tiling == RmsNormTiling()

    def call(x):
        adv.rmsnorm(x, x, x, EPSILON, tiling)

    only(findings(call, normal("f4", 128)), "field-range")


@each_scratch
@each_dtype
@pytest.mark.parametrize("deep", [False, True])
def test_layernorm_and_deepnorm(dtype, end, deep):
    x, weights = normal(dtype, 2, 11, 80), normal(dtype, 2, 80, seed=1)
    y, (mean, variance) = np.zeros((11, 80), dtype), np.zeros((2, 11), dtype)
    size = norms.layernorm_sizes((1, 11, 80), x.itemsize)[end]

    def call(y, mean, variance, x, w, tmp):
        if deep:
            tiling = norm_tilings.deepnorm((1, 11, 80), (1, 11, 75), size, y.dtype.sizeof())
            adv.deepnorm(y, mean, variance, x, x[880:], w[80:], w, 0.5, EPSILON, tiling, tmp)
        else:
            tiling = norm_tilings.layernorm((1, 11, 80, 75), size, y.dtype.sizeof())
            adv.layernorm(y, mean, variance, x, w, w[80:], EPSILON, tiling, tmp)

    run(call, y, mean, variance, x, weights, size=size)
    x = 0.5 * x[0].astype(float) + x[1] if deep else x[0]
    standard, *exact = moments(x[:, :75], 1)
    close(y[:, :75], standard * weights[0, :75] + weights[1, :75])
    close(mean, exact[0])
    close(variance, exact[1])


@each_dtype
@pytest.mark.parametrize("soc", [None, "950"])
def test_layernorm_with_rstd_and_normalize(dtype, soc):
    x, weights = normal(dtype, 37, 16), normal("f4", 2, 16, seed=1)
    standard, mean, variance = moments(x[:, :13], 1)
    y, stats = np.zeros((2, 37, 16), dtype), np.zeros((4, 40), "f4")
    stats[3, :37], para = variance[:, 0], adv.NormalizePara(37, 13, 16)
    size = norms.layernorm_rstd_sizes(ae.soc(soc), (37, 13), x.itemsize).min_value
    less = norms.normalize_sizes(ae.soc(soc), (37, 13), 4, x.itemsize).min_value

    def call(y, s, x, w, tmp):
        adv.layernorm_rstd(y, s, s[40:], x, w, w[16:], EPSILON, para, tmp)
        adv.normalize(y[592:], s[80:], s, s[120:], x, w, w, EPSILON, para, tmp[:less], False, True)

    run(call, y, stats, x, weights, size=size, soc=soc)
    close(y[0, :, :13], standard * weights[0, :13] + weights[1, :13])
    close(y[1, :, :13], standard * weights[0, :13])
    close(stats[0, :37], mean)
    for rstd in stats[1:3]:
        close(rstd[:37], 1 / np.sqrt(variance + EPSILON))


@each_dtype
def test_groupnorm(dtype):
    x, weights = normal(dtype, 2, 6, 80), normal(dtype, 2, 16, seed=1)
    y, (mean, variance) = np.zeros_like(x), np.zeros((2, 4), dtype)
    size = norms.groupnorm_sizes((2, 6, 3, 25), x.itemsize, False, 2).min_value
    tiling = norm_tilings.groupnorm((2, 6, 3, 25), size, x.itemsize, False, 2)

    def call(y, m, v, x, w, tmp):
        adv.groupnorm(y, m, v, x, w, w[16:], EPSILON, tiling, tmp)

    run(call, y, mean, variance, x, weights, size=size)
    standard, *exact = moments(x[..., :75].reshape(4, -1), 1)
    close(y[..., :75], standard.reshape(2, 6, 75) * weights[0, :6, None] + weights[1, :6, None])
    close(mean, exact[0])
    close(variance, exact[1])


@each_scratch
@each_dtype
def test_batchnorm(dtype, end):
    x, weights = normal(dtype, 7, 3, 16), normal(dtype, 2, 16, seed=1)
    y, (mean, variance) = x.copy(), np.zeros((2, 48), dtype)
    size = norms.batchnorm_sizes(x.shape, x.shape, x.itemsize)[end]
    tiling = norm_tilings.batchnorm(x.shape, x.shape, size, x.itemsize)

    def call(y, m, v, w, tmp):
        adv.batchnorm(y, m, v, y, w, w[16:], EPSILON, tiling, tmp)

    run(call, y, mean, variance, weights, size=size)
    standard, *exact = moments(x.reshape(7, 48), 0)
    close(y, standard * weights[0, :7, None] + weights[1, :7, None])
    close(mean, exact[0])
    close(variance, exact[1])


@each_dtype
@pytest.mark.parametrize("count", [1, 21])
def test_layernorm_grad(dtype, count):
    (dy, x), gamma = normal(dtype, 2, count, 16), normal(dtype, 16, seed=1)
    variance, mean = abs(normal(dtype, 2, count, 1, seed=2)) + 1
    size = norms.layernorm_grad_sizes(A2, (1, count, 16, 16), x.itemsize).min_value
    tiling = norm_tilings.layernorm_grad((1, count, 16, 16), size, x.itemsize)
    dx, res = dy.copy(), x.copy()

    def call(dy, x, v, m, g, tmp):
        adv.layernorm_grad(dy, x, dy, x, v, m, g, EPSILON, tiling, tmp)

    run(call, dx, res, variance, mean, gamma, size=size)
    g, centred = dy.astype(float) * gamma, x.astype(float) - mean
    rstd = (variance.astype(float) + EPSILON) ** -0.5
    d_variance = (-0.5 * g * centred * rstd**3).sum(1, keepdims=True)
    d_mean = (-g * rstd - d_variance * centred / 8).sum(1, keepdims=True)
    close(dx, g * rstd + d_variance * centred / 8 + d_mean / 16)
    close(res, centred * rstd)


@each_dtype
@pytest.mark.parametrize(("length", "counted"), [(480, False), (403, False), (403, True)])
def test_welford_gives_the_moments_of_the_whole_row(dtype, length, counted):
    x, lanes, result = normal(dtype, 480), np.zeros((2, 160), "f4"), np.zeros((2, 8), "f4")
    head = length - 320
    counts = np.int32([3] * head + [2] * (160 - head))
    size = norms.welford_update_sizes(A2, (1, 160), x.itemsize).min_value
    para = adv.WelfordFinalizePara(3, 160, 3, head, 2, 160 - head, 1 / 160, 1 / length)

    def call(result, lanes, x, counts, tmp):
        both = lanes, lanes[160:]
        for index, count in enumerate((160, 160, head)):
            update = adv.WelfordUpdateParam(1, 160, count, 1 / (index + 1))
            adv.welford_update(*both, *both, x[160 * index :], update, tmp[:size], is_inplace=True)
        given = {"counts": counts} if counted else {}
        adv.welford_finalize(result, result[8:], *both, para, shared_tmp_buffer=tmp, **given)

    run(call, result, lanes, x, counts, size=1024)
    close(result[:, 0], np.concatenate(moments(x[:length], 0)[1:]))
