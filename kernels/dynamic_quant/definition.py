"""The operator `dynamic_quant`: DynamicQuant and DynamicQuantV2, on every chip."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aicore_emu import Case, Chip, DType, EmulatorError, Family, Operator, TensorSpec, Tiling
from aicore_emu.headers.type_ids import ELEMENT_TYPES
from aicore_emu.host_memory import require_memory
from aicore_kernels.dynamic_quant.accuracy import notes
from aicore_kernels.dynamic_quant.defects import warnings
from aicore_kernels.dynamic_quant.reference import reference
from aicore_tilings.dynamic_quant import (
    STRATEGIES,
    Params,
    check_support,
    default_soc,
    dumps,
    sweeping,
    tuning,
)


def _tensors(soc: Chip, params: Params) -> dict[str, TensorSpec]:
    check_support(soc, params)  # here too, since a user's strategy or tiling may not
    # The 310P copies only whole blocks, so a short last patch writes up to 7 scales too many.
    slack = -4 * params.rows % 32 if soc.family is Family.P310 else 0
    tensors = {
        "x": TensorSpec(params.shape, params.dtype),
        "y": TensorSpec(params.shape, params.dst_dtype),
        "scale": TensorSpec(params.scale_shape, DType.float32, slack),
    }
    if params.smooth:
        tensors["smooth_scales"] = TensorSpec(params.smooth_shape, params.dtype)
    if params.groups:
        tensors["group_index"] = TensorSpec(params.groups, DType.int32)
    if not params.symmetric:
        tensors["offset"] = tensors["scale"]
    return tensors


def _attributes(params: Params) -> dict[str, Any]:
    """Those that only DynamicQuantV2 has are left out where the first version does the same."""
    numbers = {element.dtype: element.number for element in ELEMENT_TYPES.values()}
    attributes: dict[str, Any] = {"dst_type": numbers[params.dst_dtype]}
    if params.mode != "pertoken":
        attributes |= {"quant_mode": params.mode, "is_symmetrical": params.symmetric}
    if params.dst_type_max:  # the tiling holds it for every dst_dtype
        attributes["dst_type_max"] = params.dst_type_max
    return attributes


def _params_from_inputs(inputs: Mapping[str, TensorSpec]) -> dict[str, Any]:
    said: dict[str, Any] = {}
    if x := inputs.get("x"):
        said |= {"shape": x.shape, "dtype": x.dtype}
    if "smooth_scales" in inputs:
        said["smooth"] = True
    if group_index := inputs.get("group_index"):
        if len(group_index.shape) != 1 or not group_index.size:
            raise EmulatorError(f"group_index must be int32 [G] with G >= 1, not {group_index}")
        said["groups"] = group_index.size
    return said


def _validate(case: Case[Params], inputs: Mapping[str, np.ndarray]) -> None:
    params = case.params
    if not params.moe or case.soc.family is Family.P310:  # then no kernel reads it
        return
    ends = inputs["group_index"]
    rule = "group_index holds the row at which each group ends"
    if ends[0] < 0:
        raise EmulatorError(f"{rule}, so it cannot start with {ends[0]}")
    if (falls := ends[1:] < ends[:-1]).any():
        at = falls.argmax() + 1
        hint = "; for counts, pass their cumsum" * bool(ends.sum(dtype=np.int64) == params.rows)
        raise EmulatorError(
            f"{rule}, so it cannot fall from {ends[at - 1]} to {ends[at]} at index {at}{hint}"
        )
    if ends[-1] != params.rows:
        raise EmulatorError(f"{rule}, so it must end in x's {params.rows} rows, not {ends[-1]}")


def _even_groups(params: Params) -> dict[str, np.ndarray]:
    if not params.groups:
        return {}
    if params.rows >= 2**31:
        raise EmulatorError(f"group_index is int32, so it cannot count {params.rows} rows")
    require_memory(24 * params.groups, f"{params.groups} groups")
    ends = np.arange(1, params.groups + 1) * params.rows // params.groups
    return {"group_index": ends.astype(np.int32)}


def _random_input(params: Params, name: str, rng: "np.random.Generator") -> np.ndarray | None:
    if name != "smooth_scales":
        return None
    return rng.uniform(0.5, 1.5, params.smooth_shape).astype(params.dtype.storage)


def _kernel(soc: Chip, tiling: Tiling) -> Any:
    from aicore_kernels.dynamic_quant.templates import kernel_for

    return kernel_for(soc, tiling.tiling_key)


def _direct(case: Case[Params]) -> Any:
    from aicore_kernels.dynamic_quant.direct import program

    if case.params.saturate:
        raise EmulatorError(
            "the direct engine has no saturating mode for dynamic_quant; use the emulated engine"
        )
    return program(case)


operator = Operator(
    name="dynamic_quant",
    summary="Quantise x with scales found from its values, by token, by channel or as a whole.",
    params=Params,
    inputs=("x", "smooth_scales", "group_index"),
    outputs=("y", "scale", "offset"),
    tensors=_tensors,
    strategies=STRATEGIES,
    default_soc=default_soc,
    tiling_struct=dumps.struct_of_key,
    params_from_tiling=dumps.implied_params,
    complete_tiling=dumps.complete,
    attributes=_attributes,
    kernel=_kernel,
    direct=_direct,
    reference=lambda case, inputs: reference(inputs, case.params, case.soc, case.tiling),
    params_from_inputs=_params_from_inputs,
    validate=_validate,
    steering_inputs=_even_groups,
    random_input=_random_input,
    warnings=warnings,
    notes=notes,
    params_for_layer=sweeping.params_for_layer,
    edges=sweeping.edges,
    profiler_types=sweeping.PROFILER_TYPES,
    params_from_profile=sweeping.params_from_profile,
    tuning_spaces=tuning.spaces,
)
