"""Where the edges of a matrix's tiles are, and how the profiler shows a quantised matmul."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.operators.sweeping import Axis, ProfiledCall
from aicore_emu.tiling import Tiling

PROFILER_TYPES = ("QuantBatchMatmulV3",)


def edges(soc: Chip, tile: Callable[[Mapping[str, Any]], Tiling | None]) -> Iterator[Axis]:
    """A fractal, a base block, a load of L1, and a tile for each core."""
    sizes = (1, 16, 32, 128, 256, 512)
    yield Axis(at=lambda m: {"shape": (m, 64, 64)}, marks=(*sizes, 128 * soc.cube_cores))
    yield Axis(at=lambda k: {"shape": (17, k, 64)}, marks=(*sizes, 1024, 2048))
    yield Axis(at=lambda n: {"shape": (17, 64, n)}, marks=(*sizes, 256 * soc.cube_cores))


def params_from_profile(call: ProfiledCall) -> dict[str, Any]:
    """M and N come from the output, which neither transposing nor NZ weights change."""
    x1, _, scale, offset, bias, pertoken_scale = map(call.input, range(6))
    y = call.output(0)
    if x1 is None or y is None or min(len(x1.shape), len(y.shape)) < 2:
        return {}
    m, n = y.shape[-2:]
    k = x1.shape[-1] if x1.shape[-2] == m else x1.shape[-2]
    params: dict[str, Any] = {"shape": (m, k, n), "dtype": x1.dtype, "out_dtype": y.dtype}
    if "NZ" in "".join(call.formats[1:2]):
        params["weight_format"] = "NZ"
    if len(y.shape) > 2:
        params["batch"] = y.size // max(1, m * n)
    for name, spec in (("scale", scale), ("offset", offset)):
        if spec:
            params[name] = "per_tensor" if spec.size == 1 else "per_channel"
    if scale:
        params["scale_dtype"] = scale.dtype
    if bias:
        params |= {"bias_dtype": bias.dtype, "batch_bias": len(bias.shape) == 3}
    return params | {"pertoken_scale": pertoken_scale is not None}
