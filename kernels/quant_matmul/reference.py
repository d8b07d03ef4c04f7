"""The quantised matmul in NumPy."""

from collections.abc import Mapping

import numpy as np

from aicore_emu import Case, DType
from aicore_emu.tensors import unpack_int4
from aicore_kernels.common.saturation import saturate
from aicore_kernels.fixpipe_dequant.reference import dequantise
from aicore_kernels.quant_matmul.operands import packed_scale
from aicore_tilings.quant_matmul import Params

_EXACT_K = 1024
"""So many products of int8 sum exactly in float32, where BLAS is quick."""
_BLOCK = 1 << 22
"""Elements of y."""
_FEWEST_ROWS = 64


def _sums(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    def part(first: int) -> np.ndarray:
        a, b = x1[..., first : first + _EXACT_K], x2[..., first : first + _EXACT_K, :]
        return (a.astype(np.float32) @ b.astype(np.float32)).astype(np.int32)

    total = part(0)
    for first in range(_EXACT_K, x1.shape[-1], _EXACT_K):
        total += part(first)
    return total


def reference(case: Case[Params], inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Some rows at a time, so that Ctrl-C takes effect."""
    x1, x2, spec = inputs["x1"], inputs["x2"], case.outputs["y"]
    if case.params.dtype is DType.int4:
        x1, x2 = unpack_int4(x1), unpack_int4(x2)
    y = np.empty(spec.shape, spec.storage)
    step = max(_FEWEST_ROWS, _BLOCK * y.shape[-2] // max(1, y.size))
    for first in range(0, y.shape[-2], step):
        rows = slice(first, first + step)
        y[..., rows, :] = _finish(case, _sums(x1[..., rows, :], x2), inputs, rows)
    return {"y": y}


def _finish(
    case: Case[Params], acc: np.ndarray, inputs: Mapping[str, np.ndarray], rows: slice
) -> np.ndarray:
    params = case.params
    if params.bias_dtype is DType.int32:
        limits = np.iinfo(np.int32)
        biased = acc + inputs["bias"].astype(np.int64)
        acc = np.clip(biased, limits.min, limits.max).astype(np.int32)
    if params.out_dtype is DType.int32:
        return acc
    if params.on_vector_cores:
        y = _scale_in_float32(params, acc, inputs, rows)
    else:
        y = dequantise(acc, packed_scale(params, inputs), params.out_dtype, case.soc.family)
    if params.saturate:
        saturate(y)
    return y


def _scale_in_float32(
    params: Params, acc: np.ndarray, inputs: Mapping[str, np.ndarray], rows: slice
) -> np.ndarray:
    with np.errstate(all="ignore"):
        y = acc.astype(np.float32) * inputs["scale"].astype(np.float32)
        if params.pertoken_scale:
            y *= inputs["pertoken_scale"][rows, None]
        if params.bias_dtype and params.bias_dtype.is_float:
            y += inputs["bias"].astype(np.float32)
        return y.astype(params.out_dtype.storage)
