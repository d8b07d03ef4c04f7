"""The library's reductions and CumSum against NumPy, each in the least scratch."""

import numpy as np
import pytest

from aicore_emu.lang import adv
from aicore_emu.library import reductions
from aicore_emu.library.reductions import ReducePattern, Reduction
from support.faults import only
from support.library import findings

AR, RA = ReducePattern.AR, ReducePattern.RA
SHAPES = [(1, 5), (3, 64), (5, 65), (2, 128), (7, 333), (260, 70), (2, 2100)]


def matrix(shape, dtype, padded=True):
    """The values, and their rows padded with what no result may show."""
    values = np.random.default_rng(0).uniform(-4, 4, shape).astype(dtype)
    extra = -shape[1] % (32 // values.itemsize) if padded else 0
    return values, np.pad(values, ((0, 0), (0, extra)), constant_values=99)


def reduced(kind, stored, shape, pattern, reuse=False, padded=True, **options):
    dst = np.zeros(shape[pattern], stored.dtype)
    size = reductions.pattern_sizes(kind, shape, stored.itemsize, pattern, reuse).min_value
    call, src = getattr(adv, f"reduce_{kind.name.lower()}"), stored.copy()

    def run(dst, src, tmp):
        call(dst, src, shape, pattern, tmp[:size], padded, reuse)

    found = findings(run, dst, src, tmp_bytes=size + 32, **options)
    # The source is copied out afterwards, which shows whether it was given up.
    assert [fault.kind for fault in found] == ["undefined-data"] * reuse
    assert reuse or src.tobytes() == stored.tobytes()
    return dst


@pytest.mark.parametrize("reuse", [False, True])
@pytest.mark.parametrize("pattern", [AR, RA])
@pytest.mark.parametrize(
    ("kind", "dtype"),
    [(Reduction.SUM, "f4"), (Reduction.MEAN, "f4"), (Reduction.MAX, "f2"), (Reduction.MIN, "f4")],
)
def test_by_pattern(kind, dtype, pattern, reuse):
    for shape in SHAPES:
        values, stored = matrix(shape, dtype)
        exact = getattr(np, kind.name.lower())(values.astype(float), 1 - pattern)
        result = reduced(kind, stored, shape, pattern, reuse)
        np.testing.assert_allclose(result, exact, 1e-6, 2e-5 * (kind <= Reduction.MEAN))


@pytest.mark.parametrize("pattern", [AR, RA])
def test_products_and_truths(pattern):
    values, stored = matrix((9, 11), "f4")
    result = reduced(Reduction.PROD, stored, (9, 11), pattern)
    np.testing.assert_allclose(result, values.astype(float).prod(1 - pattern), 1e-6)
    truths = (matrix((40, 64), "f4")[0] > 3.9).astype(np.uint8)
    assert (reduced(Reduction.ANY, truths, (40, 64), pattern) == truths.any(1 - pattern)).all()
    truths = 1 - truths.astype("f4")
    assert (reduced(Reduction.ALL, truths, (40, 64), pattern) == truths.all(1 - pattern)).all()


@pytest.mark.parametrize("pattern", [AR, RA])
@pytest.mark.parametrize(("kind", "dtype"), [(Reduction.SUM, "f4"), (Reduction.MAX, "i8")])
def test_the_950_takes_integers_and_rows_without_padding(kind, dtype, pattern):
    values, _ = matrix((67, 131), dtype, padded=False)
    result = reduced(kind, values, values.shape, pattern, padded=False, soc="950")
    exact = getattr(np, kind.name.lower())(values.astype(float), 1 - pattern)
    np.testing.assert_allclose(result, exact, 1e-6, 2e-5)


def test_the_pattern_r_is_sized_as_one_row():
    assert reductions.pattern_sizes(Reduction.SUM, (200,), 4, 2) == (512, 512)


def test_nan_and_infinity_stay_in_their_rows():
    values = np.ones((3, 200), "f4")
    values[0, 199], values[1, 70] = np.nan, np.inf
    for kind, last in ((Reduction.SUM, 200), (Reduction.MAX, 1)):
        np.testing.assert_equal(reduced(kind, values, (3, 200), AR), [np.nan, np.inf, last])


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda y, x, tmp: adv.reduce_sum(y, x, (4, 100), AR, tmp[:992]), "local-overrun"),
        (lambda y, x, tmp: adv.reduce_sum(y, x, (4, 100), AR, tmp, False), "misaligned"),
        (lambda y, x, tmp: adv.reduce_sum(x[8:], x, (4, 100), AR, tmp), "operand-overlap"),
        (lambda y, x, tmp: adv.reduce_sum(y, x, (4, 100), AR, x), "operand-overlap"),
        (lambda y, x, tmp: adv.sum(y, x, adv.SumParams(4, 104, 105), tmp), "field-range"),
    ],
)
def test_misuse(call, kind):
    only(findings(call, np.zeros(4, "f4"), np.ones(416, "f4"), tmp_bytes=1024), kind)


@pytest.mark.parametrize("shape", [(3, 5), (3, 200), (2, 4200)])
@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_sum_and_mean(dtype, shape):
    values, stored = matrix(shape, dtype)
    params, size = adv.SumParams(*stored.shape, shape[1]), values.itemsize
    sums, means, wide_means = np.zeros((3, shape[0]), dtype)

    def run(sums, means, wide_means, src, tmp):
        adv.sum(sums, src, params, tmp[: reductions.sum_bytes(shape[1], size)])
        adv.mean(means, src, params, tmp[: reductions.mean_bytes(shape[1], size, size)])
        adv.mean(wide_means, src, params, tmp[: reductions.mean_bytes(shape[1], size, 4)], True)

    assert findings(run, sums, means, wide_means, stored, tmp_bytes=20000) == []
    tree = np.pad(values, ((0, 0), (0, 8192 - shape[1])))
    while tree.shape[1] > 1:
        tree = tree[:, ::2] + tree[:, 1::2]
    assert sums.tolist() == tree[:, 0].tolist()
    exact, step = values.astype(float).mean(1), np.finfo(dtype).eps
    np.testing.assert_allclose(means, exact, atol=4 * step)
    np.testing.assert_allclose(wide_means, exact, step, 1e-7)


@pytest.mark.parametrize("most", [64, 30000])
def test_reduce_xor_sum_saturates(most):
    a, b = np.random.default_rng(0).integers(-most // 4, most, (2, 129), np.int16)
    dst, size = np.zeros(1, np.int16), reductions.xor_sum_bytes(129, 2, False)

    def run(dst, a, b, tmp):
        adv.reduce_xor_sum(dst, a, b, 129, tmp)

    assert findings(run, dst, a, b, tmp_bytes=size) == []
    assert dst[0] == np.clip((a ^ b).sum(), -32768, 32767)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("dtype", "soc"), [("f2", None), ("f4", None), ("f4", "950")])
def test_cumsum(dtype, soc, axis):
    values, _ = matrix((19, 48), dtype)
    dst, last = np.zeros_like(values), np.zeros(48, dtype)
    size = reductions.cumsum_sizes(values.shape, values.itemsize, axis == 1).min_value

    def run(dst, last, src, tmp):
        info = adv.CumSumInfo(19, 48)
        adv.cumsum(dst, last, src, info, tmp[:size], axis == 1, sklansky=soc == "950")

    assert findings(run, dst, last, values, tmp_bytes=size + 32, soc=soc) == []
    np.testing.assert_allclose(dst, values.astype(float).cumsum(axis), np.finfo(dtype).eps, 1e-5)
    assert last.tolist() == dst[-1].tolist()
