"""The assertion that a tiling is sound."""

from os import PathLike
from typing import Any

from aicore_emu.cases.request import request_case
from aicore_emu.chips import SocLike
from aicore_emu.errors import Crash, Severity, SourceError
from aicore_emu.files.suppressions import read_suppressions
from aicore_emu.operators.definition import Case, Strategy
from aicore_emu.operators.registry import OperatorLike
from aicore_emu.operators.stored import parse_params, store_chip, without_defaults
from aicore_emu.runtime.execute import has_error, needs_data
from aicore_emu.sweeps.evaluate import launch_dry, launch_with_data, wrong_outputs
from aicore_emu.sweeps.messages import case_text
from aicore_emu.tiling import Tiling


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
    """
    __tracebackhide__ = True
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


def _problems(case: Case[Any], values: bool) -> list[object]:
    result = launch_dry(case, clock=False)
    if needs_data(result.faults) or (values and not has_error(result.faults)):
        result = launch_with_data(case)
    errors = [fault for fault in result.faults if fault.severity is Severity.ERROR]
    return [*errors, *(wrong_outputs(result) if values else ())]
