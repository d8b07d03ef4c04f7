"""Undefined data that reaches a result, and outputs that are left unwritten."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent, RoundMode, TPosition
from support.faults import copy_exactly, drain, faults, filled, floats, memory, only, order, scratch


def peak(x, y, count):
    pipe = asc.TPipe()
    row, tmp = scratch(pipe, 128, "row"), scratch(pipe, 64, "tmp")
    asc.data_copy(row, x, 96)
    drain()
    asc.adds(row[96:], row, 0, 4)
    drain()
    asc.abs(row, row, count)
    drain()
    asc.reduce_max(tmp, row, tmp, count)
    drain()
    copy_exactly(y, tmp, 1)


@pytest.mark.parametrize("python", [True, False])
def test_undefined_data_reaches_an_output(python):
    found = faults(peak, floats(100), memory("output", 1), 128, python=python)
    fault = only(found, "undefined-data", "asc.abs(", "copy_exactly(")
    assert fault.site.line == peak.__code__.co_firstlineno + 7
    assert (fault.instruction, fault.buffer, fault.byte_range) == ("abs", "row", (400, 512))
    assert "elements 100 to 127 of row" in fault.message
    assert "element 0 of y" in fault.message
    assert not faults(peak, floats(100), memory("output", 1), 100, python=python)


def test_real_data_may_look_like_fresh_memory():
    x = np.full(100, -1, np.int32).view(np.float32)
    assert not faults(peak, x, memory("output", 1), 100)


def test_undefined_data_may_be_moved_and_computed_on_until_it_is_used():
    def kernel(lane):
        pipe = asc.TPipe()
        t, half = scratch(pipe, 16), scratch(pipe, 16, "half", asc.half)
        t.set_value(0, 2)
        asc.div(t, t, t, 8)
        asc.data_copy(t[8:], t, 8)
        asc.cast(half, t[8:], RoundMode.CAST_RINT, 8)
        half.get_value(lane)

    assert not faults(kernel, 0, auto_sync=True)
    fault = only(faults(kernel, 1, auto_sync=True), "undefined-data", "asc.div", "get_value")
    assert fault.byte_range == (4, 32)


@pytest.mark.parametrize(("lane", "defined"), [(0, True), (1, False), (10, True), (74, True)])
def test_masks_and_strides_count(lane, defined):
    def kernel():
        t = scratch(asc.TPipe(), 512)
        asc.duplicate(t, 1, [0b100_0000_0001, 0], 2, 2, 16)
        asc.abs(t[256:], t, 16, 2, asc.UnaryRepeatParams(1, 2, 8, 16))
        t.get_value(256 + lane)

    assert (not faults(kernel, auto_sync=True)) == defined


def blocks(t):
    return [t[8 * block :] for block in range(16)]


@pytest.mark.parametrize(
    "call",
    [
        lambda dst, src, picks: asc.brcb(dst, src, 2),
        lambda dst, src, picks: asc.gather(dst, src, picks, 0, 100),
        lambda dst, src, picks: asc.gather_mask(dst, src, 2, True, 128, asc.GatherMaskParams()),
        lambda dst, src, picks: asc.gather_mask(dst, src, picks, True, 99, asc.GatherMaskParams()),
        lambda dst, src, picks: asc.select(
            dst, picks, src, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 128
        ),
        lambda dst, src, picks: asc.block_reduce_sum(dst, src, 2, 60),
        lambda dst, src, picks: asc.pair_reduce_sum(dst, src, 2, 64),
        lambda dst, src, picks: asc.trans_data_to_5hd(
            blocks(dst), blocks(src), asc.TransDataTo5HDParams()
        ),
    ],
)
def test_undefined_data_goes_where_the_nan_of_fresh_memory_goes(call):
    def kernel():
        pipe = asc.TPipe()
        dst, src = scratch(pipe, 128, "dst"), scratch(pipe, 128, "src")
        picks = scratch(pipe, 128, "picks", asc.uint32)
        for at in range(128):
            dst.set_value(at, 0)
            picks.set_value(at, 4 * ((37 * at + 3) % 128))
            if at not in (3, 14, 37, 63, 66):
                src.set_value(at, at)
        call(dst, src, picks)
        for at, value in enumerate(dst.numpy()):
            if np.isnan(value):
                nans.append(dst.get_value(at))
            else:
                dst.get_value(at)

    nans = []
    fault = only(faults(kernel, auto_sync=True), "undefined-data", see="nans.append")
    assert fault.count == len(nans)


def test_padded_rows_taken_for_packed():
    def kernel(x, y, bursts, pitch, padding):
        t = scratch(asc.TPipe(), 32, "rows", asc.half)
        pad = asc.DataCopyPadExtParams(padding > 0, 0, padding, 0)
        asc.data_copy_pad(t, x, asc.DataCopyExtParams(bursts, 36 // bursts), pad)
        order(HardEvent.MTE2_MTE3)
        asc.data_copy_pad(y, t, asc.DataCopyExtParams(*((2, 18) if pitch else (1, 36))))

    def run(*arguments):
        return faults(kernel, np.ones(18, np.float16), np.ones(18, np.float16), *arguments)

    fault = only(run(2, False, 0), "undefined-data", "data_copy_pad(y")
    assert "elements 9 to 15 of rows" in fault.message
    assert "32 B" in str(fault.details)
    assert not run(1, False, 0) + run(2, True, 0) + run(2, False, 7)


def test_a_buffer_is_undefined_when_it_is_handed_out_again():
    def kernel(refill):
        pipe, queue = asc.TPipe(), asc.TQue(TPosition.VECOUT)
        pipe.init_buffer(queue, 1, 32)
        for turn in range(2):
            t = queue.alloc_tensor(asc.float32)
            if refill or not turn:
                t.set_value(0, 1)
            t.get_value(0)
            queue.free_tensor(t)

    only(faults(kernel, False), "undefined-data", "get_value")
    assert not faults(kernel, True)


def test_undefined_data_in_an_output_may_be_overwritten_or_lie_in_its_slack():
    def kernel(y, mend):
        t = scratch(asc.TPipe(), 8)
        asc.duplicate(t, 1, 5)
        for start in range(0, 10, 5 if mend else 8):
            drain()
            asc.data_copy(y[start:], t, 8)

    assert not faults(kernel, memory("output", 10, slack=24), True)
    fault = only(faults(kernel, memory("output", 10, slack=24), False), "undefined-data")
    assert "elements 5 to 7 of y" in fault.message


@pytest.mark.parametrize(
    ("role", "stored", "used", "line"),
    [
        ("workspace", 8, 4, None),
        ("workspace", 8, 5, "asc.abs"),
        ("workspace", 2, 4, "data_copy(t, between"),
        ("inout", 2, 4, None),
    ],
)
def test_undefined_data_is_followed_through_gm_to_another_core(role, stored, used, line):
    def kernel(between, y):
        t = scratch(asc.TPipe(), 8)
        if asc.get_block_idx() == 1:
            asc.duplicate(t, 1, 4)
            drain()
            asc.abs(t, t, 8)
            drain()
            copy_exactly(between, t, stored)
        asc.sync_all()
        if asc.get_block_idx() == 0:
            asc.data_copy(t, between, 8)
            drain()
            copy_exactly(y, t, used)

    found = faults(kernel, memory(role, 8), memory("output", used), blocks=2)
    assert only(found, "undefined-data", line, "copy_exactly(y") if line else not found


def test_an_atomic_sum_needs_a_starting_value():
    def kernel(y, clear):
        t = filled(8, 0)
        if clear and asc.get_block_idx() == 0:
            asc.data_copy(y, t, 8)
        asc.sync_all()
        asc.set_atomic_add(asc.float32)
        asc.data_copy(y, t, 8)
        asc.set_atomic_none()

    only(faults(kernel, memory("output", 8), False, blocks=2), "undefined-data")
    assert not faults(kernel, memory("output", 8), True, blocks=2)
    assert not faults(kernel, memory("inout", 8), False, blocks=2)


def rows_each(y, rows):
    if rows:
        asc.data_copy(y[asc.get_block_idx() * rows * 8 :], filled(8 * rows), 8 * rows)


@pytest.mark.parametrize("dry", [False, True])
def test_an_output_left_unwritten(dry):
    fault = only(
        faults(rows_each, memory("output", 10, 8), 2, blocks=4, dry=dry), "output-unwritten"
    )
    assert fault.message.startswith("no core writes rows 8 to 9 of y")
    assert fault.byte_range == (256, 320)
    assert not faults(rows_each, memory("output", 10, 8), 2, blocks=5, dry=dry)


def test_only_outputs_must_be_written():
    for tensor in memory("workspace", 80), memory("inout", 80), floats(80), memory("output", 0):
        assert not faults(rows_each, tensor, 0, blocks=4)


@pytest.mark.parametrize("blocks", [3, 4])
def test_columns_of_a_huge_output_are_vetted_without_its_memory(blocks):
    rows, row = 2**14, 2**20

    def kernel(y):
        t = scratch(asc.TPipe(), 2**14)
        for first in range(0, rows, 2048):
            for part in range(2):
                start = first * row + 16 * asc.get_block_idx() + 8 * part
                asc.data_copy_pad(y[start:], t, asc.DataCopyExtParams(2048, 32, 0, 4 * row - 32))

    y = ae.GlobalMemory(dtype=asc.float32, nbytes=4 * rows * row, role="output")
    fault = only(faults(kernel, y, blocks=blocks, dry=True), "output-unwritten")
    assert fault.byte_range == (64 * blocks, 4 * row)
    assert fault.details[-1].startswith(f"{rows * (4 * row - 64 * blocks)} of its")
