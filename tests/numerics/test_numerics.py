"""Conversions and functions, against exact arithmetic."""

from decimal import Decimal

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.jit import host, lanes
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats
from support.vector_unit import assert_same, mapped, random, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
HALVES = np.arange(1 << 16, dtype="u2").view("f2")
MODES = ["RINT", "FLOOR", "CEIL", "ROUND", "TRUNC"]


def cast(values, dtype, mode, **options):
    return mapped(asc.cast, dtype, values, extra=[asc.RoundMode[f"CAST_{mode}"]], **options)


def chosen(x, low, high, low_is_odd, mode):
    """Which of the two magnitudes around x the mode takes."""
    below, above = abs(x) - low, high - abs(x)
    up = {
        "RINT": (above < below) | (above == below) & low_is_odd,
        "ROUND": above <= below,
        "FLOOR": x < 0,
        "CEIL": x > 0,
        "TRUNC": False,
        "ODD": ~low_is_odd,
    }[mode]
    return np.copysign(np.where(up & (below > 0), high, low), x)


def test_every_float16_widens():
    assert_same(cast(HALVES, "f4", "NONE"), HALVES)


@pytest.mark.parametrize(
    ("dtype", "mode"),
    [("float16", "ODD"), *((d, m) for d in ("float16", "bfloat16") for m in MODES)],
)
def test_narrowing_at_every_value_and_around_every_tie(dtype, mode):
    codes = np.arange(np.array(np.inf, dtype).view("u2"), dtype="u2")
    low = codes.view(dtype).astype("f8")
    high = np.append(low[1:], 2 * low[-1] - low[-2])
    tie = ((low + high) / 2).astype("f4")
    x = np.stack([low.astype("f4"), np.nextafter(tie, 0), tie, np.nextafter(tie, np.inf)])
    x = np.concatenate([x, -x])
    assert_same(
        cast(x.ravel(), dtype, mode), chosen(x.astype("f8"), low, high, codes % 2 == 1, mode)
    )


def halves_as_integers(dtype, mode):
    x, limits = np.nan_to_num(HALVES.astype("f8"), posinf=1e12, neginf=-1e12), np.iinfo(dtype)
    low = np.floor(abs(x))
    return chosen(x, low, low + 1, low % 2 == 1, mode).clip(limits.min, limits.max)


@pytest.mark.parametrize(
    ("dtype", "mode"), [*((t, m) for t in ("i4", "i2", "i1") for m in MODES), ("u1", "CEIL")]
)
def test_every_float16_to_an_integer(dtype, mode):
    assert_same(cast(HALVES, dtype, mode), halves_as_integers(dtype, mode))


@pytest.mark.parametrize("features", [(), ("avx2",)])
@pytest.mark.parametrize(
    ("dtype", "mode"), [("int16", "RINT"), ("int8", "TRUNC"), ("int8", "FLOOR")]
)
def test_other_cpus_give_the_same_integers(monkeypatch, features, dtype, mode):
    if not all(map(host.has_feature, features)):
        pytest.skip("this CPU cannot run that path")
    monkeypatch.setattr(host, "has_feature", features.__contains__)
    target, rounding = asc.DType[dtype], asc.RoundMode[f"CAST_{mode}"]

    @lanes.traced
    def step(y, x):
        lanes.store(y, formats.to_integer(lanes.load(x, "f4", 64), target, rounding))

    def convert(core):
        step(core.accesses[0].host, core.accesses[1].host)

    convert.__qualname__ += str(features)  # each path gets its own place in the cache
    native, core = Native(convert, Core, "cast"), Core()
    x, y = HALVES.astype("f4").reshape(-1, 64), np.empty((HALVES.size // 64, 64), dtype)
    for rows in zip(y, x, strict=True):
        core.accesses[0].host, core.accesses[1].host = (row.ctypes.data for row in rows)
        native.call(address_of(core))
    np.testing.assert_array_equal(y.ravel(), halves_as_integers(dtype, mode))


def test_int4_packs_low_nibble_first_and_saturates():
    def body(x, nibbles):
        asc.cast(nibbles.reinterpret_cast(asc.int4), x, asc.RoundMode.CAST_RINT, 4)
        asc.cast(x, nibbles.reinterpret_cast(asc.int4), asc.RoundMode.CAST_NONE, 4)

    x, nibbles = run(body, np.array([2.5, -1, 99, -99], "f2"), np.ones(3, "u1"))
    assert (x.tolist(), nibbles.tolist()) == ([2, -1, 7, -8], [0xF2, 0x87, 1])


@pytest.mark.parametrize("mode", MODES)
def test_float32_to_int16_saturates(mode):
    x = np.array([np.nan, np.inf, -np.inf, 3e9, -3e9, 32767.5, -32768.5, -0.0], "f4")
    assert cast(x, "i2", mode).tolist() == [0, *[32767, -32768] * 3, 0]


def test_casts_wrap_when_told_to():
    def wrapping(*operands):
        asc.set_saturation_flag(asc.SaturationMode.CAST, False)
        asc.cast(*operands)

    assert_same(
        mapped(wrapping, "i1", np.array([200, -129.5], "f2"), extra=[asc.RoundMode.CAST_RINT]),
        [-56, 126],
    )


@pytest.mark.parametrize(
    ("name", "reference"), [("exp", np.exp), ("ln", np.log), ("sqrt", np.sqrt)]
)
def test_functions_of_every_float16(name, reference):
    assert_same(mapped(getattr(asc, name), "f2", HALVES), reference(HALVES.astype("f8")))


@pytest.mark.parametrize("name", ["exp", "ln"])
def test_float32_functions_are_correctly_rounded(name):
    hard = ["0x1.827a74p-7", "0x1.2f1fd6p+3", "0x1.bacb4ap+25", "0x1.b121a6p+76", "0x1.6351d8p+95"]
    x = np.array(
        [*map(float.fromhex, hard), *np.geomspace(1e-44, 1e38, 300)]
        if name == "ln"
        else np.linspace(-104, 88, 300),
        "f4",
    )
    for value, result in zip(x, mapped(getattr(asc, name), "f4", x), strict=True):
        exact = getattr(Decimal(float(value)), name)()
        near = [result, np.nextafter(result, np.inf), np.nextafter(result, -np.inf)]
        assert np.argmin([abs(Decimal(float(y)) - exact) for y in near]) == 0


def test_only_the_950_flushes_subnormals():
    x, y = np.array([1e-40, -1e-30], "f4"), np.array([1e-10, 1e10], "f4")
    assert_same(mapped(asc.div, "f4", x, y), x / y)
    assert_same(mapped(asc.div, "f4", x, y, soc="950"), [0.0, -0.0])


def test_integer_division_never_traps():
    x, y = np.array([-7, 5, -(2**31)], "i4"), np.array([2, 0, -1], "i4")
    assert_same(mapped(asc.div, "i4", x, y, soc="950"), [-3, -1, -(2**31)])


@pytest.mark.parametrize("soc", ["910B", "950"])
def test_multiply_add_rounds_twice_but_on_the_950(soc):
    dst, a, b = (random("f2", 500, seed) for seed in range(3))
    expected = a.astype("f8") * b + dst if soc == "950" else a * b + dst
    assert_same(run(lambda *t: asc.mul_add_dst(*t, 500), dst, a, b, soc=soc)[0], expected)
