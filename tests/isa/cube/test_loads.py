import numpy as np
import pytest

import aicore_emu.lang as asc
from support.cube import cube_faults, local, nz, pack_int4, run, staged
from support.faults import only

rng = np.random.default_rng(0)


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_nd_to_nz_pads_each_row_and_leaves_the_rest(dtype):
    width = 32 // np.dtype(dtype).itemsize
    source = rng.integers(1, 100, (2, 13, 50)).astype(dtype)
    image = np.full(8192, 111, dtype)
    expected = image.copy()
    for b, i, j in np.ndindex(2, 11, -(-37 // width) * width):
        at = b * 4096 + (j // width * 23 + i * 2) * width + j % width
        expected[at] = source[b, i, j] if j < 37 else 0

    def kernel(source, image):
        l1 = staged(asc.TPipe(), "A1", image)
        asc.data_copy(l1, source, asc.Nd2NzParams(2, 11, 37, 13 * 50, 50, 23, 2, 4096))
        asc.read_back(image, l1, 8192)

    run(kernel, source, image, checks="full")
    np.testing.assert_array_equal(image, expected)


@pytest.mark.parametrize(
    ("params", "kind"),
    [
        ((1, 16, 64, 0, 64, 15, 1, 0), "operand-overlap"),
        ((2, 16, 64, 0, 64, 16, 1, 992), "operand-overlap"),
        ((2, 16, 64, 0, 64, 16, 1, 1030), "misaligned"),
        ((1, 16, 64, 0, 64, 128, 1, 0), "local-overrun"),
        ((1, 16, 64, 0, 300, 16, 1, 0), "gm-overrun"),
        ((1, 16, 64, 0, 0, 16, 1, 0), "field-range"),
    ],
)
def test_faults_of_nd_to_nz(params, kind):
    def kernel(source):
        asc.data_copy(local(asc.TPipe(), "A1", 4096, asc.int8), source, asc.Nd2NzParams(*params))

    only(cube_faults(kernel, np.zeros(4096, np.int8)), kind)


@pytest.mark.parametrize("transposed", [False, True])
def test_load_data_strides_count_fractals(transposed):
    source = rng.integers(0, 999, (8, 16, 16), np.int16)
    image = np.zeros((5, 16, 16), np.int16)

    def kernel(source, image):
        pipe = asc.TPipe()
        l1, l0 = staged(pipe, "A1", source), staged(pipe, "A2", image)
        asc.load_data(l0, l1, asc.LoadData2DParams(1, 3, 3, 0, 1, transposed))
        asc.read_back(image, l0, image.get_size())

    run(kernel, source, image)
    np.testing.assert_array_equal(image[::2], source[1::3].swapaxes(1, 1 + transposed))
    assert not image[1::2].any()


@pytest.mark.parametrize(("dtype", "side"), [(asc.int4, 64), (asc.int8, 32), (asc.int32, 16)])
def test_squares_are_transposed(dtype, side):
    def fractals(square):
        return (
            nz(pack_int4(square) if dtype == asc.int4 else square).view(np.uint8).reshape(-1, 512)
        )

    squares = rng.integers(-8, 8, (4, side, side), np.int32 if side == 16 else np.int8)
    source = np.stack([fractals(square) for square in squares])
    image = np.zeros((source.shape[1], 2, 512), np.uint8)

    def kernel(source, image):
        pipe = asc.TPipe()
        l1, l0 = staged(pipe, "B1", source), staged(pipe, "B2", image)
        params = asc.LoadData2dTransposeParams(1, 2, 2, 0, 1)
        asc.load_data_with_transpose(l0.reinterpret_cast(dtype), l1.reinterpret_cast(dtype), params)
        asc.read_back(image, l0, image.get_size())

    run(kernel, source, image)
    for repeat, square in enumerate(squares[1::2]):
        np.testing.assert_array_equal(image[:, repeat], fractals(square.T.copy()))


def test_parts_of_squares_must_not_collide():
    def kernel():
        pipe = asc.TPipe()
        l1, l0 = local(pipe, "B1", 4096, asc.int8), local(pipe, "B2", 4096, asc.int8)
        asc.load_data_with_transpose(l0, l1, asc.LoadData2dTransposeParams(0, 2, 1, 0, 0))

    only(cube_faults(kernel), "operand-overlap")


def test_l0_operands_start_at_a_fractal():
    def kernel():
        pipe = asc.TPipe()
        l1, l0 = local(pipe, "A1", 4096, asc.int8), local(pipe, "A2", 4096, asc.int8)
        asc.load_data(l0[32:], l1, asc.LoadData2DParams(0, 1, 1))

    only(cube_faults(kernel), "misaligned")


@pytest.mark.parametrize(("soc", "units"), [("910B1", 1), ("950PR_9589", 2)])
def test_the_bias_table_widens_halves(soc, units):
    bias, table = np.arange(64, dtype=np.float16), np.zeros(64, np.float32)

    def kernel(bias, table):
        pipe = asc.TPipe()
        l1, bt = staged(pipe, "C1", bias), staged(pipe, "C2", table)
        asc.data_copy(bt, l1, asc.DataCopyParams(1, units))
        asc.read_back(table, bt, 64)

    run(kernel, bias, table, soc=soc)
    assert table.tolist() == [*range(32)] + [0] * 32


@pytest.mark.parametrize(
    ("position", "size"), [("A1", 512), ("A2", 64), ("B2", 64), ("CO1", 128), ("C2", 1)]
)
def test_each_memory_has_the_chips_size(position, size):
    def kernel(extra):
        local(asc.TPipe(), position, 1024 * size + extra, asc.int8)

    assert not cube_faults(kernel, 0)
    only(cube_faults(kernel, 1), "capacity")


def test_the_bench_lays_matrices_out_and_checks_bounds():
    matrix = rng.integers(1, 99, (5, 21), np.int32)
    image, again = np.zeros(2 * 7 * 16, np.int32), np.zeros_like(matrix)

    def kernel(matrix, image, again, pitch):
        l0c = staged(asc.TPipe(), "CO1", image)
        asc.preload(l0c, matrix, asc.NzMatrix(5, 21, 21, pitch))
        asc.read_back(image, l0c, image.get_size())
        asc.read_back(again, l0c, asc.NzMatrix(5, 21, 21, pitch))

    run(kernel, matrix, image, again, 7, checks="full")
    np.testing.assert_array_equal(image, nz(matrix, 16, 7))
    np.testing.assert_array_equal(again, matrix)
    only(cube_faults(kernel, matrix, image, again, 10), "local-overrun")
    only(cube_faults(kernel, matrix, image, again, 4), "operand-overlap")


@pytest.mark.parametrize("backwards", [False, True])
def test_load_data_from_gm_to_l1(backwards):
    source, image = rng.integers(0, 999, (9, 256), np.int16), np.zeros((3, 256), np.int16)

    def kernel(source, image):
        l1 = local(asc.TPipe(), "A1", 2048, asc.int16)[16:]
        asc.load_data(l1, source, asc.LoadData2DParams(4, 3, 2, addr_mode=backwards))
        asc.read_back(image, l1, 768)

    run(kernel, source, image, checks="full")
    np.testing.assert_array_equal(image, source[[4, 2, 0] if backwards else [4, 6, 8]])


def test_transposed_squares_may_step_backwards():
    source, image = rng.integers(0, 999, (4, 16, 16), np.int16), np.zeros((2, 16, 16), np.int16)

    def kernel(source, image, start):
        pipe = asc.TPipe()
        l1, l0 = staged(pipe, "A1", source), staged(pipe, "A2", image)
        asc.load_data_with_transpose(l0, l1, asc.LoadData2dTransposeParams(start, 2, 2, 0, 0, 1))
        asc.read_back(image, l0, 512)

    run(kernel, source, image, 3)
    np.testing.assert_array_equal(image, source[[3, 1]].swapaxes(1, 2))
    only(cube_faults(kernel, source, image, 1), "local-overrun")


@pytest.mark.parametrize(
    ("call", "params"),
    [
        (asc.load_data, asc.LoadData2DParams()),
        (asc.load_data_with_transpose, asc.LoadData2dTransposeParams()),
    ],
)
def test_a_load_repeats_once_by_default(call, params):
    def kernel(source, image):
        pipe = asc.TPipe()
        l1, l0 = staged(pipe, "A1", source), staged(pipe, "B2", image)
        call(l0, l1, params)
        asc.read_back(image, l0, 512)

    image = np.zeros(512, np.int16)
    run(kernel, np.ones_like(image), image)
    assert image.tolist() == [1] * 256 + [0] * 256


@pytest.mark.parametrize(
    ("soc", "call", "dst", "src", "params", "kind"),
    [
        ("950", asc.data_copy, "GM", "A1", 16, "not-on-chip"),
        ("310P", asc.data_copy, "GM", "A1", 16, "not-on-chip"),
        ("950", asc.load_data, "A2", "GM", asc.LoadData2DParams(), "not-on-chip"),
        (
            "950",
            asc.load_data_with_transpose,
            "A2",
            "A1",
            asc.LoadData2dTransposeParams(),
            "not-on-chip",
        ),
        ("910B", asc.load_data, "A2", "A1", asc.LoadData2DParams(addr_mode=True), "not-on-chip"),
        ("950", asc.load_data, "A1", "GM", asc.LoadData2DParams(), "not-emulated"),
        ("950", asc.data_copy_pad, "A1", "GM", asc.DataCopyExtParams(1, 6), "not-emulated"),
    ],
)
def test_routes_that_a_chip_or_the_emulator_lacks(soc, call, dst, src, params, kind):
    def kernel(gm):
        pipe = asc.TPipe()
        call(*(gm if at == "GM" else local(pipe, at, 512, asc.half) for at in (dst, src)), params)

    only(cube_faults(kernel, np.zeros(256, np.float16), soc=soc), kind)


def test_only_the_950_widens_a_bfloat16_bias():
    bias, table = np.arange(32).astype("bfloat16"), np.zeros(32, np.float32)

    def kernel(bias, table):
        pipe = asc.TPipe()
        l1, bt = staged(pipe, "C1", bias), staged(pipe, "C2", table)
        asc.data_copy(bt, l1, 32)
        asc.read_back(table, bt, 32)

    run(kernel, bias, table, soc="950")
    assert table.tolist() == [*range(32)]
    only(cube_faults(kernel, bias, table, soc="910B"), "not-on-chip")
