import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import FixpipeConfig, QuantModes
from aicore_emu.lang import FixpipeParamsV220 as Params
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.results import LaunchOptions
from support.cube import cube_faults, local, nz, run, staged
from support.faults import only

rng = np.random.default_rng(0)
ONE = int(ae.trans_quant_param(1.0)[0])


def fix(l0c, out, *rest, words=None, atomic=False, **options):
    def kernel(l0c, words, out):
        pipe = asc.TPipe()
        source = staged(pipe, "CO1", l0c)
        if atomic:
            asc.set_atomic_add(out.dtype)
        asc.fixpipe(out, source, *([staged(pipe, "C1", words)] if words else []), *rest)
        asc.set_atomic_none()

    run(kernel, l0c, words, out, **options)
    return out


def converted(values, source, target, mode, word=0, relu=False, **options):
    l0c, out = nz(np.array([values], source), 16), np.zeros(len(values), target)
    return fix(l0c, out, Params(len(values), 1, 16, 16, relu, mode, word), **options).tolist()


@pytest.mark.parametrize(
    ("acc", "scale", "y"),
    [
        ([-7], 0.3, [-2.09765625]),
        ([2049, 2051, 65519, 65520], 1, [2048, 2052, 65504, np.inf]),
        ([1, 3], 2**-25, [0, 2**-23]),
        ([33570817], 2**-10, [32768]),
    ],
)
def test_half_results(acc, scale, y):
    word = int(np.float32(scale).view(np.uint32)) | 5 << 37  # the offset is ignored
    assert converted(acc, np.int32, np.float16, QuantModes.DEQF16, word) == y


@pytest.mark.parametrize("bits", [0x7F800000, 0xFFC00000, 0x007FE000, 0x80002000])
def test_a_scale_that_is_infinite_nan_or_subnormal_is_a_fault(bits):
    with pytest.raises(ae.KernelFault, match=f"field-range.*{bits:#010x}"):
        converted([1], np.int32, np.int8, QuantModes.REQ8, bits | 1 << 46)


@pytest.mark.parametrize(("bits", "y"), [(0x1FFF, 0), (0x00800000, 0), (0xFF7FFFFF, -128)])
def test_the_scales_next_to_those_are_legal(bits, y):
    assert converted([1], np.int32, np.int8, QuantModes.REQ8, bits | 1 << 46) == [y]


@pytest.mark.parametrize(("soc", "y"), [("910B1", [5, -2, 32768]), ("950", [21, -5, np.inf])])
def test_the_words_shift(soc, y):
    word = ONE | 1 << 36 | 1 << 32
    assert converted([21, -5, 2**20], np.int32, np.float16, QuantModes.DEQF16, word, soc=soc) == y


def test_float_sources():
    values = [-1.5, 1 + 2**-8, 1 + 3 * 2**-8, 1e6]
    half = converted(values, np.float32, np.float16, QuantModes.F322F16, relu=True, saturate=True)
    assert half == [0, 1 + 2**-8, 1 + 3 * 2**-8, 65504]
    brain = converted(values, np.float32, ml_dtypes.bfloat16, QuantModes.F322BF16)
    assert brain == [-1.5, 1, 1 + 2**-6, 999424]
    word = int(ae.trans_quant_param(1, -200, signed=False)[0])
    whole = converted([202.5, 203.5, 1e6, -3], np.float32, np.uint8, QuantModes.QF322B8_PRE, word)
    assert whole == [2, 4, 55, 0]


@pytest.mark.parametrize(
    "params",
    [
        Params(21, 11, 16, 25, nd_num=2, src_nd_stride=3, dst_nd_stride=300),
        asc.FixpipeParams(2, 22, 0, 25, nz2nd_params=asc.Nz2NdParams(True, 2, 3, 300, 21)),
    ],
)
def test_row_major_writes_exactly_its_columns(params):
    l0c = rng.integers(1, 99, (2, 3, 16, 16), np.int32)
    expected = np.zeros((2, 12, 25), np.int32)
    expected[:, :11, :21] = np.concatenate([l0c[:, 0], l0c[:, 1]], axis=-1)[:, :11, :21]
    np.testing.assert_array_equal(fix(l0c, np.zeros_like(expected), params), expected)


def test_nz_takes_one_matrix_whatever_nd_num_says():
    def kernel():
        pipe, params = asc.TPipe(), Params(16, 16, 16, 16, quant_pre=QuantModes.F322F16, nd_num=4)
        half, sums = local(pipe, "A1", 512, asc.float16), local(pipe, "CO1", 1024, asc.float32)
        asc.fixpipe(half, sums, params, FixpipeConfig.CFG_NZ)

    assert "nd_num is 4" in only(cube_faults(kernel), "field-range", severity="warning").message


