"""Order within a core, and operands that overlap."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent, PipeID, RoundMode, TPosition
from support.faults import copy_exactly, drain, faults, filled, floats, only, order, scratch

both_modes = pytest.mark.parametrize("python", [True, False])


def load_then_abs(x, first):
    t = scratch(asc.TPipe(), 128, "tile")
    asc.data_copy(t, x, 64)
    asc.abs(t[first:], t[first:], 64)


@both_modes
def test_read_after_write(python):
    found = faults(load_then_abs, floats(64), 56, blocks=3, python=python)
    fault = only(found, "race", "asc.abs(", "asc.data_copy(")
    assert fault.site.line == load_then_abs.__code__.co_firstlineno + 3
    assert (fault.instruction, fault.pipe, fault.buffer) == ("abs", "PIPE_V", "tile")
    assert (fault.byte_range, fault.cores, fault.count) == ((224, 256), (0, 1, 2), 3)
    assert fault.message.startswith("read after write")
    assert "data_copy on PIPE_MTE2" in fault.message
    assert "HardEvent.MTE2_V" in fault.repair
    assert not faults(load_then_abs, floats(64), 64, python=python)


def through_a_queue(x, y, tiles, events):
    pipe, queue = asc.TPipe(), asc.TQue(TPosition.VECIN)
    pipe.init_buffer(queue, 2, 32)
    for tile in range(tiles):
        t = queue.alloc_tensor(asc.float32)
        asc.data_copy(t, x[8 * tile :], 8)
        queue.enque(t)
        t = queue.deque(asc.float32)
        asc.abs(t, t, 0 if events & 4 else 8)
        if events & 1:
            order(HardEvent.MTE2_MTE3)
        if events & 4:
            asc.data_copy(y[8 * tile :], t, 8)
        if events & 2:
            order(HardEvent.MTE3_MTE2)
        queue.free_tensor(t)


def test_a_queue_orders_only_its_own_two_pipes():
    def run(tiles, events):
        return faults(through_a_queue, floats(40), floats(40), tiles, events)

    assert not run(5, 0) + run(5, 7)
    fault = only(run(5, 5), "race", "data_copy(t, x", "data_copy(y")
    assert fault.message.startswith("write after read")
    assert "MTE3_MTE2" in fault.repair
    assert not run(2, 5), "no buffer is used twice"
    assert "MTE2_MTE3" in only(run(5, 6), "race", "data_copy(y").repair


def test_write_after_write_in_one_pipe():
    def kernel(y, second, barrier):
        t = filled(16)
        copy_exactly(y, t, 9)
        if barrier:
            asc.pipe_barrier(PipeID.PIPE_MTE3)
        copy_exactly(y[second:], t, 7)

    fault = only(faults(kernel, floats(16), 8, False, auto_sync=True), "race", "y[second:]")
    assert (fault.buffer, fault.byte_range) == ("y", (32, 36))
    assert "pipe_barrier(PipeID.PIPE_MTE3)" in fault.repair
    assert not faults(kernel, floats(16), 9, False) + faults(kernel, floats(16), 8, True)


def test_atomic_adds_do_not_race_with_each_other():
    def kernel(y, plain_first):
        t = filled(8)
        if plain_first:
            asc.data_copy(y, t, 8)
        asc.set_atomic_add(asc.float32)
        for _ in range(2):
            asc.data_copy(y, t, 8)
        asc.set_atomic_none()

    assert not faults(kernel, floats(8), False)
    only(faults(kernel, floats(8), True), "race")


def test_fixpipe_scales():
    def kernel(y, scales, events, by_column):
        pipe, words, sums = asc.TPipe(), asc.TBuf(TPosition.C1), asc.TBuf(TPosition.CO1)
        pipe.init_buffer(words, 128)
        pipe.init_buffer(sums, 1024)
        staged, c = words.get(asc.uint64), sums.get(asc.int32)
        mode = asc.QuantModes.VDEQF16 if by_column else asc.QuantModes.DEQF16
        params = asc.FixpipeParamsV220(16, 16, 16, 16, quant_pre=mode)
        asc.data_copy(staged, scales, 16)
        if events:
            order(HardEvent.MTE2_FIX)
        asc.fixpipe(y, c, *([staged] if by_column else []), params)
        if events:
            order(HardEvent.FIX_MTE2)
        elif not by_column:
            asc.pipe_barrier(PipeID.PIPE_MTE2)
        asc.data_copy(staged, scales[16:], 16)

    def run(*switches):
        tensors = np.zeros(256, np.float16), np.zeros(32, np.uint64)
        return faults(kernel, *tensors, *switches, cores="cube", dry=True, auto_sync=True)

    first, second = run(False, True)
    assert first.kind == second.kind == "race"
    assert "MTE2_FIX" in first.repair
    assert "FIX_MTE2" in second.repair
    assert not run(True, True) + run(False, False)


def test_scalar_against_vector():
    def kernel(event):
        t = filled(128)
        asc.reduce_max(t[64:], t, t[96:], 64, True)
        if event:
            order(HardEvent.V_S)
        t.get_value(64)

    assert "V_S" in only(faults(kernel, False), "race", "get_value", "reduce_max").repair
    assert not faults(kernel, True) + faults(kernel, False, auto_sync=True)


def test_the_flags_inside_an_instruction_count():
    def kernel():
        t = filled(128)
        asc.reduce_sum(t[64:], t, t[96:], 64)
        t.get_value(64)

    assert not faults(kernel)


def twice_over():
    t = filled(64)
    asc.abs(t, t, 64)
    asc.adds(t, t, 1, 64)


def test_vector_against_vector():
    assert "PIPE_V" in only(faults(twice_over), "race", "adds", "abs").repair
    assert not faults(twice_over, auto_sync=True) + faults(twice_over, soc="950")


def test_a_kernel_has_auto_sync_unless_it_or_the_launch_says_otherwise():
    ae.launch(asc.kernel(twice_over), [], block_dim=1, checks="full", python=True)
    strict = asc.kernel(auto_sync=False)(twice_over)
    ae.launch(strict, [], block_dim=1, checks="full", python=True, auto_sync=True)
    for kernel, options in (strict, {}), (asc.kernel(twice_over), {"auto_sync": False}):
        with pytest.raises(ae.KernelFault, match=r"error\[race\]"):
            ae.launch(kernel, [], block_dim=1, checks="full", python=True, **options)


def test_a_reset_of_the_pipe_orders_nothing():
    def kernel(x, drained):
        pipe = asc.TPipe()
        asc.duplicate(scratch(pipe, 64, "before"), 0, 64)
        pipe.reset()
        if drained:
            drain()
        _, after = scratch(pipe, 8), scratch(pipe, 8, "after")
        asc.data_copy(after, x, 8)

    assert only(faults(kernel, floats(8), False), "race", "data_copy").buffer == "after"
    assert not faults(kernel, floats(8), True)


@pytest.mark.parametrize("row", [0, 3, 299])
def test_pruning_a_long_history_forgets_no_race(row):
    def kernel(y):
        t = filled(8 * 301)
        for turn in range(4):
            for each in range(299, -1, -1) if turn % 2 else range(300):
                if each != row or not turn:
                    asc.duplicate(t[8 * each :], 0, 4)
        copy_exactly(y, t[8 * row :], 8)

    fault = only(faults(kernel, floats(8), auto_sync=True), "race")
    assert fault.byte_range == (32 * row, 32 * row + 16)


@pytest.mark.parametrize(
    ("last", "races"), [(99, True), (100, False), (299, True), (300, False), (600, False)]
)
def test_columns_that_merge_into_one_range_keep_their_bytes(last, races):
    def kernel(y):
        t = filled(24)
        for column in [*range(100), last]:
            asc.data_copy_pad(y[column:], t, asc.DataCopyExtParams(3, 4, 0, 4 * 199))

    assert [fault.kind for fault in faults(kernel, floats(1024))] == ["race"] * races


def test_a_widening_cast_in_place():
    def kernel(widen, offset):
        t = filled(512)
        narrow = t.reinterpret_cast(asc.bfloat16)[offset:]
        if widen:
            asc.cast(t, narrow, RoundMode.CAST_NONE, 256)
        else:
            asc.cast(narrow, t, RoundMode.CAST_RINT, 256)

    fault = only(faults(kernel, True, 0), "operand-overlap", "cast(t")
    assert "dst overwrites" in fault.message
    only(faults(kernel, True, 240), "operand-overlap")
    assert not faults(kernel, True, 256) + faults(kernel, False, 0)


@pytest.mark.parametrize(
    "call", [lambda t, x: asc.axpy(t, x, 2, 128), lambda t, x: asc.mul_add_dst(t, x, x, 128)]
)
def test_a_widening_multiply_add_allows_no_overlap(call):
    def kernel(first, dtype):
        t = filled(256)
        call(t, t[first:].reinterpret_cast(dtype))

    # Each repeat has read its part of the source before a later one writes there.
    assert only(faults(kernel, 96, asc.half), "operand-overlap").byte_range == (384, 512)
    assert not faults(kernel, 128, asc.half) + faults(kernel, 0, asc.float32)


@pytest.mark.parametrize(
    ("dst", "src0", "src1", "repeat_strides", "allowed"),
    [
        (0, 0, 0, (8, 8, 8), True),
        (0, 8, 256, (8, 8, 8), False),  # in part, within a repeat
        (0, 64, 256, (8, 8, 8), True),  # each repeat overwrites what the one before has read
        (64, 0, 256, (8, 8, 8), False),
        (0, 64, 256, (16, 16, 8), True),  # interleaved
        (0, 256, 0, (0, 8, 0), True),  # accumulating into src1
        (0, 0, 256, (0, 0, 8), False),
    ],
)
def test_operands_coincide_or_keep_apart(dst, src0, src1, repeat_strides, allowed):
    def kernel():
        t = filled(512)
        strides = asc.BinaryRepeatParams(1, 1, 1, *repeat_strides)
        asc.add(t[dst:], t[src0:], t[src1:], 64, 3, strides)

    assert [fault.kind for fault in faults(kernel)] == ([] if allowed else ["operand-overlap"])


def test_only_some_instructions_may_accumulate():
    def kernel():
        t = filled(512)
        asc.div(t, t[256:], t, 64, 3, asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0))

    only(faults(kernel), "operand-overlap")
