"""The faults that both levels of checks find, each beside its near miss."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent, TPosition
from support.faults import copy_exactly, drain, faults, filled, floats, memory, only, order, scratch


def queue_of(pipe, count=2, position=TPosition.VECIN, name="q"):
    queue = asc.TQue(position, count, name)
    pipe.init_buffer(queue, count, 256)
    return queue


def test_buffers_exceed_the_memory():
    def kernel(count):
        queue = asc.TQue(TPosition.VECIN)
        asc.TPipe().init_buffer(queue, 2, 4 * count)

    fault = only(faults(kernel, 48_000), "capacity", "init_buffer")
    assert "384000 B of a 196608 B UB" in fault.message
    assert fault.details == ("queue: 2 x 192000 B",)
    assert not faults(kernel, 24_576)


def select_by(mode):
    def call(pipe, t, x):
        asc.select(t, t[64:].reinterpret_cast(asc.uint8), t, t, mode, 64)

    return call


def broadcast(pipe, t, x):
    asc.brcb(t, t[64:], 1)


def to_nz(pipe, t, x):
    l1 = asc.TBuf(TPosition.A1)
    pipe.init_buffer(l1, 32)
    asc.data_copy(l1.get(asc.float32), x, asc.Nd2NzParams(1, 1, 8, 0, 8))


@pytest.mark.parametrize(
    ("soc", "kib", "call", "borrows"),
    [
        ("910B1", 184, select_by(asc.SelMode.VSEL_TENSOR_TENSOR_MODE), True),
        ("910B1", 184, select_by(asc.SelMode.VSEL_CMPMASK_SPR), False),
        ("910B1", 184, broadcast, False),
        ("310P3", 248, select_by(asc.SelMode.VSEL_TENSOR_TENSOR_MODE), True),
        ("310P3", 248, broadcast, True),
        ("310P3", 248, to_nz, True),
        ("950", 240, select_by(asc.SelMode.VSEL_TENSOR_TENSOR_MODE), False),
    ],
)
def test_some_calls_overwrite_the_end_of_ub(soc, kib, call, borrows):
    def kernel(x, beyond, held):
        pipe = asc.TPipe()
        t, queue = scratch(pipe, 256 * kib - 64), queue_of(pipe, 1, name="below")
        last = queue_of(pipe, 1, name="last") if beyond else queue
        tensor = last.alloc_tensor(asc.float32)
        asc.duplicate(tensor, 1, 8)
        if not held:
            last.free_tensor(tensor)
        call(pipe, t, x)
        if held:
            last.free_tensor(tensor)

    def run(beyond, held):
        return faults(kernel, floats(8), beyond, held, soc=soc, checks="basic")

    assert not run(False, True) + run(True, False)
    if borrows:
        message = only(run(True, True), "capacity").message
        assert f"byte {1024 * kib} on as scratch, and last reaches 256 B" in message
    else:
        assert not run(True, True)


@pytest.mark.parametrize(("offset", "severity"), [(-8, "warning"), (24, "error"), (32, "warning")])
def test_select_stops_the_core_only_where_it_overwrites_data(offset, severity):
    def kernel(place):
        t = scratch(asc.TPipe(), 256 * 192)
        asc.duplicate(t[place:], 1, 8)
        asc.select(
            t, t[64:].reinterpret_cast(asc.uint8), t, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64
        )

    (fault,) = faults(kernel, 256 * 184 + offset, checks="basic")
    assert (fault.kind, fault.severity) == ("capacity", severity)


def test_releasing_an_id_that_was_only_fetched_is_a_warning():
    def kernel():
        pipe = asc.TPipe()
        pipe.release_event_id(HardEvent.V_S, pipe.fetch_event_id(HardEvent.V_S))

    (fault,) = faults(kernel, checks="basic")
    assert (fault.kind, fault.severity) == ("queue-misuse", "warning")


def test_an_access_leaves_its_buffer():
    def kernel(count):
        pipe = asc.TPipe()
        small, _ = scratch(pipe, 128, "small"), scratch(pipe, 256, "neighbour")
        asc.duplicate(small, 0, count)

    fault = only(faults(kernel, 256), "local-overrun", "duplicate")
    assert "512 B past the end of small" in fault.message
    assert "neighbour" in fault.details[0]
    assert not faults(kernel, 128)


def test_masked_off_lanes_may_hang_over_the_end():
    def kernel(mask):
        asc.duplicate(scratch(asc.TPipe(), 72), 0, mask, 2)

    assert not faults(kernel, 8)
    only(faults(kernel, 9), "local-overrun")


def test_an_access_leaves_a_gm_tensor():
    def kernel(scale, last):
        t, tile = filled(16), asc.get_block_idx()
        copy_exactly(scale[16 * tile :], t, last if tile else 16)

    fault = only(faults(kernel, memory("output", 20), 16, blocks=2), "gm-overrun", "copy_exactly")
    assert (fault.core, fault.buffer) == (1, "scale")
    assert "48 B past the end" in fault.message
    assert not faults(kernel, memory("output", 20), 4, blocks=2)


def test_a_rounded_up_tail_is_a_kind_of_its_own_that_slack_allows():
    def kernel(y):
        asc.data_copy(y, filled(24), 24)

    only(faults(kernel, memory("output", 20)), "gm-tail-overrun")
    assert not faults(kernel, memory("output", 20, slack=16))


@pytest.mark.parametrize(("first", "severity"), [(0, "warning"), (2, "error")])
def test_a_read_past_the_end_is_a_warning_only_within_the_last_block(first, severity):
    def kernel(x, y, used):
        t = filled(8)
        asc.data_copy(t, x[first:], 8)
        drain()
        copy_exactly(y, t, used)

    x, y = memory("input", 5), memory("output", 5 - first)
    x.data[:] = floats(5)
    fault = only(faults(kernel, x, y, 5 - first), "gm-tail-overrun", severity=severity)
    assert not fault.fatal
    assert y.data.tolist() == list(range(first, 5))
    y = memory("output", 8)
    assert {each.kind for each in faults(kernel, x, y, 8)} == {"gm-tail-overrun", "undefined-data"}
    assert np.isnan(y.data[5 - first :]).all()


@pytest.mark.parametrize("atomic", [False, True])
@pytest.mark.parametrize("bursts", [1, 2])
def test_a_tail_overrun_hides_no_later_fault_and_writes_nothing_past_the_end(bursts, atomic):
    def kernel(y):
        t = filled(16)
        if atomic:
            asc.set_atomic_add(asc.float32)
        asc.data_copy(y[16 * (2 - bursts) :], t, asc.DataCopyParams(bursts, 1, 0, 1))
        asc.duplicate(t, 0, 24)

    data = np.zeros(24, np.float32)
    found = faults(kernel, data[:19], checks="basic")
    assert [(f.kind, f.fatal) for f in found] == [
        ("gm-tail-overrun", False),
        ("local-overrun", True),
    ]
    assert data.tolist() == [bursts - 1] * 8 + [0] * 8 + [1] * 3 + [0] * 5


def test_an_input_is_read_only():
    def kernel(x):
        asc.data_copy(x, filled(8), 8)

    only(faults(kernel, memory("input", 8)), "read-only")
    assert not faults(kernel, memory("inout", 8))


@pytest.mark.parametrize("by_copy", [False, True])
def test_a_misaligned_local_operand(by_copy):
    def kernel(x, first):
        t = filled(64)
        if by_copy:
            asc.data_copy(t[first:], x[3:], 8)
        else:
            asc.add(t[first:], t[32:], t[32:], 8)
        t.set_value(61, t.get_value(63))

    assert "4 B into t" in only(faults(kernel, floats(16), 1), "misaligned").message
    assert not faults(kernel, floats(16), 8)


def test_a_copy_count_off_a_block_is_rounded_down():
    def kernel(y, count, exactly):
        t = filled(32, 0).reinterpret_cast(asc.half)
        (copy_exactly if exactly else asc.data_copy)(y, t, count)

    y = np.ones(32, np.float16)
    fault = only(faults(kernel, y, 20, False), "copy-rounded-down", severity="warning")
    assert "last 4 of 20" in fault.message
    assert "data_copy_pad" in fault.repair
    assert np.flatnonzero(y == 0).tolist() == list(range(16))
    assert not faults(kernel, y, 16, False) + faults(kernel, y, 32, False)
    assert not faults(kernel, y, 20, True)


@pytest.mark.parametrize(
    ("position", "is_taken_again", "is_freed_again", "severity"),
    [
        (TPosition.VECOUT, False, False, "warning"),
        (TPosition.VECOUT, True, False, "error"),
        (TPosition.VECOUT, True, True, "error"),
        (TPosition.VECIN, False, False, "error"),
    ],
)
def test_a_freed_result_may_be_read_until_its_buffer_is_taken(
    position, is_taken_again, is_freed_again, severity
):
    def kernel():
        pipe = asc.TPipe()
        queue, other = queue_of(pipe, 1, position), scratch(pipe, 8)
        t = queue.alloc_tensor(asc.float32)
        asc.duplicate(t, 3, 8)
        drain()
        queue.free_tensor(t)
        later = queue.alloc_tensor(asc.float32) if is_taken_again else None
        if is_freed_again:
            queue.free_tensor(later)
        asc.adds(other, t, 1, 8)
        drain()
        assert other.get_value(0) == 4

    only(faults(kernel), "use-after-free", "adds", "free_tensor", severity)


def test_a_queue_of_depth_0_takes_any_number_of_tensors():
    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(TPosition.VECIN, 0)
        pipe.init_buffer(queue, 3, 32)
        for _ in range(3):
            queue.enque(queue.alloc_tensor(asc.float32))
        for _ in range(3):
            queue.free_tensor(queue.deque(asc.float32))

    assert faults(kernel) == []


def test_use_after_free():
    def kernel(x, again):
        queue = queue_of(asc.TPipe(), 1)
        t = queue.alloc_tensor(asc.float32)
        queue.free_tensor(t)
        if again:
            t = queue.alloc_tensor(asc.float32)
        asc.data_copy(t, x, 8)
        queue.free_tensor(t)

    only(faults(kernel, floats(8), False), "use-after-free", "data_copy", "free_tensor")
    assert not faults(kernel, floats(8), True)


def test_a_double_free_and_a_leak():
    def kernel(frees):
        pipe = asc.TPipe()
        queue, _ = queue_of(pipe), scratch(pipe, 8)
        t = queue.alloc_tensor(asc.float32)
        for _ in range(frees):
            queue.free_tensor(t)

    only(faults(kernel, 2), "double-free", "free_tensor")
    only(faults(kernel, 0), "leak", "alloc_tensor", severity="warning")
    assert not faults(kernel, 1)


def test_leaks_from_one_line_name_each_queue():
    def kernel():
        pipe = asc.TPipe()
        for name in ("first", "second"):
            queue_of(pipe, name=name).alloc_tensor(asc.float32)

    assert [fault.buffer for fault in faults(kernel)] == ["first", "second"]


@pytest.mark.parametrize("dry", [False, True])
def test_the_accumulator_is_read_before_any_sum(dry):
    def kernel(sums):
        t = filled(64)
        (asc.reduce_sum if sums else asc.reduce_max)(t, t, t, 64)
        asc.get_acc_val(steers=False)

    only(faults(kernel, False, dry=dry), "unset-register", "get_acc_val")
    assert not faults(kernel, True, dry=dry)


def without_buffers():
    asc.TQue(TPosition.VECIN, 1, "q").alloc_tensor(asc.float32)


def deque_of_nothing():
    queue_of(asc.TPipe()).deque(asc.float32)


def holding(count, buffers=2):
    def kernel():
        queue = queue_of(asc.TPipe(), buffers)
        for tensor in [queue.alloc_tensor(asc.float32) for _ in range(count)]:
            queue.free_tensor(tensor)

    return kernel


def enque_elsewhere():
    pipe = asc.TPipe()
    queue_of(pipe).enque(queue_of(pipe, name="other").alloc_tensor(asc.float32))


@pytest.mark.parametrize(
    ("kernel", "words", "states"),
    [
        (without_buffers, "q has no buffers", []),
        (deque_of_nothing, "q is empty", ["free"] * 2),
        (holding(3), "q has no free buffer", ["held"] * 2),
        (enque_elsewhere, "not from q", ["free"] * 2),
        (holding(9, 9), "over 8 tensors are held at VECIN", ["held"] * 8 + ["free"]),
    ],
)
def test_queue_misuse(kernel, words, states):
    fault = only(faults(kernel), "queue-misuse")
    assert words in fault.message
    assert [line.split()[2].rstrip(",") for line in fault.details] == states


def test_a_queue_may_be_used_to_the_full():
    assert not faults(holding(2)) + faults(holding(8, 8))


def test_a_mode_left_set():
    def kernel(restore):
        t = filled(64)
        asc.set_vector_mask(0, 0xFF)
        asc.duplicate(t, 0, 0, 1, is_set_mask=False)
        if restore:
            asc.reset_mask()

    only(faults(kernel, False), "mode-left-set", "set_vector_mask", severity="warning")
    assert not faults(kernel, True)


def test_a_wait_that_nothing_satisfies():
    def kernel(matching):
        t = filled(8)
        asc.set_flag(HardEvent.MTE2_V, 3)
        asc.abs(t, t, 8)
        asc.wait_flag(HardEvent.MTE2_V if matching else HardEvent.V_MTE2, 3)

    fault = only(faults(kernel, False), "deadlock", "wait_flag")
    assert "PIPE_MTE2 waits for V_MTE2 id 3" in fault.message
    assert "MTE2_V id 3" in fault.details[0]
    assert not faults(kernel, True)


def test_a_flag_left_set_or_set_twice():
    def left():
        asc.set_flag(HardEvent.V_S)

    def twice(same):
        other = HardEvent.V_S if same else HardEvent.S_V
        asc.set_flag(HardEvent.V_S, 7)
        asc.set_flag(other, 7)
        asc.wait_flag(HardEvent.V_S, 7)
        asc.wait_flag(other, 7)

    only(faults(left), "flag-left-set", "set_flag", severity="warning")
    only(faults(twice, True), "flag-set-twice", "set_flag(other", "set_flag(HardEvent.V_S")
    assert not faults(twice, False)


@pytest.mark.parametrize(
    ("cores", "event", "lowest"), [("vector", HardEvent.V_S, 0), ("cube", HardEvent.M_MTE1, 3)]
)
def test_event_ids_run_out_unless_the_pipe_is_reset(cores, event, lowest):
    def kernel(ending):
        pipe = asc.TPipe()
        for _ in range(9):
            taken.append(pipe.alloc_event_id(event))
            if ending == 1:
                pipe.reset()
            elif ending == 2:
                pipe.destroy()
                pipe = asc.TPipe()

    taken = []
    only(faults(kernel, 0, cores=cores), "queue-misuse", "alloc_event_id")
    assert not faults(kernel, 1, cores=cores) + faults(kernel, 2, cores=cores)
    assert taken == [*range(lowest, 8), *[lowest] * 18]


def test_a_barrier_that_not_all_reach():
    def kernel(idle_joins, barrier):
        if asc.get_block_idx() == 3 and not idle_joins:
            return
        if barrier:
            asc.sync_all()

    fault = only(faults(kernel, False, True, blocks=4), "deadlock", "sync_all")
    assert fault.cores == (0, 1, 2)
    assert "core 3: ended" in fault.details
    assert not faults(kernel, True, True, blocks=4) + faults(kernel, False, False, blocks=4)


def test_a_barrier_with_too_many_blocks():
    def kernel(barrier):
        if barrier:
            asc.sync_all()

    fault = only(faults(kernel, True, blocks=49), "deadlock", "sync_all")
    assert "49 blocks" in fault.message
    assert "only 48" in fault.message
    assert not faults(kernel, False, blocks=49) + faults(kernel, True, blocks=48)


def test_a_field_that_does_not_fit():
    def repeats(count):
        t = filled(300 * 64)
        asc.abs(t, t, 64, count)

    def bursts(x, count):
        asc.data_copy_pad(scratch(asc.TPipe(), 8 * 4096), x, asc.DataCopyExtParams(count, 4))

    def event(number):
        asc.set_flag(HardEvent.V_S, number)

    message = only(faults(repeats, 300), "field-range").message
    assert message == "repeat_times is 300, and the field holds 0 to 255"
    assert "block_count is 4096" in only(faults(bursts, floats(4096), 4096), "field-range").message
    assert "event_id is 8" in only(faults(event, 8), "field-range").message
    assert not faults(repeats, 255) + faults(bursts, floats(4096), 4095)


def test_an_offset_that_does_not_fit_32_bits():
    def kernel(row, less):
        asc.u32(row * 4096 - less)

    assert "wraps to 0" in only(faults(kernel, 2**20, 0, dry=True), "integer-wrap", "u32").message
    assert not faults(kernel, 2**20, 1, dry=True)


def test_what_the_chip_lacks_is_told_from_what_is_not_emulated():
    def in_l1():
        buffer = asc.TBuf(TPosition.A1)
        asc.TPipe().init_buffer(buffer, 256)
        asc.abs(buffer.get(asc.float32), buffer.get(asc.float32), 8)

    def add_bfloat16():
        t = filled(64).reinterpret_cast(asc.bfloat16)
        asc.add(t, t, t, 16)

    message = only(faults(in_l1, soc="310P3"), "not-on-chip", "abs").message
    assert all(word in message for word in ("chip cannot", "L1", "UB"))
    assert "float16" in only(faults(add_bfloat16), "not-on-chip").message
    assert not faults(add_bfloat16, soc="950")


def test_basic_checks_leave_races_and_junk_alone():
    def kernel(y):
        t = scratch(asc.TPipe(), 16)
        asc.abs(t, t, 8)
        asc.data_copy(y, t, 8)
        order(HardEvent.MTE3_V)
        drain()

    found = faults(kernel, memory("output", 16))
    assert {fault.kind for fault in found} == {"race", "undefined-data", "output-unwritten"}
    assert not faults(kernel, memory("output", 16), checks="basic")
