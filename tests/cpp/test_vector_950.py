"""The calls on tensors that only the 950 has."""

import numpy as np
import pytest

from support.cpp import faults_of, kernel_from


def test_each_call_fills_its_count():
    x = np.random.default_rng(0).uniform(-9, 9, (3, 96)).astype(np.float32)
    x[2] *= np.float32(1e-40)
    y, (a, b, tiny) = np.ones((18, 96), np.float32), x
    options = {"block_dim": 1, "soc": "Ascend950PR_9599", "checks": "full"}
    assert faults_of(kernel_from("vector_950.cpp", "calls"), [x, y], **options) == []
    expected = np.stack(
        [
            *(-a, np.floor(a), abs(a - b), np.where(a > 0, a, a * b), 1 - a, a - b[3], b[3] - a),
            *(np.full_like(a, b[5]), b, abs(a), tiny / b, -abs(a), np.where(a < b, a, 0)),
            *x[:2].reshape(96, 2).T,
            *(abs(a - b), np.exp(a - b), np.exp(b - a)),
        ]
    )
    expected[:, 70:] = 0
    np.testing.assert_array_equal(y[:16], expected[:16])
    np.testing.assert_allclose(y[16:], expected[16:], 1e-6)


def test_a_tensor_of_complex_numbers_is_refused_by_name():
    kernel = kernel_from("vector_950.cpp", "takes_complex")
    (fault,) = faults_of(kernel, [np.zeros(8, "f4")], block_dim=1, soc="Ascend950PR_9599")
    assert fault.kind == "not-emulated"
    assert "complex" in fault.message


@pytest.mark.parametrize(("size", "is_fatal"), [(0, False), (8, True)])
def test_only_an_empty_case_may_have_no_tiling(size, is_fatal):
    kernel, empty = kernel_from("vector_950.cpp", "reads_tiling"), np.zeros(0, np.uint8)
    (fault,) = faults_of(kernel, [np.zeros(size, "f4"), empty], block_dim=1, soc="Ascend950PR_9599")
    assert (fault.kind, fault.fatal) == ("tiling-mismatch", is_fatal)
