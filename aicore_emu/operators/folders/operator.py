"""The `Operator` of a folder."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from aicore_emu import chips
from aicore_emu.chips import Chip, Family
from aicore_emu.cpp.host_side import Presence
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.in_force import recordings
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.operators.definition import Arrays, Case, KernelByCase, Operator
from aicore_emu.operators.folders.golden_hooks import with_golden
from aicore_emu.operators.folders.host import Settled
from aicore_emu.operators.folders.layout import snake_case
from aicore_emu.operators.folders.params import STORED_AS, field_names, given, params_class
from aicore_emu.operators.folders.project import Project
from aicore_emu.operators.folders.references import FOLDERS, FolderReference
from aicore_emu.operators.lists import member_name, members
from aicore_emu.tensors import TensorSpec
from aicore_emu.tiling import Tiling

STRATEGY = "host"
_SMALL_INTEGERS = 8
_SHAPES = "shape_out"
"""The last output of a kernel that computes shapes, with a rank and 8 dims for each of them."""
_WORDS_OF_A_SHAPE = 9


class FolderOperator:
    """The hooks of `operator`, which all ask the folder's own code."""

    def __init__(self, reference: FolderReference) -> None:
        self.project = Project(reference)
        definition = self.project.definition
        tensors = (*definition.inputs, *definition.outputs)
        inputs = tuple(tensor.name for tensor in definition.inputs)
        outputs, mutable = tuple(tensor.name for tensor in definition.outputs), reference.mutable
        for name in sorted(mutable.difference(inputs)):
            raise EmulatorError(
                f"mutable: {definition.op_type} has no input {name}; {suggest(name, inputs)}"
            )
        # An OpDef without outputs does not say which of its inputs the kernel updates.
        unpassed = tuple(n for n in inputs if not outputs or (n in mutable and n not in outputs))
        outputs += unpassed
        self._computed = [t.name for t in definition.outputs if t.has_computed_shape]
        outputs += (_SHAPES,) * bool(self._computed)
        usual = self.project.usual_chip.name
        bare: Operator[Any] = Operator(
            name=snake_case(definition.op_type),
            summary=f"{definition.op_type}, from {self.project.layout.folder.path}",
            params=params_class(definition),
            inputs=inputs,
            outputs=outputs,
            in_place=tuple(name for name in outputs if name in inputs),
            unpassed=unpassed,
            lists=tuple({t.name: t for t in tensors if t.presence is Presence.DYNAMIC}),
            tensors=self.tensors,
            strategies={STRATEGY: self.tile},
            default_soc=None if usual == chips.soc().name else lambda params: usual,
            kernel=KernelByCase(self.kernel),
            starts_as=self.starts_as,
            params_from_inputs=self.params_from_inputs,
            validate=self.validate,
            steering_inputs=lambda params: given(params, "values"),
            integers_below=self.integers_below,
            profiler_types=(definition.op_type,),
            refresh=self.project.refresh,
        )
        self.operator = with_golden(bare, self.project)
        FOLDERS[self.operator] = reference

    def settled(self, case: Case[Any]) -> Settled:
        return self.project.host(case.soc).settle(case.soc, case.params)

    def tile(self, chip: Chip, params: Any) -> Tiling:
        if recordings:
            recordings[0].note_folder(str(self.project.layout.folder.path))
        return self.project.host(chip).tile(chip, params)

    def kernel(self, case: Case[Any]) -> Any:
        return self.project.kernel(case.soc, self.settled(case).column)

    def tensors(self, chip: Chip, params: Any) -> dict[str, TensorSpec]:
        host, specs = self.project.host(chip), {}
        call = host.settle(chip, params).call
        declared = zip((*host.outputs, *host.inputs), (*call.outputs, *call.inputs), strict=True)
        for tensor, instances in declared:
            for index, instance in enumerate(instances):
                spec = TensorSpec(instance.shape, STORED_AS[instance.dtype])
                if chip.family is Family.P310:  # which copies only whole blocks
                    spec = TensorSpec(spec.shape, spec.dtype, -spec.nbytes % BLOCK)
                is_list = tensor.presence is Presence.DYNAMIC
                specs[member_name(tensor.name, index) if is_list else tensor.name] = spec
        if self._computed:
            specs[_SHAPES] = TensorSpec((len(self._computed), _WORDS_OF_A_SHAPE), DType.uint64)
        return specs

    def starts_as(self, case: Case[Any]) -> dict[str, str | float]:
        filled = dict(self.settled(case).column.initial_values)
        if self._computed:  # the kernel rightly leaves their ends unwritten
            filled = dict.fromkeys([*self._computed, _SHAPES], 0.0) | filled
        return filled | given(case.params, "alias")

    def params_from_inputs(self, inputs: Mapping[str, TensorSpec]) -> dict[str, Any]:
        if not inputs:  # as for each case of a sweep
            return {}
        fields, said = field_names(self.operator.params), dict[str, Any]()
        for tensor in self.project.definition.inputs:
            name, is_list = tensor.name, tensor.presence is Presence.DYNAMIC
            specs = [inputs[each] for each in members(self.operator, name, inputs)]
            if not specs:
                continue
            data = specs[0].data
            is_bool = data is not None and data.dtype == np.bool_
            shapes, dtype = (
                [spec.shape for spec in specs],
                "bool" if is_bool else specs[0].dtype.name,
            )
            # Bytes stand for the types that NumPy lacks, with two of int4 in each.
            is_raw = dtype == "uint8" and "DT_UINT8" not in tensor.dtypes
            if is_raw and "DT_INT4" in tensor.dtypes and all(shapes):
                shapes, dtype = [(*shape[:-1], 2 * shape[-1]) for shape in shapes], "int4"
            if not (dtype == "uint8" and is_raw and {"DT_BOOL", "DT_HIFLOAT8"} & {*tensor.dtypes}):
                said[fields["dtype"][name]] = dtype
            said[fields["shape"][name]] = shapes if is_list else shapes[0]
            if tensor.value_dependent and data is not None and not is_list:
                said[fields["values"][name]] = data.view(np.uint8) if is_bool else data
        return said

    def validate(self, case: Case[Any], inputs: Arrays) -> None:
        for name, stated in case.steering_inputs.items():
            if name in inputs and inputs[name].tobytes() != stated.tobytes():
                raise EmulatorError(f"{name} has other values than those given for the tiling")

    def integers_below(self, case: Case[Any], name: str) -> int:
        """They are often indices, into a dim that only the kernel knows."""
        dtypes = self.settled(case).column.dtypes
        if dtypes.get(name, dtypes.get(name.rpartition("_")[0])) == "DT_BOOL":
            return 2
        others = [s for each, s in (*case.inputs.items(), *case.outputs.items()) if each != name]
        return max(1, min([_SMALL_INTEGERS, *(dim for spec in others for dim in spec.shape)]))


_found: dict[FolderReference, FolderOperator] = {}


def load_folder(reference: FolderReference) -> FolderOperator:
    """From the present text of its files."""
    reference = dataclasses.replace(reference, path=reference.path.resolve())
    if reference not in _found or not _found[reference].project.is_as_found():
        _found.pop(reference, None)
        _found[reference] = FolderOperator(reference)
    return _found[reference]


def folder_behind(op: Operator[Any]) -> FolderOperator | None:
    owner = getattr(op.tensors, "__self__", None)
    return owner if isinstance(owner, FolderOperator) else None
