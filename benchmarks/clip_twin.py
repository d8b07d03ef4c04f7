"""The tiling of `examples/folders/clip` in Python, to time that one against. It has no kernel."""

import math
from dataclasses import dataclass

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import TilingData, ceil_div, float32, uint32, uint64

GRAIN_BYTES = 512
BUFFERS = 4


@dataclass(frozen=True)
class Params:
    shape: tuple[int, ...]
    dtype: ae.DType = ae.DType.float16
    low: float = 0.0
    high: float = 6.0


class ClipTiling(TilingData):
    totalLength: uint64
    coreLength: uint64
    tileLength: uint32
    low: float32
    high: float32


def whole_grains(soc: ae.Chip, params: Params) -> ae.Tiling:
    total, grain = math.prod(params.shape), GRAIN_BYTES // params.dtype.sizeof()
    share = ceil_div(ceil_div(total, grain), soc.cores) * grain
    step = min(share, soc.ub_size // BUFFERS // GRAIN_BYTES * grain)
    data = ClipTiling(
        totalLength=total, coreLength=share, tileLength=step, low=params.low, high=params.high
    )
    return ae.Tiling(data, block_dim=ceil_div(total, share))


@asc.kernel
def no_kernel(x: asc.Tensor, y: asc.Tensor, tiling: ClipTiling) -> None:
    pass


clip = ae.Operator(
    name="clip",
    params=Params,
    inputs=("x",),
    outputs=("y",),
    tensors=lambda soc, params: dict.fromkeys("xy", ae.TensorSpec(params.shape, params.dtype)),
    strategies={"whole_grains": whole_grains},
    kernel=no_kernel,
)
