"""The calls on tensors that only the 950 has."""

import numpy as np

from support.cpp import faults_of, kernel_from


def test_each_call_fills_its_count():
    x = np.random.default_rng(0).uniform(-9, 9, (3, 96)).astype(np.float32)
    x[2] *= np.float32(1e-40)
    y, (a, b, tiny) = np.ones((12, 96), np.float32), x
    options = {"block_dim": 1, "soc": "Ascend950PR_9599", "checks": "full"}
    assert faults_of(kernel_from("vector_950.cpp"), [x, y], **options) == []
    expected = np.stack(
        [
            *(-a, np.floor(a), abs(a - b), np.where(a > 0, a, a * b), 1 - a, a - b[3], b[3] - a),
            *(np.full_like(a, b[5]), b, abs(a), tiny / b, -abs(a)),
        ]
    )
    expected[:, 70:] = 0
    np.testing.assert_array_equal(y, expected)
