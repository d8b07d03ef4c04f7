"""Spellings that published kernels rely on, against NumPy."""

import numpy as np
import pytest

from support.cpp import faults_of, kernel_from

X = np.arange(64, dtype=np.float32)
EXPECTED = {
    "fills of GM": [0] * 61 + [2] * 3,
    "calls as function pointers": X * X - X,
    "scalar built-ins and a progression": 2.5 + 3 * X,
    "raw vector instructions": abs(3 * X - 20),
    "a signed mask in Select": np.where(X < 9, X, -1),
    "the bits of the accumulator": [X.sum()] * 64,
}


@pytest.mark.parametrize(("part", "name"), list(enumerate(EXPECTED)))
def test_idiom(part, name):
    y = np.ones(64, np.float32)
    assert faults_of(kernel_from("published_idioms.cpp"), [X, y, part], block_dim=1) == []
    np.testing.assert_array_equal(y, EXPECTED[name])
