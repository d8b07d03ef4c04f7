"""Finding operators and strategies: installed ones by entry point, and those in users' files."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.python import describe_error, load_module, load_object, split_reference
from aicore_emu.files.sources import OWN_PACKAGES, import_current
from aicore_emu.operators.definition import Operator
from aicore_emu.operators.folders.references import FOLDERS, FolderReference, folder_reference
from aicore_emu.operators.names import letters

OperatorLike = Operator[Any] | str | os.PathLike[str]
Paths = Iterable[str | os.PathLike[str]] | str | os.PathLike[str]


_all_entry_points = cache(entry_points)
"""A look for one group would read every installed package's file all the same."""


@cache
def _entry_points(group: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in _all_entry_points().select(group=f"aicore_emu.{group}")}


def load_entry_point(point: EntryPoint) -> Any:
    """From the present text of its module, which may be installed to be edited."""
    try:
        if not _is_own(point):
            import_current(point.module)
        return point.load()
    except (Exception, SystemExit) as error:
        raise EmulatorError(f"cannot load {point.value}: {describe_error(error, None)}") from error


def _is_own(point: EntryPoint) -> bool:
    return point.module.partition(".")[0] in OWN_PACKAGES


def operator_names() -> list[str]:
    return sorted(_entry_points("operators"))


def installed_name(spelling: str) -> str | None:
    """The installed operator that `DynamicQuant` or `dynamic-quant` means, if there is one."""
    matches = [name for name in operator_names() if letters(name) == letters(spelling)]
    return spelling if spelling in matches else next(iter(matches), None)


_built_in: dict[str, Operator[Any]] = {}


def is_built_in(op: Operator[Any]) -> bool:
    """Whether it comes with the emulator, and so is known to be pure and never to change."""
    return op in _built_in.values()


def installed_modules(op: str, strategy: str | None) -> list[str]:
    """The modules behind those of the two names that are entry points."""
    points = _entry_points("operators").get(op), _entry_points("strategies").get(f"{op}.{strategy}")
    return [point.module for point in points if point]


def as_folder(op: OperatorLike) -> FolderReference | None:
    """An installed name goes before a folder of that name, which is then `./name`."""
    if isinstance(op, Operator):
        return FOLDERS.get(op)
    if not isinstance(op, (str, os.PathLike)):
        return None
    found = folder_reference(os.fspath(op))
    if found and installed_name(os.fspath(op)):
        return found if isinstance(op, os.PathLike) else None
    return found


def with_additions(
    op: OperatorLike,
    include: Paths,
    defines: Mapping[str, Any],
    sources: Paths,
    mutable: str | Iterable[str],
) -> str:
    folder = as_folder(op)
    if folder is None:
        raise EmulatorError(f"only a folder's build can be added to, and {op} is no folder")
    if not isinstance(defines, Mapping):
        raise EmulatorError(f"defines must map names to values, not {defines!r}")
    for flag, given in (("include", include), ("source", sources), ("mutable", mutable)):
        folder = folder.adding(flag, [given] if isinstance(given, str | os.PathLike) else given)
    values = {
        name: 1 if value is None else int(value) if isinstance(value, bool) else value
        for name, value in defines.items()
    }
    return str(folder.adding("define", [f"{name}={value}" for name, value in values.items()]))


def find_operator(
    op: OperatorLike,
    *,
    include: Paths = (),
    defines: Mapping[str, Any] | None = None,
    sources: Paths = (),
    mutable: str | Iterable[str] = (),
) -> Operator[Any]:
    """The operator for an installed name, `file.py`, `file.py:name`, or a folder of C++.

    The keywords are a folder's `--include`, `--define`, `--source` and `--mutable`.
    """
    if include or defines or sources or mutable:
        op = with_additions(op, include, defines or {}, sources, mutable)
    if isinstance(op, Operator):
        if op.refresh:
            op.refresh()
        return op
    if not isinstance(op, (str, os.PathLike)):
        raise EmulatorError(
            f"an operator is a name, a .py file, a folder or an Operator, not {op!r}"
        )
    text = os.fspath(op)
    if text in _built_in and isinstance(op, str):
        return _built_in[text]
    if folder := as_folder(op):
        from aicore_emu.operators.folders.operator import load_folder  # few requests need it

        return load_folder(folder).operator
    if reference := split_reference(text):
        path, attribute = reference
        if attribute:
            return _expect_operator(load_object(path, attribute), text)
        return _only_operator(vars(load_module(path)), text)
    name = installed_name(text)
    if name is None and os.sep in text:
        raise EmulatorError(f"unknown operator {text}; there is no such folder")
    if name is None:
        raise EmulatorError(f"unknown operator {text}; {suggest(text, operator_names())}")
    point = _entry_points("operators")[name]
    found = _expect_operator(load_entry_point(point), name)
    if _is_own(point):
        _built_in[text] = found
    return found


def _expect_operator(found: object, where: str) -> Operator[Any]:
    if not isinstance(found, Operator):
        raise EmulatorError(f"{where} is a {type(found).__name__}, not an Operator")
    return found


def _only_operator(namespace: dict[str, Any], file: str) -> Operator[Any]:
    found = {name: value for name, value in namespace.items() if isinstance(value, Operator)}
    if len(found) > 1:  # a file that derives from an installed operator holds that one too
        installed = [find_operator(name) for name in operator_names()]
        found = {name: op for name, op in found.items() if op not in installed} or found
    if not found:
        raise EmulatorError(f"{file} defines no Operator")
    if len(set(found.values())) > 1:
        raise EmulatorError(f"{file} defines {', '.join(found)}; pick one with {file}:NAME")
    return next(iter(found.values()))


def installed_strategies(operator: Operator[Any]) -> dict[str, EntryPoint]:
    prefix = f"{operator.name}."
    points = _entry_points("strategies").items()
    return {name.removeprefix(prefix): point for name, point in points if name.startswith(prefix)}


def strategy_names(operator: Operator[Any]) -> list[str]:
    return list(dict.fromkeys([*operator.strategies, *installed_strategies(operator)]))
