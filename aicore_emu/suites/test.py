"""`test`: each row of the folders' case tables, run under full checks against the golden."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from aicore_emu.chips import Chip
from aicore_emu.cpp.diagnostics import CompileError
from aicore_emu.errors import Crash, EmulatorError, FaultKind, NoReference, Severity
from aicore_emu.files.suppressions import NO_SUPPRESSIONS, Suppressions
from aicore_emu.operators.compare import Comparison, compare
from aicore_emu.operators.definition import Arrays, Case
from aicore_emu.operators.folders.golden import GOLDEN
from aicore_emu.operators.folders.golden_hooks import series_of
from aicore_emu.operators.folders.layout import letters
from aicore_emu.operators.folders.operator import FolderOperator, load_folder
from aicore_emu.operators.folders.references import FolderReference
from aicore_emu.operators.folders.units import ARCH_FOLDERS
from aicore_emu.operators.inputs import check_inputs
from aicore_emu.operators.tolerance import Tolerance
from aicore_emu.runtime.execute import execute, reference_outputs
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.suites.cases import RowCase
from aicore_emu.suites.folders import Found, shown, why_not_for
from aicore_emu.suites.tables import OtherInterface, TableOutput, TableRow, find_tables, read_table
from aicore_emu.suites.workers import Document, run_jobs
from aicore_emu.sweeps.runner import Workers

STATUSES = ("passed", "unjudged", "failed", "crashed", "refused", "skipped")


def run_tests(
    found: Sequence[Found],
    chip: Chip,
    workers: Workers,
    *,
    seed: int = 0,
    only: str = "",
    suppressions: Suppressions = NO_SUPPRESSIONS,
) -> Document:
    """`only` is text that the name of a case must hold."""
    cases = [case for each in found for case in _cases_of(each, chip, only)]
    pending = [case for case in cases if "status" not in case]
    outcomes = run_jobs(_Tester(chip, seed, suppressions), [c.pop("job") for c in pending], workers)
    for case, outcome in zip(pending, outcomes, strict=True):
        case |= outcome
    counts = {status: sum(case["status"] == status for case in cases) for status in STATUSES}
    ran = counts["passed"] + counts["unjudged"] + counts["failed"] + counts["crashed"]
    ok = bool(ran) and not (counts["failed"] or counts["crashed"] or counts["refused"])
    return {"ok": ok, "soc": chip.name, "seed": seed, "ran": ran, "counts": counts, "cases": cases}


def _cases_of(found: Found, chip: Chip, only: str) -> Iterator[Document]:
    """Each has its `status` already, or else a `job`. A whole table or folder may count as one."""

    def entry(name: str, table: Path | None = None, line: int = 0, **outcome: Any) -> Document:
        place = {"folder": found.shown, "table": table and shown(table), "line": line or None}
        return {**place, "name": name, "why": None, "notes": [], **outcome}

    layout = found.layout
    tables = find_tables(layout.folder.path)
    why = why_not_for(layout, chip) or (None if tables else "it has no .csv table under tests/")
    if why:
        yield entry(layout.op_type, status="skipped", why=why)
        return
    for table in tables:
        try:
            rows = list(read_table(table))
            if not rows:
                yield entry(table.name, table, status="skipped", why="it has no rows")
        except EmulatorError as error:
            status = "skipped" if isinstance(error, OtherInterface) else "refused"
            yield entry(table.name, table, status=status, why=str(error))
            continue
        for row in rows:
            try:
                why = row.why_skipped(series_of(chip)) or _of_another_operator(row, found)
                why = why if only in row.name else f"its name lacks {only}"
                job = {"folder": found.reference, **asdict(row), "path": str(table)}
                outcome: Document = {"status": "skipped", "why": why} if why else {"job": job}
            except EmulatorError as error:
                outcome = {"status": "refused", "why": str(error)}
            yield entry(row.name, table, row.line, **outcome)


def _of_another_operator(row: TableRow, found: Found) -> str | None:
    named = letters(row.cells.get("op_name", ""))
    others = (each for each in found.layout.folder.op_types if each != found.layout.op_type)
    return next((f"it is for {each}" for each in others if letters(each) == named), None)


@dataclass
class _Tester:
    chip: Chip
    seed: int
    suppressions: Suppressions
    _unbuilt: dict[str, str] = field(default_factory=dict)
    """Why a folder's host side cannot be built, so that it is tried once."""

    def __call__(self, job: Document) -> Document:
        reference, path = job.pop("folder"), Path(job.pop("path"))
        row, notes = TableRow(path=path, **job), list[str]()
        try:
            status, why = self._run(self._load(reference), row, notes)
        except Crash as error:
            status, why = "crashed", str(error)
        except EmulatorError as error:
            status, why = "refused", str(error)
        except MemoryError:
            status, why = "refused", "the host ran out of memory"
        return {"status": status, "why": why, "notes": notes}

    def _load(self, reference: str) -> FolderOperator:
        if reference not in self._unbuilt:
            try:
                return load_folder(FolderReference.parse(reference))
            except CompileError as error:
                self._unbuilt[reference] = str(error)
        raise EmulatorError(self._unbuilt[reference])

    def _run(
        self, folder: FolderOperator, row: TableRow, notes: list[str]
    ) -> tuple[str, str | None]:
        try:
            planned = RowCase(folder, self.chip, row, self.seed)
            case, inputs = planned.with_data()
        except (Crash, CompileError, NoReference):
            raise
        except EmulatorError as error:
            arch = row.path.parent.name
            if arch.startswith("arch") and arch not in ARCH_FOLDERS[self.chip.family]:
                return "skipped", f"it is written for {arch}, and here {error}"
            raise
        if surplus := ", ".join(planned.surplus_attributes):
            notes.append(f"the OpDef has no attribute {surplus}, which only the golden is given")
        case = case.with_suppressions(self.suppressions)
        check_inputs(case, inputs)
        result = execute(case, inputs, LaunchOptions(checks="full", threads=1))
        errors = [fault for fault in result.faults if fault.severity is Severity.ERROR]
        notes += (
            f"warning[{fault.kind}]" + (f" at {fault.site}" if fault.site else f": {fault.message}")
            for fault in result.faults
            if fault not in errors
        )
        if errors:
            lacking = all(fault.kind is FaultKind.NOT_EMULATED for fault in errors)
            return "refused" if lacking else "failed", "\n".join(map(str, errors))
        if case.operator.reference is None or not planned.host.outputs:
            why = f"there is no {GOLDEN}" if planned.host.outputs else "the OpDef has no outputs"
            return "unjudged", f"no faults; the values were not compared, as {why}"
        return _judge(planned, case, inputs, result.outputs, notes)


