"""What a kernel asks of its launch and its queues, and the calls that give resources back."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from support.faults import drain, faults, floats, only, scratch

MTE2, MTE3 = asc.PipeID.PIPE_MTE2, asc.PipeID.PIPE_MTE3


@pytest.mark.parametrize(
    ("soc", "cores", "answers"),
    [
        ("310P3", "vector", [(2002, 1)]),
        ("910B1", "mixed", [(2201, 1), (2201, 2), (2201, 2)]),
        ("950", "vector", [(3510, 1)]),
    ],
)
def test_the_chip_and_the_cores_of_a_block(soc, cores, answers):
    seen = []

    def kernel():
        seen.append((asc.get_npu_arch(), asc.get_task_ratio()))

    assert faults(kernel, soc=soc, cores=cores) == []
    assert sorted(seen) == answers


def test_a_queue_says_what_it_holds():
    seen = []

    def kernel():
        queue = asc.TQue(asc.TPosition.VECIN, 1)
        asc.TPipe().init_buffer(queue, 1, 32)

        def ask():
            truths = queue.has_tensor_in_que(), queue.vacant_in_que(), queue.has_idle_buffer()
            seen.append((queue.get_tensor_count_in_que(), *truths))

        ask()
        queue.enque(queue.alloc_tensor(asc.float32))
        ask()
        tensor = queue.deque(asc.float32)
        ask()
        queue.free_tensor(tensor)
        queue.free_all_event()

    assert faults(kernel) == []
    assert seen == [(0, False, True, True), (1, True, False, False), (0, False, True, False)]


@pytest.mark.parametrize("drains", [True, False])
def test_a_pipe_may_be_destroyed_with_copies_in_flight(drains):
    def kernel(x, y):
        pipe = asc.TPipe()
        asc.data_copy(scratch(pipe, 16), x, 16)
        pipe.destroy() if drains else pipe.destroy_without_pipe_all()
        asc.duplicate(scratch(asc.TPipe(), 16), 0.0, 16)

    kinds = [fault.kind for fault in faults(kernel, floats(16), floats(16))]
    assert kinds == ([] if drains else ["race"])


@pytest.mark.parametrize("locks", [True, False])
def test_a_mutex_orders_two_pipes(locks):
    def kernel(x, y):
        tile, mutex = scratch(asc.TPipe(), 24), asc.alloc_mutex_id()
        asc.mutex_lock(MTE2, mutex)
        asc.data_copy(tile, x, 24)
        asc.mutex_unlock(MTE2, mutex)
        if locks:
            asc.mutex_lock(MTE3, mutex)
        asc.data_copy(y, tile, 24)
        if locks:
            asc.mutex_unlock(MTE3, mutex)
        asc.release_mutex_id(mutex)

    y = np.zeros(24, np.float32)
    kinds = [fault.kind for fault in faults(kernel, floats(24), y, soc="950")]
    assert kinds == ([] if locks else ["race"])
    assert (y == floats(24)).all()


def test_a_region_of_a_buffer_and_a_fill_of_an_output():
    def kernel(x, y):
        asc.init_output(y[8:], 13, 2.0)
        drain()
        buffer = asc.TBuf()
        asc.TPipe().init_buffer(buffer, 96)
        asc.data_copy(buffer.get(asc.float32), x, 24)
        drain()
        asc.data_copy(y, buffer.get_with_offset(8, 64, asc.float32), 8)

    y = np.zeros(24, np.float32)
    assert faults(kernel, floats(24), y) == []
    assert y.tolist() == [*range(16, 24), *[2] * 13, 0, 0, 0]


def test_an_int32_holds_its_ends_and_no_more():
    assert faults(lambda: (asc.i32(2**31 - 1), asc.i32(-(2**31)))) == []
    only(faults(lambda: asc.i32(2**31)), "integer-wrap")


@pytest.mark.parametrize("fill", [asc.init_global_memory, asc.init_output])
@pytest.mark.parametrize(("step", "severity"), [(0, "warning"), (1, "error")])
def test_cores_may_all_fill_one_place_with_one_value(fill, step, severity):
    def kernel(y):
        fill(y, 21, 2.0 + step * asc.get_block_idx())

    only(faults(kernel, floats(24), blocks=3), "core-race", severity=severity)
