"""Tensors, queues, pools, raw pointers and scalar casts, from C++ and from Python alike."""

from functools import cache

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu import lang as asc
from aicore_emu.runtime.budget import budgets
from tests.support.cpp import faults_of, kernel_from

COUNT = 64
TILES = 300
"""More than a core has buffers or queues."""


@cache
def kernel(entry):
    return kernel_from("memory.cpp", entry)


@asc.kernel
def placed(x, y, tiles):
    allocator = asc.LocalMemAllocator()
    total = allocator.alloc(asc.float32, COUNT, "sum")
    for tile in range(tiles):
        address = allocator.get_cur_addr() + 256 * tile
        moving = asc.local_tensor(asc.TPosition.VECIN, address, COUNT, asc.float32)
        asc.data_copy(moving, x[tile * COUNT :], COUNT)
        asc.set_flag(asc.HardEvent.MTE2_V, 1)
        asc.wait_flag(asc.HardEvent.MTE2_V, 1)
        asc.add(total, moving, moving, COUNT)
        asc.set_flag(asc.HardEvent.V_MTE3)
        asc.wait_flag(asc.HardEvent.V_MTE3)
        asc.data_copy(y[tile * COUNT :], total, COUNT)
        asc.set_flag(asc.HardEvent.MTE3_V)
        asc.wait_flag(asc.HardEvent.MTE3_V)


@asc.kernel
def pooled(x, y, tiles):
    pipe, even, odd = asc.TPipe(), asc.TBufPool(), asc.TBufPool()
    pipe.init_buf_pool(even, 512)
    pipe.init_buf_pool(odd, 256, even)
    for tile in range(tiles):
        pool = odd if tile % 2 else even
        through = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 0)
        pool.init_buffer(through, 1, COUNT * 4)
        data = through.alloc_tensor(asc.float32)
        asc.data_copy(data, x[tile * COUNT :], COUNT)
        through.enque(data)
        data = through.deque(asc.float32)
        asc.data_copy(y[tile * COUNT :], data, COUNT)
        through.free_tensor(data)
        pool.reset()


def run_tiles(launched):
    x = np.arange(TILES * COUNT, dtype=np.float32)
    y = np.zeros_like(x)
    result = ae.launch(launched, [x, y, TILES], block_dim=1)
    assert not result.faults
    (budget,) = budgets(ae.soc("Ascend910B"), result.allocations)
    return x, y, budget


@pytest.mark.parametrize("in_cpp", [True, False])
def test_tensors_with_no_pipe_take_ever_new_addresses_and_count_in_the_budget(in_cpp):
    x, y, budget = run_tiles(kernel("placed") if in_cpp else placed)
    assert np.array_equal(y, 2 * x)
    assert budget["used"] == 256 * (TILES + 1)
    assert {buffer["name"] for buffer in budget["buffers"]} == {"sum", "moving"}


@pytest.mark.parametrize("in_cpp", [True, False])
def test_shared_pools_are_filled_again_and_count_once(in_cpp):
    x, y, budget = run_tiles(kernel("pooled") if in_cpp else pooled)
    assert np.array_equal(y, x)
    assert budget["used"] == 512


def test_the_spare_memory_follows_tensors_with_no_pipe():
    @asc.kernel
    def sizes(y):
        kept = asc.local_tensor(asc.TPosition.VECCALC, 1024, 8, asc.int32)
        kept.set_value(0, 5)
        y.set_value(0, asc.pop_stack_buffer(asc.uint8).get_size())
        y.set_value(1, kept.get_int(0))

    y = np.zeros(2, np.int32)
    assert not ae.launch(sizes, [y], block_dim=1, python=True).faults
    assert y.tolist() == [192 * 1024 - 1056, 5]


@pytest.mark.parametrize(("neighbour", "severity"), [(False, "warning"), (True, "error")])
def test_a_placed_l0_tensor_may_spill_only_into_unused_memory(neighbour, severity):
    @asc.kernel(cores="cube")
    def spill(neighbour):
        source = asc.local_tensor(asc.TPosition.A1, 0, 512, asc.float16)
        target = asc.local_tensor(asc.TPosition.A2, 0, 384, asc.float16)
        if neighbour:
            asc.local_tensor(asc.TPosition.A2, 768, 16, asc.float16)
        asc.load_data(target, source, asc.LoadData2DParams(repeat_times=2, src_stride=1))

    faults = faults_of(spill, [neighbour], block_dim=1, python=True, checks="basic")
    assert [(fault.kind, fault.severity) for fault in faults] == [("local-overrun", severity)]


def test_queues_and_tensors_answer_for_themselves():
    expected = [
        *(0, 0, 1, 1),  # an empty queue
        *(1, 1, 0, 0),  # a full one
        *(7, 160, 194, 24, 128, 64, 10),  # its second buffer
        *(2, 42, 224),  # a TBuf, and the spare UB
        *(6, 9, 3, 10, 1),  # a GM tensor
        *(7, 3, 0, 1, 2),  # a layout, and the core
    ]
    y = np.zeros(len(expected), np.int32)
    assert not ae.launch(kernel("facts"), [y, np.zeros(16, np.int16)], block_dim=1).faults
    assert y.tolist() == expected


def test_scalar_casts_and_bit_counts():
    y = np.zeros(14, np.float32)
    ae.launch(kernel("scalars"), [y, -2.5, 0x0100000000000020], block_dim=1)
    assert y.tolist() == [-3, -2, -3, -2, 2050, 260, 1.5, 62, 5, 7, 6, 4, 64, 4]


def test_the_barrier_in_gm_orders_cores_and_needs_a_block_for_each():
    y = np.zeros((2, 4, 8), np.int32)
    assert not faults_of(kernel("barrier_in_gm"), [np.zeros(32, np.int32), y], block_dim=4)
    assert y[1, :, 0].tolist() == [1, 2, 3, 0]
    faults = faults_of(kernel("barrier_in_gm"), [np.zeros(24, np.int32), y], block_dim=4)
    assert (faults[0].kind, faults[0].buffer) == ("gm-overrun", "counts")


@pytest.mark.parametrize(
    ("which", "kind", "buffer"),
    [
        (0, "local-overrun", "low"),
        (1, "capacity", None),
        (2, "misaligned", None),
        (3, "undefined-data", "across"),
        (4, "race", "across"),
        (5, "local-overrun", "front"),
        (6, "local-overrun", "front"),
        (7, "unset-register", "x"),
        (8, "capacity", "pool"),
        (9, "use-after-free", "queue"),
    ],
)
def test_a_mistake_is_named_by_line_and_buffer(which, kind, buffer):
    fault = faults_of(kernel("mistakes"), [np.zeros(COUNT, np.float32), which], block_dim=1)[0]
    assert (fault.kind, fault.buffer) == (kind, buffer)
    assert fault.site.text.endswith(f"// {which}")


def test_pointers_that_stay_in_their_buffers_are_silent():
    assert not faults_of(kernel("mistakes"), [np.zeros(COUNT, np.float32), 10], block_dim=1)
