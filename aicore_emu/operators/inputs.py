"""Checking the inputs of a run, and making seeded ones where none are given."""

import zlib
from collections.abc import Collection
from typing import Any

import numpy as np

from aicore_emu.dtypes import DType
from aicore_emu.errors import Crash, EmulatorError, suggest
from aicore_emu.operators.definition import Arrays, Case, Operator
from aicore_emu.operators.hooks import call_hook, returned_by
from aicore_emu.operators.lists import with_members
from aicore_emu.tensors import TensorSpec, as_array

_CHUNK = 1 << 20


def random_inputs(
    case: Case[Any], seed: int = 0, skip: Collection[str] = ()
) -> dict[str, np.ndarray]:
    """Data for each input but those in `skip`. A tensor depends on its name and the seed alone."""
    op, made = case.operator, {}
    for name, spec in case.inputs.items():
        if name in skip:
            continue
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        data = call_hook(op, "random_input", case.params, name, rng) if op.random_input else None
        if data is None:
            data = case.steering_inputs.get(name)
        if data is None:
            limited = op.integers_below and not spec.dtype.is_float and spec.dtype is not DType.int4
            below = call_hook(op, "integers_below", case, name, gives=int) if limited else None
            if below is not None and below < 1:
                raise Crash(f"integers_below of {op.name} must be 1 or more, not {below}")
            made[name] = _random(spec, rng, below)
            continue
        with returned_by(op, "random_input or steering_inputs"):
            made[name] = as_array(name, data)
            check_input(name, spec, made[name])
    return made


def _random(spec: TensorSpec, rng: "np.random.Generator", below: int | None = None) -> np.ndarray:
    """Standard normal floats, or integers: from 0 up to `below`, or over the whole range."""
    if below is not None:
        most = min(below - 1, np.iinfo(spec.storage).max)
        return np.asarray(rng.integers(0, most, spec.shape, spec.storage, endpoint=True))
    if spec.dtype is DType.hifloat8 or not spec.dtype.is_float:
        limits = np.iinfo(spec.dtype.storage)
        return rng.integers(limits.min, limits.max, spec.storage_shape, limits.dtype, endpoint=True)
    data = np.empty(spec.size, spec.dtype.storage)
    for start in range(0, spec.size, _CHUNK):  # never a float32 copy of the whole
        part = data[start : start + _CHUNK]
        part[:] = rng.standard_normal(part.size, np.float32)
    return data.reshape(spec.shape)


def describe_inputs(op: Operator[Any], inputs: Arrays) -> dict[str, TensorSpec]:
    for name in inputs.keys() - set(with_members(op, op.inputs, inputs)):
        raise EmulatorError(f"{op.name} has no input {name}; {suggest(str(name), op.inputs)}")
    return {name: TensorSpec.of(name, data) for name, data in inputs.items()}


def check_inputs(case: Case[Any], inputs: Arrays) -> None:
    """Refuse an input that is missing, surplus, or of the wrong shape or dtype."""
    for name in inputs.keys() - case.inputs.keys():
        raise EmulatorError(f"{case.operator.name} takes no {name} with these parameters")
    for name, spec in case.inputs.items():
        if name not in inputs:
            raise EmulatorError(f"{case.operator.name} needs the input {name}, {spec}")
        check_input(name, spec, inputs[name])


def check_input(name: str, spec: TensorSpec, data: np.ndarray) -> None:
    stored = np.uint8 if data.dtype == np.bool_ else data.dtype
    if data.shape != spec.storage_shape or stored != spec.dtype.storage:
        raise EmulatorError(f"{name} must be {spec}, not {data.dtype} {list(data.shape)}")
