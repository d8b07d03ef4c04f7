"""From a row of a case table to an operator's `Case` and its inputs."""

import math
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from aicore_emu.cases.request import make_case
from aicore_emu.chips import Chip
from aicore_emu.cpp.host_side import Presence, TensorDefinition
from aicore_emu.errors import Crash, EmulatorError
from aicore_emu.host_memory import require_memory
from aicore_emu.operators.definition import Case
from aicore_emu.operators.folders.golden_hooks import GoldenHooks, golden_dtype, instance_names
from aicore_emu.operators.folders.operator import FolderOperator
from aicore_emu.operators.folders.params import ABSENT, field_names
from aicore_emu.operators.params import find_parameter, make_params
from aicore_emu.suites.ranges import data_in_range
from aicore_emu.suites.tables import TableInput, TableOutput, TableRow

_PLAIN_FORMATS = ("ND", "NCHW", "NHWC", "NCDHW", "NDHWC", "NCL", "HWCN", "DHWCN")
"""Row-major, and so all one to an OpDef that takes ND."""
_BYTES_AN_ELEMENT = 32
"""Data is drawn in float64, and the golden works on copies."""


class RowCase:
    """The data depends on the seed and the row's name alone."""

    def __init__(self, folder: FolderOperator, chip: Chip, row: TableRow, seed: int = 0) -> None:
        self.op, self.chip = folder.operator, chip
        self.hooks, self.host = GoldenHooks(folder.project), folder.project.host(chip)
        self.table = row.case(self.host.definition)
        self._seed = [seed, zlib.crc32(row.name.encode(errors="replace"))]
        self._fields = field_names(self.op.params)
        attributes = self.table.attributes
        known = self._fields["attr"].keys() | self._fields["values"].keys()
        self.surplus_attributes = [str(name) for name in attributes if name not in known]
        ranges = [
            (each[0].values or (None, None)) if each else None
            for each in self.table.inputs.values()
        ]
        self.context: dict[str, Any] = {"testcase_name": row.name, "input_ranges": tuple(ranges)}
        self.context |= {
            name: attributes[name] for name in attributes.keys() & self.surplus_attributes
        }

        self._given = {
            field: attributes[name]
            for name, field in self._fields["attr"].items()
            if attributes.get(name) is not None
        }
        for tensor in self.host.outputs:
            self._describe(tensor, self.table.outputs[tensor.name])
        for tensor in self.host.inputs:
            self._describe(tensor, self.table.inputs[tensor.name])
        for output, source in self.table.in_place.items():
            if output in self._fields["alias"]:
                self._given[self._fields["alias"][output]] = source

    def _describe(self, tensor: TensorDefinition, instances: Any) -> None:
        def say(aspect: str, value: Any) -> None:
            self._given[self._fields[aspect][tensor.name]] = value

        if not instances:
            if tensor.presence is Presence.OPTIONAL:
                say("shape", ABSENT)
            return
        first: TableInput | TableOutput = instances[0]
        if first.shape is not None:
            is_list = tensor.presence is Presence.DYNAMIC
            say("shape", [each.shape for each in instances] if is_list else first.shape)
        if first.dtype:
            say("dtype", first.dtype)
        is_listed = f"FORMAT_{first.format}" in tensor.formats
        if first.format and (is_listed or first.format not in _PLAIN_FORMATS):
            say("format", first.format)

    def _inputs(self) -> Iterator[tuple[TensorDefinition, str, TableInput]]:
        for tensor in self.host.inputs:
            instances = self.table.inputs[tensor.name]
            if not instances and tensor.presence is Presence.REQUIRED:
                raise EmulatorError(f"input_shapes lacks {tensor.name}")
            for name, each in zip(instance_names(tensor, len(instances)), instances, strict=True):
                yield tensor, name, each

    def _draw(self, tensor: TensorDefinition, name: str, each: TableInput) -> np.ndarray:
        if each.dtype is None:
            raise EmulatorError(f"input_dtypes lacks {tensor.name}")
        parameter = find_parameter(self.op, self._fields["dtype"][tensor.name])
        dtype = golden_dtype(parameter.parse(each.dtype))
        if (constant := self.table.attributes.get(name)) is not None and name not in self._fields[
            "attr"
        ]:
            try:
                return np.array(constant).astype(dtype).reshape(each.shape)
            except (ValueError, TypeError, OverflowError):
                raise EmulatorError(
                    f"{name} is {dtype} {list(each.shape)}, and cannot be {constant!r:.60}"
                ) from None
        require_memory(_BYTES_AN_ELEMENT * math.prod(each.shape), f"the input {name}")
        rng = np.random.default_rng([*self._seed, zlib.crc32(name.encode())])
        return data_in_range(each.shape, dtype, each.values, rng)

    def _is_constant(self, tensor: TensorDefinition) -> bool:
        """Whether the host side is shown its values."""
        is_stated = tensor.name in self.table.attributes and tensor.name not in self._fields["attr"]
        return tensor.presence is not Presence.DYNAMIC and (tensor.value_dependent or is_stated)

    def _params(self, data: dict[str, np.ndarray]) -> Any:
        values = {
            self._fields["values"][tensor.name]: data[tensor.name]
            for tensor in self.host.inputs
            if self._is_constant(tensor) and tensor.name in data
        }
        return make_params(self.op, self._given | values, {})

    def _steering(self) -> dict[str, np.ndarray]:
        make_params(self.op, self._given, {})  # refuses a bad shape before any data is drawn
        return {n: self._draw(t, n, each) for t, n, each in self._inputs() if self._is_constant(t)}

    def without_data(self) -> Case[Any]:
        return make_case(self.op, self.chip, self._params(self._steering()))

    def with_data(self) -> tuple[Case[Any], dict[str, np.ndarray]]:
        params = self._params(self._steering())
        self.host.settle(self.chip, params)
        elements = sum(math.prod(each.shape) for _, _, each in self._inputs())
        require_memory(_BYTES_AN_ELEMENT * elements, "this case")
        data = {name: self._draw(tensor, name, each) for tensor, name, each in self._inputs()}
        data = self._adjusted(params, data)
        case = make_case(self.op, self.chip, self._params(data))
        return case, {name: _stored(array) for name, array in data.items()}

    def _adjusted(self, params: Any, drawn: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        call = self.hooks.call(self.chip, params, drawn, self.context)
        made = self.hooks.golden.adjusted_inputs(call, sum(self._seed))
        flat = [each for v in made for each in (v if isinstance(v, list | tuple) else [v])]
        places = [
            name
            for tensor in self.host.inputs
            for name in instance_names(tensor, len(self.table.inputs[tensor.name])) or [""]
        ]
        data = dict(drawn)
        for name, value in zip(drawn if len(flat) == len(drawn) else places, flat, strict=False):
            if name and value is not None:
                if np.size(value) != drawn[name].size:
                    raise Crash(
                        f"the folder's input function makes {name} {list(np.shape(value))}, and "
                        f"the table says {list(drawn[name].shape)}"
                    )
                data[name] = np.asarray(value, drawn[name].dtype).reshape(drawn[name].shape)
        return data

    def outputs(self) -> dict[str, TableOutput]:
        """By the operator's names. The first of a list that is inferred stands for all."""
        return {
            name: each
            for tensor in self.host.outputs
            if (instances := self.table.outputs[tensor.name])
            for name, each in zip(
                [tensor.name, *instance_names(tensor, len(instances))],
                [instances[0], *instances],
                strict=True,
            )
        }


def _stored(data: np.ndarray) -> np.ndarray:
    """From its `golden_dtype` to what the device holds."""
    if data.dtype.name == "int4":
        nibbles = data.astype(np.int8).view(np.uint8) & 0xF
        return nibbles[..., ::2] | nibbles[..., 1::2] << 4
    return np.asarray(data, np.uint8 if data.dtype == bool else None, order="C")
