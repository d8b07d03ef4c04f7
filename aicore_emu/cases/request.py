"""Resolving the names and values that a user gives into a `Case`."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from aicore_emu import chips
from aicore_emu.chips import Chip, SocLike
from aicore_emu.errors import EmulatorError, suggest
from aicore_emu.files.lines import JSON_SUFFIXES
from aicore_emu.files.paths import user_path
from aicore_emu.files.python import load_object, split_reference
from aicore_emu.operators.definition import (
    Case,
    NamedStrategy,
    Operator,
    P,
    Strategy,
)
from aicore_emu.operators.folders.references import folder_reference
from aicore_emu.operators.hooks import call_hook, returned_by
from aicore_emu.operators.params import make_params
from aicore_emu.operators.registry import (
    OperatorLike,
    find_operator,
    installed_strategies,
    load_entry_point,
    strategy_names,
)
from aicore_emu.tensors import TensorSpec
from aicore_emu.tiling import Tiling


def choose_soc(op: Operator[P], params: P, soc: SocLike | None, **overrides: int | None) -> Chip:
    """The chip asked for, or else the default, or else one that can serve these parameters."""
    if soc is None and op.default_soc and (name := call_hook(op, "default_soc", params)):
        with returned_by(op, "default_soc"):
            picked = chips.soc(name)
        note = f"picked {picked.name}, since {chips.DEFAULT_SOC} lacks these options"
        soc = dataclasses.replace(picked, note=note)
    return chips.soc(soc, **overrides)


def make_case(
    op: Operator[P],
    soc: Chip,
    params: P,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
) -> Case[P]:
    """A case with the given tiling, or else with the one that the strategy computes."""
    if tiling is not None:
        if not isinstance(tiling, Tiling):
            raise EmulatorError(f"tiling must be a Tiling, not {type(tiling).__name__}")
        return Case(operator=op, soc=soc, params=params, tiling=tiling)
    if strategy is None and op.default_strategy:
        strategy = call_hook(op, "default_strategy", soc, params)
        if strategy is not None and not (isinstance(strategy, str) and strategy in op.strategies):
            with returned_by(op, "default_strategy"):
                find_strategy(op, strategy)
    named = next(iter(op.strategies.items())) if strategy is None else find_strategy(op, strategy)
    return Case.from_strategy(op, soc, params, named)


def find_strategy(operator: Operator[Any], strategy: str | Strategy) -> NamedStrategy:
    """One of the operator's, an entry point, `file.py:function`, a folder, or recorded tilings."""
    if callable(strategy):
        return getattr(strategy, "__name__", None) or repr(strategy), strategy
    if not isinstance(strategy, (str, os.PathLike)):
        raise EmulatorError(f"a strategy is a name, a file or a function, not {strategy!r}")
    name = str(strategy)
    if name in operator.strategies:
        return name, operator.strategies[name]
    if name not in installed_strategies(operator) and (folder := folder_reference(name)):
        from aicore_emu.operators.folders.strategies import folder_strategy

        return name, folder_strategy(operator, folder)
    if name.lower().endswith(JSON_SUFFIXES):
        from aicore_emu.cases.recorded import load_recording

        return name, load_recording(operator, user_path(name))
    if reference := split_reference(name):
        path, attribute = reference
        if attribute is None:
            raise EmulatorError(f"name the strategy's function: {name}:FUNCTION")
        found = load_object(path, attribute)
    elif point := installed_strategies(operator).get(name):
        found = load_entry_point(point)
    else:
        known = strategy_names(operator)
        raise EmulatorError(f"{operator.name} has no strategy {name}; {suggest(name, known)}")
    if not callable(found):
        raise EmulatorError(f"{name} is a {type(found).__name__}, not a function")
    return name, found


def request_case(
    op: OperatorLike,
    given: Mapping[str, Any],
    soc: SocLike | None,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
    inputs: Mapping[str, TensorSpec] | None = None,
) -> Case[Any]:
    """`make_case`, from names and values as a user gives them."""
    operator = find_operator(op)
    params = make_params(operator, given, inputs or {})
    return make_case(operator, choose_soc(operator, params, soc), params, strategy, tiling)
