"""Masks, atomics, saturation, limits and flags between cores, from C++."""

import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu import lang as asc
from tests.support.cpp import kernel_from


@asc.kernel
def modes(y, flags):
    data = asc.local_tensor(asc.TPosition.VECCALC, 0, 128, asc.half)
    asc.duplicate(data, 0, 128)
    asc.set_vector_mask(5)
    asc.adds(data, data, 1, 0, 1, is_set_mask=False)
    asc.set_vector_mask(1, 0b110)
    asc.adds(data, data, 1, 0, 1, is_set_mask=False)
    asc.set_mask_count()
    asc.set_vector_mask(100)
    asc.adds(data, data, 1, 0, 1, is_set_mask=False)
    asc.set_mask_norm()
    asc.reset_mask()
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.set_atomic_max(asc.half)
    asc.data_copy(y, data, 128)
    asc.set_atomic_min(asc.half)
    asc.data_copy(y[128:], data, 128)
    asc.set_atomic_add(asc.float32)
    asc.set_atomic_type(asc.half)
    asc.data_copy(y[256:], data, 128)
    asc.set_atomic_none()
    asc.data_sync_barrier()

    before = asc.get_ctrl_spr(48, 48)
    asc.set_saturation_flag(asc.SaturationMode.FLOAT, True)
    flags.set_value(0, asc.get_saturation_flag(asc.SaturationMode.FLOAT))
    asc.set_ctrl_spr(48, 48, before)
    flags.set_value(1, asc.get_saturation_flag(asc.SaturationMode.FLOAT))


@pytest.mark.parametrize("in_cpp", [True, False])
def test_masks_atomics_and_saturation(in_cpp):
    y, flags = np.full((3, 128), 1.5, np.float16), np.full(2, -1, np.int32)
    kernel = kernel_from("modes.cpp", "modes") if in_cpp else modes
    assert not ae.launch(kernel, [y, flags], block_dim=1, python=not in_cpp).faults
    lanes = np.arange(128)
    added = sum([lanes < 5, np.isin(lanes, [1, 2, 64]), lanes < 100])
    assert np.array_equal(y, [np.maximum(added, 1.5), np.minimum(added, 1.5), added + 1.5])
    assert flags.tolist() == [1, 0]


def test_a_cube_core_signals_the_vector_cores_of_its_block():
    mail, y = np.zeros((2, 16), np.int32), np.zeros((4, 16), np.int32)
    assert not ae.launch(kernel_from("modes.cpp", "relay"), [mail, y], block_dim=2).faults
    assert y[:, 0].tolist() == [1220, 1221, 2220, 2221]


def test_numeric_limits_are_those_of_numpy():
    floats = [np.zeros(4, dtype) for dtype in (np.float16, ml_dtypes.bfloat16, np.float32)]
    integers = [np.zeros(4, dtype) for dtype in (np.int32, np.uint16)]
    assert not ae.launch(kernel_from("modes.cpp", "limits"), floats + integers, block_dim=1).faults
    for found in floats:
        info = ml_dtypes.finfo(found.dtype)
        assert list(found) == [info.max, info.smallest_normal, info.min, -np.inf]
    for found in integers:
        info = np.iinfo(found.dtype)
        assert list(found) == [info.max, info.min, info.min, info.min]
