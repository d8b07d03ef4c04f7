"""An operator's host side on one chip: from parameters to tensors, and to a tiling."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.cpp.host_side import HostCall, HostSide, HostTensor, Presence, TensorDefinition
from aicore_emu.errors import Crash, EmulatorError
from aicore_emu.operators.folders.columns import Column, columns_of, fitting_columns
from aicore_emu.operators.folders.params import ABSENT, STORED_AS, given, said_of_tensors
from aicore_emu.operators.folders.units import compute_units
from aicore_emu.tensors import TensorSpec, array_of
from aicore_emu.tiling import Tiling

Shapes = tuple[tuple[int, ...], ...]
"""Of a tensor's instances: none if it is left out, and any number for a list."""
Instances = tuple[HostTensor, ...]


class Settled(NamedTuple):
    """A case with nothing left to choose or to infer."""

    call: HostCall
    column: Column


@dataclass
class _Outline:
    """All of a case that depends on neither `shape` nor the attributes."""

    said: object
    has_values: bool
    own: Mapping[str, Any]
    """The shapes that were given for single tensors."""
    columns: Sequence[Column]
    inputs: Sequence[Instances]
    taking_shape: list[int] = field(default_factory=list)
    """The places of the inputs that have the case's `shape`."""
    known_outputs: dict[str, Shapes] = field(default_factory=dict)
    like_inputs: dict[str, int] = field(default_factory=dict)
    """For each output that has the shapes of an input, the place of that."""
    chosen: tuple[Any, ...] = (None,)
    """The last chip and attributes, the column for them, and its outputs without shapes."""


