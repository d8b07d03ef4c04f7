"""The math calls against NumPy and SciPy in float64, with the least scratch.

The bounds are those that docs/library-fidelity.md states.
"""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
from scipy import special

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.library import math as scratch
from support.faults import only
from support.library import computed, findings, ulps

A2, P310, A950 = "Ascend910B1", "Ascend310P3", "Ascend950PR_9589"
SPECIAL = [0.0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 1e-30, np.inf, -np.inf, np.nan]
EVERYTHING = 3e38

# The reference, how far it is tried, and the bound in ulps of float32. With a fourth figure, the
# ulp is never less than that of this number.
UNARY = {
    "log": (np.log, EVERYTHING, 1),
    "log2": (np.log2, EVERYTHING, 2),
    "log10": (np.log10, EVERYTHING, 2),
    "exp": (np.exp, 100, 1),
    "sin": (np.sin, 65504, 3, 1e-4),
    "cos": (np.cos, 65504, 3, 1e-4),
    "tan": (np.tan, 65504, 5, 1e-4),
    "asin": (np.arcsin, 1, 3),
    "acos": (np.arccos, 1, 2),
    "atan": (np.arctan, EVERYTHING, 2),
    "sinh": (np.sinh, 100, 4),
    "cosh": (np.cosh, 100, 3),
    "tanh": (np.tanh, EVERYTHING, 3),
    "asinh": (np.arcsinh, EVERYTHING, 2),
    "acosh": (np.arccosh, EVERYTHING, 3),
    "atanh": (np.arctanh, 1, 3),
    "erf": (special.erf, EVERYTHING, 3),
    "erfc": (special.erfc, EVERYTHING, 6),
    "lgamma": (special.gammaln, 1e30, 8, 2),
    "digamma": (special.digamma, 1e30, 16, 2),
    "floor": (np.floor, 2e9, 0),
    "ceil": (np.ceil, 2e9, 0),
    "trunc": (np.trunc, 2e9, 0),
    "round": (np.rint, EVERYTHING, 0),
    "frac": (lambda x: x - np.trunc(x), 2e9, 0),
    "sign": (lambda x: np.nan_to_num(np.sign(x)), EVERYTHING, 0),
}


