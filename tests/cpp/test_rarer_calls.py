"""Raw instructions, globals in GM, custom pools and signals, from C++."""

import numpy as np
import pytest

import aicore_emu as ae
from support.cpp import faults_of, kernel_from

X = np.random.default_rng(0).integers(-200, 200, 128).astype(np.float32) / 4
EXPECTED = {
    "casts": np.floor(X),
    "reductions": [*X[:64].reshape(8, 8).max(1).repeat(8), X[:64].sum(), X[64:].sum()],
    "select": np.maximum(X, 0),
    "vreducev2": [*X[1:10:2], *[0] * 59, *[5] * 10],
    "vgather": X[3:11],
    "globals": [*np.arange(8) ** 2, 25, 42],
    "register and pool": [X.min(), X.argmin(), 3, 512],
    "CastDeq": [100, 200, 255, 7],
}


@pytest.mark.parametrize("case", EXPECTED)
def test_on_one_core(case):
    y, kernel = np.zeros_like(X), kernel_from("rarer_calls.cpp", "one_core")
    assert faults_of(kernel, [X, y, list(EXPECTED).index(case)], block_dim=1, checks="full") == []
    assert y.tolist() == [*EXPECTED[case], *[0] * (128 - len(EXPECTED[case]))]


def test_each_launch_starts_from_the_first_value_of_a_global_in_gm():
    test_on_one_core("globals")
    test_on_one_core("globals")


def test_a_constant_in_gm_has_its_name_and_its_bounds():
    with pytest.raises(ae.KernelFault, match="32 B past the end of SQUARES"):
        ae.launch(kernel_from("rarer_calls.cpp", "one_core"), [X, X.copy(), 8], block_dim=1)


@pytest.mark.parametrize("way", range(4))
def test_one_core_waits_for_another(way):
    words, kernel = np.zeros(16, np.int32), kernel_from("rarer_calls.cpp", "two_cores")
    assert (
        faults_of(
            kernel, [words, np.zeros(128, np.int32), way], block_dim=2 + way // 3, checks="full"
        )
        == []
    )
    assert words[:2].tolist() == [21, 42]


def test_a_counted_loop_on_a_volatile_word_polls():
    order = np.zeros(3, np.int32)
    found = faults_of(kernel_from("rarer_calls.cpp", "in_turns"), [order], block_dim=3)
    assert any("DataCacheCleanAndInvalid in the loop" in fault.repair for fault in found)
    assert order.tolist() == [2, 1, 0]


def test_cores_take_turns_in_their_order():
    total, kernel = np.zeros(8, np.int32), kernel_from("rarer_calls.cpp", "in_core_order")
    assert faults_of(kernel, [total, np.full(24, 7, np.int32)], block_dim=3, checks="full") == []
    assert total[0] == 123
