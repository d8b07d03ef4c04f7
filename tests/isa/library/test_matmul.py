"""Matmul from Python, against NumPy in float64, under the full checks with auto-sync off."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype
from aicore_emu.library.matmul import MatmulProblem, cube_tiling
from support.faults import faults, only, scratch

adv, GM = asc.adv, asc.TPosition.GM
ND, NZ = adv.CubeFormat.ND, adv.CubeFormat.NZ
SMALL_BLOCKS = 32, 32, 32


def numbers(dtype, *shape, seed=0):
    """Small whole ones, so that every sum is exact."""
    return np.random.default_rng([seed, *shape]).integers(-4, 5, shape).astype(dtype)


def output(dtype, *shape, role="output"):
    data = np.zeros(shape, dtype)
    return ae.GlobalMemory(dtype=as_dtype(data.dtype), nbytes=data.nbytes, data=data, role=role)


def tiled(shape, bits=16, soc=None, **problem):
    return cube_tiling(ae.soc(soc), MatmulProblem(shape, bits, **{"base": SMALL_BLOCKS, **problem}))


def matmul_of(a, b, c, formats=(ND, ND, ND), config=None, **kinds):
    types = (
        adv.MatmulType(GM, form, tensor.dtype, True, **kinds)
        for form, tensor in zip(formats, (a, b, c), strict=True)
    )
    return adv.Matmul(*types, matmul_config=config or adv.MatmulConfig())


def in_nz(matrix, width):
    rows, columns = matrix.shape
    whole = np.pad(matrix, [(0, -rows % 16), (0, -columns % width)])
    return whole.reshape(len(whole), -1, width).swapaxes(0, 1).copy()


def product(a, b, c, tiling, bias=None, turned=(False, False), before=None, **options):
    """Of one cube core, which must draw no finding."""
    made = {name: options.pop(name) for name in ("formats", "config") if name in options}

    def kernel(a, b, c, bias, tiling):
        matmul = matmul_of(a, b, c, **made)
        matmul.init(tiling)
        matmul.set_tensor_a(a, turned[0])
        matmul.set_tensor_b(b, turned[1])
        if before:
            before(matmul, bias)
        elif bias:
            matmul.set_bias(bias)
        matmul.iterate_all(c)

    assert faults(kernel, a, b, c, bias, tiling, cores="cube", **options) == []
    return c.data


@pytest.mark.parametrize("turned", [(False, False), (True, True)])
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.int8])
@pytest.mark.parametrize("shape", [(67, 83, 101), (1, 5, 3)])
def test_ragged_products_with_a_bias(dtype, turned, shape):
    (m, n, k), sums = shape, np.int32 if dtype is np.int8 else np.float32
    a, b, bias = numbers(dtype, m, k), numbers(dtype, k, n), numbers(sums, n)
    tiling = tiled(shape, 8 * a.itemsize, bias=True, transposed=turned)
    given = (x.T.copy() if flag else x for x, flag in zip((a, b), turned, strict=True))
    c = product(*given, output(sums, m, n), tiling, bias, turned)
    assert (c == a.astype(float) @ b.astype(float) + bias).all()


@pytest.mark.parametrize("turned", [False, True])
def test_int4_with_a_bias(turned):
    a, b, bias = numbers(np.int8, 35, 134), numbers(np.int8, 134, 70), numbers(np.int32, 70)

    def packed(x):
        data = (x[:, ::2] & 15 | x[:, 1::2] << 4).view(np.uint8).copy()
        return ae.GlobalMemory(dtype=asc.int4, nbytes=data.nbytes, data=data)

    tiling = tiled((35, 70, 134), 4, bias=True, transposed=(False, turned), base=(32, 64, 64))
    right = packed(b.T if turned else b)
    c = product(packed(a), right, output(np.int32, 35, 70), tiling, bias, (False, turned))
    assert (c == a.astype(int) @ b + bias).all()


@pytest.mark.parametrize("split", [False, True])
def test_nz_in_and_out(split):
    a, b = numbers(np.float16, 48, 80), numbers(np.float16, 80, 64)
    options = {"formats": (NZ, NZ, NZ), "config": adv.MatmulConfig(is_enable_channel_split=split)}
    c = product(
        in_nz(a, 16), in_nz(b, 16), output(np.float32, 48 * 64), tiled((48, 64, 80)), **options
    )
    assert (c == in_nz(a.astype(float) @ b, 8 if split else 16).ravel()).all()


@pytest.mark.parametrize("by_column", [False, True])
def test_dequantising(by_column):
    a, b = numbers(np.int8, 40, 70), numbers(np.int8, 70, 100)
    scales = 2.0 ** -(np.arange(100) % 4 if by_column else np.ones(100))
    words = ae.trans_quant_param(scales)

    def before(matmul, given):
        matmul.set_quant_vector(given) if by_column else matmul.set_quant_scalar(int(words[0]))

    c = product(a, b, output(np.float16, 40, 100), tiled((40, 100, 70), 8), words, before=before)
    assert (c == a.astype(float) @ b * scales).all()


def test_a_triangle_leaves_the_other_tiles():
    a, b = numbers(np.float16, 96, 20), numbers(np.float16, 20, 96)
    config = adv.MatmulConfig(triangle=adv.Triangle.UPPER)
    c = product(a, b, output(np.float32, 96, 96, role="inout"), tiled((96, 96, 20)), config=config)
    assert (c == np.kron(np.triu(np.ones((3, 3))), np.ones((32, 32))) * (a.astype(float) @ b)).all()


@pytest.mark.parametrize(
    ("before", "units"),
    [
        (lambda matmul, _: asc.set_hf32_mode(True), [0, 2]),
        (lambda matmul, _: matmul.set_hf32(True, 1), [1, 2]),
    ],
)
def test_hf32_keeps_11_bits_of_both_inputs(before, units):
    a = np.float32([[1 + 0.5 * 2**-11], [-1 - 1.5 * 2**-11], [np.inf], [np.nan]])
    b = np.float32([[1 + 0.4 * 2**-11, 2]])
    c = product(a, b, output(np.float32, 4, 2), tiled((4, 2, 1), 32), before=before)
    rounded = [1 + units[0] * 2**-11, -1 - units[1] * 2**-11, np.inf, np.nan]
    np.testing.assert_array_equal(c, np.outer(rounded, [1, 2]))


def test_the_950():
    a, b = numbers(np.float16, 40, 70), numbers(np.float16, 70, 50)
    tiling = tiled((40, 50, 70), soc="Ascend950")
    assert (product(a, b, output(np.float32, 40, 50), tiling, soc="Ascend950") == a @ b).all()


def test_partial_sums_then_an_atomic_write():
    a, b = numbers(np.float16, 30, 80), numbers(np.float16, 80, 20)
    c = np.ones((30, 20), np.float32)

    def kernel(a, b, c, tiling):
        matmul = matmul_of(a, b, c)
        matmul.init(tiling)
        for k in (0, 40):
            matmul.set_tensor_a(a[k:])
            matmul.set_tensor_b(b[k * 20 :])
            matmul.iterate(k > 0)
        matmul.get_tensor_c(c, 1)

    tiling = tiled((30, 20, 40), whole=(30, 20, 80, 80))
    assert faults(kernel, a, b, c, tiling, cores="cube") == []
    assert (c == a.astype(float) @ b + 1).all()

    for base in ((16, 32, 48), (32, 16, 48)):
        tiling = tiled((30, 20, 40), whole=(30, 20, 80, 80), base=base)
        found = faults(kernel, a, b, c, tiling, cores="cube")
        assert "must be the one tile" in only(found, "field-range", at="iterate(").message


def halves_by_tiles(a, b, c, workspace, tiling, ahead):
    """Each vector core negates the tiles of its own columns."""
    pipe = asc.TPipe()
    matmul = adv.Matmul(
        adv.MatmulType(GM, ND, a.dtype),
        adv.MatmulType(GM, ND, b.dtype),
        adv.MatmulType(asc.TPosition.VECIN, ND, c.dtype),
    )
    adv.register_matmul(pipe, workspace, matmul, tiling)
    if asc.is_cube_core():
        return
    buffer, first = asc.TBuf(), asc.get_block_idx() * 32
    pipe.init_buffer(buffer, 4096)
    tile = buffer.get(asc.float32)
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b[first:])
    if ahead:
        matmul.set_workspace(workspace[first * 96 :])
        matmul.iterate(sync=False)
    for row in range(0, 96, 32):
        if not ahead:
            matmul.iterate()
        asc.set_flag(asc.HardEvent.MTE3_MTE2)
        asc.wait_flag(asc.HardEvent.MTE3_MTE2)
        matmul.get_tensor_c(tile, 0, True)
        asc.muls(tile, tile, -1.0, 1024)
        asc.set_flag(asc.HardEvent.V_MTE3)
        asc.wait_flag(asc.HardEvent.V_MTE3)
        asc.data_copy(c[row * 128 + first :], tile, asc.DataCopyParams(32, 4, 0, 12))
    matmul.end()


@pytest.mark.parametrize("ahead", [False, True])
def test_vector_cores_take_tiles_in_a_compiled_kernel(ahead):
    a, b = numbers(np.float16, 96, 50), numbers(np.float16, 50, 128)
    c, workspace = output(np.float32, 96, 128), output(np.float32, 96, 128, role="workspace")
    tiling = tiled((96, 128, 50), cores=4, single=(96, 32, -1))
    arguments = a, b, c, workspace, tiling, ahead
    assert faults(halves_by_tiles, *arguments, blocks=2, cores="mixed", python=False) == []
    assert (c.data == -(a.astype(float) @ b)).all()


def on_first_vector_core(body, *arrays, tiling, **kinds):
    def kernel(a, b, c, tiling):
        pipe, matmul = asc.TPipe(), matmul_of(a, b, c, **kinds)
        adv.register_matmul(pipe, None, matmul, tiling)
        if asc.is_vector_core() and (asc.get_block_idx() == 0 or "ib_share" in kinds):
            matmul.set_tensor_a(a)
            matmul.set_tensor_b(b)
            body(matmul, pipe, a, c)

    return faults(kernel, *arrays, tiling, cores="mixed")


@pytest.mark.parametrize("waits", [False, True])
def test_reading_c_needs_a_wait(waits):
    def body(matmul, pipe, a, c):
        matmul.iterate_all(c, sync=False)
        if waits:
            matmul.wait_iterate_all()
        asc.data_copy(scratch(pipe, 256), c, 256)

    a = numbers(np.float16, 16, 16)
    found = on_first_vector_core(
        body, a, a.copy(), output(np.float32, 256), tiling=tiled((16,) * 3)
    )
    if waits:
        assert found == []
    else:
        fault = only(found, "core-race")
        assert "iterate_all" in fault.site.text + fault.other_site.text


def test_operands_and_result_in_ub():
    def body(matmul, pipe, a, c):
        ones, result = scratch(pipe, 40 * 16, "ones", asc.float16), scratch(pipe, 40 * 48)
        asc.duplicate(ones, 1.0, 40 * 16)
        matmul.set_tensor_a(ones)
        matmul.iterate_all(result)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(c, result, 40 * 48)

    b, c = numbers(np.float16, 16, 48), output(np.float32, 40, 48)
    assert on_first_vector_core(body, b.copy(), b, c, tiling=tiled((40, 48, 16))) == []
    assert (c.data == b.sum(axis=0)).all()


@pytest.mark.parametrize("objects", [4, 5])
def test_an_operand_from_ub_is_never_another_objects(objects):
    def kernel(a, b, c, tiling):
        pipe, kinds = asc.TPipe(), [adv.MatmulType(GM, ND, x.dtype) for x in (a, b, c)]
        first, *others = (adv.Matmul(*kinds, key=1 + index) for index in range(objects))
        adv.register_matmul(pipe, None, first, tiling)
        if asc.is_vector_core() and asc.get_block_idx() == 0:
            left = scratch(pipe, 256, "left", asc.float16)
            for value, matmul in enumerate((first, *others), 1):
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
                asc.duplicate(left, value, 256)
                matmul.set_tensor_a(left)
            first.set_tensor_b(b)
            first.iterate_all(c)

    b, c = numbers(np.float16, 16, 16), output(np.float32, 16, 16)
    found = faults(kernel, b.copy(), b, c, tiled((16,) * 3), cores="mixed")
    if objects == 5:
        assert "hold operands from UB" in only(found, "not-emulated", at="iterate_all").message
    else:
        assert found == []
        assert (c.data == b.sum(axis=0)).all()


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda mm, *_: mm.set_quant_scalar(0x40000000), "unread-field", "is not applied"),
        (lambda mm, pipe, _: mm.set_quant_vector(scratch(pipe, 32)), "not-emulated", "in UB"),
        (lambda mm, _, c: mm.iterate_batch(c, 2, 2, 0, 0, True), "not-emulated", "partial_sum"),
    ],
)
def test_no_option_is_dropped_in_silence(call, kind, words):
    def body(matmul, pipe, a, c):
        call(matmul, pipe, c)
        matmul.iterate_all(c)

    a, c = numbers(np.float16, 2, 16, 16), np.zeros(512, np.float32)
    found = on_first_vector_core(body, a, a.copy(), c, tiling=tiled((16,) * 3))
    severity = "warning" if kind == "unread-field" else "error"
    assert words in only(found, kind, severity=severity).message


def test_a_shared_product_is_computed_once():
    a, c = numbers(np.float16, 16, 16), np.zeros((16, 16), np.float32)

    def body(matmul, pipe, a, c):
        matmul.iterate_all(c, 1)

    assert on_first_vector_core(body, a, a.copy(), c, tiling=tiled((16,) * 3), ib_share=True) == []
    assert (c == a.astype(float) @ a).all()


@pytest.mark.parametrize("layout", [adv.LayoutMode.NORMAL, adv.LayoutMode.BSNGD])
def test_a_batch_repeats_the_smaller_operand(layout):
    a, b = numbers(np.float16, 4, 20, 24), numbers(np.float16, 2, 24, 18)
    expected = a.astype(float) @ b.repeat(2, axis=0)
    if layout == adv.LayoutMode.BSNGD:
        a, b, expected = (x.swapaxes(0, 1).copy() for x in (a, b, expected))
    c = output(np.float32, *expected.shape)
    axes = 1, 20, 1, 4, 24, 1, 24, 1, 2, 18, 1, 20, 1, 4, 18

    def body(matmul, pipe, a, c):
        matmul.iterate_batch(c, 4, 2)

    tiling = tiled((20, 18, 24), batch=4, batch_axes=axes)
    assert on_first_vector_core(body, a, b, c, tiling=tiling, layout=layout) == []
    assert (c.data == expected).all()


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ({"baseM": 512, "baseN": 512, "depthA1": 1, "depthB1": 1}, "capacity", "of L0C"),
        ({"depthA1": 2000}, "capacity", "in an L1 of"),
        ({"baseK": 0}, "field-range", "must be positive"),
        ({"singleCoreM": 17}, "gm-overrun", "past the end of a"),
    ],
)
def test_a_wrong_tiling_is_reported_at_the_call(changes, kind, words):
    a, tiling = numbers(np.float16, 16, 16), tiled((16,) * 3).replace(**changes)

    def body(matmul, pipe, a, c):
        matmul.iterate_all(c)

    found = on_first_vector_core(body, a, a.copy(), np.zeros(256, np.float32), tiling=tiling)
    assert words in only(found, kind, at="iterate_all").message


@pytest.mark.parametrize(("cores", "blocks"), [("cube", 8), ("mixed", 4)])
def test_loads_hide_behind_the_mmads_of_a_dry_run(cores, blocks):
    @asc.kernel(cores=cores)
    def bands(a, b, c, tiling):
        matmul, row = matmul_of(a, b, c), asc.get_block_idx() * 256
        adv.register_matmul(asc.TPipe(), None, matmul, tiling)
        matmul.set_tensor_a(a[row * 2048 :])
        matmul.set_tensor_b(b)
        matmul.iterate_all(c[row * 2048 :])

    square = ae.GlobalMemory(dtype=asc.float16, nbytes=2 * 2048**2)
    tiling = tiled((2048,) * 3, cores=8, single=(256, 2048, -1), base=(128, 256, 64))
    options = {"dry": True, "clock": True, "checks": "full", "python": True}
    launched = ae.launch(bands, (square, square, square, tiling), block_dim=blocks, **options)
    assert not launched.faults
    cycles = max(core.us for core in launched.profile.cores) * ae.soc().frequency_mhz
    fractals = (2048 // 16) ** 3 // blocks  # the cube takes one in a cycle
    assert 1 < cycles / fractals < 1.25


def test_random_tilings_keep_the_documented_constraints():
    random, soc = np.random.default_rng(0), ae.soc()
    for _ in range(300):
        shape = tuple(int(2 ** random.uniform(0, 13)) for _ in range(3))
        bits, cores = int(random.choice([4, 8, 16, 32])), int(random.integers(1, 49))
        problem = MatmulProblem(shape, bits, cores, True, tuple(random.random(2) < 0.5))
        t = cube_tiling(soc, replace(problem, splits_k=random.random() < 0.3))
        singles = t.singleCoreM, t.singleCoreN, t.singleCoreK
        assert np.prod(-(np.array(shape) // np.negative(singles))) == t.usedCoreNum <= cores
        a, b = (side * t.baseK * bits // 8 for side in (t.baseM, t.baseN))
        assert a * t.dbL0A <= soc.l0a_size
        assert b * t.dbL0B <= soc.l0b_size
        assert 4 * t.baseM * t.baseN * t.dbL0C <= soc.l0c_size
        assert a * t.depthA1 + b * t.depthB1 + 4 * t.baseN <= soc.l1_size
        assert t.depthA1 / (t.stepM * t.stepKa) in (1, 2)
        assert t.baseM % 16 == t.baseN % 16 == t.baseK % max(256 // bits, 16) == 0


def test_a_tile_that_cannot_fit_is_refused():
    with pytest.raises(ae.EmulatorError, match="does not fit"):
        tiled((512, 512, 64), base=(256, 256, -1))
