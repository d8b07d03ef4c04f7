"""Kernels with their loops fused, beside the same kernels unfused."""

from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.fusion.driver import SWITCH
from baselines import normal

HERE = Path(__file__).parent
TILE, CORES = 8192, 32


@asc.kernel
def chain(x, y, tiles):
    first = asc.get_block_idx() * tiles * TILE
    pipe, scratch = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(x_queue, 2, 2 * TILE)
    pipe.init_buffer(y_queue, 2, TILE)
    pipe.init_buffer(scratch, 8 * TILE)
    wide = scratch.get(asc.float32)
    gate = wide[TILE:]
    for start in range(first, first + tiles * TILE, TILE):
        halves = x_queue.alloc_tensor(asc.half)
        asc.data_copy(halves, x[start:], TILE)
        x_queue.enque(halves)
        halves, result = x_queue.deque(asc.half), y_queue.alloc_tensor(asc.int8)
        asc.cast(wide, halves, asc.RoundMode.CAST_NONE, TILE)
        asc.muls(gate, wide, 3.0, TILE)
        asc.adds(gate, gate, 0.5, TILE)
        asc.relu(gate, gate, TILE)
        asc.mul(gate, gate, wide, TILE)
        asc.cast(halves, gate, asc.RoundMode.CAST_RINT, TILE)
        asc.cast(result, halves, asc.RoundMode.CAST_RINT, TILE)
        x_queue.free_tensor(halves)
        y_queue.enque(result)
        result = y_queue.deque(asc.int8)
        asc.data_copy(y[start:], result, TILE)
        y_queue.free_tensor(result)


def chained(kernel):
    x = normal(1 << 24)
    arguments = {"x": x, "y": np.zeros(x.size, np.int8), "tiles": x.size // (TILE * CORES)}
    outputs = [arguments["y"], arguments["y"].copy()]

    def run():
        outputs.reverse()  # the two that are compared must not be one array
        ae.launch(kernel, arguments | {"y": outputs[0]}, block_dim=CORES, checks="basic")
        return {"y": outputs[0]}

    return run


def operator(name, **shapes):
    found = ae.find_operator(HERE.parent / name) if name.endswith(".py") else name
    inputs = {tensor: normal(shape) for tensor, shape in shapes.items()}
    return lambda: ae.run(found, inputs, checks="basic").outputs


WORK = {
    "DynamicQuant 4096x4096": lambda: operator("dynamic_quant", x=(4096, 4096)),
    "DynamicQuant 65536x128": lambda: operator("dynamic_quant", x=(65536, 128)),
    "Seven casts and element-wise steps, in Python": lambda: chained(chain),
    "The same in C++": lambda: chained(ae.cpp_kernel(HERE / "chain.cpp")),
    "`examples/add.py`": lambda: operator("examples/add.py", x=1 << 24, y=1 << 24),
    "`examples/rms_norm.py`": lambda: operator("examples/rms_norm.py", x=(4096, 4096), gamma=4096),
}


@pytest.mark.parametrize("work", WORK)
def test_beside_unfused(compare, monkeypatch, work):
    run = WORK[work]()

    def with_fusion(setting):
        def call():
            monkeypatch.setenv(SWITCH, setting)
            return run()

        return call

    def same_bits(ours, theirs):
        return all(np.array_equal(ours[name], theirs[name]) for name in ours)

    fused, unfused = with_fusion("always"), with_fusion("never")
    compare(f"{work}, fused, basic checks", fused, "unfused", unfused, check=same_bits)
