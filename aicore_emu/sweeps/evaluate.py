"""Evaluating one case of a sweep, which gives one row of the sweep file."""

import json
import time
from bdb import BdbQuit
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from aicore_emu.cases.request import choose_soc, make_case
from aicore_emu.chips import Chip
from aicore_emu.errors import Crash, EmulatorError, Fault, SourceError
from aicore_emu.files.python import describe_error
from aicore_emu.files.suppressions import count_by_rule
from aicore_emu.host_memory import require_memory
from aicore_emu.operators.compare import Comparison, compare
from aicore_emu.operators.definition import Arrays, Case
from aicore_emu.operators.inputs import random_inputs
from aicore_emu.operators.params import make_params
from aicore_emu.operators.stored import read_chip, store_chip, store_tiling
from aicore_emu.runtime.budget import budgets
from aicore_emu.runtime.execute import (
    Result,
    dry_run,
    execute,
    has_error,
    needs_data,
    reference_outputs,
)
from aicore_emu.runtime.results import launch_options
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import BOUNDS, FORMAT_VERSION, Row, from_lines, request_of, to_line
from aicore_emu.timing.calibration import Calibration, find_calibration

Batch = list[bytes]
"""Requests, or the rows that answer them, as lines of JSON."""


class BatchResult(NamedTuple):
    rows: Batch
    seconds: float
    stamps: dict[str, str]
    """The versions of the user's files from which the rows were computed."""


def launch_dry(case: Case[Any], *, checks: str = "full", clock: bool = True) -> Result:
    return dry_run(case, launch_options(checks=checks, threads=1, dry=True, clock=clock))


def launch_with_data(case: Case[Any], data: str = "normal", *, clock: bool = False) -> Result:
    """A fully checked run on seeded data."""
    inputs_size = sum(spec.nbytes for spec in case.inputs.values())
    try:
        require_memory(inputs_size + 2 * case.allocated_bytes, "this case")
    except EmulatorError:  # whose message holds this host's figures
        raise EmulatorError("its tensors are too large to compare values on this host") from None
    inputs = random_inputs(case)
    if data == "extremes":
        _plant_extremes(case, inputs)
    saturate = getattr(case.params, "saturate", False)
    return execute(
        case, inputs, launch_options(checks="full", threads=1, saturate=saturate, clock=clock)
    )


def wrong_outputs(
    result: Result, request: Row | None = None, expected: Arrays | None = None
) -> list[Comparison]:
    """Against the reference or `expected`, under the request's tolerances if it has any."""
    if has_error(result.faults):
        return []
    case, expected = result.case, expected or reference_outputs(result.case, result.inputs)
    tolerances = case.tolerances_with(*((request or {}).get(key, {}) for key in BOUNDS))
    verdicts = (
        compare(name, case.outputs[name], result.outputs[name], want, tolerances[name])
        for name, want in expected.items()
    )
    return [verdict for verdict in verdicts if not verdict]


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

    def run_batch(self, batch: Batch) -> BatchResult:
        start = time.perf_counter()
        requests = from_lines(batch)
        if all(request["depth"] == "tiling" for request in requests):
            # Each step for all the cases in turn is 1.5 times as fast as each case in turn, since
            # the code of one step stays in the CPU's caches.
            rows: list[Row] = [{} for _ in requests]
            deque(zip_longest(*map(self._steps, requests, rows)), maxlen=0)
        else:
            rows = [self.evaluate(request) for request in requests]
        lines = [to_line(row) for row in rows]
        return BatchResult(lines, time.perf_counter() - start, self.references.loaded_stamps())

    def crashed(self, request: bytes) -> bytes:
        asked = json.loads(request)
        outcome = {"ok": False, "why": "the process that ran it died", "crashed": True}
        return to_line(_row(asked, read_chip(asked), outcome))

    def evaluate(self, request: Row) -> Row:
        """An error of this case is stored in its row. One that affects all cases is raised."""
        row: Row = {}
        deque(self._steps(request, row), maxlen=0)
        return row

    def _steps(self, request: Row, row: Row) -> Iterator[None]:
        """Fills `row`, and pauses after each step."""
        op = self.references.operator(request["op"])
        strategy = self.references.strategy(request["op"], request.get("strategy"))
        chip, rules = read_chip(request), self.references.suppressions(request.get("suppressions"))
        yield
        try:
            params = make_params(op, request["params"], {})
            yield
            if "soc" not in request:
                cores, ub_size = request.get("cores"), request.get("ub_size")
                chip = choose_soc(op, params, None, cores=cores, ub_size=ub_size)
            yield
            case = make_case(op, chip, params, strategy)
            yield
            case = case.with_suppressions(rules)
            if "set" in request:
                case = case.with_tiling(case.tiling.replace(**request["set"]))
            outcome = self.outcome(case, request)
            yield
        except (Crash, SourceError) as error:
            outcome = {"ok": False, "why": str(error), "crashed": True}
        except EmulatorError as error:
            outcome = {"ok": False, "why": str(error)}
        except (ImportError, OSError) as error:  # of this host, so no baseline should hold it
            raise EmulatorError(describe_error(error, None)) from error
        except BdbQuit:
            raise
        except (Exception, SystemExit) as error:
            outcome = {"ok": False, "why": describe_error(error, None), "crashed": True}
        row |= _row(request, chip, outcome)

    def outcome(self, case: Case[Any], request: Row) -> Row:
        found: Row = {}
        faults = case.tiling_faults
        if request["depth"] != "tiling":
            faults, found = self._launch(case, request)
        if faults:
            found["faults"] = _store_faults(faults)
        return {"ok": True, **store_tiling(case.tiling), **found}

    def _launch(self, case: Case[Any], request: Row) -> tuple[tuple[Fault, ...], Row]:
        with_values, data = request["depth"] == "values", request.get("data", "normal")
        result = launch_dry(case)
        if real := with_values and needs_data(result.faults):  # then only a real run can tell
            result = launch_with_data(case, data, clock=True)
        faults, recording = result.faults, result.launch.recording
        distinct = {id(own): own for own in result.launch.allocations}.values()
        used = [each["used"] for each in budgets(case.soc, [*distinct]) if each["memory"] == "UB"]
        found: Row = {"ub_used": max(used, default=0)}
        if real:
            found["needs_data"] = True
        if result.silenced:
            found["silenced"] = count_by_rule(result.silenced)
        if has_error(faults):
            return faults, found
        if recording and recording.complete:
            from aicore_emu.timing.predict import predict_us  # which loads the machine

            us = predict_us(recording, request.get("l2", "cold"), self.calibration)
            found |= {"us": round(us, 3), "calibration": str(self.calibration)}
        if with_values and not real:
            result = launch_with_data(case, data)
            faults += result.faults
            if result.silenced:
                found["silenced"] = found.get("silenced", {}) | count_by_rule(result.silenced)
        if with_values and (wrong := wrong_outputs(result, request)):
            found["mismatches"] = {verdict.name: verdict.wrong.size for verdict in wrong}
        return faults, found


def _row(request: Row, chip: Chip, outcome: Row) -> Row:
    return {"format": FORMAT_VERSION, **request_of({**request, **store_chip(chip)}), **outcome}