class Host:
    def __init__(self, side: HostSide, op_type: str, chip: Chip) -> None:
        self.side, self.op_type = side, op_type
        self.definition = definition = side.definitions[op_type]
        configs = {unit.lower(): config for unit, config in definition.configs.items()}
        config = next((configs[unit] for unit in compute_units(chip) if unit in configs), None)
        if configs and config is None:
            raise EmulatorError(
                f"{op_type} is not for the {chip.name}: its OpDef has AddConfig for "
                f"{', '.join(configs)}, and not for {compute_units(chip)[0]}"
            )
        self.op_file = config.op_file if config else None
        self.inputs, self.outputs = (config or definition).inputs, (config or definition).outputs
        if not (self.inputs or self.outputs):
            raise EmulatorError(f"the OpDef of {op_type} has no tensors, which is not emulated")
        self._columns = columns_of([*self.outputs, *self.inputs])
        self._fitting = lru_cache(maxsize=256)(self._find_columns)
        self._output_names = [tensor.name for tensor in self.outputs]
        self._last_outline: _Outline | None = None

    def tile(self, chip: Chip, params: Any) -> Tiling:
        return self.side.tile(self.op_type, chip, self.settle(chip, params).call)

    def settle(self, chip: Chip, params: Any) -> Settled:
        outline, attributes = self._outline(params), given(params, "attr")
        inputs = [*outline.inputs]
        for index in outline.taking_shape:
            inputs[index] = _instances(self.inputs[index], (params.shape,), outline.columns[0])
        # InferDataType sees no shapes, so it is asked only once for all of them.
        chosen = outline.chosen
        if (chip, attributes) != chosen[0]:
            column = self._by_inferred_dtypes(chip, outline, inputs, attributes)
            unshaped = self._unshaped_outputs(column, inputs, outline.own)
            outline.chosen = chosen = (chip, attributes), column, unshaped
        _, column, unshaped = chosen
        known = outline.known_outputs | {
            name: tuple([each.shape for each in inputs[index]])
            for name, index in outline.like_inputs.items()
        }
        if len(known) < len(self.outputs):
            known = self._inferred_shapes(chip, HostCall(inputs, unshaped, attributes), known)
        outputs = [_instances(each, known[each.name], column) for each in self.outputs]
        return Settled(HostCall(inputs, outputs, attributes), column)

    def _outline(self, params: Any) -> _Outline:
        """The last one serves while only `shape` and the attributes change, as in a sweep."""
        said = params.shape is None, params.dtype, said_of_tensors(params)
        last = self._last_outline
        # Values may be equal and yet differ, as 0.0 and -0.0 do.
        if last is None or last.said != said or last.has_values:
            self._last_outline = last = self._make_outline(params, said)
        return last

    def _make_outline(self, params: Any, said: object) -> _Outline:
        own, values, dtypes = (given(params, each) for each in ("shape", "values", "dtype"))
        shapes = {t.name: self._input_shapes(t, params, own, values, dtypes) for t in self.inputs}
        present = [name for name, instances in shapes.items() if instances]
        present += (t.name for t in self.outputs if own.get(t.name) != ABSENT)
        formats = tuple(given(params, "format").items())
        columns = self._fitting(tuple(present), tuple(dtypes.items()), formats, params.dtype)
        inputs = [_instances(t, shapes[t.name], columns[0], values) for t in self.inputs]
        outline = _Outline(said, bool(values), own, columns, inputs)
        places = {tensor.name: index for index, tensor in enumerate(self.inputs)}
        outline.taking_shape += (
            index for name, index in places.items() if shapes[name] and name not in own | values
        )
        aliases = given(params, "alias")
        for tensor in self.outputs:
            like = aliases.get(tensor.name) or tensor.shape_follows or tensor.name
            if tensor.name in own:
                outline.known_outputs[tensor.name] = _as_shapes(tensor, own[tensor.name])
            elif like in places:
                outline.like_inputs[tensor.name] = places[like]
            elif tensor.name in aliases:
                raise EmulatorError(f"{tensor.name} cannot be {like}, which is no input")
        return outline

    def _input_shapes(
        self,
        tensor: TensorDefinition,
        params: Any,
        own: Mapping[str, Any],
        values: Mapping[str, Any],
        dtypes: Mapping[str, str],
    ) -> Shapes:
        name = tensor.name
        if name in own:
            shapes = _as_shapes(tensor, own[name])
        elif name in values:
            shapes = ((len(values[name]),),)
        elif tensor.presence is Presence.OPTIONAL and name not in dtypes:
            return ()
        elif params.shape is not None or tensor.value_dependent:
            shapes = (params.shape,)
        else:
            raise EmulatorError(
                f"{self.op_type} needs the input {name}, or its shape: give --shape for all "
                f"required inputs, or --shape {name}=DIMS ({name}_shape in Python)"
            )
        if shapes and tensor.value_dependent and name not in values:
            raise EmulatorError(
                f"the host side of {self.op_type} reads the values of {name}; give them, as in "
                f"--values {name}=1,2 ({name}_values in Python)"
            )
        return shapes

    def _find_columns(
        self,
        present: tuple[str, ...],
        dtypes: tuple[tuple[str, str], ...],
        formats: tuple[tuple[str, str], ...],
        dtype: str | None,
    ) -> list[Column]:
        """Those that fit, and that agree with the best of them about the inputs."""
        own = dict(dtypes)
        served = [
            tensor.name
            for tensor in self.inputs
            if tensor.presence is not Presence.OPTIONAL
            and tensor.name in present
            and tensor.name not in own
        ]
        if not self.inputs or (dtype and not served and dtype not in own.values()):
            served = [tensor.name for tensor in (self.inputs or self.outputs)[:1]]
        best, *rest = fitting_columns(
            self.op_type, self._columns, dict.fromkeys(present), own, dict(formats), (dtype, served)
        )
        inputs = [tensor.name for tensor in self.inputs if tensor.name in present]
        alike = [c for c in rest if all(c.dtypes[name] == best.dtypes[name] for name in inputs)]
        return [best, *(column for column in alike if column.dtypes != best.dtypes)]

    def _by_inferred_dtypes(
        self,
        chip: Chip,
        outline: _Outline,
        inputs: Sequence[Sequence[HostTensor]],
        attributes: Mapping[str, Any],
    ) -> Column:
        columns, own = outline.columns, outline.own
        if len(columns) == 1 or not self.definition.infers_dtypes:
            return columns[0]
        call = HostCall(inputs, self._unshaped_outputs(columns[0], inputs, own), attributes)
        inferred = self.side.infer_dtypes(self.op_type, call, chip) or ()
        pairs = [(t.name, each[0]) for t, each in zip(self.outputs, inferred, strict=False) if each]
        return max(columns, key=lambda c: sum(c.dtypes[name] == dtype for name, dtype in pairs))

    def _unshaped_outputs(
        self, column: Column, inputs: Sequence[Sequence[HostTensor]], own: Mapping[str, Any]
    ) -> list[Instances]:
        """A list of outputs is as long as the longest list of inputs, unless the user says."""
        outputs = []
        for tensor in self.outputs:
            count = max([1, *map(len, inputs)]) if tensor.presence is Presence.DYNAMIC else 1
            if tensor.name in own:
                count = len(_as_shapes(tensor, own[tensor.name]))
            outputs.append(_instances(tensor, ((),) * count, column))
        return outputs

    def _inferred_shapes(
        self, chip: Chip, call: HostCall, known: Mapping[str, Shapes]
    ) -> dict[str, Shapes]:
        wanted = [tensor for tensor in self.outputs if tensor.name not in known]
        try:
            inferred = self.side.infer_shapes(self.op_type, call, chip)
        except Crash:
            raise
        except EmulatorError as error:
            if any(tensor.presence is Presence.DYNAMIC for tensor in wanted):
                raise self._needs_shapes(wanted, f"{error}\nA list may need its length") from None
            raise
        if inferred is None:
            if required := [each for each in wanted if each.presence is not Presence.OPTIONAL]:
                raise self._needs_shapes(required, f"{self.op_type} has no InferShape")
            inferred = ((),) * len(self.outputs)
        shapes = dict(zip(self._output_names, inferred, strict=True), **known)
        if unknown := [t for t in wanted if min(sum(shapes[t.name], (0,))) < 0]:
            raise self._needs_shapes(unknown, f"InferShape of {self.op_type} leaves a dim unknown")
        return shapes

    @staticmethod
    def _needs_shapes(outputs: Sequence[TensorDefinition], why: str) -> EmulatorError:
        flags = " ".join(
            f"--shape {each.name}=DIMS" + "/DIMS" * (each.presence is Presence.DYNAMIC)
            for each in outputs
        )
        keywords = ", ".join(f"{each.name}_shape" for each in outputs)
        return EmulatorError(f"{why}, so give {flags} ({keywords} in Python)")


def _instances(
    tensor: TensorDefinition,
    shapes: Shapes,
    column: Column,
    values: Mapping[str, Any] | None = None,
) -> Instances:
    name = tensor.name
    dtype, form = column.dtypes[name], column.formats[name]
    data: np.ndarray | None = None
    if shapes and values and name in values:
        data = array_of(name, values[name], TensorSpec(shapes[0], STORED_AS[dtype]))
    instances: Instances = ()
    for shape in shapes:
        if math.prod(filter(None, shape)) >> 63:
            raise EmulatorError(f"{name} {list(shape)} has more elements than int64 can count")
        instances += (HostTensor(shape, dtype, form, data),)
    return instances


def _as_shapes(tensor: TensorDefinition, shape: Any) -> Shapes:
    return () if shape == ABSENT else shape if tensor.presence is Presence.DYNAMIC else (shape,)
