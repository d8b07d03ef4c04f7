"""Casts on registers, against NumPy and ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype
from support.register_operations import (
    assert_same,
    bits,
    blank,
    in_registers,
    reg,
    result_of,
    values,
    zeroed,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
Round, Layout, Sat = asc.RoundMode, reg.RegLayout, reg.SatMode
MASK, ALL = bits(), np.ones(256, bool)
OWN_CHOICE = [(60, 0)]


def converted(source, dtype, rounding=np.rint):
    storage = as_dtype(dtype).storage
    if as_dtype(dtype).is_float:
        return source.astype(np.float32).astype(storage)
    whole = np.nan_to_num(rounding(source.astype(float)), nan=0)
    return whole.clip(np.iinfo(storage).min, np.iinfo(storage).max).astype(storage)


def spread(elements, place, count):
    expected = np.zeros(count, elements.dtype)
    expected[place :: count // elements.size] = elements
    return expected


@pytest.mark.parametrize(
    ("source", "target", "place"),
    [
        ("float16", "float32", 0),
        ("bfloat16", "float32", 1),
        ("int8", "int32", 3),
        ("uint8", "float16", 1),
        ("float8_e4m3fn", "float32", 2),
        ("int16", "uint32", 0),
        ("int32", "int64", 1),
        ("int16", "float16", 0),
    ],
)
def test_widening_takes_one_place_under_the_mask_of_the_source(source, target, place):
    x = values(source)
    step = as_dtype(target).sizeof() // x.itemsize
    found = result_of(reg.cast, target, x, MASK, layout=Layout(place))
    assert_same(found, converted(zeroed(x, MASK)[place::step], target))


@pytest.mark.parametrize(
    ("source", "target", "place", "mode", "rounding"),
    [
        ("float32", "float16", 1, Round.CAST_RINT, None),
        ("float32", "bfloat16", 0, Round.CAST_NONE, None),
        ("float32", "float8_e5m2", 3, Round.CAST_RINT, None),
        ("float32", "int16", 0, Round.CAST_RINT, np.rint),
        ("float32", "int32", 0, Round.CAST_FLOOR, np.floor),
        ("float16", "int8", 1, Round.CAST_TRUNC, np.trunc),
        ("float16", "uint8", 0, Round.CAST_CEIL, np.ceil),
        ("int32", "uint8", 2, Round.UNKNOWN, np.rint),
        ("int64", "int32", 1, Round.UNKNOWN, np.rint),
    ],
)
def test_narrowing_fills_one_place_and_clears_the_rest(source, target, place, mode, rounding):
    x = values(source)
    found = result_of(reg.cast, target, x, MASK, mode, Layout(place))
    assert_same(found, spread(zeroed(converted(x, target, rounding), MASK), place, found.size))


def test_a_pair_needs_no_layout():
    x, longs = values("int32"), values("int64", size=512)
    found = result_of(reg.cast, "int64", x, MASK, layout=Layout.UNKNOWN, pair=True)
    assert_same(found, zeroed(x.astype(np.int64), MASK))
    assert_same(result_of(reg.cast, "float32", longs, ALL), longs.astype(np.float32))


@pytest.mark.parametrize(
    ("control", "own", "saturates"),
    [
        ((), Sat.NO_SAT, True),
        ([(59, 1)], Sat.SAT, False),
        (OWN_CHOICE, Sat.NO_SAT, False),
        ([(59, 1), (60, 0)], Sat.SAT, True),
    ],
)
def test_who_decides_whether_integers_saturate(control, own, saturates):
    x = np.full(128, 257, np.float16)
    found = result_of(reg.cast, "uint8", x, ALL, sat_mode=own, control=control)
    assert found[0] == (255 if saturates else 1)


@pytest.mark.parametrize(
    ("control", "own", "expected"),
    [
        ((), Sat.SAT, [np.nan, np.nan, np.nan]),
        ([(48, 0)], Sat.NO_SAT, [448, -448, 0]),
        (OWN_CHOICE, Sat.SAT, [448, -448, 0]),
        ([(48, 0), (60, 0)], Sat.NO_SAT, [np.nan, np.nan, np.nan]),
        ([(48, 0), (50, 1)], Sat.SAT, [448, -448, np.nan]),
    ],
)
def test_who_decides_whether_floats_saturate(control, own, expected):
    x = np.resize(np.float32([500, -np.inf, np.nan]), 64)
    found = result_of(reg.cast, "float8_e4m3fn", x, ALL, sat_mode=own, control=control)
    np.testing.assert_array_equal(found[:12:4].astype(float), expected)


def test_hifloat8_rounds_ties_away_from_zero():
    x = np.resize(np.float32([1, 1.0625, -1.0625, 1e9, np.nan]), 64)
    found = result_of(reg.cast, "hifloat8", x, ALL, Round.CAST_ROUND)
    assert list(found[:20:4]) == [0x08, 0x09, 0x89, 0x6F, 0x80]


def test_int4_moves_two_at_a_time():
    x = values("float16")

    def body(src, mask, everything):
        nibbles, back = blank("int4"), blank("float16")
        reg.cast(nibbles, src, mask, layout=Layout.TWO)
        reg.cast(back, nibbles, everything, layout=Layout.TWO)
        return nibbles, back

    nibbles, back = in_registers(body, x, MASK, ALL)
    whole = converted(x, "int8").clip(-8, 7) * np.repeat(MASK[::4], 2)
    assert_same(nibbles, spread((whole[::2] & 15 | whole[1::2] << 4).view(np.uint8), 2, 256))
    assert_same(back, whole.astype(np.float16))


@pytest.mark.parametrize("kind", ["FP4X2_E2M1", "FP4X2_E1M2", "FP8_E8M0"])
def test_the_formats_of_block_scaled_data(kind):
    x = np.r_[np.arange(-62, 63) / 8, np.inf, -np.inf, np.nan].astype(ml_dtypes.bfloat16)

    def body(src, mask):
        codes, back = blank("uint8"), blank("bfloat16")
        reg.cast(codes, src, mask, byte_format=reg.ByteFormat[kind])
        reg.cast(back, codes, mask, byte_format=reg.ByteFormat[kind])
        return codes, back

    (codes, back), wide = in_registers(body, x, ALL), np.nan_to_num(x.astype(np.float32))
    if kind == "FP4X2_E2M1":
        expected = wide.astype(ml_dtypes.float4_e2m1fn)
        assert_same(codes[::4] & 15, expected[::2].view(np.uint8))
    elif kind == "FP4X2_E1M2":
        expected = np.rint(wide.clip(-1.75, 1.75) * 4) / 4
    else:
        expected = np.r_[2.0 ** np.floor(np.log2(abs(wide[:-1]).astype(float))).clip(-127), np.nan]
    assert_same(back, expected.astype(x.dtype))


def test_truncate_and_the_fused_calls():
    x, halves, others = values("float32"), values("float16"), values("float16", 1)
    found = result_of(reg.truncate, "float16", halves, MASK, Round.CAST_FLOOR)
    assert_same(found, zeroed(np.floor(halves) + 0, MASK))
    found = result_of(reg.exp_sub, "float32", halves, others, ALL, Layout.ONE)
    power = np.exp((halves.astype(np.float32) - others)[1::2].astype(float)).astype(np.float32)
    assert_same(found, np.where(power < 2.0**-126, 0, power))
    x[0] = 2049 / 4  # a tie, which goes away from zero
    expected = (x * 4).astype(np.float16)
    expected[0] = 2050
    assert_same(result_of(reg.muls_cast, "float16", x, 4, ALL), spread(expected, 0, 128))


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("int8", {}, "cannot cast float32 to int8"),
        ("float16", {"layout": Layout.TWO}, "it takes ZERO, ONE"),
        ("float16", {"round_mode": Round.UNKNOWN}, "with UNKNOWN"),
        ("float16", {"mode": reg.MaskMergeMode.MERGING}, "with MERGING"),
        ("hifloat8", {"round_mode": Round.CAST_HYBRID}, "CAST_HYBRID is not emulated"),
    ],
)
def test_refusals(target, options, message):
    with pytest.raises(ae.KernelFault, match=message):
        result_of(reg.cast, target, values("float32"), ALL, **options)
