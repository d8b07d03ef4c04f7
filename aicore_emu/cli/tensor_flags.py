"""The flags that name tensor files: `--input`, `--expect` and `--save`."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aicore_emu.cli.options import add_once, split_name
from aicore_emu.cli.request import Request
from aicore_emu.cli.tolerance_flags import parse_bounds
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.paths import user_path
from aicore_emu.files.tensors import TensorSource, check_format
from aicore_emu.operators.definition import Case, Operator
from aicore_emu.operators.inputs import describe_inputs
from aicore_emu.operators.lists import member_name
from aicore_emu.operators.params import named_parameters, parameters, read_params
from aicore_emu.operators.tolerance import ANY_OUTPUT, Tolerance

_LONGEST_LIST = 64


def _check_name(name: str, known: Collection[str], flag: str) -> None:
    if name not in known:
        raise EmulatorError(f"{flag}: there is no tensor {name} here; {suggest(name, known)}")


def input_names(op: Operator[Any]) -> list[str]:
    """With all the members that its lists may have."""
    return [
        each
        for name in op.inputs
        for each in (
            [member_name(name, i) for i in range(_LONGEST_LIST)] if name in op.lists else [name]
        )
    ]


def parse_sources(
    texts: Sequence[str] | None, known: Sequence[str], flag: str
) -> dict[str, TensorSource]:
    """From `[NAME=]FILE[:TENSOR]`. With no name: an archive's known tensors, or else the first."""
    sources: dict[str, TensorSource] = {}
    for text in texts or ():
        name, rest = split_name(text)
        source = TensorSource.parse(rest)
        names = [name] if name else []
        if not names and source.is_archive:
            held = [source.tensor] if source.tensor else source.names()
            names = [each for each in known if each in held]
        for each in names or known[:1] or [rest]:
            _check_name(each, known, flag)
            add_once(sources, each, source, flag)
    return sources


def unused_tensors(
    texts: Sequence[str] | None, used: Mapping[str, TensorSource]
) -> list[tuple[str, Path]]:
    """The tensors, in archives that were given whole, that are taken for none of `used`."""
    whole = [TensorSource.parse(text) for text in texts or () if split_name(text)[0] is None]
    found = []
    for archive in (each for each in whole if each.is_archive and not each.tensor):
        held = archive.names()
        taken = {each.tensor or name for name, each in used.items() if each.path == archive.path}
        if len(held) > 1:  # an only tensor is taken, whatever its name
            found += [(name, archive.path) for name in held if name not in taken]
    return list(dict.fromkeys(found))


def load_inputs(
    request: Request, sources: Mapping[str, TensorSource]
) -> tuple[Case[Any], dict[str, np.ndarray]]:
    """Files that describe themselves help to settle the case, which then describes the raw ones."""
    op = request.operator
    arrays = {name: source.read(name) for name, source in sources.items() if not source.is_raw}
    specs = describe_inputs(op, arrays)
    raw = {name: source for name, source in sources.items() if source.is_raw}
    # No default here: float16 and bfloat16 have the same size, so a wrong guess would pass.
    unsaid = {"shape", "dtype"} & parameters(op).keys()
    unsaid -= {
        *request.given,
        *read_params(op, specs),
        *(request.dump.implied if request.dump else ()),
    }
    named = named_parameters(op)
    unsaid -= {
        aspect for aspect in named if all(named[aspect].get(name) in request.given for name in raw)
    }
    if raw and unsaid:
        flags = " and ".join(f"--{name}" for name in sorted(unsaid, reverse=True))
        raise EmulatorError(f"{next(iter(raw.values()))} is raw bytes, so give {flags}")

    case = request.case(specs)
    for name, source in raw.items():
        if name not in case.inputs:
            raise EmulatorError(
                f"{source} is raw bytes, so also give the flags that call for {name} "
                f"(`ops {op.name}` lists them)"
            )
        arrays[name] = source.read(name, case.inputs[name])
    return case, arrays


def parse_destinations(texts: Sequence[str] | None, case: Case[Any]) -> dict[Path, list[str]]:
    """From `[NAME=]FILE`: the tensors that go to each file. With no name, all the outputs."""
    destinations: dict[Path, list[str]] = {}
    spelling: dict[str, Path] = {}
    for text in texts or ():
        name, file = split_name(text)
        if name:
            _check_name(name, [*case.outputs, *case.inputs], "--save")
        path = user_path(file)
        names = destinations.setdefault(spelling.setdefault(os.path.realpath(path), path), [])
        names += [each for each in ([name] if name else case.outputs) if each not in names]
    for path, names in destinations.items():
        check_format(path, names)
    return destinations


def parse_tolerances(
    case: Case[Any], atol: Sequence[str] | None, rtol: Sequence[str] | None
) -> dict[str, Tolerance]:
    """From `[NAME=]NUMBER`: each output's tolerance. A named value wins over a general one."""
    absolute, relative = parse_bounds(atol, "--atol"), parse_bounds(rtol, "--rtol")
    for flag, bounds in ("--atol", absolute), ("--rtol", relative):
        for name in bounds.keys() - {ANY_OUTPUT, *case.operator.lists}:
            _check_name(name, case.outputs, flag)
    return case.tolerances_with(absolute, relative)
