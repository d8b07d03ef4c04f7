"""The operator `arange`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aicore_emu import Case, Chip, DType, EmulatorError, Family, Operator, TensorSpec, Tiling
from aicore_kernels.arange.accuracy import departure
from aicore_kernels.arange.reference import reference
from aicore_tilings.arange import (
    STRATEGIES,
    ArangeTilingData,
    Params,
    default_strategy,
    dumps,
    sweeping,
)
from aicore_tilings.arange.strategies import BLOCK

# What the 310P's casts leave possible: by way of CAST_ROUND, and in the strategy `range`.
_P310_ROUNDED = (DType.float32, DType.int32, DType.int8, DType.uint8)
_P310_RANGE = (DType.float32, DType.float16, DType.int32, DType.int64)


def _tensors(soc: Chip, params: Params) -> dict[str, TensorSpec]:
    dtype = params.out_dtype
    slack = -params.length * dtype.sizeof() % BLOCK if soc.family is Family.P310 else 0
    return {"out": TensorSpec(params.length, dtype, slack)}


def _kernel(soc: Chip, tiling: Tiling) -> Any:
    from aicore_kernels.arange.kernels import equal_cores, former_tail, single_core

    structs = dumps.structs_of_key(soc, tiling.tiling_key)
    if not isinstance(tiling.data, structs):
        names = " or ".join(struct.layout.name for struct in structs)
        raise EmulatorError(f"key {tiling.tiling_key} takes {names}, not {tiling.data.layout.name}")
    if tiling.tiling_key in dumps.RANGE_DTYPES:
        return equal_cores
    return single_core if isinstance(tiling.data, ArangeTilingData) else former_tail


def _extra_arguments(case: Case[Params]) -> dict[str, Any]:
    _check_dtype(case)
    arguments: dict[str, Any] = {
        "whole_blocks": case.soc.family is Family.P310,
        "vector_int64": case.soc.family is Family.A950,
    }
    if case.tiling.tiling_key not in dumps.RANGE_DTYPES:
        for name, scalar in zip(("start", "step"), case.params.scalars(), strict=True):
            arguments[name] = np.pad(scalar, (0, BLOCK // scalar.itemsize - 1))  # a whole block
    return arguments


def _check_dtype(case: Case[Params]) -> None:
    dtype, key = case.params.out_dtype, case.tiling.tiling_key
    if key in dumps.RANGE_DTYPES:
        agrees, on_310p = dtype is dumps.RANGE_DTYPES[key], _P310_RANGE
    else:
        agrees, on_310p = bool(key) == (dtype is DType.float32), _P310_ROUNDED
    if not agrees:
        raise EmulatorError(f"tiling key {key} is not Arange's key for {dtype}")
    if case.soc.family is Family.P310 and dtype not in on_310p:
        raise EmulatorError(
            f"{case.soc.name} lacks the cast that {case.tiling.template} needs for {dtype}; use "
            + ("strategy range" if dtype in _P310_RANGE else "another chip")
        )


def _reference(case: Case[Params], inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return reference(case.params, case.tiling, fused=case.soc.family is Family.A950)


def _notes(case: Case[Params], tensors: Mapping[str, np.ndarray]) -> dict[str, str]:
    found = departure(tensors["out"], case.params)
    return {"arithmetic": str(found or "no element departs from the exact sequence")}


def _direct(case: Case[Params]) -> Any:
    from aicore_kernels.arange.direct import program

    return program(case)


operator = Operator(
    name="arange",
    summary="The values from start up to end, step apart.",
    params=Params,
    inputs=(),
    outputs=("out",),
    tensors=_tensors,
    strategies=STRATEGIES,
    default_strategy=default_strategy,
    tiling_struct=dumps.structs_of_key,
    params_from_tiling=dumps.implied_params,
    kernel=_kernel,
    direct=_direct,
    extra_arguments=_extra_arguments,
    reference=_reference,
    notes=_notes,
    params_for_layer=lambda tokens, inputs, outputs: {"end": tokens},  # their positions
    edges=sweeping.edges,
)
