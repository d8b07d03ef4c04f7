"""The operator `fixpipe_dequant`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aicore_emu import Case, Chip, DType, Operator, TensorSpec, Tiling
from aicore_emu.isa.cube.quantisation import require_legal_scales, trans_quant_param
from aicore_kernels.common.saturation import saturate
from aicore_kernels.fixpipe_dequant.reference import dequantise
from aicore_tilings.fixpipe_dequant import (
    STRATEGIES,
    FixpipeDequantTilingData,
    Params,
    check_support,
    sweeping,
)

Arrays = Mapping[str, np.ndarray]
_RANDOM_ACC = 2**17


def _tensors(soc: Chip, params: Params) -> dict[str, TensorSpec]:
    check_support(soc)
    tensors = {
        "acc": TensorSpec(params.shape, DType.int32),
        "y": TensorSpec(params.shape, params.out_dtype),
    }
    if params.scale is None:
        tensors["deq"] = TensorSpec(params.words, params.deq_dtype)
    return tensors


def _params_from_inputs(inputs: Mapping[str, TensorSpec]) -> dict[str, Any]:
    said: dict[str, Any] = {}
    if acc := inputs.get("acc"):
        said["shape"] = acc.shape
    if deq := inputs.get("deq"):
        said["deq_dtype"] = deq.dtype
    return said


def _words(params: Params, inputs: Arrays) -> np.ndarray:
    if params.scale is None and not params.deq_dtype.is_float:
        return inputs["deq"].view(np.uint64)
    scales = inputs["deq"] if params.scale is None else np.full(params.words, float(params.scale))
    return trans_quant_param(scales, signed=params.out_dtype is not DType.uint8)


def _prepare(case: Case[Params], inputs: Arrays) -> dict[str, np.ndarray | TensorSpec]:
    params = case.params
    if "acc" not in inputs:  # a dry run, where the kernel still reads a lone word for itself
        lone = np.zeros(1, np.uint64)
        return {"deq": TensorSpec(params.words, DType.uint64) if params.mode.per_column else lone}
    words = _words(params, inputs)
    require_legal_scales("deq" if params.scale is None else "scale", words)
    return {"deq": words}


def _reference(case: Case[Params], inputs: Arrays) -> dict[str, np.ndarray]:
    params, out_dtype = case.params, case.outputs["y"].dtype
    y = dequantise(inputs["acc"], _words(params, inputs), out_dtype, case.soc.family, params.relu)
    if params.saturate:
        saturate(y)
    return {"y": y}


def _random_input(params: Params, name: str, rng: np.random.Generator) -> np.ndarray:
    if name == "acc":
        return rng.integers(-_RANDOM_ACC, _RANDOM_ACC, params.shape, np.int32)
    scales = rng.uniform(32, 160, params.words) / _RANDOM_ACC
    if params.deq_dtype.is_float:
        return scales.astype(params.deq_dtype.storage)
    words = trans_quant_param(scales, signed=params.out_dtype is not DType.uint8)
    return words.view(params.deq_dtype.storage)


def _kernel(soc: Chip, tiling: Tiling) -> Any:
    from aicore_kernels.fixpipe_dequant.kernel import fixpipe_dequant

    return fixpipe_dequant


def _direct(case: Case[Params]) -> Any:
    from aicore_kernels.fixpipe_dequant.direct import program

    return program(case)


operator = Operator(
    name="fixpipe_dequant",
    summary="Dequantise an int32 matrix from L0C to L1, as Fixpipe does after a matmul.",
    params=Params,
    inputs=("acc", "deq"),
    outputs=("y",),
    tensors=_tensors,
    strategies=STRATEGIES,
    tiling_struct=lambda soc, key: FixpipeDequantTilingData,
    kernel=_kernel,
    direct=_direct,
    reference=_reference,
    params_from_inputs=_params_from_inputs,
    params_for_layer=lambda tokens, inputs, outputs: {"shape": (tokens, outputs)},
    prepare=_prepare,
    random_input=_random_input,
    edges=sweeping.edges,
)
