"""Checking a tiling against the keys and the structs that are declared for it."""

import inspect
from collections.abc import Sequence
from typing import Any, TypeGuard

from aicore_emu.chips import Chip
from aicore_emu.errors import Crash, EmulatorError, Fault, FaultKind, Severity
from aicore_emu.operators.hooks import HookOwner, call_hook
from aicore_emu.tiling import Tiling, TilingData

Struct = type[TilingData]


def check_key(tiling: Tiling, key: int) -> list[Fault]:
    """A tiling that lists its templates has no others."""
    if not tiling.templates or key in tiling.templates:
        return []
    known = ", ".join(map(str, sorted(tiling.templates)))
    return _mismatch(
        f"the tiling key {key} selects no template, so the kernel has no code for it",
        f"give one of the keys {known}, or add {key} to the kernel and to `templates`",
    )


def check_operators_struct(op: HookOwner, soc: Chip, tiling: Tiling) -> list[Fault]:
    """Check the tiling against the operator's `tiling_struct` hook, which must be set."""
    key, found, why = tiling.tiling_key, None, ""
    try:
        found = call_hook(op, "tiling_struct", soc, key)
    except Crash:
        raise
    except EmulatorError as error:  # it refuses the key, which the strategy should not have given
        why = f"the tiling key {key} has no struct: {error}"
    if found is type(tiling.data) and _is_struct(found):
        return []
    if not found:
        why = why or f"{op.name} has no tiling key {key} on {soc.name}"
        repair = f"give another key, or let `tiling_struct` name the struct of key {key}"
        return _mismatch(why, repair)
    structs = found if isinstance(found, Sequence) else [found]
    if not all(map(_is_struct, structs)):
        raise Crash(f"tiling_struct of {op.name} must return TilingData classes, not {found!r}")
    return _check_struct(f"key {key}", structs, type(tiling.data))


def check_kernels_struct(kernel: Any, parameter: str, data: TilingData) -> list[Fault]:
    """Against the annotation of the kernel's parameter, where that is one struct."""
    function = getattr(kernel, "function", None)
    if not inspect.isfunction(function):
        return []
    declared = function.__annotations__.get(parameter)
    if isinstance(declared, str):
        declared = function.__globals__.get(declared)
    if not _is_struct(declared) or isinstance(data, declared):
        return []
    return _check_struct(f"the kernel {kernel.name}", [declared], type(data))


def _is_struct(value: object) -> TypeGuard[Struct]:
    return isinstance(value, type) and issubclass(value, TilingData) and value is not TilingData


def _check_struct(expected_by: str, declared: Sequence[Struct], given: Struct) -> list[Fault]:
    if given in declared or any(same_fields(each, given) for each in declared):
        return []
    wanted = " or ".join(map(_describe, declared))
    differing = sorted(set(_field_positions(declared[0])[1]) ^ set(_field_positions(given)[1]))
    return _mismatch(
        f"{expected_by} takes {wanted}, but the tiling is {_describe(given)}"
        + (f"; they differ from {differing[0][1]} on" if differing else ""),
        "fill the struct that is declared, or change the declaration",
    )


def same_fields(one: Struct, other: Struct) -> bool:
    return _field_positions(one) == _field_positions(other)


def _field_positions(struct: Struct) -> tuple[int, list[tuple[int, str, int, str]]]:
    """What a kernel depends on. The name of the struct is no part of that."""
    leaves = struct.layout.leaves()
    return struct.layout.size, [(f.offset, f.name, f.size, f.type.name) for f in leaves]


def _describe(struct: Struct) -> str:
    return f"{struct.layout.name} ({struct.layout.size} B)"


def _mismatch(message: str, repair: str) -> list[Fault]:
    kind = FaultKind.TILING_MISMATCH
    return [Fault(kind=kind, severity=Severity.ERROR, message=message, repair=repair, fatal=True)]
