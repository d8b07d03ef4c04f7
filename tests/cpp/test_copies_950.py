"""The 950's copies in several dimensions, compact and loop modes, mutexes and atomics."""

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
    14: [0, 0, 3, 1, 6, 4, 2, 7, 5, 0, 8],
}


def run(which, cores=1, auto_sync=False):
    y, kernel = np.zeros_like(X), kernel_from("copies_950.cpp", auto_sync=auto_sync)
    options = {"block_dim": cores, "soc": "Ascend950PR_9599", "checks": "full"}
    return y, faults_of(kernel, [X, y, which], **options)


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
        (15, "error[operand-overlap]: loopDstStride[0] is 4"),
        (16, "warning[mode-left-set]: the kernel ends with the loop mode on"),
        (17, "error[mode-left-set]: this copy is repeated"),
        (18, "warning[mode-left-set]: this copy is repeated"),
        (19, "the loop mode is on"),
        (20, "loop1DstStride is 2097152"),
    ],
)
def test_faults(which, words):
    (fault,) = run(which)[1]
    assert words in str(fault)


def test_padding_counts_towards_rows_that_overlap():
    assert any("is 3, and what that loop repeats spans 4" in str(fault) for fault in run(13)[1])


@pytest.mark.parametrize("cores", [1, 2])
def test_the_cache_of_these_copies_keeps_what_it_read_until_it_is_emptied(cores):
    (fault,) = run(31, cores)[1]
    assert (fault.kind, fault.severity, fault.byte_range) == ("stale-cache", "error", (64, 96))
    assert "the second read" in fault.site.text
    assert "the write" in fault.other_site.text
    assert "NdDmaDci" in fault.repair
    assert run(32, cores)[1] == []


def test_a_first_read_of_what_another_core_wrote_is_only_a_warning():
    (fault,) = run(33, 2)[1]
    assert (fault.kind, fault.severity) == ("stale-cache", "warning")


def test_auto_sync_does_not_order_a_scalar_atomic_with_a_copy():
    (fault,) = run(29, auto_sync=True)[1]
    assert (fault.kind, fault.severity) == ("race", "error")
    assert "MTE2_S" in fault.repair


def test_scalar_atomics_return_the_old_value_and_do_not_race():
    y, faults = run(30, 3)
    assert faults == []
    assert y[:3].tolist() == [3, 1, -2]
    assert (y.view(np.float32)[3], y.view(np.int64)[2]) == (1.5, 3 << 31)
    assert y.view(np.uint32)[6:9].tolist() == [0xF0000000, 9, 0x80000000]
    assert (y[16:19].tolist(), y[24:27].tolist()) == ([1, 2, 3], [0, 7, 8])
