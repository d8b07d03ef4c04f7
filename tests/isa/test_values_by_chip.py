"""Values and refusals that the vendor's reference gives for one chip, or for an edge case."""

import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from support.faults import drain, faults, memory, only, scratch
from support.vector_unit import assert_same, mapped, run

NONE, RINT = asc.RoundMode.CAST_NONE, asc.RoundMode.CAST_RINT
BFLOAT = ml_dtypes.bfloat16
INF, NAN = np.inf, np.nan


def on_950(instruction, dtype, *sources, extra=(), **options):
    return mapped(instruction, dtype, *sources, extra=extra, soc="950", **options)


def refusal(body, *dtypes, soc):
    with pytest.raises(ae.EmulatorError) as caught:
        run(body, *(np.zeros(256, dtype) for dtype in dtypes), soc=soc)
    return str(caught.value)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_950_rounds_the_root_before_it_divides(dtype):
    x = np.append(np.arange(1024, 4096) / 1024, [6, 0, INF, NAN]).astype(dtype)
    with np.errstate(all="ignore"):
        assert_same(on_950(asc.rsqrt, dtype, x), dtype(1) / np.sqrt(x))


def test_leaky_relu_takes_minus_zero_as_negative():
    x = np.array([-0.0, 0.0, -2, 2], np.float32)
    assert_same(mapped(asc.leaky_relu, "f4", x, extra=[-1.0]), [0.0, 0.0, 2, 2])
    assert_same(mapped(asc.leaky_relu, "f4", x, extra=[INF]), [NAN, 0.0, -INF, 2])


def scaled(instruction, scale):
    def call(*operands):
        asc.set_deq_scale(scale)
        instruction(*operands)

    return call


@pytest.mark.parametrize(("soc", "near_tie"), [("910B", 8192), ("950", 8192), ("310P", 8200)])
def test_add_deq_relu_scales_first(soc, near_tie):
    first, second = np.array([[1, -1, -33570817], [2, -2, 0]], np.int32)
    results = mapped(scaled(asc.add_deq_relu, -(2.0**-12)), "f2", first, second, soc=soc)
    assert_same(results, [0, 3 * 2.0**-12, near_tie])


@pytest.mark.parametrize(("soc", "expected"), [("950", 8192), ("910B", 8200)])
def test_the_950_scales_an_int32_in_float32(soc, expected):
    x = np.array([33570817], np.int32)
    assert mapped(scaled(asc.cast, 2.0**-12), "f2", x, extra=[NONE], soc=soc) == expected


