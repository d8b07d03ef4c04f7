"""Broadcast against NumPy, and what every library call must do."""

from dataclasses import dataclass

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype
from aicore_emu.isa.library.calls import LibraryForm, library_call
from support.faults import drain, faults, filled, memory, only, scratch


def stretched(x, shape, axis, tmp_bytes, soc):
    dtype, y = as_dtype(x.dtype), np.zeros(4096 * 8 // x.itemsize, x.dtype)
    given = np.resize(x, y.shape)

    def kernel(source, result):
        pipe = asc.TPipe()
        src, dst = scratch(pipe, y.size, "src", dtype), scratch(pipe, y.size, "dst", dtype)
        tmp = [scratch(pipe, tmp_bytes, "tmp", asc.uint8)] if tmp_bytes else []
        asc.data_copy(src, source, y.size)
        asc.data_copy(dst, result, y.size)
        drain()
        asc.broadcast(dst, src[: x.size], shape, x.shape, *tmp, axis=axis)
        drain()
        asc.data_copy(result, dst, y.size)

    tensors = [
        ae.GlobalMemory(dtype=dtype, nbytes=y.nbytes, data=data, role=role, shape=y.shape)
        for data, role in ((given, "input"), (y, "inout"))
    ]
    assert faults(kernel, *tensors, soc=soc) == []
    return y


@pytest.mark.parametrize(
    ("soc", "dtype", "shape", "axis", "tmp_bytes"),
    [
        ("910B1", "float32", (5, 72), 0, 0),
        ("910B1", "float32", (300, 8), 0, 0),
        ("910B1", "float32", (1, 8), 0, 0),
        ("910B1", "float32", (5, 72), 1, 0),
        ("910B1", "float32", (2100, 3), 1, 0),
        ("910B1", "float32", (21, 67), 1, 256),
        ("910B1", "float32", (3, 1), 1, 0),
        ("910B1", "float32", (77,), 0, 0),
        ("910B1", "float16", (37, 5), 1, 800),
        ("910B1", "int8", (3, 64), 0, 0),
        ("950", "int8", (37, 5), 1, 1024),
        ("310P3", "float32", (5, 72), 0, 0),
        ("310P3", "float32", (16, 72), 1, 256),
    ],
)
def test_values(soc, dtype, shape, axis, tmp_bytes):
    src_shape = tuple(1 if at == axis else size for at, size in enumerate(shape))
    x = np.random.default_rng(0).uniform(-100, 100, src_shape).astype(dtype)
    expected = np.broadcast_to(x, shape).ravel()
    y = stretched(x, shape, axis, tmp_bytes, soc)
    np.testing.assert_array_equal(y[: expected.size], expected)
    assert not y[expected.size :].any()


@pytest.mark.parametrize("dry", [False, True])
@pytest.mark.parametrize(
    ("dst_shape", "src_shape", "axis", "tmp", "kind"),
    [
        ((8, 8), (8, 1), 1, 32, "local-overrun"),
        ((8, 64), (8, 1), 1, 64, "local-overrun"),
        ((8, 8), (4, 1), 1, 64, "field-range"),
        ((8, 5), (1, 5), 0, 64, "misaligned"),
    ],
)
def test_a_fault_names_the_call_and_its_line(dst_shape, src_shape, axis, tmp, kind, dry):
    def kernel():
        t = filled(256)
        asc.broadcast(t[128:], t, dst_shape, src_shape, t[64 : 64 + tmp], axis)

    fault = only(faults(kernel, dry=dry), kind, at="asc.broadcast")
    assert fault.instruction == "broadcast"


def test_a_row_may_be_repeated_in_place_but_a_column_may_not():
    def kernel(x, src_shape, axis):
        t = filled(128)
        asc.data_copy(t, x, 16)
        drain()
        asc.broadcast(t, t, (8, 16), src_shape, axis)
        drain()
        asc.data_copy(x, t, 128)

    x = np.arange(128, dtype=np.float32)
    assert faults(lambda x: kernel(x, (1, 16), 0), x) == []
    np.testing.assert_array_equal(x, np.arange(128) % 16)
    only(faults(lambda x: kernel(x, (8, 1), 1), x), "operand-overlap")


def test_a_full_ub_leaves_no_scratch():
    def kernel():
        t = filled(ae.soc("910B1").ub_physical // 4)
        asc.broadcast(t[64:], t, (8, 8), (8, 1), 1)

    assert "the spare UB" in only(faults(kernel, soc="910B1"), "local-overrun").message


def test_scratch_is_undefined_afterwards():
    def kernel(y):
        t = filled(256)
        asc.broadcast(t[128:], t, (8, 8), (8, 1), t[64:128], 1)
        drain()
        asc.data_copy(y, t[64:], 8)

    (fault,) = faults(kernel, memory("output", 8))
    assert fault.kind.startswith("un"), fault


@pytest.mark.parametrize("python", [False, True])
def test_it_waits_in_a_stalled_pipe(python):
    def kernel(x, y):
        t = filled(256)
        asc.wait_flag(asc.HardEvent.MTE2_V)
        asc.broadcast(t[64:], t, (8, 8), (8, 1), 1)
        asc.broadcast(t[128:], t, (8,), (1,), 0)
        asc.data_copy(t, x, 8)
        asc.set_flag(asc.HardEvent.MTE2_V)
        drain()
        asc.data_copy(y, t[64:], 72)

    x, y = memory("input", 8), memory("output", 72)
    x.data[:] = range(2, 10)
    assert faults(kernel, x, y, python=python) == []
    np.testing.assert_array_equal(y.data, [*np.repeat(x.data, 8), *[2] * 8])


@dataclass(frozen=True)
class FirstTwo(LibraryForm):
    src: asc.Tensor


def test_a_library_call_returns_a_value():
    def body(core, op):
        return op.src.get_value(0) + op.src.get_value(1)

    total = library_call(
        "total", "", "", FirstTwo, specialise=lambda _: body, dtypes={}, returns=float
    )
    seen = []
    assert faults(lambda: seen.append(total(filled(8, 3)))) == []
    assert seen == [6]
