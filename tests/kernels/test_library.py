import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_kernels.library import l0c_to_l1, load_row
from support.cube import cube_faults, local, run, staged
from support.faults import only, order

rng = np.random.default_rng(0)
UNTOUCHED = -77


def convert(l0c, deq, l1, m, n, c):
    pipe = asc.TPipe()
    target = staged(pipe, "A1", l1)
    l0c_to_l1(target, staged(pipe, "CO1", l0c), staged(pipe, "C1", deq), m, n, c, 12345)
    asc.read_back(l1, target, l1.get_size())


def spans(length, step, count):
    return [(strip * step, strip * step + length) for strip in range(count)]


def indices(ranges, size):
    return np.concatenate([np.arange(start // size, stop // size) for start, stop in ranges])


@pytest.mark.parametrize(
    ("sizes", "read", "written", "deq_bytes"),
    [
        ((32, 48, 32), [(0, 6144)], [(0, 3072)], 384),
        ((20, 40, 32), spans(1280, 2048, 3), spans(640, 1024, 3), 384),
        ((20, 40, 20), spans(1280, 2048, 3), [(0, 1920)], 384),
        ((10, 32, 64), [(0, 640), (1024, 1664)], [(0, 320), (2048, 2368)], 256),
        ((33, 17, 48), [(0, 2112), (3072, 5184)], [(0, 1056), (1536, 2592)], 256),
        ((1, 16, 16), [(0, 64)], [(0, 32)], 128),
        ((24, 300, 32), spans(1536, 2048, 19), spans(768, 1024, 19), 2432),
    ],
)
def test_exactly_these_bytes_are_touched(sizes, read, written, deq_bytes):
    l0c = rng.integers(1, 200, read[-1][1] // 4, np.int32)
    scales = rng.integers(1, 9, deq_bytes // 8)
    l1 = np.full(written[-1][1] // 2, UNTOUCHED, np.float16)
    expected = l1.copy()
    values = l0c[indices(read, 4)].reshape(-1, sizes[0], 16) * scales.reshape(-1, 1, 16)
    expected[indices(written, 2)] = values.ravel()

    tensors = [l0c, ae.trans_quant_param(scales), l1]
    run(convert, *tensors, *sizes, checks="full")
    np.testing.assert_array_equal(l1, expected)
    for index, tensor in enumerate(tensors):
        shortened = [*tensors[:index], tensor[: -32 // tensor.itemsize], *tensors[index + 1 :]]
        only(cube_faults(convert, *shortened, *sizes), "local-overrun", at="l0c_to_l1(")


def tensors():
    words = ae.trans_quant_param(np.ones(32))
    return np.zeros(1024, np.int32), words, np.full(1024, UNTOUCHED, np.float16)


def test_overlapping_strips_are_a_fault():
    only(cube_faults(convert, *tensors(), 20, 32, 16), "operand-overlap", at="l0c_to_l1(")
    assert not cube_faults(convert, *tensors(), 20, 16, 16)


@pytest.mark.parametrize("sizes", [(0, 16, 16), (16, 0, 16)])
def test_an_empty_tile_writes_nothing(sizes):
    given = tensors()
    run(convert, *given, *sizes)
    assert (given[2] == UNTOUCHED).all()


def test_two_matmuls_chained_through_l1():
    m, k, n, p = 20, 50, 40, 24

    def kernel(x, w1, deq, w2, y):
        """The weights are stored transposed, so NZ in L1 is already what L0B wants."""
        pipe = asc.TPipe()
        x_l1, w1_l1, a, b = (local(pipe, at, 4096, asc.int8) for at in ("A1", "B1", "A2", "B2"))
        hidden, w2_l1 = (local(pipe, at, 4096, asc.half) for at in ("A1", "B1"))
        words, c = local(pipe, "C1", 384, asc.uint64), local(pipe, "CO1", 6144, asc.int32)
        asc.data_copy(x_l1, x, asc.Nd2NzParams(1, m, k, 0, k, 32))
        asc.data_copy(w1_l1, w1, asc.Nd2NzParams(1, n, k, 0, k, 48))
        asc.data_copy(w2_l1, w2, asc.Nd2NzParams(1, p, n, 0, n, 32))
        load_row(words, deq, n)
        order(asc.HardEvent.MTE2_MTE1)

        def multiply(c, left, right, columns, depth):
            fm, weights = a.reinterpret_cast(left.dtype), b.reinterpret_cast(left.dtype)
            width = 32 // left.dtype.sizeof()
            steps = asc.ceil_div(depth, width)
            for group in range(2):
                params = asc.LoadData2DParams(group, steps, 2)
                asc.load_data(fm[group * steps * 16 * width :], left, params)
            fractals = steps * asc.ceil_div(columns, 16)
            asc.load_data(weights, right, asc.LoadData2DParams(0, fractals, 1))
            order(asc.HardEvent.MTE1_M)
            asc.mmad(c, fm, weights, asc.MmadParams(m, columns, depth))
            order(asc.HardEvent.M_FIX)

        multiply(c, x_l1, w1_l1, n, k)
        l0c_to_l1(hidden, c, words, m, n, 32, n)
        order(asc.HardEvent.FIX_MTE1)
        multiply(c.reinterpret_cast(asc.float32), hidden, w2_l1, p, n)
        asc.fixpipe(y, c.reinterpret_cast(asc.float32), asc.FixpipeParamsV220(p, m, 32, p))

    x, w1 = (rng.integers(-9, 9, shape, np.int8) for shape in ((m, k), (n, k)))
    w2, scales = rng.integers(-4, 4, (p, n)).astype(np.float16), rng.integers(1, 12, n) / 4
    y = np.zeros((m, p), np.float32)
    run(kernel, x, w1, ae.trans_quant_param(scales), w2, y, checks="full")
    hidden = ((x.astype(np.int64) @ w1.T) * scales).astype(np.float16)
    np.testing.assert_array_equal(y, hidden.astype(np.float64) @ w2.T.astype(np.float64))
