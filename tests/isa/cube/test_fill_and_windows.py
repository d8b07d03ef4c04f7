"""Fill, the unrolling of feature maps, the copy from NZ, and unit flags."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import aicore_emu.lang as asc
from support.cube import cube_faults, local, nz, run, staged, zz
from support.faults import faults

rng = np.random.default_rng(0)


@pytest.mark.parametrize(("position", "unit"), [("A1", 16), ("B2", 256)])
def test_fill_leaves_its_gaps(position, unit):
    def kernel(x):
        tensor = staged(asc.TPipe(), position, x)
        asc.fill(tensor, asc.InitConstValueParams(2, 2, 1, 1.5))
        asc.read_back(x, tensor, x.get_size())

    x = np.zeros((6, unit), np.float16)
    run(kernel, x)
    np.testing.assert_array_equal(x, np.repeat([[1.5], [1.5], [0]] * 2, unit, axis=1))


def unrolled(image, pads, filter_shape, stride, dilation, value):
    """Of strips, height, width and C0: a row for each window."""
    left, right, top, bottom = pads
    image = np.pad(image, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=value)
    reach = [dilation * (side - 1) + 1 for side in filter_shape]
    windows = sliding_window_view(image, reach, (1, 2))
    windows = windows[:, ::stride, ::stride, :, ::dilation, ::dilation].transpose(1, 2, 0, 4, 5, 3)
    return windows.reshape(windows.shape[0] * windows.shape[1], -1)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(("position", "transpose"), [("A2", False), ("A2", True), ("B2", False)])
def test_windows_of_a_feature_map(dtype, position, transpose):
    width = 32 // np.dtype(dtype).itemsize
    image = rng.integers(0, 99, (3, 15, 17, width)).astype(dtype)
    part = unrolled(image, (1, 2, 3, 0), (2, 3), 2, 2, -1)[16:48, 2 * width : 2 * width + 64]
    params = asc.LoadData3DParamsV2(
        15, 17, 3 * width, 64, 32, 2 * width, 16, 2, 2, 3, 2, 2, 2, transpose, -1.0, 1, 2, 3, 0
    )

    def kernel(image, out):
        pipe = asc.TPipe()
        l0 = local(pipe, position, part.nbytes, out.dtype)
        asc.load_data(l0, staged(pipe, "A1", image), params)
        asc.read_back(out, l0, part.size)

    out = np.zeros(part.size, dtype)
    run(kernel, image, out, checks="full")
    expected = nz(part.T) if position == "B2" else zz(part.T if transpose else part, width)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
@pytest.mark.parametrize("transpose", [False, True])
def test_a_rectangle_of_fractals(dtype, transpose):
    width = 32 // np.dtype(dtype).itemsize
    matrix = rng.integers(0, 99, (64, 6 * width)).astype(dtype)
    part = matrix[16:48, 2 * width :].T if transpose else matrix[16:48, 2 * width :]

    def kernel(image, out):
        pipe = asc.TPipe()
        l0 = local(pipe, "B2", part.nbytes, out.dtype)
        params = asc.LoadData2DParamsV2(1, 2, 2, 4, 4, len(part) // 16, transpose)
        asc.load_data(l0, staged(pipe, "B1", image), params)
        asc.read_back(out, l0, part.size)

    out = np.zeros(part.size, dtype)
    run(kernel, nz(matrix), out, soc="950", checks="full")
    np.testing.assert_array_equal(out, nz(part))


def test_copy_to_nz_in_ub():
    def kernel(x, out):
        ub = local(asc.TPipe(), "VECIN", 1024, x.dtype)
        asc.data_copy(ub, x, asc.Nd2NzParams(1, 16, 24, 0, 24, 16, 1, 0))
        asc.read_back(out, ub, 512)

    x, out = rng.random((16, 24)).astype(np.float16), np.ones(512, np.float16)
    assert not faults(kernel, x, out)
    np.testing.assert_array_equal(out, nz(x))


def test_copy_from_nz():
    def kernel(x, out):
        params = asc.Nz2NdParamsFull(2, 5, 32, 2, 16, 80, 40)
        asc.data_copy(out, staged(asc.TPipe(), "VECOUT", x), params)

    matrices, out = rng.random((2, 5, 32), np.float32), np.zeros((5, 2, 40), np.float32)
    assert not faults(kernel, np.concatenate([nz(each, 16) for each in matrices]), out)
    np.testing.assert_array_equal(out[..., :32], matrices.transpose(1, 0, 2))
    assert not out[..., 32:].any()


@pytest.mark.parametrize(
    ("steps", "kinds"),
    [
        ("m2 m3 f3 m3 f2 f3", []),
        ("m3 reset m3 f3", []),
        ("m0 f0", ["race"]),
        ("m2 f3", ["deadlock"]),
        ("m3 f2 m3", ["deadlock"]),
        ("m3 f3 f3", ["deadlock"]),
    ],
)
def test_unit_flags_order_the_pipes(steps, kinds):
    def kernel(a, out):
        pipe = asc.TPipe()
        l0a, l0b = staged(pipe, "A2", a), staged(pipe, "B2", a)
        l0c = local(pipe, "CO1", 1024, asc.float32)
        for index, step in enumerate(steps.split()):
            if step == "reset":
                asc.reset_unit_flags()
            elif step[0] == "m":
                asc.mmad(l0c, l0a, l0b, asc.MmadParams(16, 16, 16, int(step[1])))
                asc.pipe_barrier(asc.PipeID.PIPE_M)
            else:
                params = asc.FixpipeParamsV220(16, 16, 16, 16, unit_flag=int(step[1]))
                asc.fixpipe(out[256 * index :], l0c, params)

    a, out = rng.integers(0, 9, (16, 16)).astype(np.float16), np.zeros((6, 16, 16), np.float32)
    assert [fault.kind for fault in cube_faults(kernel, a, out, checks="full")] == kinds
    if not kinds:
        np.testing.assert_array_equal(out[len(steps.split()) - 1], a @ a.T)
