"""The shapes that sweeps try: those of profiled calls, and those at the edges of the tiles."""

import math
from collections.abc import Iterator
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.sweeping import Axis, ProfiledCall
from aicore_emu.tensors import TensorSpec

PROFILER_TYPES = ("QuantBatchMatmulV3", "QuantMatmul")
_MARKS = (2, 16, 32, 128, 256, 640, 1024)


def params_from_profile(call: ProfiledCall) -> dict[str, Any]:
    """m and n are read off the output, since either operand may be transposed, or NZ."""
    x1, x2, scale = map(call.input, range(3))
    y = call.output(0)
    if x1 is None or x2 is None or y is None or min(len(x1.shape), len(y.shape)) < 2:
        raise EmulatorError("a quantised matmul needs the shapes of x1, x2 and y")
    if x1.dtype is not x2.dtype:
        raise EmulatorError(f"a product of {x1.dtype} and {x2.dtype} is not emulated")
    m, n = y.shape[-2:]
    offset, bias, pertoken_scale = _optional_inputs(call, y)
    in_words = x1.dtype is DType.int32  # eight int4 to a word
    is_nz = any("NZ" in name.upper() for name in call.formats[1:2])
    params: dict[str, Any] = {
        "shape": (m, math.prod(x1.shape[-2:]) // max(m, 1) * (8 if in_words else 1), n),
        "x1_batch": x1.shape[:-2],
        "x2_batch": x2.shape[: -4 if is_nz else -2],
        "dtype": DType.int4 if in_words else x1.dtype,
        "out_dtype": y.dtype,
        "pertoken_scale": pertoken_scale is not None,
        "weight_format": "NZ" if is_nz else "ND",
    }
    for name, tensor in (("scale", scale), ("offset", offset)):
        if tensor:
            params[name] = "per_tensor" if tensor.size == 1 else "per_channel"
    if scale:
        params["scale_dtype"] = scale.dtype
    if bias:
        params |= {"bias_dtype": bias.dtype, "batch_bias": len(bias.shape) == 3}
    return params


def _optional_inputs(call: ProfiledCall, y: TensorSpec) -> tuple[TensorSpec | None, ...]:
    """offset, bias and pertoken_scale. Most tables keep no slot for one that is absent."""
    given = [tensor for tensor in call.inputs[3:] if tensor]
    if len(given) > 2 or list(call.inputs[3 : 3 + len(given)]) != given:
        return tuple(map(call.input, range(3, 6)))
    offset = pertoken_scale = None
    if given and y.dtype is DType.int8 and given[0].dtype is DType.float32:
        offset = given.pop(0)
    elif given and given[-1].dtype is DType.float32:
        last = given[-1]
        if len(given) > 1 or (last.size == y.shape[-2] and len(last.shape) != 3):
            pertoken_scale = given.pop()
    return offset, given[0] if given else None, pertoken_scale


def edges(soc: Chip, tile: Any) -> Iterator[Axis]:
    """Each of m, k and n around a fractal, a block and the usual tiles, with the others odd."""
    yield Axis(at=lambda m: {"shape": (m, 75, 45)}, marks=(*_MARKS, 128 * soc.cube_cores))
    yield Axis(at=lambda k: {"shape": (7, k, 45)}, marks=_MARKS)
    yield Axis(at=lambda n: {"shape": (7, 75, n)}, marks=(*_MARKS, 256 * soc.cube_cores))
