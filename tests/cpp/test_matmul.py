"""Matmul from C++, on the cube core alone and served by it."""

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.library.matmul import MatmulProblem, cube_tiling
from support.cpp import kernel_from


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
