"""A folder's golden as the `reference` and the `tolerance` of its operator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aicore_emu.chips import Chip, Family
from aicore_emu.cpp.host_side import HostTensor, Presence, TensorDefinition
from aicore_emu.dtypes import DType
from aicore_emu.errors import Crash, NoReference
from aicore_emu.operators.definition import Arrays, Case, Operator, SomeOutputs
from aicore_emu.operators.folders.golden import GOLDEN, Golden, GoldenCall
from aicore_emu.operators.folders.params import DTYPE_NAMES
from aicore_emu.operators.folders.project import Project
from aicore_emu.operators.lists import member_name
from aicore_emu.operators.tolerance import Tolerance
from aicore_emu.tensors import TensorSpec, as_array, unpack_int4

_SERIES = {Family.A2: "Ascend910B", Family.P310: "Ascend310P", Family.A950: "Ascend950"}


def series_of(chip: Chip) -> str:
    """What goldens and case tables call it."""
    return "Ascend910_93" if chip.name.startswith("Ascend910_93") else _SERIES[chip.family]


def instance_names(tensor: TensorDefinition, count: int) -> list[str]:
    """As the operator knows them."""
    if tensor.presence is Presence.DYNAMIC:
        return [member_name(tensor.name, index) for index in range(count)]
    return [tensor.name] * count


def golden_dtype(name: str) -> np.dtype:
    """Goldens take bool, and int4 with one element a byte."""
    if name == "int4":
        import ml_dtypes

        return np.dtype(ml_dtypes.int4)
    return np.dtype(bool) if name == "bool" else DType[name].storage


def with_golden(op: Operator[Any], project: Project) -> Operator[Any]:
    hooks = GoldenHooks(project)
    if not hooks.golden.file.is_file():
        lacking = {"reference": f"none, as the folder has no {GOLDEN}"}
        return op.replace(notes=lambda case, tensors: lacking, tolerance=hooks.tolerances)
    return op.replace(reference=hooks.reference, tolerance=hooks.tolerances)


@dataclass(frozen=True)
class GoldenHooks:
    project: Project

    @property
    def golden(self) -> Golden:
        return Golden(self.project.layout)

    def tolerances(self, case: Case[Any]) -> dict[str, Tolerance]:
        return {name: self.golden.tolerance(spec.dtype) for name, spec in case.outputs.items()}

    def reference(self, case: Case[Any], inputs: Arrays, **context: Any) -> Arrays:
        host = self.project.host(case.soc)
        if not host.outputs:
            raise NoReference(f"the OpDef has no outputs to match with those of {GOLDEN.name}")
        settled, column = host.settle(case.soc, case.params)
        copies = {
            name: _for_golden(inputs[name], instance)
            for tensor, instances in zip(host.inputs, settled.inputs, strict=True)
            for name, instance in zip(
                instance_names(tensor, len(instances)), instances, strict=True
            )
        }
        made = self.golden.outputs(self.call(case.soc, case.params, copies, context))
        names = [
            instance_names(tensor, len(instances))
            for tensor, instances in zip(host.outputs, settled.outputs, strict=True)
        ]
        names += [
            instance_names(tensor, len(instances))
            for tensor, instances in zip(host.inputs, settled.inputs, strict=True)
            if tensor.name in case.operator.unpassed
        ]
        expected = SomeOutputs(
            (name, _from_golden(name, value, case.outputs[name]))
            for name, value in _by_name(names, made)
            if value is not None
        )
        for tensor in host.outputs:
            if tensor.has_computed_shape and tensor.name in expected:
                spec, fill = case.outputs[tensor.name], column.initial_values.get(tensor.name, 0)
                expected[tensor.name] = _at_the_start(expected[tensor.name], spec, fill)
        if not expected:
            raise NoReference(f"{GOLDEN.name} gives no output for this case")
        return expected

    def call(
        self, chip: Chip, params: Any, inputs: Arrays, context: Mapping[str, Any]
    ) -> GoldenCall:
        """`inputs` are in their `golden_dtype`."""
        host = self.project.host(chip)
        settled = host.settle(chip, params).call
        arguments = [
            _packed(tensor, [inputs[name] for name in instance_names(tensor, len(instances))])
            for tensor, instances in zip(host.inputs, settled.inputs, strict=True)
        ]
        attributes = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in settled.attributes.items()
        }
        known = {"full_soc_version": chip.name, "short_soc_version": series_of(chip)}
        known |= _describe("input", host.inputs, settled.inputs)
        known |= _describe("output", host.outputs, settled.outputs)
        return GoldenCall(arguments, attributes, {**known, **context})


def _packed(tensor: TensorDefinition, instances: Sequence[Any]) -> Any:
    return instances if tensor.presence is Presence.DYNAMIC else next(iter(instances), None)


def _describe(
    side: str, tensors: Sequence[TensorDefinition], settled: Sequence[Sequence[HostTensor]]
) -> dict[str, Any]:
    def each(read: Any) -> tuple[Any, ...]:
        pairs = zip(tensors, settled, strict=True)
        return tuple(_packed(tensor, tuple(map(read, instances))) for tensor, instances in pairs)

    shapes = each(lambda tensor: tensor.shape)
    formats = each(lambda tensor: tensor.format.removeprefix("FORMAT_"))
    described = {"dtypes": each(lambda tensor: DTYPE_NAMES[tensor.dtype])}
    described |= {
        "shapes": shapes,
        "ori_shapes": shapes,
        "formats": formats,
        "ori_formats": formats,
    }
    return {f"{side}_{aspect}": value for aspect, value in described.items()}


def _for_golden(data: np.ndarray, tensor: HostTensor) -> np.ndarray:
    """Always a copy, since goldens write to their arguments."""
    name = DTYPE_NAMES[tensor.dtype]
    return (unpack_int4(data) if name == "int4" else data).astype(golden_dtype(name))


def _by_name(names: Sequence[Sequence[str]], made: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """A golden may hold a place for an output that is left out, and may nest a list or not."""
    present = [name for instances in names for name in instances]
    flat = [
        each for value in made for each in (value if isinstance(value, list | tuple) else [value])
    ]
    places = [name for instances in names for name in instances or [""]]
    if len(flat) > len(places):
        raise Crash(f"{GOLDEN.name} gives {len(flat)} outputs, and the OpDef has {len(places)}")
    pairs = zip(present if len(flat) == len(present) else places, flat, strict=False)
    return ((name, value) for name, value in pairs if name)


def _at_the_start(data: np.ndarray, spec: TensorSpec, fill: float) -> np.ndarray:
    """The whole of an output whose kernel has written only `data`."""
    if data.size > spec.size:
        return data  # which the comparison reports
    return np.pad(data.reshape(-1), (0, spec.size - data.size), constant_values=fill).reshape(
        spec.shape
    )


def _from_golden(name: str, value: Any, spec: TensorSpec) -> np.ndarray:
    if str(getattr(value, "dtype", "")) in ("torch.bool", "torch.float64"):  # the chip lacks them
        value = value.detach().numpy()
    data = as_array(name, np.asarray(value) if isinstance(value, int | float) else value)
    if data.dtype.name in ("bool", "int4"):
        data = data.astype(np.int8)
    is_number = data.dtype.kind in "iu" and spec.dtype is not DType.hifloat8
    return data.astype(np.float64) if is_number and spec.dtype.is_float else data
