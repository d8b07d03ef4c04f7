"""The operator `layernorm_grad_beta`."""

from typing import Any

from aicore_emu import Case, Chip, EmulatorError, Family, Operator, TensorSpec, Tiling
from aicore_kernels.layernorm_grad_beta.reference import reference
from aicore_tilings.layernorm_grad_beta import (
    STRATEGIES,
    Params,
    SplitHTilingData,
    default_strategy,
    dumps,
    sweeping,
)


def _tensors(soc: Chip, params: Params) -> dict[str, TensorSpec]:
    rows, sums = TensorSpec(params.shape, params.dtype), TensorSpec(params.row_length, params.dtype)
    return {"dy": rows, "res_for_gamma": rows, "d_gamma": sums, "d_beta": sums}


def _kernel(soc: Chip, tiling: Tiling) -> Any:
    from aicore_kernels.layernorm_grad_beta.in_ub import in_ub
    from aicore_kernels.layernorm_grad_beta.split_h import split_h

    struct = dumps.struct_of_key(soc, tiling.tiling_key)
    if tiling.data.layout != struct.layout:
        raise EmulatorError(
            f"key {tiling.tiling_key} takes {struct.layout.name}, not {tiling.data.layout.name}"
        )
    return split_h if struct is SplitHTilingData else in_ub


def _extra_arguments(case: Case[Params]) -> dict[str, bool]:
    return {
        "reuse_source": case.params.reuse_source,
        "whole_blocks": case.soc.family is Family.P310,
    }


operator = Operator(
    name="layernorm_grad_beta",
    summary="Sum dy * res_for_gamma, and dy, over all rows: the gradients of gamma and beta.",
    params=Params,
    inputs=("dy", "res_for_gamma"),
    outputs=("d_gamma", "d_beta"),
    tensors=_tensors,
    strategies=STRATEGIES,
    default_strategy=default_strategy,
    tiling_struct=dumps.struct_of_key,
    params_from_tiling=dumps.implied_params,
    kernel=_kernel,
    extra_arguments=_extra_arguments,
    reference=lambda case, inputs: reference(inputs, case.params),
    params_for_layer=lambda tokens, inputs, outputs: {"shape": (1, tokens, inputs)},
    edges=sweeping.edges,
)
