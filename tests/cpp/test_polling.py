"""C++ loops that wait for another core to write GM."""

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.machine.faults import site_of
from aicore_emu.machine.kernels import Target
from tests.support.cpp import KERNELS, faults_of, kernel_from

KERNEL = kernel_from("polling.cpp")


def tensors():
    return [np.zeros(16, np.int32) for _ in range(3)]


def test_waits_are_told_from_searches_and_counted_loops():
    path = KERNELS / "polling.cpp"
    lines = enumerate(path.read_text().splitlines(), 1)
    marked = {f"{path}:{number}" for number, line in lines if line.endswith("// polls")}
    sites = map(site_of, KERNEL.specialise(Target(ae.soc())).polling_lines())
    assert {f"{site.file}:{site.line}" for site in sites} == marked


@pytest.mark.parametrize("which", [0, 1, 2, 5])
def test_earlier_cores_wait_for_the_last(which):
    signal, value, out = tensors()
    assert faults_of(KERNEL, [signal, value, out, which], block_dim=3, checks="full") == []
    assert (out == 42).all()


def test_a_signal_that_never_comes_is_a_deadlock():
    faults = faults_of(KERNEL, [*tensors(), 3], block_dim=3, checks="basic")
    assert [fault.kind for fault in faults] == ["deadlock"]
