"""The library's fills and progressions, and the fused casts, against NumPy."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype
from support.faults import drain, faults, scratch


def launched(kernel, *arrays, soc="910B1"):
    """The last array is the result."""
    tensors = [
        ae.GlobalMemory(dtype=as_dtype(a.dtype), nbytes=a.nbytes, data=a, role=role, shape=a.shape)
        for a, role in zip(arrays, ["input"] * (len(arrays) - 1) + ["inout"], strict=True)
    ]
    return faults(kernel, *tensors, soc=soc)


@pytest.mark.parametrize(("soc", "size"), [("910B1", 3), ("910B1", 40001), ("310P3", 40000)])
def test_init_global_memory_sets_just_its_elements(soc, size):
    def kernel(y):
        asc.init_global_memory(y[8:], size, -2.5)

    y = np.ones(size + 16, np.float32)
    assert launched(kernel, y, soc=soc) == []
    np.testing.assert_array_equal(y, [1] * 8 + [-2.5] * size + [1] * 8)


@pytest.mark.parametrize(
    ("name", "size", "kinds"),
    [
        ("init_output", 2**31 + 8, []),
        ("init_output", 2**32, ["field-range"]),
        ("init_global_memory", 2**32 + 8, []),
    ],
)
def test_a_fill_takes_every_size_that_its_argument_holds(name, size, kinds):
    fill = getattr(asc, name)

    def kernel(y):
        fill(y, size, 0)

    y = ae.GlobalMemory(dtype=asc.float16, nbytes=2 * size, role="output")
    assert [fault.kind for fault in faults(kernel, y, dry=True, python=False)] == kinds


@pytest.mark.parametrize(("second", "races"), [(7, False), (8, True)])
def test_two_fills_race_only_with_different_values(second, races):
    def kernel(y):
        asc.init_global_memory(y, 64, 7)
        asc.init_global_memory(y[64:], 64, second)

    assert bool(launched(kernel, np.zeros(128, np.float32))) == races


@pytest.mark.parametrize(
    ("dtype", "diff", "count"), [("float32", 0.25, 3), ("float32", 0.25, 203), ("int32", 3, 77)]
)
def test_arith_progression(dtype, diff, count):
    def kernel(y):
        tile = scratch(asc.TPipe(), 256, "tile", as_dtype(dtype))
        asc.data_copy(tile, y, 256)
        drain()
        asc.arith_progression(tile, -5, diff, count)
        drain()
        asc.data_copy(y, tile, 256)

    y = np.zeros(256, dtype)
    assert launched(kernel, y) == []
    np.testing.assert_array_equal(y[:count], -5 + diff * np.arange(count))
    assert not y[count:].any()


@pytest.mark.parametrize(
    ("call", "source", "target", "reference"),
    [
        (asc.add_relu_cast, "float32", "float16", lambda a, b: np.maximum(a + b, 0)),
        (asc.sub_relu_cast, "int16", "int8", lambda a, b: np.clip(a - b, 0, 127)),
        (asc.mul_cast, "float16", "int8", lambda a, b: np.clip(np.rint(a * b), -128, 127)),
    ],
)
def test_fused_casts(call, source, target, reference):
    def kernel(x, y):
        pipe = asc.TPipe()
        src = scratch(pipe, 320, "src", as_dtype(source))
        dst = scratch(pipe, 160, "dst", as_dtype(target))
        asc.data_copy(src, x, 320)
        drain()
        call(dst, src, src[160:], 160)
        drain()
        asc.data_copy(y, dst, 160)

    x = np.random.default_rng(0).normal(0, 90 if source == "int16" else 9, 320).astype(source)
    y = np.zeros(160, target)
    assert launched(kernel, x, y) == []
    np.testing.assert_array_equal(y, reference(x[:160], x[160:]).astype(target))


def test_set_atomic_type_changes_the_dtype_of_the_sums():
    def kernel(y):
        tile = scratch(asc.TPipe(), 8, "tile", asc.float32)
        asc.duplicate(tile, 1.5, 8)
        drain()
        asc.set_atomic_add(asc.int32)
        asc.set_atomic_type(asc.float32)
        asc.data_copy(y, tile, 8)
        asc.set_atomic_none()

    y = np.arange(8, dtype=np.float32)
    assert launched(kernel, y) == []
    np.testing.assert_array_equal(y, np.arange(8) + 1.5)


@pytest.mark.parametrize("waits", [True, False])
def test_data_sync_barrier_orders_a_copy_after_scalar_writes(waits):
    def kernel(y):
        tile = scratch(asc.TPipe(), 8, "tile", asc.float32)
        for index in range(8):
            tile.set_value(index, index)
        if waits:
            asc.data_sync_barrier()
        asc.data_copy(y, tile, 8)

    assert (launched(kernel, np.zeros(8, np.float32)) == []) == waits
