"""The headers of the copies and the cube, and the kinds of core that a C++ kernel runs on."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu import chips
from aicore_emu.machine.kernels import Target
from support.cpp import faults_of, kernel_from
from support.cube import local, nz

rng = np.random.default_rng(0)
COPIES, PRODUCT = kernel_from("copies.cpp"), kernel_from("cube.cpp")
GAPS = asc.DataCopyParams(3, 2, 1, 2)
RUNS = [(0, 16), (16, 55), (32, 2 * 87 + 16), (48, 2 * 87 + 55)]
"""Where each run of the slices starts: packed, and spread."""


def padded_in(ub, x, y):
    pad = asc.DataCopyPadExtParams(True, 1, 4, 2.5)
    asc.data_copy_pad(ub, x[5:], asc.DataCopyExtParams(2, 22, 6, 1), pad)


TWINS = {
    (0, 11): lambda ub, x, y: asc.data_copy(ub, x[5:], GAPS),
    (1, 12): lambda ub, x, y: asc.data_copy(y, ub, GAPS),
    (2, 13): lambda ub, x, y: asc.data_copy(ub[512:], ub, GAPS),
    (3, 4, 7, 14): padded_in,
    (5, 6, 15): lambda ub, x, y: asc.data_copy_pad(y, ub, asc.DataCopyExtParams(2, 22, 1, 6)),
    (8,): lambda ub, x, y: asc.data_copy(y, ub, asc.Nz2NdParamsFull(2, 4, 32, 1, 4, 160, 48)),
    (9,): lambda ub, x, y: [asc.data_copy(ub[to:], x[start:], 16) for to, start in RUNS],
    (10,): lambda ub, x, y: [asc.data_copy(y[to:], ub[start:], 16) for start, to in RUNS],
}


@pytest.mark.parametrize("cases", TWINS, ids=str)
def test_copies_match_python(cases):
    @asc.kernel
    def twin(x, y):
        ub = local(asc.TPipe(), "VECCALC", 2048, asc.float16)
        asc.data_copy(ub, x, 1024)
        TWINS[cases](ub, x, y[1024:])
        asc.data_copy(y, ub, 1024)

    x, expected = np.arange(1024, dtype=np.float16), np.zeros(2048, np.float16)
    ae.launch(twin, (x, expected), block_dim=1, python=True, checks="basic")
    for which in cases:
        y = np.zeros_like(expected)
        assert not faults_of(COPIES, (x, y, which), block_dim=1)
        np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize(("which", "kind"), [(16, "field-range"), (17, "not-on-chip")])
def test_refused_copies(which, kind):
    x = np.zeros(2048, np.float16)
    assert [fault.kind for fault in faults_of(COPIES, (x, x.copy(), which), block_dim=1)] == [kind]


A, B = rng.integers(-1, 2, (2, 32, 32)).astype(np.float16)
BIAS, SCALES = np.arange(32, dtype=np.float32), np.resize(np.float32([2, 1, 3]), 32)
SIGNED = 1 << 46


def product(load=0, multiply=0, store=0, soc="910B1"):
    c, words = np.zeros((32, 32), np.float32), SCALES.view(np.uint32).astype(np.uint64) | SIGNED
    return c, faults_of(
        PRODUCT, (A, B, BIAS, words, c, load, multiply, store), block_dim=1, soc=soc
    )


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        *(({"load": load}, A @ B) for load in range(3)),
        ({"load": 3}, np.full((32, 32), 32)),
        ({"multiply": 1}, A @ B + BIAS),
        *(({"multiply": multiply}, 2 * A @ B) for multiply in (2, 3)),
        *(({"store": store}, A @ B) for store in (1, 2)),
        ({"store": 8}, nz(A @ B, 16)),
        ({"load": 4, "store": 1, "soc": "950"}, A @ B),
        ({"load": 4, "store": 8, "soc": "950"}, nz(A @ B, 16)),
        ({"store": 3}, nz(np.maximum(A @ B, 0), 16)),
        *(({"store": store}, (A @ B * SCALES).astype(np.int8)) for store in (4, 5)),
        ({"store": 6}, (2 * A @ B).astype(np.int8)),
    ],
)
def test_products(choice, expected):
    c, faults = product(**choice)
    assert not faults
    c = c.ravel().view(np.int8)[:1024] if expected.dtype == np.int8 else c.ravel()
    np.testing.assert_array_equal(c, expected.ravel())


def test_unit_flags_order_mmad_and_fixpipe():
    c, words = np.zeros((32, 32), np.float32), np.zeros(32, np.uint64)
    assert not faults_of(PRODUCT, (A, B, BIAS, words, c, 0, 4, 0), block_dim=1, checks="full")
    np.testing.assert_array_equal(c, A @ B)


def test_a_refused_setting():
    (fault,) = product(store=7)[1]
    assert fault.kind == "not-emulated"
    assert "quantPre" in fault.message


def cores_of(entry, key, soc="910B1"):
    kernel = kernel_from("kernel_types.cpp", entry)
    return kernel.specialise(Target(chips.soc(soc), tiling_key=key)).cores


@pytest.mark.parametrize(
    ("entry", "key", "cores"),
    [
        ("by_key", 0, "mixed"),
        ("by_key", 7, "cube"),
        ("by_key", 8, "vector"),
        ("by_key", 9, "mixed"),  # as the type of that key is the 310P's
        ("by_qualifier", 0, "cube"),
        ("by_calls", 0, "vector"),
        ("by_calls", 1, "mixed"),
    ],
)
def test_kinds_of_core(entry, key, cores):
    assert cores_of(entry, key) == cores


def test_a_kernel_type_that_the_machine_lacks():
    with pytest.raises(ae.EmulatorError, match="KERNEL_TYPE_MIX_VECTOR_CORE is not emulated"):
        cores_of("by_key", 9, "310P3")


def test_blocks_of_one_cube_core_and_one_vector_core():
    x = np.zeros((3, 16), np.int32)
    assert not faults_of(kernel_from("kernel_types.cpp", "pairs"), (x,), block_dim=3, clock=True)
    assert x[:, :2].tolist() == [[10, 11], [11, 12], [12, 13]]