def _judge(
    planned: RowCase, case: Case[Any], inputs: Arrays, outputs: Arrays, notes: list[str]
) -> tuple[str, str | None]:
    reference = partial(planned.hooks.reference, **planned.context)
    expected = reference_outputs(
        replace(case, operator=case.operator.replace(reference=reference)), inputs
    )
    stated, wrong = planned.outputs(), []
    for name, spec in case.outputs.items():
        if name not in expected:
            notes.append(f"{name} was not compared, as the golden does not give it")
            continue
        own = stated.get(name) or stated.get(name.rpartition("_")[0])
        verdict = compare(
            name, spec, outputs[name], expected[name], _tolerance(own, case.tolerances[name])
        )
        if verdict.wrong.size > (own.share if own else 0) * spec.size:
            wrong.append(_difference(verdict))
        elif not verdict:
            notes.append(f"{_difference(verdict)}; the table allows so many")
    return ("failed", "\n".join(wrong)) if wrong else ("passed", None)


def _tolerance(stated: TableOutput | None, usual: Tolerance) -> Tolerance:
    """Tables hold a token `absolute_precision` even where they leave the tolerance open."""
    if stated is None:
        return usual
    is_token = stated.rtol is None and (stated.atol or 0) <= usual.atol
    return usual if is_token else usual.overridden(stated.atol, stated.rtol)


def _difference(verdict: Comparison) -> str:
    return (
        f"{verdict.wrong.size:,} of {verdict.spec.size:,} elements of {verdict.name} differ from "
        f"the golden ({verdict.tolerance}), first at {list(verdict.first or ())}: "
        f"got {verdict.got:.9g}, want {verdict.want:.9g}"
    )
