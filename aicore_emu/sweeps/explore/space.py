"""All the cases of an operator that may be tried, and the parameters of each."""

import ast
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.folders.operator import FolderOperator, folder_behind
from aicore_emu.operators.params import named_parameters, parameters, plain
from aicore_emu.operators.stored import without_defaults
from aicore_emu.sweeps.explore import choices
from aicore_emu.sweeps.explore.constraints import Constraints
from aicore_emu.sweeps.explore.points import FREE, MEMBERS, Axis, Point, Several, Tie
from aicore_emu.sweeps.expressions import UNDEFINED, Names, parse, value_of
from aicore_emu.sweeps.rows import Row

_PLAIN_SHAPES = ((32, 128), (1024,), (8, 16, 64), (4, 16, 8, 256), (2, 16, 4, 8, 256))
"""Round, and with no two runs of dims of one size, so that a tensor's size tells its shape."""
_PLAIN_FREE = 96
_LIST_LENGTHS = (1, 2, 3, 5)
_MOST_ELEMENTS = 1 << 48
"""For the product of the dims, which is far more than any tensor holds if they are M, K and N."""


class Space:
    def __init__(
        self,
        op: Operator[Any],
        chip: Chip | None,
        given: Mapping[str, Sequence[Any]],
        where: Sequence[str],
    ) -> None:
        """`given` limits parameters to some values. Shapes in it are only examples."""
        self.op, self.parameters = op, parameters(op)
        self.folder = folder_behind(op)
        self.choices: dict[str, list[Any]] = {}
        """For each option, the values to try. The first is its usual one."""
        self.tensors: dict[str, str] = {}
        """For the options that give a folder's tensor its shape, the name of that."""
        self.outputs: set[str] = set()
        """Those of them that are needed only if the host side does not infer them."""
        self._lead_tensor: str | None = None
        self._dims = self._find_dims()
        if self.folder:
            self._add_folder(self.folder, chip or self.folder.project.usual_chip)
        else:
            others = (each for name, each in self.parameters.items() if name not in self._dims)
            self.choices = {each.name: choices.choices_for(each) for each in others}
        self._shapes = named_parameters(op).get("shape", {})
        self._aliases = self._shapes | named_parameters(op).get("attr", {})
        """The parameters, by the names of an OpDef."""
        known = ["shape", "size", "rank", FREE, MEMBERS, *self.parameters, *self._aliases]
        dtypes = [name for name, each in self.parameters.items() if each.kind == "dtype"]
        self.constraints = Constraints(where, known, dtypes)
        self.stated: set[str] = set()
        """The options about which the user has spoken."""
        self._examples = self._take(given)
        for name, options in self.choices.items():
            if not options:
                raise EmulatorError(f"{op.name} needs a value for {name}, which cannot be guessed")
        for name in self.knobs():
            self.choices[name] = self._allowed(name) or self.choices[name]

    def _find_dims(self) -> list[str]:
        """The parameter that is the shape, or else the integers that stand for its dims."""
        shapes = [each for each in self.parameters.values() if each.kind == "shape"]
        if shapes:
            return [min(shapes, key=lambda each: (each.name != "shape", not each.required)).name]
        integers = [each for each in self.parameters.values() if each.kind == "integer"]
        return [each.name for each in [each for each in integers if each.required] or integers]

    @property
    def _has_shape(self) -> bool:
        return any(self.parameters[name].kind == "shape" for name in self._dims)

    def _add_folder(self, folder: FolderOperator, chip: Chip) -> None:
        host, words = folder.project.host(chip), choices.compared_words(folder)
        self._lead_tensor = getattr(choices.lead_of(host.inputs), "name", None)
        self.choices["dtype"] = [*choices.dtype_choices(folder, chip)] or [None]
        for name in named_parameters(self.op).get("attr", {}).values():
            self.choices[name] = choices.choices_for(self.parameters[name], words)
        for name, options in choices.tensor_choices(folder, chip):
            self.choices[name] = options
            aspect, tensor = self.parameters[name].named or ("", "")
            if aspect == "shape" and tensor != self._lead_tensor:
                self.tensors[name] = tensor
            if tensor not in self.op.inputs:
                self.outputs.add(name)
        if self.op.lists:
            self.choices[MEMBERS] = list(_LIST_LENGTHS)

    def _take(self, given: Mapping[str, Sequence[Any]]) -> list[tuple[int, ...]]:
        """Narrows the choices to what the user has said, and returns the example shapes."""
        leads = [*self._dims, self._shapes.get(self._lead_tensor or "", "")]
        if self._has_shape:
            examples = [each for name in leads for each in given.get(name, ())]
            examples = [
                each[0] if each and isinstance(each[0], list) else each for each in examples
            ]
        else:
            plain_dims = zip(self._dims, self.plain_shapes(())[0], strict=True)
            examples = [[given.get(name, [size])[0] for name, size in plain_dims]]
        for name, values in given.items():
            if name == "dtype" and self.folder:
                columns = [each for each in self.choices[name] if each]
                self.choices[name] = [c for c in columns if c.params[0][1] in values] or [*values]
            elif name not in leads:
                is_shape = self.parameters[name].kind == "shape" and examples
                self.choices[name] = [_like(v, examples[0]) if is_shape else v for v in values]
        settable = {name: name for name in self.choices} | {
            alias: name for alias, name in self._aliases.items() if name in self.choices
        }
        ties = self.constraints.take_ties(settable)
        for name, tie in ties.items():
            is_optional = name in self.tensors and name not in self.outputs
            self.choices[name] = [None] * (is_optional and self.choices[name][0] is None) + [tie]
        self.stated = {*given, *ties} - {*leads}
        return [tuple(each) for each in examples]

    def _allowed(self, name: str) -> list[Any]:
        """The values that no rule excludes, so that the usual one is among them."""
        about = [name, *(alias for alias, to in self._aliases.items() if to == name)]
        start = self.starts()[0]
        return [
            value
            for value in self.choices[name]
            if isinstance(value, Tie)
            or name in self.counts()  # which are bent to the rules
            or self.constraints.allow(about, self._names(start.having({name: value})))
        ]

    def plain_shapes(self, examples: Sequence[tuple[int, ...]]) -> Sequence[tuple[int, ...]]:
        if self._has_shape:
            return examples or _PLAIN_SHAPES
        return examples or [tuple(64 << (at % 3) for at in range(len(self._dims)))]

    def starts(self) -> list[Point]:
        """A first guess for each rank, or the user's examples."""
        usual = {FREE: _PLAIN_FREE} | {name: each[0] for name, each in self.choices.items()}
        return [Point(shape, usual) for shape in self.plain_shapes(self._examples)]

    def admit(self, point: Point) -> tuple[Point, Row] | None:
        """The case, bent to the user's constraints, and its parameters; None if there is none."""
        bent = self.constraints.bend(point, self._names, self._axis_of)
        if bent is None or min(bent.shape, default=0) < 0 or bent.options[FREE] < 0:
            return None
        if math.prod(filter(None, bent.shape)) > _MOST_ELEMENTS:
            return None
        params = self._params(bent)
        return None if params is None else (bent, without_defaults(self.op, self._tidied(params)))

    def _params(self, point: Point) -> Row | None:
        shape, ties = list(point.shape), dict[str, Tie]()
        params: Row = dict(zip(self._dims, [shape] if self._has_shape else shape, strict=True))
        for name, value in point.options.items():
            if isinstance(value, Several):
                params = dict(value.params) | params
            elif isinstance(value, Tie):
                ties[name] = value
            elif value is not None and name in self.choices and name != MEMBERS:
                params[name] = value
        names = self._names_of(point, params) if ties else {}
        try:
            for name, tie in ties.items():
                params[name] = names[name] = value_of(parse(tie.text), names)
                names |= {alias: params[name] for alias, to in self._aliases.items() if to == name}
        except UNDEFINED:
            return None
        return params

    def _tidied(self, params: Row) -> Row:
        """As a user would type them. Naming the dtype of an optional input would add that input."""
        for name, tensor in self.tensors.items():
            if name in self.outputs:
                continue
            if name not in params:
                params.pop(named_parameters(self.op)["dtype"][tensor], None)
            elif params[name] == params["shape"] and self.choices[name][0] is not None:
                del params[name]
        return params

    def _names_of(self, point: Point, params: Row) -> dict[str, Any]:
        shape, free = list(point.shape), point.options[FREE]
        members = [shape, [free], shape, [1], shape][: point.options.get(MEMBERS, 1)]
        names = {"size": point.size, "rank": len(shape), FREE: free, MEMBERS: members}
        names |= {name: plain(each.default) for name, each in self.parameters.items()} | params
        names |= {alias: names[name] for alias, name in self._aliases.items()}
        return names | {"shape": shape} | ({self._lead_tensor: shape} if self._lead_tensor else {})

    def _names(self, point: Point) -> Names:
        return self._names_of(point, self._params(point) or {})

    def _axis_of(self, node: ast.expr, names: Names) -> Axis | None:
        match node:
            case ast.Subscript(ast.Name(name), index) if name in ("shape", self._lead_tensor):
                with suppress(*UNDEFINED):
                    return range(names["rank"])[int(value_of(index, names))]
            case ast.Name(name) if name in self._dims and not self._has_shape:
                return self._dims.index(name)
            case ast.Name(name) if (name := self._aliases.get(name, name)) in self.counts():
                return name
        return None

    def counts(self) -> tuple[str, ...]:
        """The integer options that are left to the search."""
        known = (self.parameters[name] for name in self.choices if name in self.parameters)
        return tuple(p.name for p in known if p.kind == "integer" and p.name not in self.stated)

    def is_enumerated(self, name: str) -> bool:
        """Whether the operator itself has named its values, so that each must be of some use."""
        kind = getattr(self.parameters.get(name), "kind", "")
        return kind == "flag" or "|" in kind

    def knobs(self) -> list[str]:
        """The options that can change while the shapes agree as before."""
        varied = (name for name, options in self.choices.items() if len(options) > 1)
        return [name for name in varied if name not in self.tensors]


def _like(shape: Any, example: Sequence[int]) -> Any:
    """A shape that was given beside an example of the first: a dim that both have is one dim."""
    if not isinstance(shape, list):
        return shape
    if shape == list(example):
        return choices.SAME
    places = {size: at - len(example) for at, size in enumerate(example) if size > 1}
    dims = (f"shape[{places[size]}]" if size in places else str(size) for size in shape)
    return Tie(f"[{', '.join(dims)}]")
