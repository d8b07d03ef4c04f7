"""The benchmarks' harness times nothing that is wrong, and words its rows as the manual does."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from baselines import assert_same_quantisation, normal, numpy_quant


def test_a_false_verdict_stops_the_timing():
    with pytest.raises(AssertionError, match="the results differ"):
        harness.time_pair(lambda: [1, 2], lambda: [1, 3], np.array_equal)


def test_one_wrong_element_stops_the_timing():
    x = normal((4, 32))
    y, scale = numpy_quant(x)
    pair = (lambda: {"y": y, "scale": scale}), (lambda: numpy_quant(x)), assert_same_quantisation
    harness.time_pair(*pair, rounds=1)
    y[3, 31] ^= 2
    with pytest.raises(AssertionError):
        harness.time_pair(*pair, rounds=1)


@pytest.mark.parametrize(
    ("ours", "theirs", "cells"),
    [
        (0.0118, 0.0974, ("12 ms", "about 8 times as fast as NumPy")),
        (26.9, 11.5, ("27 s", "about 2.3 times as slow as NumPy")),
        (0.000444, 0.00046, ("0.44 ms", "about as fast as NumPy")),
    ],
)
def test_figures_are_rounded(ours, theirs, cells):
    assert (harness.duration(ours), harness.comparison(ours, theirs, "NumPy")) == cells


def test_only_the_pages_table_is_replaced(tmp_path):
    page = Path(shutil.copy(Path(__file__).parents[1] / "docs/performance.md", tmp_path))
    method = page.read_text().partition(harness.END)[2]
    harness.write_table(page, [("old work", "1 ms", "")])
    harness.write_table(page, [("new work", "2 ms", "")])
    assert "old work" not in page.read_text()
    assert page.read_text().endswith(f"| new work | 2 ms |  |\n\n{harness.END}{method}")
