"""The 950's copies in several dimensions, its compact and loop modes, and its mutexes."""

import numpy as np
import pytest

from support.cpp import faults_of, kernel_from

X = np.arange(256, dtype=np.int32)
BOX, WIDTHS = X[:20].reshape(2, 10)[:, :3], ((2, 1), (1, 2))
LOOPED = np.zeros((3, 3, 8), np.int32)
LOOPED[:, :2] = np.arange(3)[:, None, None] * 100 + np.arange(2)[:, None] * 10 + np.arange(8)
LOOPED[0, 2] = X[:8]
EXPECTED = {
    0: np.pad(BOX, WIDTHS, constant_values=-7),
    1: np.pad(BOX, WIDTHS, "edge"),
    2: X[:72].reshape(2, 3, 2, 3, 2).T,
    3: np.broadcast_to(X[:3, None], (2, 3, 5)),
    5: [0, 1, 2, 5, 6, 7, 10, 11, 12, *[-7] * 7],
    7: LOOPED,
    8: [0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, *[0] * 14, 16, 17, 18, 0, 19, 20, 21, 0, 22, 23, 24],
}


def run(which):
    y, kernel = np.zeros_like(X), kernel_from("copies_950.cpp", auto_sync=False)
    return y, faults_of(kernel, [X, y, which], block_dim=1, soc="Ascend950PR_9599", checks="full")


@pytest.mark.parametrize("which", EXPECTED)
def test_values(which):
    y, faults = run(which)
    expected = np.ravel(EXPECTED[which]).tolist()
    assert faults == []
    assert y.tolist() == expected + [0] * (256 - len(expected))


@pytest.mark.parametrize(
    ("which", "words"),
    [
        (4, "4 B past the end"),
        (6, "undefined"),
        (9, "race"),
        (10, "mutex 0 is locked already"),
        (11, "has not locked mutex 0"),
        (12, "still locked"),
    ],
)
def test_faults(which, words):
    (fault,) = run(which)[1]
    assert words in str(fault)
