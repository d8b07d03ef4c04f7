"""The values that are tried for each of an operator's parameters, from its declaration alone."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.cpp.host_side import Presence, TensorDefinition
from aicore_emu.dtypes import DType
from aicore_emu.operators.folders.columns import columns_of
from aicore_emu.operators.folders.operator import FolderOperator
from aicore_emu.operators.folders.params import DTYPE_NAMES, field_names
from aicore_emu.operators.params import Parameter, plain
from aicore_emu.sweeps.explore.points import Several, Tie

SAME = Tie("shape")
BROADCASTS = (SAME, *map(Tie, ("shape[-1:]", "[1]", "shape[:-1] + [1]")))
_OTHER_SHAPES = """
    shape[:-1]; shape[:1]; shape[1:2]; shape[:2]; shape[-2:]; shape[1:]; shape[-2:-1];
    [1, shape[-1]]; [prod(shape[:-1])]; [prod(shape)]; shape[:1] + shape[-1:];
    shape[:-2] + [1] + shape[-1:]; shape[:1] + [1] + shape[2:]; [1] + shape[1:];
    [shape[-1], free]; [free, shape[-1]]; shape[:-1] + [free]; [free]; shape[:1] + [free];
    [free] + shape[1:]; shape + [free]; shape[:-2] + [shape[-1], free]; shape[::-1];
    shape[:-1] + [2 * shape[-1]]; shape[:-1] + [(shape[-1] + 1) // 2]; [len(members)]; [2]; [];
    [2 * shape[-1]]; [(shape[-1] + 1) // 2]
"""
SHAPES = (*BROADCASTS, *(Tie(text.strip()) for text in _OTHER_SHAPES.split(";")))
"""How one tensor's shape may follow from the first input's, the likeliest first."""
LISTS = tuple(map(Tie, ("members", "[shape]", "[shape[-1:]]", "[[1]]")))
_DIMS = tuple(map(Tie, ("shape[-1]", "shape[0]", "shape[1]", "len(shape) - 1")))
_NUMBER_LISTS = (
    *([0], [1], [-1], [2], [0, 1], [1, 1], [2, 2], [0, 0], [1, 1, 1], [0, 0, 0, 0], [1, 1, 1, 1]),
    *(SAME, Tie("shape[-1:]"), Tie("shape[:1]"), Tie("shape[-2:]"), Tie("shape[2:]")),
)
USUAL_DTYPES = ("float16", "float32", "bfloat16", "int32", "int8")
_BY_KIND: dict[str, Sequence[Any]] = {
    "flag": (False, True),
    "dtype": [*dict.fromkeys((*USUAL_DTYPES, *(dtype.name for dtype in DType)))],
    "integer": (1, 2, 0, -1, 3, 4, 8, 32),
    "number": (1, 0.5, 2, 0),
    "list": _NUMBER_LISTS,
}
_COMPARED_WORD = re.compile(r'(?:cmp\(.*?|compare\(|[=!]=\s*|\{\s*)"(\w{1,24})"')
_MOST_WORDS = 12


def choices_for(parameter: Parameter, words: Sequence[str] = ()) -> list[Any]:
    """None leaves the parameter out, and comes first where that is allowed."""
    kind, default = parameter.kind, plain(parameter.default)
    values = {**_BY_KIND, "text": words}.get(kind, ())
    if "|" in kind or kind not in (*_BY_KIND, "text", "shape", "shapes"):
        values = kind.split("|")
    elif kind == "shape" and default is None:
        values = SHAPES
    elif kind == "integer" and default is None:
        values = (*values, *_DIMS)
    elif kind == "integer" and default > max(values):
        values = (*values, default // 2, 2 * default)
    return [None] * (not parameter.required) + [each for each in values if each != default]


def compared_words(folder: FolderOperator) -> list[str]:
    """The strings with which the host side compares something, as it must a text attribute."""
    files = sorted((folder.project.layout.folder.path / "op_host").rglob("*.[ch]*"))
    texts = (file.read_text("utf-8", "replace") for file in files if file.is_file())
    found = (word for text in texts for word in _COMPARED_WORD.findall(text))
    return list(dict.fromkeys(found))[:_MOST_WORDS]


def tensor_choices(folder: FolderOperator, chip: Chip) -> Iterator[tuple[str, list[Any]]]:
    """For the shapes of a folder's tensors but the first, and the values that its host reads."""
    host, fields = folder.project.host(chip), field_names(folder.operator.params)
    lead = lead_of(host.inputs)
    for tensor in {each.name: each for each in (*host.outputs, *host.inputs)}.values():
        is_input, name = tensor in host.inputs, tensor.name
        absent = [None] * (tensor.presence is Presence.OPTIONAL or not is_input)
        if tensor.presence is Presence.DYNAMIC:
            yield fields["shape"][name], [*absent, *(LISTS[:1] if tensor is lead else LISTS)]
        elif tensor.value_dependent and is_input:
            yield fields["values"][name], [*absent, *_NUMBER_LISTS]
        elif tensor is not lead:
            yield fields["shape"][name], [*absent, *SHAPES]


def lead_of(inputs: Sequence[TensorDefinition]) -> TensorDefinition | None:
    """The input whose shape the others follow."""
    able = (t for t in inputs if t.presence is not Presence.OPTIONAL and not t.value_dependent)
    return next(able, None)


def dtype_choices(folder: FolderOperator, chip: Chip) -> list[Several]:
    """Each column of the OpDef, in as few parameters as tell it from the others."""
    host, fields = folder.project.host(chip), field_names(folder.operator.params)["dtype"]
    tensors = [*host.inputs, *host.outputs]
    lead = (lead_of(host.inputs) or tensors[0]).name
    columns = [
        {name: DTYPE_NAMES[dtype] for name, dtype in column.dtypes.items() if dtype in DTYPE_NAMES}
        for column in columns_of(tensors)
    ]
    required = {each.name for each in host.inputs if each.presence is not Presence.OPTIONAL}
    found = []
    for column in (each for each in columns if lead in each):
        rivals = [other for other in columns if other.get(lead) == column[lead]]
        telling = [n for n in column if any(other.get(n) != column[n] for other in rivals)]
        own = [
            (fields[n], column[n])
            for n in telling
            if n not in required or column[n] != column[lead]
        ]
        found.append(Several((("dtype", column[lead]), *own)))
    return sorted(dict.fromkeys(found), key=lambda each: len({t for _, t in each.params}))
