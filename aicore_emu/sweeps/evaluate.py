"""From a request to its row."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError, Fault
from aicore_emu.files.python import describe_error
from aicore_emu.host_memory import require_memory
from aicore_emu.operators.case import Case, choose_soc, make_case
from aicore_emu.operators.compare import Comparison
from aicore_emu.operators.execute import Result, dry_run, execute, has_error, launch_options
from aicore_emu.operators.inputs import random_inputs
from aicore_emu.operators.params import make_params
from aicore_emu.operators.stored import CHIP_KEYS, read_chip, store_chip, store_tiling
from aicore_emu.reports.budget import budgets
from aicore_emu.sweeps.pools import Batch, Done
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import FORMAT_VERSION, Row, request_of, to_line
from aicore_emu.timing.calibration import Calibration, find_calibration


def launch_dry(case: Case[Any], *, checks: str = "full", clock: bool = True) -> Result:
    return dry_run(case, launch_options(checks, 1, False, False, dry=True, clock=clock))


def check_values(case: Case[Any], data: str) -> tuple[tuple[Fault, ...], list[Comparison]]:
    """The faults of a fully checked run on seeded data, and the outputs that are wrong."""
    inputs_size = sum(spec.nbytes for spec in case.inputs.values())
    try:
        require_memory(inputs_size + 2 * case.allocated_bytes, "this case")
    except EmulatorError:  # whose message holds this host's figures
        raise EmulatorError("its tensors are too large to compare values on this host") from None
    inputs = random_inputs(case)
    if data == "extremes":
        _plant_extremes(case, inputs)
    saturate = getattr(case.params, "saturate", False)
    result = execute(case, inputs, launch_options("full", 1, False, saturate))
    if has_error(result.faults):
        return result.faults, []
    return result.faults, [verdict for verdict in result.compare().values() if not verdict]


def _plant_extremes(case: Case[Any], inputs: Mapping[str, np.ndarray]) -> None:
    """Rows of the first input become zero, constant and largest, or get a NaN or an infinity."""
    from ml_dtypes import finfo

    for name, spec in list(case.inputs.items())[:1]:
        if not (spec.size and spec.shape):
            continue
        rows = inputs[name].reshape(-1, spec.storage_shape[-1])
        is_float = rows.dtype.kind not in "iu"
        limits = finfo(rows.dtype) if is_float else np.iinfo(rows.dtype)
        for row, value in zip(rows, (0, 1, limits.max, limits.min), strict=False):
            row[:] = value
        for row, special in zip(rows[4:], (np.nan, np.inf, -np.inf) * is_float, strict=False):
            row[len(row) // 2] = special


def _store_faults(faults: Iterable[Fault]) -> list[dict[str, str]]:
    """The first of each kind, without its lines, which move whenever a kernel is edited."""
    first: dict[tuple[str, str], str] = {}
    for fault in faults:
        first.setdefault((fault.severity.value, fault.kind.value), fault.message)
    return [
        {"kind": kind, "severity": severity, "message": message}
        for (severity, kind), message in sorted(first.items())
    ]


@dataclass
class Evaluator:
    references: References
    calibration: Calibration = field(default_factory=find_calibration)

    def run_batch(self, batch: Batch) -> Done:
        start = time.perf_counter()
        rows = [to_line(self.evaluate(json.loads(request))) for request in batch]
        return rows, time.perf_counter() - start

    def crashed(self, request: bytes) -> bytes:
        asked = json.loads(request)
        outcome = {"ok": False, "why": "the process that ran it died", "crashed": True}
        return to_line(_row(asked, read_chip(asked), outcome))

    def evaluate(self, request: Row) -> Row:
        """Whatever stops one case makes a row. What would stop them all raises."""
        op = self.references.operator(request["op"])
        strategy = self.references.strategy(request["op"], request.get("strategy"))
        chip = read_chip(request)
        try:
            params = make_params(op, request["params"], {})
            if "soc" not in request:
                changed = {key: request.get(key) for key in CHIP_KEYS[1:3]}
                chip = choose_soc(op, params, None, **changed)
            case = make_case(op, chip, params, strategy)
            if "set" in request:
                case = case.with_tiling(case.tiling.replace(**request["set"]))
            outcome = self.outcome(case, request)
        except EmulatorError as error:
            outcome = {"ok": False, "why": str(error)}
        except (ImportError, OSError) as error:  # of this host, so no baseline should hold it
            raise EmulatorError(describe_error(error, None)) from error
        except (Exception, SystemExit) as error:
            outcome = {"ok": False, "why": f"{type(error).__name__}: {error}", "crashed": True}
        return _row(request, chip, outcome)

    def outcome(self, case: Case[Any], request: Row) -> Row:
        launched = {} if request["depth"] == "tiling" else self._launch(case, request)
        return {"ok": True, **store_tiling(case.tiling), **launched}

    def _launch(self, case: Case[Any], request: Row) -> Row:
        result = launch_dry(case)
        faults, found = result.faults, {}
        distinct = {id(own): own for own in result.launch.allocations}.values()
        used = [each["used"] for each in budgets(case.soc, [*distinct]) if each["memory"] == "UB"]
        found["ub_used"] = max(used, default=0)
        if not has_error(faults):
            profile = result.predict(l2=request.get("l2", "cold"), calibration=self.calibration)
            found |= {"us": round(profile.us, 3), "calibration": profile.calibration}
            if request["depth"] == "values":
                more, wrong = check_values(case, request.get("data", "normal"))
                faults += more
                if wrong:
                    found["mismatches"] = {verdict.name: verdict.wrong.size for verdict in wrong}
        return found | {"faults": _store_faults(faults)} if faults else found


def _row(request: Row, chip: Chip, outcome: Row) -> Row:
    return {"format": FORMAT_VERSION, **request_of({**request, **store_chip(chip)}), **outcome}
