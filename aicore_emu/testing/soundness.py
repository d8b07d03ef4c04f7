"""The assertion that a tiling is sound."""

from typing import Any

from aicore_emu.chips import SocLike
from aicore_emu.errors import Severity
from aicore_emu.operators.case import request_case
from aicore_emu.operators.registry import OperatorLike, Strategy
from aicore_emu.operators.stored import parse_params, store_chip, without_defaults
from aicore_emu.sweeps.evaluate import check_values, launch_dry
from aicore_emu.sweeps.wording import case_text
from aicore_emu.tiling import Tiling


def assert_sound(
    op: OperatorLike,
    /,
    *,
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    tiling: Tiling | None = None,
    values: bool = False,
    **params: Any,
) -> Tiling:
    """Every output element is written, and by one core; the buffers fit; nothing else faults.

    That takes a dry run. `values` adds a run on seeded data, against the reference.
    A case that is refused raises `EmulatorError`.
    """
    __tracebackhide__ = True
    case = request_case(op, params, soc, strategy, tiling)
    faults = launch_dry(case, clock=False).faults
    problems: list[Any] = [fault for fault in faults if fault.severity is Severity.ERROR]
    if values and not problems:
        faults, wrong = check_values(case, "normal")
        problems = [*(fault for fault in faults if fault.severity is Severity.ERROR), *wrong]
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
