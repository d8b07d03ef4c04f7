"""Globals, raw pointers, conversions and crashes: what the instrumented build adds to C++."""

import struct
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae

SOURCE = Path(__file__).with_name("kernels") / "plain_cpp.cpp"


@cache
def kernel(entry):
    return ae.cpp_kernel(SOURCE, entry)


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_cores_share_no_globals_and_none_outlives_a_launch(threads):
    y = np.zeros((5, 16), np.int32)
    assert not ae.launch(kernel("globals"), [y], block_dim=5, threads=threads).faults
    assert y[:, :2].tolist() == [[5 + core, 2] for core in range(5)]


def test_structs_and_scalars_arrive_and_are_stored():
    y = np.zeros(6, np.int32)
    ae.launch(kernel("structs"), [y, struct.pack("2i", 10, 20), 3, np.uint8(255)], block_dim=1)
    assert y.tolist() == [30, 275, 0, 31, 0x01010101, 0x01010101]


@pytest.mark.parametrize(
    ("index", "value", "message"),
    [
        (0, 1, "y must be a tensor, None or a tiling"),
        (1, b"\0" * 24, "given is a struct of 8 B, not of 24 B"),
        (1, None, "given must be a tiling"),
        (2, np.zeros(2), "scale must be a number"),
        (2, np.complex64(1j), "scale must be a number"),
        (2, np.str_("a"), "scale must be a number"),
        pytest.param(2, 10**400, "scale must be a number", id="huge"),
        (3, 256, "small must be a whole number from 0 to 255"),
        (3, 1.5, "small must be a whole number"),
    ],
)
def test_an_argument_is_held_to_its_parameter(index, value, message):
    arguments = [np.zeros(6, np.int32), bytes(8), 1.0, 1]
    arguments[index] = value
    with pytest.raises(ae.EmulatorError, match=message):
        ae.launch(kernel("structs"), arguments, block_dim=1)


def test_half_and_bfloat16_round_as_numpy_does():
    bits = np.random.default_rng(0).integers(0, 2**32, 20_000, np.uint32)
    bits[::2] &= 0xFFFFF000  # ties
    every_half = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
    x = np.concatenate([bits.view(np.float32), every_half, np.float32([65519, 65520, 2**-25])])
    halves, brains = np.zeros(x.size, np.float16), np.zeros(x.size, ml_dtypes.bfloat16)
    back = np.zeros_like(x)
    ae.launch(
        kernel("small_floats"), [x, halves, brains, back, x.size], block_dim=1, checks="basic"
    )
    with np.errstate(all="ignore"):
        for got, want in (halves, x), (brains, x), (back, x.astype(np.float16)):
            want, numbers = want.astype(got.dtype), x == x
            assert got[numbers].tobytes() == want[numbers].tobytes()
            assert np.isnan(got[~numbers].astype(np.float32)).all()


def test_pointers_that_keep_to_their_local_arrays_are_silent():
    y = np.zeros(3, np.int32)
    assert not ae.launch(kernel("walks"), [y, 3], block_dim=1).faults
    assert y.tolist() == [42] * 3


def fault_of(which, **options):
    with pytest.raises(ae.KernelFault) as caught:
        ae.launch(kernel("mistakes"), [np.zeros(16, np.int32), None, which], block_dim=2, **options)
    (fault,) = caught.value.faults
    return fault


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("which", "kind", "line", "says"),
    [
        (1, "kernel-error", "// division", "3 is divided by 0"),
        (3, "kernel-error", "// overflow", "2 * 2000000000 does not fit 'int"),
        (4, "kernel-error", "// index", "index 4 is outside"),
        (5, "kernel-error", "// null", "null pointer"),
        (6, "kernel-error", "// recursion", "stack overflow"),
        (7, "kernel-error", "// locals", "stack overflow"),
        (8, "runaway", "// endless", "still running"),
        (9, "kernel-error", "// return", "without returning"),
        (10, "gm-overrun", "// overrun", "4 B past the end of y"),
        (11, "gm-overrun", "// absent", "null"),
        (12, "kernel-error", "// wild", "wild pointer"),
        (13, "kernel-error", "", "aborted"),
        (14, "kernel-error", "// walk", "4 B are used at byte 16 of 16"),
        (15, "kernel-error", "// walk", "4 B are used at byte 16 of 16"),
        (16, "kernel-error", "// dropped", "lost its __gm__"),
        (17, "kernel-error", "// row", "'__gm__ int32_t[2]'"),
        (18, "kernel-error", "// wide", "1024 B is moved at once"),
    ],
)
def test_a_mistake_is_a_report_at_its_line(which, kind, line, says, threads):
    fault = fault_of(which, threads=threads)
    assert (fault.kind, Path(fault.site.file)) == (kind, SOURCE)
    assert fault.site.text.endswith(line)
    assert says in fault.message


@pytest.mark.parametrize(("which", "caller"), [(1, "// first caller"), (2, "// second caller")])
def test_a_report_has_the_chain_of_calls(which, caller):
    fault = fault_of(which)
    assert [site.text[-len(caller) :] for site in fault.site.callers] == [caller]
    assert f"called from {fault.site.callers[0]}" in str(fault)


def test_raw_accesses_are_checked_in_a_dry_run():
    assert fault_of(10, dry=True).kind == "gm-overrun"
