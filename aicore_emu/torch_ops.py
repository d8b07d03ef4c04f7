"""Any operator as a PyTorch custom op, which runs its kernel on the emulator."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, Any

from aicore_emu import chips
from aicore_emu.api import run
from aicore_emu.cases.request import choose_soc
from aicore_emu.chips import Chip, SocLike
from aicore_emu.cpp.host_side import Presence
from aicore_emu.defaults import DEFAULT_CHECKS
from aicore_emu.dtypes import DType, as_dtype
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.definition import Operator, Strategy
from aicore_emu.operators.folders.operator import folder_behind
from aicore_emu.operators.hooks import call_hook
from aicore_emu.operators.lists import members, spread
from aicore_emu.operators.params import (
    Parameter,
    find_parameter,
    make_params,
    parameters,
    spell_out,
)
from aicore_emu.operators.registry import OperatorLike, find_operator
from aicore_emu.tensors import TensorSpec, dtype_of, view_of

if TYPE_CHECKING:
    from torch import Tensor
    from torch.library import CustomOpDef

NAMESPACE = "aicore"
_NAME = re.compile(r"[A-Za-z_]\w*::[A-Za-z_]\w*", re.ASCII)
_SCHEMA_TYPES = {
    "flag": "bool",
    "integer": "SymInt",
    "number": "Scalar",
    "dtype": "ScalarType",
    "shape": "SymInt[]",
}
"""By the kind of a parameter. Text and choices are `str`."""
_LIST_TYPES = {"ListBool": "bool[]", "ListInt": "SymInt[]", "ListFloat": "float[]"}


def torch_op(
    op: OperatorLike,
    /,
    name: str | None = None,
    *,
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    checks: str = DEFAULT_CHECKS,
    suppressions: str | PathLike[str] | None = None,
    **params: Any,
) -> CustomOpDef:
    """Register the operator as `torch.ops.aicore.NAME`, or under `name`, and return it.

    It takes the inputs in order and the parameters by keyword, except those fixed in `params`.
    A fault of error severity raises `KernelFault`, and any other is a `RuntimeWarning`.
    """
    if not find_spec("torch"):
        raise EmulatorError("torch_op needs PyTorch, which is not installed")
    import torch

    operator = find_operator(op)
    name = f"{NAMESPACE}::{operator.name}" if name is None else name
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise EmulatorError(f"a custom op is named as in my_ops::add, not {name!r}")
    fixed = spell_out(operator, params)
    for key, value in fixed.items():
        find_parameter(operator, key).parse(value)
    options = {"strategy": strategy, "checks": checks, "suppressions": suppressions}
    bound = _BoundOperator(operator, None if soc is None else chips.soc(soc), fixed, options)
    registered = torch.library.custom_op(
        name, bound.run, mutates_args=operator.in_place, schema=bound.schema()
    )
    registered.register_fake(bound.fake)
    return registered


@dataclass(frozen=True)
class _BoundOperator:
    operator: Operator[Any]
    soc: Chip | None
    fixed: Mapping[str, Any]
    options: Mapping[str, Any]

    @property
    def returned(self) -> list[str]:
        return [name for name in self.operator.outputs if name not in self.operator.in_place]

    def schema(self) -> str:
        op, folder = self.operator, folder_behind(self.operator)
        required = set(op.inputs[:1])  # a Python operator does not say which may be left out
        if folder:
            declared = folder.project.definition.inputs
            required = {each.name for each in declared if each.presence is not Presence.OPTIONAL}
        arguments = []
        for index, name in enumerate(op.inputs):
            kind = "Tensor" + f"(a{index}!)" * (name in op.in_place) + "[]" * (name in op.lists)
            is_optional = name not in required and name not in op.lists
            has_default = is_optional and not {*op.inputs[index:]} & {*required, *op.lists}
            arguments.append(f"{kind}{'?' * is_optional} {name}{'=None' * has_default}")
        keywords = [
            f"{spelt}? {each.name}=None"
            for each in parameters(op).values()
            if each.name not in (*self.fixed, *op.inputs) and (spelt := self._schema_type(each))
        ]
        results = ", ".join("Tensor" + "[]" * (name in op.lists) for name in self.returned)
        results = results if len(self.returned) == 1 else f"({results})"
        return f"({', '.join([*arguments, *['*'] * bool(keywords), *keywords])}) -> {results}"

    def _schema_type(self, parameter: Parameter) -> str | None:
        """None for one that the inputs say, or that can only be fixed."""
        op, usual = self.operator, _SCHEMA_TYPES.get(parameter.kind, "str")
        if not (folder := folder_behind(op)):
            return usual
        if not parameter.named:
            return None if op.inputs else usual
        aspect, name = parameter.named
        if aspect == "values":  # for shape inference where the tensor has no data
            (tensor,) = (each for each in folder.project.definition.inputs if each.name == name)
            is_float = any("FLOAT" in dtype for dtype in tensor.dtypes)
            return ("float[]" if is_float else "SymInt[]") if tensor.value_dependent else None
        if aspect != "attr":
            is_open = name in self.returned and name not in op.lists
            return usual if is_open and aspect in ("shape", "dtype") else None
        types = {each.name: each.type for each in folder.project.definition.attributes}
        return _LIST_TYPES.get(types[name]) if parameter.kind == "list" else usual

    def run(self, *tensors: Any, **keywords: Any) -> Any:
        op, inputs = self.operator, self._named(tensors)
        result = run(op, inputs, soc=self.soc, **self.options, **self._given(keywords))
        for fault in result.faults:
            warnings.warn(str(fault), RuntimeWarning, stacklevel=2)
        made = self._allocate(result.soc, result.params, result.case.outputs, "cpu")
        for name, tensor in made.items():
            view_of(name, tensor)[...] = result.outputs[name]
            if name in inputs:
                inputs[name].copy_(tensor)
        return self._results(made, "cpu")

    def fake(self, *tensors: Any, **keywords: Any) -> Any:
        """Shape inference takes numbers, so a symbolic size is fixed at its present value."""
        import torch

        op, inputs = self.operator, self._named(tensors)
        specs = {
            name: TensorSpec(
                tuple(map(int, tensor.shape)),
                DType.uint8 if tensor.dtype == torch.bool else dtype_of(name, tensor),
            )
            for name, tensor in inputs.items()
        }
        params = make_params(op, self._given(keywords), specs)
        chip = choose_soc(op, params, self.soc)
        declared = call_hook(op, "tensors", chip, params, gives=Mapping)
        outputs = {m: declared[m] for name in self.returned for m in members(op, name, declared)}
        device = next((tensor.device for tensor in inputs.values()), "cpu")
        return self._results(self._allocate(chip, params, outputs, device), device)

    def _named(self, tensors: Sequence[Any]) -> dict[str, Tensor]:
        named = spread(self.operator, dict(zip(self.operator.inputs, tensors, strict=False)))
        return {name: tensor for name, tensor in named.items() if tensor is not None}

    def _given(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        return {name: _plain(v) for name, v in keywords.items() if v is not None} | {**self.fixed}

    def _allocate(
        self, chip: Chip, params: Any, specs: Mapping[str, TensorSpec], device: Any
    ) -> dict[str, Tensor]:
        import torch

        booleans: list[str] = []
        if folder := folder_behind(self.operator):  # its specs have them as bytes
            dtypes = folder.project.host(chip).settle(chip, params).column.dtypes
            named = (name for name in self.operator.outputs if dtypes.get(name) == "DT_BOOL")
            booleans += (each for name in named for each in members(self.operator, name, specs))
        return {
            name: torch.empty(
                spec.storage_shape,
                dtype=getattr(torch, "bool" if name in booleans else as_dtype(spec.storage).name),
                device=device,
            )
            for name, spec in specs.items()
        }

    def _results(self, made: Mapping[str, Tensor], device: Any) -> Any:
        """A schema has a fixed number of results, so an output that the case lacks is empty."""
        import torch

        op = self.operator
        results = [
            [made[each] for each in members(op, name, made)]
            if name in op.lists
            else made.get(name, torch.empty(0, device=device))
            for name in self.returned
        ]
        return results[0] if len(results) == 1 else tuple(results) or None


def _plain(value: Any) -> Any:
    """With symbolic numbers fixed at their present values."""
    import torch

    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    kinds = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}
    return kinds[type(value)](value) if type(value) in kinds else value
