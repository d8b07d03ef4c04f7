"""Whether a predicted time has been checked against measurements of similar cases."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from aicore_emu.chips.parts import PARTS
from aicore_emu.operators.definition import Case
from aicore_emu.operators.params import plain_params
from aicore_emu.timing.calibration import Calibration, CalibrationLike, find_calibration
from aicore_emu.timing.predict import (
    check_l2,
    predict,
)
from aicore_emu.timing.profile import Profile
from aicore_emu.timing.recorder import Recording


def predict_case(
    case: Case[Any], recording: Recording, l2: str, calibration: CalibrationLike
) -> Profile:
    """The profile of a case's recording, labelled with the measurements that back it."""
    l2, calibration = check_l2(l2), find_calibration(calibration)
    profile = predict(recording, l2, calibration)
    checked, basis = _basis(case, l2, calibration)
    return replace(profile, checked=checked, basis=basis)


def measured_options(case: Case[Any]) -> dict[str, Any]:
    """What, beside its sizes, must have been measured for a case to count as checked."""
    params = plain_params(case.operator, case.params)
    options = {name: value for name, value in params.items() if name != "shape"}
    return options | {"strategy": case.strategy}


@lru_cache(maxsize=32)
def _basis(case: Case[Any], l2: str, calibration: Calibration) -> tuple[bool, str]:
    op, soc = case.operator, case.soc
    found = [a for a in calibration.accuracy if (a.op, a.family) == (op.name, soc.family)]
    if not found:
        return False, f"no measurement of {op.name} on the {soc.family} family"
    entry = max(found, key=lambda entry: (entry.l2 == l2, entry.soc == soc.name))
    if entry.l2 != l2:
        return False, f"no measurement with a {l2} L2"
    for name, value in measured_options(case).items():
        if value not in entry.options.get(name, [value]):
            what = "under this tiling" if name == "strategy" else f"with {name}={value}"
            return False, f"no measurement {what}"
    strategy = op.strategies.get(case.strategy or "")
    if strategy and strategy(soc, case.params) != case.tiling:
        return False, "no measurement under this tiling"
    if soc != PARTS.get(soc.name):
        return False, "no measurement of a chip with these figures"
    if entry.held_out_median is None:
        error = f"median error {entry.median:.0%} on the fitted rows"
    else:
        error = f"cross-validated median error {entry.held_out_median:.0%}"
    if entry.soc != soc.name:
        return False, f"measured only on {entry.soc} ({error})"
    return True, f"{error}, over {entry.rows} measurements"
