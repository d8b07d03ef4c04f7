"""Running a saved sweep again, and saying what has changed."""

import json
import math
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from aicore_emu.cases.recorded import Recording
from aicore_emu.defaults import DEFAULT_TOLERANCE
from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import atomic_write, check_writable
from aicore_emu.sweeps.changes import (
    CAUSES,
    CRASHES,
    DEFAULT_FAIL_ON,
    GAINS,
    Change,
    find_changes,
    same_clock,
)
from aicore_emu.sweeps.evaluate import Evaluator
from aicore_emu.sweeps.messages import case_text, command_for
from aicore_emu.sweeps.pools import Pool
from aicore_emu.sweeps.purity import PurityCheck
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import Row, is_broken, read_sweep, request_of, to_line
from aicore_emu.sweeps.runner import Workers, spooled
from aicore_emu.sweeps.shrink import SHRINKABLE, shrink_row
from aicore_emu.sweeps.summary import Group, add_to, describe_groups

_MOST_SHRUNK = 4
"""Groups of one cause."""


@dataclass(kw_only=True)
class Regression:
    """Takes pairs of rows one at a time, and keeps only counts and examples."""

    fail_on: frozenset[str] = frozenset(DEFAULT_FAIL_ON)
    tolerance: float = DEFAULT_TOLERANCE
    listener: Callable[[Row, list[Change]], None] = lambda row, changes: None

    cases: int = 0
    changed: int = 0
    failed: int = 0
    broken: int = 0
    groups: dict[str, dict[str, Group]] = field(default_factory=dict)
    clocks: tuple[str, str] | None = None
    """The two calibrations, if they differ."""
    timed: int = 0
    log_ratios: float = 0.0

    def __post_init__(self) -> None:
        if not (isinstance(self.tolerance, (int, float)) and 0 <= self.tolerance < math.inf):
            raise EmulatorError("the tolerance must be 0 or more")
        self.fail_on = self.fail_on.union(CRASHES)

    def add(self, old: Row, new: Row) -> None:
        same = old == new and "crashed" not in new
        changes = [] if same else list(find_changes(old, new, self.tolerance))
        self.cases += 1
        self.changed += bool(changes)
        self.failed += any(change.cause in self.fail_on for change in changes)
        self.broken += is_broken(new)
        for cause, what, detail in changes:
            add_to(self.groups.setdefault(cause, {}), what, new, detail)
        if old.get("us", 0) > 0 and new.get("us"):
            if same_clock(old, new):
                self.timed += 1
                self.log_ratios += math.log(new["us"] / old["us"])
            else:
                self.clocks = old.get("calibration", "none"), new["calibration"]
        self.listener(new, changes)

    def report(self, references: References, evaluate: Callable[[Row], Row] | None) -> Row:
        """With `evaluate`, the examples that fail on their own are shrunk."""
        causes = []
        for cause, title in (CRASHES | CAUSES | GAINS).items():
            if groups := describe_groups(self.groups.get(cause, {}), references):
                if evaluate and cause in SHRINKABLE:
                    for group in groups[:_MOST_SHRUNK]:
                        _add_shrunk(group, cause, references, evaluate)
                verdict = "fail" if cause in self.fail_on else "note" if cause in GAINS else "warn"
                causes.append(
                    {"cause": cause, "title": title, "verdict": verdict, "groups": groups}
                )
        return {
            "ok": not self.failed,
            "cases": self.cases,
            "changed": self.changed,
            "failed": self.failed,
            "broken": self.broken,
            "fail_on": [cause for cause in CAUSES if cause in self.fail_on],
            "tolerance": self.tolerance,
            "time_ratio": math.exp(self.log_ratios / self.timed) if self.timed else None,
            "calibrations": self.clocks,
            "causes": causes,
        }

    def require_comparable_times(self) -> None:
        """Refuse a requested check of times when there are no times to compare."""
        if "time" in self.fail_on and self.clocks:
            raise EmulatorError(
                f"the baseline's times come from the calibration {self.clocks[0]}, and these from "
                f"{self.clocks[1]}; give that calibration, or update the baseline"
            )


def _add_shrunk(
    group: Row, cause: str, references: References, evaluate: Callable[[Row], Row]
) -> None:
    row = group["row"]
    recorded = isinstance(references.strategy(row["op"], row.get("strategy")), Recording)
    if recorded:  # it has no tilings at other shapes
        return
    small, detail = shrink_row(row, Change(cause, group["what"], group["detail"]), evaluate)
    if small is not row:
        command = command_for(small, references)
        group["shrunk"] = {"case": case_text(small), "detail": detail, "command": command}
        group["shrunk"]["row"] = small


def _evaluate_on(pool: Pool, request: Row) -> Row:
    ((line,),) = pool.map([to_line(request)])
    return json.loads(line)


def _requests(baseline: Path, strategy: str | None, references: References) -> Iterator[Row]:
    names: dict[str, str] = {}
    replaced: dict[str, Any] = {}
    for row in read_sweep(baseline):
        request = request_of(row)
        if strategy is not None:
            op = row["op"]
            if replaced.setdefault(op, row.get("strategy")) != row.get("strategy"):
                raise EmulatorError(f"{baseline} has several strategies, so none can be replaced")
            if op not in names:
                names[op] = references.name_strategy(op, strategy)
            request["strategy"] = names[op]
        yield request


def regress(
    baseline: Path,
    evaluator: Evaluator,
    workers: Workers,
    regression: Regression,
    *,
    strategy: str | None = None,
    update: bool = False,
    shrinking: bool = True,
) -> Row:
    """`strategy` takes the place of the baseline's."""
    references, purity = evaluator.references, PurityCheck()
    if update:
        check_writable(baseline)
    with (
        spooled(_requests(baseline, strategy, references), evaluator) as spool,
        workers.open(evaluator, spool) as pool,
        tempfile.TemporaryFile() as fresh,
    ):
        lines: Iterable[bytes] = chain.from_iterable(pool.map(spool.lines()))
        for old, line in zip(read_sweep(baseline), lines, strict=False):
            regression.add(old, new := json.loads(line))
            purity.add(new)
            if update:
                fresh.write(line)
            workers.progress(regression.cases, spool.count)
        if regression.cases != spool.count:
            raise EmulatorError(f"{baseline} changed while it was being run")
        purity.require(evaluator)
        report = regression.report(references, partial(_evaluate_on, pool) if shrinking else None)
        if "crashes" in regression.groups:
            return report | {"updated": False}
        if not update:
            regression.require_comparable_times()
            return report | {"updated": False}
        fresh.seek(0)
        with atomic_write(baseline) as stream:
            shutil.copyfileobj(fresh, stream)
        return report | {"ok": True, "updated": True}
