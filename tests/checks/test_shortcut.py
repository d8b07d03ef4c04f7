"""Faults that come only after the same instruction has passed many times."""

import pytest

import aicore_emu.lang as asc
from aicore_emu.lang import TPosition
from support.faults import drain, faults, only, scratch


@pytest.mark.parametrize("how", ["never", "overwritten", "taken again"])
def test_bytes_that_were_defined_may_cease_to_be(how):
    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(TPosition.VECIN, 1)
        pipe.init_buffer(queue, 1, 256)
        tile, out, junk = queue.alloc_tensor(asc.float32), scratch(pipe, 64), scratch(pipe, 64)
        asc.duplicate(tile, 1, 64)
        for _ in range(3):
            asc.abs(out, tile, 64)
        if how == "overwritten":
            asc.adds(tile[8:], junk, 1, 8)
        if how == "taken again":
            queue.free_tensor(tile)
            tile = queue.alloc_tensor(asc.float32)
        asc.abs(out, tile, 64)
        drain()
        out.get_value(8)
        queue.free_tensor(tile)

    kinds = [fault.kind for fault in faults(kernel, auto_sync=True, python=True)]
    assert kinds == ([] if how == "never" else ["undefined-data"])


@pytest.mark.parametrize("turns", [3, 300])
def test_a_late_race_is_found(turns):
    def kernel(ordered):
        pipe = asc.TPipe()
        rows, out = scratch(pipe, 512, "rows"), scratch(pipe, 64, "out")
        asc.duplicate(rows, 1, 512)
        asc.duplicate(out, 1, 64)
        for turn in range(turns):
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            asc.adds(rows[64 * (turn % 3) :], rows[64 * (turn % 3) :], 1, 64)
        if ordered:
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.abs(out, rows[128:], 64)

    assert not faults(kernel, True, auto_sync=False, python=True)
    only(faults(kernel, False, auto_sync=False, python=True), "race", "asc.abs(", "asc.adds(")
