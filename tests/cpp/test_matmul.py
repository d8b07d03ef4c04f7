"""Matmul from C++, on the cube core alone and served by it."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.library.matmul import MatmulProblem, cube_tiling
from support.cpp import faults_of, kernel_from
from support.faults import drain, faults, scratch

M, N, K = 20, 18, 44


@pytest.mark.parametrize(("defines", "blocks"), [({"ASCENDC_CUBE_ONLY": 1}, 4), ({}, 2)])
def test_two_objects_on_ragged_bands(defines, blocks):
    random, (m, n, k) = np.random.default_rng(0), (150, 90, 70)
    a, b = (random.integers(-4, 5, (rows, k)).astype(np.float16) for rows in (m, n))
    bias, c = np.arange(n, dtype=np.float32), np.zeros((m, n), np.float32)
    problem = MatmulProblem((m, n, k), 16, 4, True, single=(48, n, k), base=(32, 32, 32))
    arguments = {"a": a, "b": b, "bias": bias, "c": c, "tiling": cube_tiling(ae.soc(), problem)}
    kernel = kernel_from("matmul.cpp", defines=defines, auto_sync=False)
    assert not ae.launch(kernel, arguments, block_dim=blocks, checks="full").faults
    assert (c == 2 * a.astype(float) @ b.T + bias).all()


def settings(a, b, c, more, tiling, part):
    """The twin of matmul_settings.cpp."""
    adv, pipe = asc.adv, asc.TPipe()
    layout = adv.LayoutMode.NORMAL if part in (4, 5) else adv.LayoutMode.NONE
    kind = asc.TPosition.GM, adv.CubeFormat.ND
    matmul = adv.Matmul(*(adv.MatmulType(*kind, x.dtype, False, layout) for x in (a, b, c)))
    if part == 7:
        asc.set_hf32_mode(True)
        asc.set_hf32_trans_mode(True)
        asc.set_mm_layout_transform(True)
    adv.register_matmul(pipe, None, matmul, tiling)
    if asc.is_cube_core() or asc.get_block_idx():
        return
    local = scratch(pipe, 2 * M * N)
    matmul.set_tensor_a(a)
    matmul.set_tensor_b(b)
    if part == 0:
        matmul.set_org_shape(M + 3, N + 5, K + 7)
        matmul.set_single_shape(M, N, K)
        matmul.set_tail(-1, N - 1)
        matmul.set_bias(more)
        matmul.disable_bias()
    elif part == 1:
        matmul.set_quant_scalar(int(np.float32(0.25).view(np.uint32)))
    elif part == 2:
        matmul.set_quant_vector(more)
    elif part in (3, 7):
        matmul.set_hf32(part == 3, 1)
    elif part == 4:
        matmul.iterate_batch(c, 2, 1)
    elif part == 5:
        matmul.set_workspace(more)
        matmul.iterate_n_batch(2, 1, 1, sync=False)
        matmul.get_batch_tensor_c(local, 1, 1)
        asc.data_copy(local[M * N :], matmul.get_workspace_batch(1, 1), M * N)
    else:
        matmul.set_workspace(more)
        matmul.iterate(sync=False)
        matmul.get_tensor_c(local, 0, True, sync=False)
        matmul.wait_get_tensor_c()
        asc.muls(local, local, -1.0, 32 * N)
        asc.data_copy(local[32 * N :], matmul.get_workspace_c(), (2 * M - 32) * N)
    if part < 4 or part == 7:
        matmul.iterate_all(c)
    elif part >= 5:
        drain()
        asc.data_copy(c, local, 2 * M * N)


def case(part):
    """A, B, the tensor for whatever else the part needs, and the C that it must give."""
    random, more = np.random.default_rng(part), np.ones(2 * M * N, np.float32)
    a, b = (random.integers(-4, 5, shape).astype(np.float16) for shape in ((2, M, K), (2, K, N)))
    if part == 0:
        left, right = np.pad(a[0], ((0, 3), (0, 7)), "wrap"), np.pad(b[0], ((0, 7), (0, 5)), "wrap")
        return left, right, more, np.pad(a[0] @ b[0, :, :-1], ((0, 3), (0, 6))).astype("f4")
    if part in (1, 2):
        scales = 2.0 ** -(np.arange(N) % 4 if part == 2 else 2 + np.zeros(N))
        words = ae.trans_quant_param(scales)
        return a.astype("i1"), b.astype("i1"), words, (a[0] @ b[0] * scales).astype("f2")
    if part in (3, 7):  # HF32 has 11 bits after the point, and these ties go away from zero
        signs, b = np.sign(a[0]).astype("f4"), b[0].astype("f4")
        return signs * (1 + 2**-12), b, more, signs @ b * (1 + 2**-11)
    c = (a @ (b if part == 5 else b[0])).astype("f4").reshape(2 * M, N)
    c[:32] *= -1 if part == 6 else 1
    return a, b, more, c


@pytest.mark.parametrize("in_cpp", [True, False])
@pytest.mark.parametrize("part", range(8))
def test_settings_batches_and_workspaces(part, in_cpp):
    a, b, more, expected = case(part)
    shape, axes = (2 * M if part == 6 else M, N, K), (2, M, 1, 1, K, 1, K, 1, 1, N, 2, M, 1, 1, N)
    problem = MatmulProblem(shape, 8 * a.itemsize, 1, part == 0, base=(32, 32, 32), batch_axes=axes)
    c = np.zeros_like(expected)
    arguments = a, b, c, more, cube_tiling(ae.soc(), problem), part
    if in_cpp:
        kernel = kernel_from("matmul_settings.cpp", auto_sync=False)
        assert faults_of(kernel, arguments, block_dim=1, checks="full") == []
    else:
        assert faults(settings, *arguments, cores="mixed") == []
    np.testing.assert_array_equal(c, expected)
