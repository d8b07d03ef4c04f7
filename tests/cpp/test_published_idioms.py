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
    "fields in a kernel's own templates": np.where(X % 16 < 8, 2 * X, X),
}


@pytest.mark.parametrize(("part", "name"), list(enumerate(EXPECTED)))
def test_idiom(part, name):
    y = np.ones(64, np.float32)
    assert faults_of(kernel_from("published_idioms.cpp"), [X, y, part], block_dim=1) == []
    np.testing.assert_array_equal(y, EXPECTED[name])


def test_and_and_or_count_halves_whatever_the_integers():
    y = np.ones(64, np.float32)
    assert faults_of(kernel_from("published_idioms.cpp"), [X, y, 10], block_dim=1) == []
    np.testing.assert_array_equal(y, X)


@pytest.mark.parametrize(
    ("part", "kind", "words"),
    [
        (7, "field-range", "dstRepStride is 258"),
        (8, "kernel-error", "never set?) * 8"),
        (9, "race", "before DataCopy"),
    ],
)
def test_mistakes(part, kind, words):
    (fault,) = faults_of(kernel_from("published_idioms.cpp"), [X, X.copy(), part], block_dim=1)
    assert fault.kind == kind
    assert words in fault.message
