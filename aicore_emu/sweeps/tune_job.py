"""Tuning many cases, with the workers of a sweep, and saving the winners."""

import json
import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from aicore_emu.cases.dump import DUMP_SUFFIXES, write_dump
from aicore_emu.cases.recorded import record_of
from aicore_emu.defaults import DEFAULT_BUDGET
from aicore_emu.errors import Crash, EmulatorError
from aicore_emu.files.atomic import atomic_write
from aicore_emu.files.lines import JSON_SUFFIXES
from aicore_emu.files.strict_json import strict
from aicore_emu.operators.definition import Case
from aicore_emu.operators.stored import store_tiling
from aicore_emu.sweeps.evaluate import Evaluator
from aicore_emu.sweeps.messages import case_text
from aicore_emu.sweeps.rows import DATA, Row, to_line
from aicore_emu.sweeps.runner import Workers, spooled
from aicore_emu.sweeps.tune import Tuning
from aicore_emu.sweeps.variations import Variations
from aicore_emu.tiling import Tiling
from aicore_emu.tiling.tiling import BESIDE_STRUCT


@dataclass
class Tuner(Evaluator):
    budget: int = DEFAULT_BUDGET
    seed: int = 0
    data: Sequence[str] = DATA
    variations: Variations = field(default_factory=Variations)

    def outcome(self, case: Case[Any], request: Row) -> Row:
        strategy = self.references.strategy(request["op"], request.get("strategy"))
        tuning = Tuning(
            start=case,
            calibration=self.calibration,
            l2=request.get("l2", "cold"),
            budget=self.budget,
            seed=self.seed,
            space=self.variations.space(case, strategy) if self.variations else None,
            data=self.data,
            request=request,
        )

        def timed(found: Case[Any]) -> Row:
            us = tuning.time(found.tiling)
            return store_tiling(found.tiling) | {"us": round(us, 3) if us < math.inf else None}

        best = tuning.search()
        return {
            "ok": True,
            "start": timed(case),
            "best": best and record_of(best) | timed(best),
            "tried": len(tuning.times),
            "exhaustive": tuning.exhaustive,
            "has_spaces": bool(self.variations or case.operator.tuning_spaces),
            "faulty": len(tuning.problems.keys() - tuning.rejected),
            "unbuilt": len(tuning.unbuilt),
            "why_unbuilt": next(iter(tuning.unbuilt), None),
            "against": "start" if tuning.against_start else "reference",
            "start_problem": tuning.problems.get(case.tiling),
            "changes": _changes(case.tiling, best.tiling) if best else {},
            "rejected": len(tuning.rejected),
            "start_failed": case.tiling in tuning.rejected or tuning.time(case.tiling) == math.inf,
            "won": best is not None and best.tiling != case.tiling,
        }


def _changes(start: Tiling, best: Tiling) -> Row | None:
    """The `--set`s that turn one into the other. None where their structs differ."""
    if start.data.layout != best.data.layout:
        return None
    names = [leaf.name for leaf in best.data.layout.leaves()]
    before, after = (
        {leaf: each.data.layout.field(leaf).read(each.to_bytes()) for leaf in names}
        | {name: getattr(each, name) for name in BESIDE_STRUCT}
        for each in (start, best)
    )
    return strict(
        {name: value for name, value in after.items() if repr(value) != repr(before[name])}
    )


def tune_all(requests: Iterable[Row], tuner: Tuner, workers: Workers, save: Path | None) -> Row:
    results: list[Row] = []
    with spooled(requests, tuner) as spool:
        if save:
            _check_form(save, spool.count)
        workers.progress(0, spool.count)
        workers = replace(workers, jobs=1) if spool.count == 1 else workers
        spool = replace(spool, depths=spool.depths | {"values"})  # each winner's are checked
        with workers.open(tuner, spool) as pool:
            for rows in pool.map(spool.lines()):
                results += map(_result, rows)
                workers.progress(len(results), spool.count)
    crashes = [result["why"] for result in results if result.get("crashed")]
    if not any(result["start"] for result in results):
        raise Crash(crashes[0]) if crashes else EmulatorError(results[0]["why"])
    winners = [result["best"] for result in results if result["best"]]
    if save and winners:
        _save(save, winners)
    gains = [result["gain"] for result in results if result["gain"]]
    return {
        "ok": not crashes and all(result["best"] for result in results if result["start"]),
        "predicted": True,
        "checked": False,
        "calibration": str(tuner.calibration),
        "gain": statistics.geometric_mean(gains) if gains else None,
        "won": sum(result["won"] for result in results),
        "results": results,
        "saved": [str(save)] if save and winners else [],
    }


def _result(line: bytes) -> Row:
    row = {"start": None, "best": None, "won": False} | json.loads(line)
    start, best = row["start"], row["best"]
    gain = start["us"] / best["us"] if best and best["us"] and not row["start_failed"] else None
    return row | {"case": case_text(row), "gain": gain}


def _check_form(path: Path, cases: int) -> None:
    suffix = path.suffix.lower()
    if suffix not in (*DUMP_SUFFIXES, *JSON_SUFFIXES):
        raise EmulatorError(f"a winner is saved as .bin, .hex, .json or .jsonl, not as {path.name}")
    if cases > 1 and suffix in (*DUMP_SUFFIXES, ".json"):
        raise EmulatorError(f"{path.name} would hold one tiling; save {cases} as .jsonl")


def _save(path: Path, winners: Sequence[Row]) -> None:
    if path.suffix.lower() in DUMP_SUFFIXES:
        write_dump(path, bytes.fromhex(winners[0]["hex"]))
    else:
        with atomic_write(path) as stream:
            stream.writelines(map(to_line, winners))
