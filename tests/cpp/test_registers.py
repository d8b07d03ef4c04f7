"""The spellings of vector functions, loads and stores, and how they meet dry runs and the clock."""

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cli import main
from support.cpp import faults_of, kernel_from

X = np.arange(256, dtype=np.uint32)
ON_950 = {"soc": "Ascend950", "checks": "full"}


@pytest.fixture(scope="module")
def kernel():
    return kernel_from("register_transfers.cpp")


EXPECTED = {
    0: 2 * X[:100],
    1: 2 * X[:100],
    2: 2 * X[:100],
    3: X.reshape(2, 2, 64).transpose(1, 0, 2),
    4: np.concatenate([X[:128] ^ 1, X[:128:2].astype(np.uint16).view(np.uint32)]),
    5: [0, *X[3:66]],
    6: X[:100],
    7: [0, 0, *(2 * X[1:65])],
    8: X[:128] ^ 8,
    9: [*X[:128:4], *[0] * 223, 32 * 4],
    10: X[1:128:2],
    11: X[8:16],
    18: [*X[:64], *X[:6], 0, 0, *X[:4]],
}


@pytest.mark.parametrize("which", EXPECTED)
def test_each_spelling_moves_the_right_words(kernel, which):
    y, expected = np.ones_like(X), np.ravel(EXPECTED[which]).tolist()
    assert faults_of(kernel, [X, y, which, 100], block_dim=1, **ON_950) == []
    assert y.tolist() == expected + [0] * (256 - len(expected))


@pytest.mark.parametrize("dry", [False, True])
def test_a_missing_barrier_is_reported_in_the_words_of_cpp(kernel, dry):
    (fault,) = faults_of(kernel, [X, X.copy(), 12, 0], block_dim=1, dry=dry, **ON_950)
    assert (fault.kind, fault.instruction, fault.buffer) == ("race", "LoadAlign", "outward")
    assert "the racing load" in fault.site.text
    assert "the earlier store" in fault.other_site.text
    assert "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>()" in fault.repair


def test_a_dry_run_holds_every_core_to_its_own_masks(kernel):
    y = np.zeros(8 * 256, np.uint32)
    assert faults_of(kernel, [X, y, 13, 89], block_dim=8, dry=True, **ON_950) == []
    (fault,) = faults_of(kernel, [X, y, 13, 90], block_dim=8, dry=True, **ON_950)
    assert (fault.kind, fault.cores) == ("local-overrun", (7,))


def test_a_store_that_steps_on_into_the_next_buffer_is_an_overrun(kernel):
    assert faults_of(kernel, [X, X.copy(), 14, 64], block_dim=1, **ON_950) == []
    (fault,) = faults_of(kernel, [X, X.copy(), 14, 65], block_dim=1, **ON_950)
    assert (fault.kind, fault.buffer) == ("local-overrun", "outward")


@pytest.mark.parametrize(("which", "kind"), [(15, "local-overrun"), (16, "undefined-data")])
def test_indices_that_all_reach_the_next_buffer_have_left_their_own(kernel, which, kind):
    (fault,) = faults_of(kernel, [X, X.copy(), which, 0], block_dim=1, **ON_950)
    assert (fault.kind, fault.buffer) == (kind, "outward")


def test_a_store_through_a_pointer_is_a_scalar_store(kernel):
    (fault,) = faults_of(kernel, [X, X.copy(), 17, 0], block_dim=1, **ON_950)
    assert "the racing scalar" in fault.site.text
    assert "LocalMemBar<MemType::VEC_STORE, MemType::SCALAR_STORE>()" in fault.repair


def test_other_chips_have_no_registers():
    with pytest.raises(ae.EmulatorError, match=r"RegTensor .* only the 950"):
        ae.launch(kernel_from("register_transfers.cpp"), [X, X.copy(), 0, 1], block_dim=1)


def test_a_program_with_a_vector_function_builds_for_its_host_too(tmp_path, capfd):
    program = tmp_path / "idle.asc"
    program.write_text(
        '#include "kernel_operator.h"\n'
        "__simd_vf__ inline void Idle() { AscendC::Reg::CreateMask<float>(); }\n"
        "__global__ __vector__ void idle() { asc_vf_call<Idle>(); }\n"
        "int main() { idle<<<1, nullptr, nullptr>>>(); }\n"
    )
    assert main(["exec", str(program), "--soc", "Ascend950"]) == 0
    assert "1 launch; 0 errors" in capfd.readouterr().out
