"""Calls as pyasc spells them, and names of the basic API that the language lacks."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.isa.table import UNEMULATED
from support.faults import faults, only, scratch

BOTH_MODES = pytest.mark.parametrize("python", [True, False])


def ported(x, y):
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN)
    pipe.init_buffer(queue, 1, 256)
    tile = queue.alloc_tensor(asc.float32)
    asc.data_copy(tile, x, intri_params=asc.DataCopyParams(1, 8))
    queue.enque(tile)
    tile = queue.deque(asc.float32, asc.TPosition.GM, asc.TPosition.VECIN)
    asc.adds(tile, tile, x.get_value(offset=1), 64, is_set_mask=True)
    asc.add(tile, tile, tile, 64, repeat_time=asc.get_sub_block_num())
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if asc.ascend_is_aiv():
        asc.data_copy_pad(y, tile, data_copy_params=asc.DataCopyExtParams(1, 256))
    queue.free_tensor(tile)


@BOTH_MODES
def test_pyascs_spellings(python):
    x, y = np.arange(64, dtype="f4"), np.zeros(64, "f4")
    ae.launch(asc.kernel(ported), [x, y], block_dim=1, python=python)
    assert (y == 2 * (x + 1)).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda t: asc.abs(t, t, 8, repeat=1, repeat_times=1), "wrong arguments"),
        (lambda t: asc.set_vector_mask(8, asc.float32), "low must be int, not DType"),
        (
            lambda t: asc.data_copy_pad(
                t, t, asc.DataCopyExtParams(), asc.DataCopyPadExtParams(asc.float32, True, 0, 2)
            ),
            "is_pad must be bool, not DType",
        ),
        (lambda t: asc.adds(t, t, 1, 8, is_set_mask=False), "not emulated"),
    ],
)
def test_a_ported_call_that_would_mean_something_else_is_refused(call, words):
    @asc.kernel
    def kernel():
        call(scratch(asc.TPipe(), 64))

    with pytest.raises(ae.EmulatorError, match=words):
        ae.launch(kernel, [], block_dim=1, python=True)


def test_every_lacking_name_says_so_and_hides_no_call():
    for names in (missing.names for missing in UNEMULATED if not missing.owner):
        for name in names:
            with pytest.raises(ae.EmulatorError, match=f"{name} is not emulated"):
                getattr(asc, name)
    assert not hasattr(asc, "LoadDataUnzip")


def lacking_call(x):
    asc.load_data_unzip(x, 1, value=2.0)


def lacking_method(x):
    x.set_global_buffer(x, 8)


@BOTH_MODES
@pytest.mark.parametrize("kernel", [lacking_call, lacking_method])
def test_a_lacking_call_is_a_fault_at_its_line(kernel, python):
    only(faults(kernel, np.zeros(8, "f4"), python=python), "not-emulated", at="(x, ")


@BOTH_MODES
def test_pyascs_fourth_field_of_mmad_is_refused(python):
    @asc.kernel(cores="cube")
    def kernel(x):
        asc.mmad(x, x, x, asc.MmadParams(16, 16, 16, False, 0, False))

    with pytest.raises(ae.EmulatorError, match="pass is_bias by name"):
        ae.launch(kernel, [np.zeros(8, "f4")], block_dim=1, python=python)
