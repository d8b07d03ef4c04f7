"""The assertion that a tiling is sound."""

import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any

from aicore_emu.api import explore
from aicore_emu.cases.request import request_case
from aicore_emu.chips import SocLike
from aicore_emu.errors import Crash, EmulatorError, Severity, SourceError, unless_refused
from aicore_emu.files.suppressions import read_suppressions
from aicore_emu.operators.definition import Case, Operator, Strategy
from aicore_emu.operators.folders.operator import folder_behind
from aicore_emu.operators.params import missing_params, parameters, spell_out
from aicore_emu.operators.registry import OperatorLike, find_operator
from aicore_emu.operators.stored import parse_params, store_chip, without_defaults
from aicore_emu.runtime.execute import has_error, needs_data
from aicore_emu.sweeps.evaluate import launch_dry, launch_with_data, wrong_outputs
from aicore_emu.sweeps.messages import case_text
from aicore_emu.tiling import Tiling

_SEARCH = ("where", "cases", "seconds", "seed")
_CASES = 1000


def assert_sound(
    op: OperatorLike,
    /,
    *,
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
    values: bool = False,
    suppressions: str | PathLike[str] | None = None,
    **params: Any,
) -> Tiling:
    """Every output element is written, and by one core; the buffers fit; nothing else faults.

    That takes a dry run, or one on seeded data if the kernel needs it. `values` adds the reference.
    A case that is refused raises `EmulatorError`. A crash is no refusal, and fails the assertion.
    With no shape, it asserts this of all the cases that a search tries, and returns the tiling of
    the smallest. The search takes `where`, `cases` and `seed` as `explore` does.
    """
    __tracebackhide__ = True
    if tiling is None and _leaves_the_size_open(find_operator(op), params):
        rules = {"soc": soc, "strategy": strategy, "suppressions": suppressions}
        return _assert_all_sound(op, values, rules, params)
    try:
        case = request_case(op, params, soc, strategy, tiling)
        problems = _problems(case.with_suppressions(read_suppressions(suppressions)), values)
    except (Crash, SourceError) as crash:
        raise AssertionError(str(crash)) from crash
    if problems:
        operator = case.operator
        shown = without_defaults(operator, parse_params(operator, params))
        heading = (
            f"the tiling of {operator.name} {case_text({**store_chip(case.soc), 'params': shown})} "
            f"is not sound\n{case.tiling.template}, block dim {case.tiling.block_dim}, "
            f"{case.tiling.data!r}"
        )
        raise AssertionError("\n".join([heading, *map(str, problems)]))
    return case.tiling


def _leaves_the_size_open(op: Operator[Any], params: Mapping[str, Any]) -> bool:
    known = parameters(op)
    if any(name in params and name not in known for name in _SEARCH):
        return True
    given = spell_out(op, params)
    if any(known[name].kind in ("shape", "shapes") for name in given if name in known):
        return False
    return bool(folder_behind(op) or missing_params(op, given))


def _assert_all_sound(
    op: OperatorLike, values: bool, rules: Mapping[str, Any], params: Mapping[str, Any]
) -> Tiling:
    __tracebackhide__ = True
    found = explore(op, values=values, **rules, **{"cases": _CASES, **params})
    if found.findings:
        raise AssertionError("\n\n".join([f"{found.op} is not sound", *map(str, found.findings)]))
    for doubt in found.doubts:
        warnings.warn(
            f"a failure is in doubt: {doubt.doubt}\n{doubt}", RuntimeWarning, stacklevel=3
        )
    for request in found.cover:
        with unless_refused():
            return request_case(op, request["params"], rules["soc"], rules["strategy"]).tiling
    raise EmulatorError(f"{found.op} refuses every case")


def _problems(case: Case[Any], values: bool) -> list[object]:
    result = launch_dry(case, clock=False)
    if needs_data(result.faults) or (values and not has_error(result.faults)):
        result = launch_with_data(case)
    errors = [fault for fault in result.faults if fault.severity is Severity.ERROR]
    return [*errors, *(wrong_outputs(result) if values else ())]
