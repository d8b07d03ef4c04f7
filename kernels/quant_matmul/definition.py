"""The operator `quant_matmul`, which is the vendor's QuantBatchMatmulV3."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aicore_emu import Chip, DType, EmulatorError, Operator, TensorSpec, Tiling
from aicore_emu.isa.cube.quantisation import trans_quant_param
from aicore_kernels.quant_matmul.operands import prepare
from aicore_kernels.quant_matmul.reference import reference
from aicore_tilings.quant_matmul import (
    MIXED_KEY,
    STRATEGIES,
    TEMPLATES,
    Params,
    QuantMatmulTilingData,
    check_support,
    sweeping,
)
from aicore_tilings.validation import check_key


def _length(spread: str | None, params: Params) -> int:
    return params.shape[2] if spread == "per_channel" else 1


def _tensors(soc: Chip, params: Params) -> dict[str, TensorSpec]:
    check_support(soc, params)
    (m, k, n), (x1_batch, x2_batch) = params.shape, params.leading
    tensors = {
        "x1": TensorSpec((*x1_batch, m, k), params.dtype),
        "x2": TensorSpec((*x2_batch, k, n), params.dtype),
        "y": TensorSpec((*params.out_batch, m, n), params.out_dtype),
    }
    if params.scale:
        tensors["scale"] = TensorSpec(_length(params.scale, params), params.scale_dtype)
    if params.offset:
        tensors["offset"] = TensorSpec(_length(params.offset, params), DType.float32)
    if params.pertoken_scale:
        tensors["pertoken_scale"] = TensorSpec(m, DType.float32)
    if params.bias_dtype:
        shape = (*params.out_batch, 1, n) if params.batch_bias else n
        tensors["bias"] = TensorSpec(shape, params.bias_dtype)
    return tensors


def _params_from_operands(x1: TensorSpec, x2: TensorSpec) -> dict[str, Any]:
    if min(len(x1.shape), len(x2.shape)) < 2:
        raise EmulatorError(f"x1 and x2 need at least two dims, but are {x1} and {x2}")
    if x1.dtype is not x2.dtype or x1.dtype not in (DType.int8, DType.uint8):
        raise EmulatorError(
            f"x1 and x2 must both be int8, or both int4 packed in uint8, not {x1} and {x2}"
        )
    packed = x1.dtype is DType.uint8
    (m, k), (depth, n) = x1.shape[-2:], x2.shape[-2:]
    k, n = k << packed, n << packed
    if k != depth:
        hint = "; uint8 is read as int4, two to a byte" if packed else "; x2 is [K,N]"
        raise EmulatorError(f"x1 has {k} columns but x2 has {depth} rows{hint}")
    return {
        "shape": (m, k, n),
        "dtype": DType.int4 if packed else DType.int8,
        "x1_batch": x1.shape[:-2],
        "x2_batch": x2.shape[:-2],
    }


def _params_from_inputs(inputs: Mapping[str, TensorSpec]) -> dict[str, Any]:
    said: dict[str, Any] = {}
    if "x1" in inputs and "x2" in inputs:
        said |= _params_from_operands(inputs["x1"], inputs["x2"])
    for name in inputs.keys() & {"scale", "offset"}:
        said[name] = "per_tensor" if inputs[name].size == 1 else "per_channel"
    if scale := inputs.get("scale"):
        said["scale_dtype"] = scale.dtype
    if "pertoken_scale" in inputs:
        said["pertoken_scale"] = True
    if bias := inputs.get("bias"):
        said |= {"bias_dtype": bias.dtype, "batch_bias": len(bias.shape) == 3}
    return said


def _random_input(params: Params, name: str, rng: np.random.Generator) -> np.ndarray | None:
    m, k, n = params.shape
    # The spread of a sum of k products of uniform operands.
    spread = k**0.5 * 4**params.dtype.bits / 12
    if name == "scale":
        scales = rng.uniform(20, 60, _length(params.scale, params)) / spread
        if params.scale_dtype.is_float:
            return scales.astype(params.scale_dtype.storage)
        return trans_quant_param(scales).view(params.scale_dtype.storage)
    if name == "offset":
        return rng.uniform(-20, 20, _length(params.offset, params)).astype(np.float32)
    if name == "pertoken_scale":
        return rng.uniform(0.5, 1.5, m).astype(np.float32)
    if name == "bias" and params.bias_dtype is DType.int32:
        shape = (*params.out_batch, 1, n) if params.batch_bias else (n,)
        return rng.integers(-int(spread), int(spread), shape, np.int32)
    return None


def _kernel(soc: Chip, tiling: Tiling) -> Any:
    from aicore_kernels.quant_matmul.kernel import cube_and_vector, cube_only

    check_key("quant_matmul", soc, tiling.tiling_key, TEMPLATES)
    return cube_and_vector if tiling.tiling_key == MIXED_KEY else cube_only


operator = Operator(
    name="quant_matmul",
    summary="Multiply int8 or int4 matrices, and scale the sums by column and by row.",
    params=Params,
    inputs=("x1", "x2", "scale", "offset", "pertoken_scale", "bias"),
    outputs=("y",),
    tensors=_tensors,
    strategies=STRATEGIES,
    tiling_struct=lambda soc, key: QuantMatmulTilingData,
    kernel=_kernel,
    reference=reference,
    params_from_inputs=_params_from_inputs,
    profiler_types=sweeping.PROFILER_TYPES,
    params_from_profile=sweeping.params_from_profile,
    edges=sweeping.edges,
    prepare=prepare,
    random_input=_random_input,
    params_for_layer=lambda tokens, inputs, outputs: {"shape": (tokens, inputs, outputs)},
)
