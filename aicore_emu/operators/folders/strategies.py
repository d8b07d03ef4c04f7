"""A folder as the strategy of another operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.declarations import same_fields
from aicore_emu.operators.definition import Operator, OtherVersion, Strategy
from aicore_emu.operators.folders.operator import FolderOperator, folder_behind, load_folder
from aicore_emu.operators.folders.params import ABSENT, field_names
from aicore_emu.operators.folders.references import PATH_FLAGS, FolderReference
from aicore_emu.operators.hooks import call_hook
from aicore_emu.operators.params import make_params, parameters, plain_params
from aicore_emu.tiling import Tiling


def folder_strategy(op: Operator[Any], reference: FolderReference) -> Strategy:
    """Another folder brings its own kernel. An operator written in Python keeps its own."""
    own = folder_behind(op)
    if own is None:
        return _HostTiling(op, load_folder(reference))
    added = own.project.reference.additions
    if reference.op_type is None:
        reference = replace(reference, op_type=own.project.reference.op_type)
    if not reference.additions:
        # A path within the one checkout means the same place in the other.
        root = own.project.layout.folder.path
        reference = replace(
            reference,
            additions=tuple(
                (
                    flag,
                    value
                    if flag not in PATH_FLAGS or (reference.path / value).exists()
                    else str(root / value),
                )
                for flag, value in added
            ),
        )
    other, known = load_folder(reference).operator, parameters(op)

    def translate(params: Any) -> Any:
        chosen = {name: v for name, v in vars(params).items() if v != known[name].default}
        return make_params(other, chosen, {})

    return OtherVersion(other, translate)


@dataclass(frozen=True)
class _HostTiling:
    op: Operator[Any]
    folder: FolderOperator

    def __call__(self, chip: Chip, params: Any) -> Tiling:
        theirs = self.folder.operator
        said = self._tensors(chip, params) | {"attr": self._attributes(params)}
        return self._in_own_struct(
            chip, params, self.folder.tile(chip, make_params(theirs, said, {}))
        )

    def _tensors(self, chip: Chip, params: Any) -> dict[str, Any]:
        """They are matched by name, or else by their places."""
        op, theirs = self.op, self.folder.operator
        names = _paired(op.inputs, theirs.inputs) | _paired(op.outputs, theirs.outputs)
        specs = call_hook(op, "tensors", chip, params)
        for name in specs.keys() - names.keys():
            raise EmulatorError(f"this case has the tensor {name}, which {theirs.name} lacks")
        definition = self.folder.project.definition
        shapes = {t.name: ABSENT for t in definition.outputs if t.presence == "optional"}
        steering = call_hook(op, "steering_inputs", params) if op.steering_inputs else {}
        return {
            "shape": shapes | {names[name]: spec.shape for name, spec in specs.items()},
            "dtype": {names[name]: spec.dtype for name, spec in specs.items()},
            "values": {names[name]: data for name, data in steering.items() if name in specs},
        }

    def _attributes(self, params: Any) -> Mapping[str, Any]:
        known = field_names(self.folder.operator.params)["attr"]
        if self.op.attributes:
            return call_hook(self.op, "attributes", params, gives=Mapping)
        return {name: v for name, v in plain_params(self.op, params).items() if name in known}

    def _in_own_struct(self, chip: Chip, params: Any, tiling: Tiling) -> Tiling:
        """One that differs is left as it is, and the launch reports that."""
        op = self.op
        found = op.tiling_struct and call_hook(op, "tiling_struct", chip, tiling.tiling_key)
        for struct in found if isinstance(found, Sequence) else [found] if found else []:
            if same_fields(struct, type(tiling.data)):
                tiling = replace(tiling, data=struct.from_bytes(tiling.to_bytes()))
                if op.complete_tiling:
                    completed = call_hook(op, "complete_tiling", chip, params, tiling)
                    tiling = replace(tiling, templates=completed.templates)
                break
        return tiling


def _paired(ours: Sequence[str], theirs: Sequence[str]) -> dict[str, str]:
    by_place = {one: other for one, other in zip(ours, theirs, strict=False) if other not in ours}
    return by_place | {name: name for name in ours if name in theirs}