@pytest.mark.parametrize(("soc", "kinds"), [("910B", ["capacity"]), ("310P", [])])
def test_add_deq_relu_borrows_the_end_of_ub(soc, kinds):
    def kernel():
        tile = scratch(asc.TPipe(), ae.soc(soc).ub_physical // 4, dtype=asc.int32)
        asc.set_deq_scale(1.0)
        asc.add_deq_relu(tile.reinterpret_cast(asc.half)[4096:], tile, tile, 64)

    assert [fault.kind for fault in faults(kernel, soc=soc, checks="basic")] == kinds


@pytest.mark.parametrize(
    ("soc", "dst", "read", "spoilt"),
    [
        ("910B", 128, 0, True),
        ("910B", 128, 64, True),
        ("910B", 128, 128, False),
        ("910B", 0, 0, False),
        ("910B", 0, 32, True),
        ("950", 128, 0, False),
    ],
)
def test_add_deq_relu_overwrites_its_sources_on_a2(soc, dst, read, spoilt):
    def kernel(y):
        tile = scratch(asc.TPipe(), 192, dtype=asc.int32)
        asc.duplicate(tile, 1, 192)
        drain()
        asc.set_deq_scale(1.0)
        asc.add_deq_relu(tile[dst:].reinterpret_cast(asc.half), tile, tile[64:], 64)
        drain()
        asc.data_copy(y, tile[read:].reinterpret_cast(asc.float32), 32)

    y = memory("output", 32)
    assert [fault.kind for fault in faults(kernel, y, soc=soc)] == ["undefined-data"] * spoilt
    assert np.isnan(y.data).all() == spoilt


@pytest.mark.parametrize(
    ("source", "target", "mode", "plain", "saturated"),
    [
        ("f4", ml_dtypes.float8_e4m3fn, RINT, [NAN, NAN, NAN], [448, -448, 0]),
        ("f4", ml_dtypes.float8_e5m2, RINT, [INF, -INF, NAN], [57344, -57344, 0]),
        ("f2", BFLOAT, RINT, [INF, -INF, NAN], [INF, -INF, NAN]),
    ],
)
def test_which_casts_saturate_on_the_950(source, target, mode, plain, saturated):
    x = np.array([1e6 if source == "f4" else INF, -INF, NAN], source)
    for saturate, expected in ((False, plain), (True, saturated)):
        assert_same(on_950(asc.cast, target, x, extra=[mode], saturate=saturate), expected)


def test_the_950_saturates_no_bfloat16_arithmetic():
    x = np.array([INF, NAN], BFLOAT)
    assert_same(on_950(asc.add, BFLOAT, x, x, saturate=True), x)


def test_a_widening_cast_saturates_when_others_wrap():
    def wrapping(*operands):
        asc.set_saturation_flag(asc.SaturationMode.CAST, False)
        asc.cast(*operands)
        asc.set_saturation_flag(asc.SaturationMode.CAST, True)

    x = np.array([-1, 257], np.int16)
    assert on_950(wrapping, "u4", x, extra=[NONE]).tolist() == [0, 257]
    assert on_950(wrapping, "u1", x, extra=[NONE]).tolist() == [255, 1]


def test_cast_none_rounds_to_even_on_the_950():
    x = np.array([0.5, 1.5, 2.5, -300], np.float16)
    assert on_950(asc.cast, "i1", x, extra=[NONE]).tolist() == [0, 2, 2, -128]


def test_the_950_casts_int16_through_int4():
    def body(x, packed, back, wide):
        asc.cast(packed.reinterpret_cast(asc.int4), x, NONE, 4)
        asc.cast(back, packed.reinterpret_cast(asc.int4), NONE, 4)
        asc.cast(wide, packed.reinterpret_cast(asc.int4), NONE, 4)

    x = np.array([-100, -3, 5, 100], np.int16)
    *_, back, wide = run(body, x, np.zeros(2, "i1"), 0 * x, np.zeros(4, BFLOAT), soc="950")
    assert back.tolist() == wide.tolist() == [-8, -3, 5, 7]


@pytest.mark.parametrize(("dtype", "expected"), [("i2", 1), ("u2", 0)])
def test_round_en_acts_only_on_signed_types(dtype, expected):
    def body(x):
        asc.shift_right(x, x, 5, 1, 1, round_en=True)

    assert run(body, np.array([17], dtype))[0] == expected
    assert "cannot round a shift" in refusal(body, dtype, soc="950")


def test_the_950_shifts_by_more_than_the_width():
    x = np.array([5, -5], np.int16)
    assert on_950(asc.shift_right, "i2", x, extra=[100]).tolist() == [0, -1]
    assert on_950(asc.shift_left, "i2", x, extra=[33]).tolist() == [0, 0]
    assert "scalar is 17" in refusal(lambda t: asc.shift_left(t, t, 17, 8), "i2", soc="910B")


@pytest.mark.parametrize(
    ("instruction", "dtype", "sources", "extra", "expected"),
    [
        (asc.adds, "i1", [[127, -3]], [1], [-128, -2]),
        (asc.maxs, "u1", [[200, 3]], [100], [200, 100]),
        (asc.reciprocal, "i8", [[1, -1, 2, 0]], [], [1, -1, 0, -1]),
        (asc.sub_relu, "i8", [[2**60 + 1, 1], [1, 2]], [], [2**60, 0]),
        (asc.mul_add_dst, "i8", [[2**31 + 1], [2**31 + 1]], [], [2**62 + 2**32 + 1]),
        (asc.bitwise_not, "f4", [[1.0]], [], [-3.9999998]),
    ],
)
def test_further_dtypes_of_the_950(instruction, dtype, sources, extra, expected):
    results = on_950(instruction, dtype, *np.array(sources, dtype), extra=extra)
    assert_same(results, np.array(expected, dtype))


@pytest.mark.parametrize(("dtype", "first"), [("i1", 100), ("i8", 2**60)])
def test_indices_of_8_and_64_bits(dtype, first):
    (made,) = run(lambda t: asc.create_vec_index(t, first, 300), np.zeros(300, dtype), soc="950")
    assert (made == (first + np.arange(300)).astype(dtype)).all()


@pytest.mark.parametrize(
    ("body", "dtype", "soc", "words"),
    [
        (lambda t: asc.add(t, t, t, 64, 1), "i1", "950", "with a mask and repeats"),
        (lambda t: asc.axpy(t, t, 1, 8, 1), "i8", "950", "with a mask and repeats"),
        (lambda t: asc.divs(t, t, 2, 8), "i4", "950", "cannot run divs on int32"),
        (lambda t: asc.fused_mul_add_relu(t, t, t, 8), BFLOAT, "950", "on bfloat16"),
        (lambda t: asc.bitwise_and(t, t, t, 8), "i4", "910B", "16-bit halves, is not emulated"),
        (lambda t: asc.bitwise_or(t, t, t, 8, 1), "i4", "910B", "cannot run bitwise_or"),
    ],
)
def test_refusals(body, dtype, soc, words):
    assert words in refusal(body, dtype, soc=soc)


@pytest.mark.parametrize("extent", [(0,), (64, 0)])
def test_only_the_950_warns_of_a_call_with_no_work(extent):
    def kernel():
        tile = scratch(asc.TPipe(), 64)
        asc.add(tile, tile, tile, *extent)

    only(faults(kernel, soc="950"), "field-range", at="asc.add", severity="warning")
    assert not faults(kernel, soc="910B")


@pytest.mark.parametrize(("start", "kinds"), [(49_144, []), (49_152, ["local-overrun"])])
def test_an_operand_outside_ub_faults_with_no_lane_on(start, kinds):
    def kernel():
        asc.duplicate(scratch(asc.TPipe(), 49_152)[start:], 0, 0, 1)

    assert [fault.kind for fault in faults(kernel, soc="910B")] == kinds


@pytest.mark.parametrize("inward", [True, False])
def test_the_950_takes_gaps_of_40_bits_in_gm(inward):
    def kernel(gm, gap):
        tile = scratch(asc.TPipe(), 8)
        if inward:
            asc.data_copy_pad(tile, gm, asc.DataCopyExtParams(1, 32, gap, 0))
        else:
            asc.data_copy_pad(gm, tile, asc.DataCopyExtParams(1, 32, 0, gap))

    gm = np.zeros(8, "f4")
    assert not faults(kernel, gm, 2**40 - 1, soc="950", checks="basic")
    only(faults(kernel, gm, 2**40, soc="950"), "field-range")
    only(faults(kernel, gm, 2**32, soc="910B"), "field-range")