@pytest.mark.parametrize("n", [16, 48, 64])
def test_8_bit_strips_merge_except_an_odd_last_one(n):
    acc, offsets = rng.integers(-50, 50, (5, n), np.int32), np.arange(n)
    i, j = np.indices(acc.shape)
    narrow = j >= n // 32 * 32
    expected = np.zeros(2 * 7 * 32, np.int8)
    expected[j // 32 * 7 * 32 + np.where(narrow, i * 16 + j % 16, i * 32 + j % 32)] = acc + offsets
    params, words = (
        Params(n, 5, 16, 7, quant_pre=QuantModes.VREQ8),
        ae.trans_quant_param(1, offsets),
    )
    out = fix(nz(acc, 16), np.zeros_like(expected), params, FixpipeConfig.CFG_NZ, words=words)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("n", "spans"), [(16, [(0, 80)]), (48, [(0, 160), (224, 80)])])
def test_an_odd_last_strip_is_logged_at_its_own_length(n, spans):
    @asc.kernel(cores="cube")
    def kernel(out):
        params = Params(n, 5, 16, 7, quant_pre=QuantModes.REQ8, deq_scalar=ONE)
        asc.fixpipe(out, local(asc.TPipe(), "CO1", 4096, asc.int32), params, FixpipeConfig.CFG_NZ)

    options, out = LaunchOptions(python=True, log_writes=True), np.zeros(448, np.int8)
    log = launch(kernel, {"out": out}, soc=ae.soc(), block_dim=1, options=options).writes["out"]
    assert sorted(log[["start", "length", "rows"]].tolist()) == [(*span, 1) for span in spans]


@pytest.mark.parametrize(("n", "width"), [(32, 16), (24, 8)])
def test_float32_strips_may_be_split(n, width):
    acc = rng.standard_normal((5, n), np.float32)
    params, expected = (
        Params(n, 5, 16, 7 * width // 8, is_channel_split=width == 8),
        nz(acc, width, 7),
    )
    out = fix(nz(acc, 16), np.zeros_like(expected), params, FixpipeConfig.CFG_NZ)
    np.testing.assert_array_equal(out, expected)


def test_atomics_apply():
    acc, before = (rng.integers(-99, 99, (3, 20), np.int32) for _ in range(2))
    out = fix(nz(acc, 16), before.copy(), Params(20, 3, 16, 20), atomic=True)
    np.testing.assert_array_equal(out, acc + before)


@pytest.mark.parametrize(
    ("soc", "dtype", "params", "kind", "words"),
    [
        ("310P3", asc.half, Params(16, 16, 16, 16), "not-on-chip", "no Fixpipe"),
        ("910B1", asc.half, Params(16, 16, 16, 16), "not-on-chip", "DEQF16"),
        ("910B1", asc.int32, Params(16, 16, 16, 32), "not-on-chip", "without a conversion"),
        ("910B1", asc.bfloat16, Params(16, 16, 16, 16), "not-on-chip", "vector core"),
        ("950", asc.bfloat16, Params(16, 16, 16, 16), "not-emulated", "bfloat16"),
        ("910B1", asc.half, Params(16, 1, 16, 1, False, QuantModes.VDEQF16), "not-on-chip", "cbuf"),
        ("910B1", asc.half, Params(17, 1, 16, 1, False, QuantModes.DEQF16), "field-range", "16"),
        ("910B1", asc.half, Params(16, 1, 16, 0, False, QuantModes.DEQF16), "field-range", "0"),
    ],
)
def test_refusals(soc, dtype, params, kind, words):
    def kernel():
        pipe = asc.TPipe()
        asc.fixpipe(local(pipe, "A1", 4096, dtype), local(pipe, "CO1", 4096, asc.int32), params)

    fault = only(cube_faults(kernel, soc=soc), kind)
    assert words in f"{fault.message} {fault.repair}"


def test_packing():
    assert ae.trans_quant_param(0.1, -3).tolist() == [0x00007FA03DCCC000]
    offsets = ae.trans_quant_param(1.0, [2.5, 3.5, -1000, np.inf]) >> 37
    assert offsets.tolist() == [512 + 2, 512 + 4, 512 + 256, 512 + 255]
    bits = [0x3F801000, 0x3F803000, 0x3F801001, 0x7F7FFFFF, 0x807FFFFF, 0x7FFFFFFF]
    rounded = ae.trans_quant_param(np.array(bits, np.uint32).view(np.float32), round_mode=1)
    expected = [0x3F800000, 0x3F804000, 0x3F802000, 0x7F800000, 0x80000000, 0x7FFFE000]
    assert (rounded & 0xFFFFFFFF).tolist() == expected


@pytest.mark.parametrize("arguments", [(1, None, 2), ([1, 2], [1, 2, 3]), (1, np.nan), ("one",)])
def test_what_cannot_be_packed(arguments):
    with pytest.raises(ae.EmulatorError):
        ae.trans_quant_param(*arguments)


def test_the_scale_of_each_column_is_checked():
    l0c, words = np.ones(256, np.int32), np.full(16, ONE, np.uint64)
    words[5] = 0x7F800000

    def columns(n):
        params = Params(n, 1, 16, 16, False, QuantModes.VDEQF16)
        return fix(l0c, np.zeros(n, np.float16), params, words=words)

    assert columns(5).tolist() == [1] * 5
    with pytest.raises(ae.KernelFault, match=r"field-range.*column 5.*0x7f800000"):
        columns(6)
