"""RMSNorm of each row, on head and tail cores, with all synchronisation written out.

python examples/rms_norm.py
aicore-emu run examples/rms_norm.py --shape 1000,4100
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import TilingData, align_up, ceil_div, float32, uint32

PER_BLOCK = 16  # float16 elements in 32 bytes


@dataclass(frozen=True)
class Params:
    shape: tuple[int, ...]
    epsilon: float = 1e-6


class RmsNormTiling(TilingData):
    rowLength: uint32
    headCoreNum: uint32  # the first cores, which take one row more
    rowsPerTailCore: uint32
    rowsPerLoad: uint32
    epsilon: float32


def head_and_tail(soc: ae.Chip, params: Params) -> ae.Tiling:
    rows, length = math.prod(params.shape[:-1]), params.shape[-1]
    if not rows * length:
        raise ae.EmulatorError("rms_norm needs at least one element")
    cores, pitch = min(soc.cores, rows), align_up(length, PER_BLOCK)
    # Three float32 rows and a block of scratch; then x and y, each double buffered.
    rows_that_fit = (soc.ub_size - 3 * 4 * pitch - 32) // (4 * 2 * pitch)
    if rows_that_fit < 1:
        raise ae.EmulatorError(f"a row of {length} elements does not fit UB")
    data = RmsNormTiling(
        rowLength=length,
        headCoreNum=rows % cores,
        rowsPerTailCore=rows // cores,
        rowsPerLoad=min(rows_that_fit, ceil_div(rows, cores), 4095),  # a copy's most bursts
        epsilon=params.epsilon,
    )
    return ae.Tiling(data, block_dim=cores)


@asc.kernel(auto_sync=False)
def rms_norm_kernel(x: asc.Tensor, gamma: asc.Tensor, y: asc.Tensor, tiling: RmsNormTiling) -> None:
    core, length = asc.get_block_idx(), tiling.rowLength
    first = core * tiling.rowsPerTailCore + min(core, tiling.headCoreNum)
    stop = first + tiling.rowsPerTailCore + (1 if core < tiling.headCoreNum else 0)
    pitch = asc.align_up(length, PER_BLOCK)  # in UB every row starts on a block

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 2)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(x_queue, 2, 2 * tiling.rowsPerLoad * pitch)
    pipe.init_buffer(y_queue, 2, 2 * tiling.rowsPerLoad * pitch)
    weights = floats(pipe, "weights", pitch)
    values = floats(pipe, "values", pitch)
    squares = floats(pipe, "squares", pitch)
    total = floats(pipe, "total", 1)

    halves = load(x_queue, gamma, 1, length)
    asc.cast(weights, halves, asc.RoundMode.CAST_NONE, length)
    x_queue.free_tensor(halves)

    for row in range(first, stop, tiling.rowsPerLoad):
        rows = min(tiling.rowsPerLoad, stop - row)
        x_rows, y_rows = (
            load(x_queue, x[row * length :], rows, length),
            y_queue.alloc_tensor(y.dtype),
        )
        for at in range(0, rows * pitch, pitch):
            asc.cast(values, x_rows[at:], asc.RoundMode.CAST_NONE, length)
            barrier()
            asc.mul(squares, values, values, length)
            barrier()
            asc.reduce_sum(total, squares, squares, length)
            hand_over(asc.HardEvent.V_S)
            mean = asc.f32(total.get_value(0, steers=False) / length)
            hand_over(asc.HardEvent.S_V)
            asc.muls(values, values, 1 / asc.f32(math.sqrt(asc.f32(mean + tiling.epsilon))), length)
            barrier()
            asc.mul(values, values, weights, length)
            barrier()
            asc.cast(y_rows[at:], values, asc.RoundMode.CAST_RINT, length)
            barrier()
        x_queue.free_tensor(x_rows)
        y_queue.enque(y_rows)
        y_rows = y_queue.deque(y.dtype)
        asc.data_copy_pad(y[row * length :], y_rows, asc.DataCopyExtParams(rows, 2 * length))
        y_queue.free_tensor(y_rows)


def load(queue: asc.TQue, source: asc.Tensor, rows: int, length: int) -> asc.Tensor:
    local = queue.alloc_tensor(source.dtype)
    asc.data_copy_pad(local, source, asc.DataCopyExtParams(rows, 2 * length))
    queue.enque(local)
    return queue.deque(source.dtype)


@asc.routine
def floats(pipe: asc.TPipe, name: str, count: int) -> asc.Tensor:
    buffer = asc.TBuf(asc.TPosition.VECCALC, name)
    pipe.init_buffer(buffer, 4 * count)
    return buffer.get(asc.float32)


@asc.routine
def barrier() -> None:
    asc.pipe_barrier(asc.PipeID.PIPE_V)


@asc.routine
def hand_over(event: asc.HardEvent) -> None:
    event_id = asc.fetch_event_id(event)
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def tensors(soc: ae.Chip, params: Params) -> dict[str, ae.TensorSpec]:
    rows = ae.TensorSpec(params.shape, "float16")
    return {"x": rows, "gamma": ae.TensorSpec(params.shape[-1], "float16"), "y": rows}


def reference(case: ae.Case[Params], inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    x = inputs["x"].astype(np.float64)
    root = np.sqrt(np.square(x).mean(-1, keepdims=True) + case.params.epsilon)
    return {"y": (x / root * inputs["gamma"]).astype(np.float16)}


rms_norm = ae.Operator(
    name="rms_norm",
    summary="y = x / sqrt(mean(x * x) + epsilon) * gamma, for each row of float16",
    params=Params,
    inputs=("x", "gamma"),
    outputs=("y",),
    tensors=tensors,
    strategies={"head_and_tail": head_and_tail},
    kernel=rms_norm_kernel,
    reference=reference,
    tolerance=ae.Tolerance(atol=2**-24, rtol=2**-10),  # one float16 step from the float64 result
)

if __name__ == "__main__":
    x = np.random.default_rng(0).standard_normal((1000, 4100)).astype(np.float16)
    result = ae.run(rms_norm, {"x": x, "gamma": np.linspace(0.5, 2, 4100, dtype=np.float16)})
    verdict = result.compare()["y"]
    assert verdict
    print(
        f"y is within {verdict.max_error:.3g} of the reference, with {dict(result.tiling.fields)}"
    )
