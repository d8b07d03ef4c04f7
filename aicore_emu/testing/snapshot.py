"""The fixture `tiling_snapshot`: a sweep that is compared with a file beside the test."""

import json
import os
import re
import warnings
import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pytest

from aicore_emu.defaults import DEFAULT_TOLERANCE
from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import atomic_write
from aicore_emu.operators.registry import OperatorLike
from aicore_emu.reports.sweep_text import render_regression
from aicore_emu.sweeps.changes import parse_causes
from aicore_emu.sweeps.evaluate import Evaluator
from aicore_emu.sweeps.messages import case_text
from aicore_emu.sweeps.plan import Plan, Source
from aicore_emu.sweeps.purity import PurityCheck
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.regress import Regression
from aicore_emu.sweeps.rows import Row, case_key, read_sweep, to_line
from aicore_emu.timing.calibration import CalibrationLike, find_calibration

_ACCEPT = "To accept this, run pytest with --update-tilings."
_LONGEST_NAME = 120
_MOST_CRASHES = 5


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


@dataclass
class Snapshot:
    stem: Path
    update: bool
    taken: int = 0

    @classmethod
    def of_test(cls, test: pytest.Item, update: bool) -> Self:
        """`snapshots/MODULE/TEST.jsonl`, under a name that any file system takes."""
        name = test.nodeid.partition("::")[2].replace("::", ".").replace("[", "-").rstrip("]")
        safe = re.sub(r"[^A-Za-z0-9_.-]", "_", name)[:_LONGEST_NAME]
        if safe != name:  # so that two tests never share a file
            safe += f"-{zlib.crc32(name.encode()):08x}"
        return cls(test.path.parent / "snapshots" / test.path.stem / safe, update)

    def __call__(
        self,
        op: OperatorLike,
        shapes: Source | Sequence[Source],
        /,
        *,
        soc: Any = None,
        strategy: Any = None,
        tokens: Sequence[int] = (),
        depth: str = "dry",
        fail_on: str | Iterable[str] | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
        calibration: CalibrationLike = None,
        suppressions: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> list[Row]:
        """A list of chips, strategies or values of an option is crossed. Returns the rows."""
        __tracebackhide__ = True
        self.taken += 1
        path = Path(f"{self.stem}{f'.{self.taken}' if self.taken > 1 else ''}.jsonl")
        if not isinstance(shapes, (Collection, os.PathLike)):
            raise EmulatorError(f"shapes must be a source of shapes, or a list, not {shapes!r}")
        if not (isinstance(tokens, Sequence) and all(type(count) is int for count in tokens)):
            raise EmulatorError(f"tokens must be a list of whole numbers, not {tokens!r}")
        one = isinstance(shapes, (str, os.PathLike, dict)) or all(type(s) is int for s in shapes)
        plan = Plan(
            op=op,
            sources=[shapes] if one else list(shapes),  # type: ignore[arg-type, list-item]
            options={name: _several(value) or [None] for name, value in options.items()},
            socs=_several(soc),
            strategies=_several(strategy),
            tokens=tokens,
            depth=depth,
            suppressions=suppressions,
        )
        regression = Regression(fail_on=parse_causes(fail_on), tolerance=tolerance)
        evaluator = Evaluator(References(path.parent), find_calibration(calibration))
        lines = [to_line(evaluator.evaluate(each)) for each in plan.requests(evaluator.references)]
        rows = [json.loads(line) for line in lines]
        crashes = [f"{case_text(row)}: {row['why']}" for row in rows if row.get("crashed")]
        if bugs := crashes[:_MOST_CRASHES] or PurityCheck(rows).findings(evaluator):
            pytest.fail("\n".join(bugs), pytrace=False)
        if self.update:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as stream:
                stream.writelines(lines)
        elif not path.exists():
            pytest.fail(f"There is no snapshot {path}. {_ACCEPT}", pytrace=False)
        elif complaints := _compare(path, rows, regression, evaluator):
            pytest.fail("\n".join([f"{path} differs", *complaints, _ACCEPT]), pytrace=False)
        return rows


def _compare(
    path: Path, rows: list[Row], regression: Regression, evaluator: Evaluator
) -> list[str]:
    saved, fresh = (
        {case_key(row, "strategy", "depth"): row for row in each}
        for each in (read_sweep(path), rows)
    )
    for key in filter(saved.__contains__, fresh):
        regression.add(saved[key], fresh[key])
    regression.require_comparable_times()
    complaints = []
    for what, some, others in (("new", fresh, saved), ("no longer swept", saved, fresh)):
        if only := [row for key, row in some.items() if key not in others]:
            complaints.append(f"cases that are {what}: {len(only)}, such as {case_text(only[0])}")
    if regression.failed:
        report = regression.report(evaluator.references, evaluator.evaluate)
        return complaints + [line.plain for line in render_regression(report)]
    if regression.groups.keys() - {"faster", "fixed"} or regression.clocks:
        report = regression.report(evaluator.references, None)
        text = "\n".join(line.plain for line in render_regression(report))
        warnings.warn(f"{path.name} differs\n{text}", stacklevel=3)
    return complaints