def samples(reach, dtype, count=601, seed=0):
    """Half of them of ordinary size, the rest of every size, after the special values."""
    random = np.random.default_rng(seed)
    sizes = np.exp(random.uniform(np.log(1e-8), np.log(reach), count // 2))
    ordinary = random.uniform(-1, 1, count - count // 2) * min(reach, 10)
    with np.errstate(over="ignore"):
        return np.array([*SPECIAL, *ordinary, *(sizes * random.choice([-1, 1], sizes.size))], dtype)


def error(name, x, result):
    reference, _, _, *floor = UNARY[name]
    with np.errstate(all="ignore"):
        exact = reference(x.astype(np.float64))
        if name == "lgamma":
            exact[x == -np.inf] = np.inf  # as in C
        least_ulp = np.spacing(x.dtype.type(floor[0])) if floor else 0
        return np.fmin(ulps(result, exact), abs(result - exact) / least_ulp)


def with_least_scratch(name, x, soc):
    least = getattr(scratch, name).sizes(x.shape, x.itemsize, soc=ae.soc(soc)).min_value

    def call(dst, src, *tmp):
        getattr(asc.adv, name)(dst, src, x.size, *tmp)

    return computed(call, x, tmp_bytes=least, soc=soc)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("name", UNARY)
def test_a_function_keeps_its_bound(name, dtype):
    _, reach, bound, *_ = UNARY[name]
    x = samples(reach, dtype)
    if dtype == np.float16 and bound:
        bound = 1.6 if name == "log10" else 0.51
    errors = error(name, x, with_least_scratch(name, x, A2))
    assert errors.max() <= bound, x[errors.argmax()]


@pytest.mark.parametrize(
    ("name", "soc"),
    [
        *((name, P310) for name in ("floor", "ceil", "trunc", "round", "frac", "sin", "erf")),
        *((name, A950) for name in ("round", "cos", "digamma")),
    ],
)
def test_the_other_chips_keep_it_too(name, soc):
    _, reach, bound, *_ = UNARY[name]
    x = samples(reach, np.float32)
    if soc == P310 and reach == 2e9:
        x = x[np.isfinite(x)]  # the vendor limits these to the range of int32
    assert error(name, x, with_least_scratch(name, x, soc)).max() <= bound


def test_a_taylor_level_sets_the_degree():
    x = np.linspace(-3, 3, 77, dtype=np.float32)
    whole, exact = np.floor(x), np.exp(x.astype(np.float64))
    rest = (x - whole).astype(np.float64)

    def exp(level):
        return computed(lambda y, x: asc.adv.exp(y, x, taylor_expand_level=level), x)

    np.testing.assert_allclose(exp(2), np.exp(whole) * (1 + rest + rest**2 / 2), rtol=4e-7)
    assert ulps(exp(200), exact).max() < 3


def pairs(values, dtype):
    return (grid.ravel().astype(dtype) for grid in np.meshgrid(values, values))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_real_power_has_the_special_values_of_c(dtype):
    base, exponent = pairs([*SPECIAL, 3, -3, 1.5, -1.5, 0.37, 11], dtype)
    least = scratch.power_sizes(base.shape, base.shape, False, base.itemsize).min_value
    result = computed(
        lambda y, a, b, tmp: asc.adv.power(y, a, b, temp_buffer=tmp),
        base,
        exponent,
        tmp_bytes=least,
    )
    with np.errstate(all="ignore"):
        exact = np.power(base.astype(np.float64), exponent.astype(np.float64))
        bound = 2 + 2 * abs(np.nan_to_num(np.log(abs(exact)), posinf=0, neginf=0))
    assert (ulps(result, exact) <= (bound if dtype == np.float32 else 0.51)).all()
    assert (np.signbit(result) == np.signbit(exact))[~np.isnan(exact)].all()


def test_the_950_has_a_precise_power_and_an_exact_remainder():
    a = samples(EVERYTHING, np.float32, 3001)
    b = np.random.default_rng(1).permutation(a)
    with np.errstate(all="ignore"):
        exponent = (np.linspace(-80, 80, a.size) / np.log(abs(a))).astype(np.float32)
        powers, remainders = abs(a).astype(np.float64) ** exponent, np.fmod(a, b)
    power, fmod = (partial(call, precise=True) for call in (asc.adv.power, asc.adv.fmod))
    assert ulps(computed(power, abs(a), exponent, soc=A950), powers).max() <= 2
    np.testing.assert_array_equal(computed(fmod, a, b, soc=A950), remainders)
    only(findings(fmod, a[:8].copy(), a[:8], b[:8]), "not-on-chip")


def test_either_side_of_a_power_may_be_a_number():
    x = np.linspace(-3, 3, 13, dtype=np.float32)
    np.testing.assert_allclose(computed(lambda y, x: asc.adv.power(y, x, 3), x), x**3, rtol=1e-6)
    np.testing.assert_allclose(computed(lambda y, x: asc.adv.power(y, 2.5, x), x), 2.5**x, 1e-6)


@pytest.mark.parametrize(("soc", "dtype"), [(A2, np.int32), (A950, np.int8)])
def test_a_whole_power_wraps(soc, dtype):
    limits = np.iinfo(dtype)
    base, exponent = pairs([0, 1, -1, 2, -2, 3, -7, 40, limits.max, limits.min], dtype)
    modulus = 2**limits.bits
    exact = [
        pow(int(a), abs(int(b)), modulus) if b >= 0 or a in (1, -1) else 0
        for a, b in zip(base, exponent, strict=True)
    ]
    result = computed(asc.adv.power, base, exponent, soc=soc)
    assert [int(each) % modulus for each in result] == exact


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_the_calls_of_two_sources(dtype):
    a, b = pairs(np.array([-9.25, -3, -1.5, 0.75, 1.5, 2, 100]), dtype)
    assert (computed(asc.adv.fmod, a, b) == np.fmod(a, b)).all()
    assert (computed(lambda y, x: asc.adv.clamp_max(y, x, 1.5), a) == np.minimum(a, 1.5)).all()
    assert (computed(lambda y, x: asc.adv.clamp_min(y, x, -2), a) == np.maximum(a, -2)).all()
    bits = a.view(np.uint16), b.view(np.uint16)
    assert (computed(asc.adv.xor, *bits) == bits[0] ^ bits[1]).all()
    half, total = b.astype(np.float16), a.copy()
    assert findings(lambda y, x: asc.adv.axpy(y, x, 0.375), total, half) == []
    assert (total == (a + 0.375 * b.astype(np.float64)).astype(dtype)).all()


def test_without_scratch_a_call_cannot_keep_a_source_that_it_overwrites():
    x = np.linspace(-3, 3, 13, dtype=np.float32)
    only(findings(lambda x: asc.adv.frac(x, x), x.copy()), "operand-overlap")
    assert findings(lambda x: asc.adv.floor(x, x), floored := x.copy()) == []
    assert (floored == np.floor(x)).all()


def test_a_reused_source_is_undefined():
    x = np.ones(8, np.float32)
    found = findings(lambda y, x: asc.adv.sin(y, x, is_reuse_source=True), x.copy(), x)
    assert [fault.kind for fault in found] == ["undefined-data"]


def test_the_950_reduces_any_angle():
    x = samples(EVERYTHING, np.float32)
    sine, cosine = np.zeros_like(x), np.zeros_like(x)
    assert findings(asc.adv.sin_cos, sine, cosine, x, soc=A950) == []
    with np.errstate(invalid="ignore"):
        exact = np.sin(x.astype(np.float64)), np.cos(x.astype(np.float64))
    np.testing.assert_allclose((sine, cosine), exact, rtol=0, atol=4e-7)


@pytest.mark.parametrize(
    ("name", "dtype", "result_dtype", "reference"),
    [
        ("hypot", ml_dtypes.bfloat16, None, np.hypot),
        ("fma", np.float16, None, lambda a, b, c: a * b + c),
        ("clamp", np.float32, None, lambda a, b, c: np.minimum(np.maximum(a, b), c)),
        ("rint", np.float16, None, np.rint),
        ("is_finite", np.float16, np.uint8, np.isfinite),
        ("is_inf", np.float32, None, np.isinf),
        ("is_nan", np.float32, np.uint8, np.isnan),
        ("logical_and", np.float32, np.uint8, np.logical_and),
        ("logical_or", np.int64, np.uint8, np.logical_or),
        ("logical_xor", np.int8, np.uint8, np.logical_xor),
        ("logical_not", np.float16, np.uint8, np.logical_not),
        ("bitwise_and", np.int32, None, np.bitwise_and),
        ("bitwise_or", np.int16, None, np.bitwise_or),
        ("bitwise_xor", np.int64, None, np.bitwise_xor),
        ("bitwise_not", np.int8, None, np.invert),
    ],
)
def test_the_calls_of_the_950_alone(name, dtype, result_dtype, reference):
    is_whole = np.issubdtype(dtype, np.integer)
    a, b = pairs([0, 1, -1, 6, -128, 77] if is_whole else [*SPECIAL, 2.5, 3.7], dtype)
    sources = (a, b, a[::-1].copy())[: getattr(reference, "nin", 3)]
    result = computed(getattr(asc.adv, name), *sources, dtype=result_dtype, soc=A950)
    with np.errstate(all="ignore"):
        exact = reference(*(x if is_whole else x.astype(np.float64) for x in sources))
        np.testing.assert_array_equal(
            result.astype(float), exact.astype(result.dtype).astype(float)
        )


def test_where_takes_tensors_and_numbers():
    x, condition = np.arange(70), (np.arange(70) % 3).astype(np.uint8)
    result = computed(lambda y, x, c: asc.adv.where(y, x, -(2**60) - 1, c), x, condition, soc=A950)
    assert (result == np.where(condition, x, -(2**60) - 1)).all()


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        (lambda: scratch.sin.sizes((1024,), 4, is_reuse_source=True), (8192, 512)),
        (lambda: scratch.log2.sizes((16,), 2), (256, 256)),
        (lambda: scratch.acosh.sizes((16,), 4), (1024, 256)),
        (lambda: scratch.clamp.sizes((3, 100), 4), (300, 64)),
        (lambda: scratch.round.sizes((1024,), 4, soc=ae.soc(P310)), (4096, 256)),
        (lambda: scratch.power_sizes((1024,), (1,), False, 2), (28928, 2048)),
        (lambda: scratch.power_sizes((1,), (10,), False, 4, ae.soc(A950)), (120, 120)),
        (lambda: scratch.power_factor(True, True, 4), (6, 0)),
        (lambda: scratch.lgamma.factor(2), (13, 0)),
    ],
)
def test_the_sizes_are_the_vendors(sizes, expected):
    assert sizes() == expected
