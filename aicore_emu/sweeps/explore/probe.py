"""In a worker: running one case, and saying all that it did."""

import math
import threading
import time
import traceback
from bdb import BdbQuit
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aicore_emu import coverage
from aicore_emu.cases.request import choose_soc, make_case
from aicore_emu.cpp import toolchain
from aicore_emu.dtypes import DType
from aicore_emu.errors import Crash, EmulatorError, Fault, FaultKind, Severity, SourceError
from aicore_emu.files.python import describe_error
from aicore_emu.files.sources import is_library
from aicore_emu.operators.compare import Comparison
from aicore_emu.operators.definition import Case
from aicore_emu.operators.folders.operator import folder_behind
from aicore_emu.operators.params import make_params
from aicore_emu.operators.stored import read_chip, store_chip
from aicore_emu.operators.tolerance import EXACT
from aicore_emu.runtime.execute import Result, dry_run, has_error, needs_data
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.sweeps.evaluate import Batch, BatchResult, Evaluator, launch_with_data
from aicore_emu.sweeps.explore import behaviour, hangs
from aicore_emu.sweeps.explore.behaviour import Fact, branch_digest, digest, place_digest
from aicore_emu.sweeps.explore.outcomes import (
    CRASH,
    HANG,
    REFERENCE,
    ROUNDING,
    WRONG_VALUES,
    Problem,
)
from aicore_emu.sweeps.messages import without_numbers
from aicore_emu.sweeps.rows import Row, from_lines, to_line

_MOST_BYTES_FOR_NEEDED_DATA = 8 << 20
_LEAST_SAMPLE = 256
_ELEMENTS_FOR_A_TIE = 256
"""Few values lie so close to a half that two ways of scaling them round apart."""
_HOST_HANG = "still looping"
_one_at_a_time = threading.Lock()
"""Coverage is counted for a whole process, and a Dask worker has several threads."""


@dataclass
class Prober(Evaluator):
    """Answers with the fields of an `Outcome`, and with the branches that it has yet to name."""

    home: Path = Path()
    """The references' folder where the search runs. A cluster has copies below another."""
    _named: set[frozenset[coverage.Branch]] = field(default_factory=set, init=False)

    def run_batch(self, batch: Batch) -> BatchResult:
        start, rows = time.perf_counter(), list[Row]()
        with _one_at_a_time:
            for request in from_lines(batch):
                # What follows a hang is dropped by the search, and may well hang too.
                rows.append(rows[-1] if rows and "stalled" in rows[-1] else self._in_time(request))
        stamps = self.references.loaded_stamps()
        return BatchResult([*map(to_line, rows)], time.perf_counter() - start, stamps)

    def _in_time(self, request: Row) -> Row:
        until = request.get("until", math.inf)
        with suppress(toolchain.OutOfTime), toolchain.until(until):
            if time.time() < until:
                return self.evaluate(request)
        return {"late": True}

    def crashed(self, request: bytes) -> bytes:
        return to_line({"problems": [_crash("the process that ran it died")], "stalled": True})

    def evaluate(self, request: Row) -> Row:
        self.references.operator(request["op"])  # what cannot be loaded is no finding
        self.references.strategy(request["op"], request.get("strategy"))
        row, facts = Row(), list[Fact]()
        with coverage.recording() as seen:
            try:
                self._run(request, row, facts)
            except hangs.Hung as error:
                row |= {"problems": [_hang(error)], "stalled": True}
            except (Crash, SourceError) as error:
                row["problems"] = [_crash(str(error))]
                if row["problems"][0].kind == HANG:
                    row["stalled"] = True
            except EmulatorError as error:
                row["refusal"] = str(error)
            except MemoryError:
                row["refusal"] = "a hook needs more memory than this host has"
            except (ImportError, OSError) as error:
                raise EmulatorError(describe_error(error, None)) from error
            except BdbQuit:
                raise
            except (Exception, SystemExit) as error:
                row["problems"] = [_crash(describe_error(error, None))]
        return row | self._covered(request, row, facts, seen)

    def _run(self, request: Row, row: Row, facts: list[Fact]) -> None:
        """Fills `row` step by step, so that a case which fails still says how far it came."""
        op = self.references.operator(request["op"])
        strategy = self.references.strategy(request["op"], request.get("strategy"))
        params = make_params(op, request["params"], {})
        chip = read_chip(request)
        if "soc" not in request:
            chip = choose_soc(op, params, None, **{k: request.get(k) for k in ("cores", "ub_size")})
        row["chip"] = dict(store_chip(chip))
        with nullcontext() if folder_behind(op) and not strategy else hangs.time_limit():
            case = make_case(op, chip, params, strategy)
        case = case.with_suppressions(self.references.suppressions(request.get("suppressions")))
        tiling, fields = case.tiling, behaviour.tiling_fields(case)
        row |= {"key": tiling.tiling_key, "template": tiling.template, "fields": fields}
        facts.append(behaviour.use_of_cores(case))
        row["largest"] = max((t.size for t in {**case.inputs, **case.outputs}.values()), default=0)
        if request["depth"] == "tiling":
            return
        row["templates"] = sorted(tiling.templates or ())
        row["block"] = block = behaviour.block_of(case)
        row["nbytes"] = sum(each.nbytes for each in case.inputs.values()) + case.allocated_bytes
        facts += behaviour.tiling_facts(case, fields, block)
        if request["depth"] != "dry":
            return _run_with_data(case, request, row)
        sample = request["sample"] and max(_LEAST_SAMPLE, request["sample"] // tiling.block_dim)
        options = LaunchOptions(checks="full", threads=1, dry=True, log_writes=True, sample=sample)
        result = dry_run(case, options)
        row |= _reach(result) | {"observed": behaviour.stores(result)}
        facts += behaviour.launch_facts(result, row["observed"], block)
        errors = [fault for fault in result.faults if fault.severity is Severity.ERROR]
        if not needs_data(result.faults) or any(f.kind is FaultKind.CAPACITY for f in errors):
            row |= _faults([f for f in result.faults if f.kind is not FaultKind.DATA_NEEDED])
        elif errors and row["nbytes"] <= _MOST_BYTES_FOR_NEEDED_DATA:
            _run_with_data(case, request, row)  # which tells whether the lack has caused them
        else:
            row |= {"lacked_data": True, "undecided": bool(errors)}
            row["cut_short"] |= bool(errors)

    def _covered(self, request: Row, row: Row, facts: list[Fact], seen: coverage.Recording) -> Row:
        tiling = {branch_digest(b): n for b, n in seen.counts.items() if b.role == "tiling"}
        kernel = row.get("chip", {}).get("soc"), row.get("key"), row.get("template")
        refusal = without_numbers(row.get("refusal", ""))
        found: Row = {
            "path": digest((kernel, refusal, sorted(tiling), facts[:1])),
            "progress": sum(tiling.values()),
            "fields": row.get("fields", {}) | behaviour.differences(seen),
        }
        if request["depth"] == "tiling":
            return found
        within, known = digest(kernel), [part for part in seen.loaded if part not in self._named]
        self._named.update(known)
        taken = (
            each if each in tiling else each ^ within for each in map(branch_digest, seen.counts)
        )
        return found | {
            "behaviours": sorted({*taken, *(digest(f) ^ within for f in (refusal, *facts))}),
            "counts": [(place_digest(self._at_home(b)), n) for b, n in seen.counts.items()],
            "known": [self._at_home(branch) for part in known for branch in part],
        }

    def _at_home(self, branch: coverage.Branch) -> coverage.Branch:
        if self.references.folder == self.home:
            return branch
        return branch._replace(file=branch.file.removeprefix(str(self.references.folder)))


def _run_with_data(case: Case[Any], request: Row, row: Row) -> None:
    row["with_data"] = True
    result = launch_with_data(case, request.get("data", "normal"))
    row |= _faults(result.faults) | {"cut_short": False}
    if has_error(result.faults) or case.operator.reference is None or request["depth"] == "data":
        return
    try:
        wrong = [verdict for verdict in result.compare().values() if not verdict]
    except Crash as error:
        row["problems"] = [_crash(str(error))._replace(kind=REFERENCE)]
    except EmulatorError as error:
        row["warnings"].append(Problem("not-compared", str(error), str(error)))
    else:
        kind = ROUNDING if all(_may_be_rounding(case, each) for each in wrong) else WRONG_VALUES
        texts = [(verdict.name, repr(verdict).strip("<>")) for verdict in wrong]
        row["problems"] = [Problem(kind, text, text, name, name) for name, text in texts]
        row["compared"] = True


def _may_be_rounding(case: Case[Any], wrong: Comparison) -> bool:
    """A few quantised values are off by 1, and the folder has not asked for equal bits."""
    is_unstated = folder_behind(case.operator) and case.tolerances[wrong.name] is EXACT
    has_floats = any(each.dtype.is_float for each in case.inputs.values())
    is_quantised = has_floats and wrong.spec.dtype in (DType.int8, DType.int4)
    are_few = wrong.wrong.size <= 1 + wrong.spec.size // _ELEMENTS_FOR_A_TIE
    return bool(is_unstated) and is_quantised and are_few and wrong.max_error == 1


def _reach(result: Result) -> Row:
    launch, specs = result.launch, {**result.case.inputs, **result.case.outputs}
    ends = {name: end for names, end in launch.reach.items() for name in names.split("/")}
    written = sum(int((log["length"] * log["rows"]).sum()) for log in launch.writes.values())
    reached = {n: min(1, ends.get(n, 0) / s.nbytes) if s.nbytes else 1 for n, s in specs.items()}
    to_write = sum(spec.nbytes for spec in result.case.outputs.values())
    return {
        "reached": reached,
        "written": written,
        "to_write": to_write,
        "cut_short": launch.cut_short,
    }


def _faults(faults: Sequence[Fault]) -> Row:
    """What stopped a core comes first, since the rest may follow from it.

    A tail overrun comes last, since it would hide the rest at every unaligned size.
    """
    found: Row = {"problems": [], "warnings": []}
    for fault in sorted(faults, key=lambda f: (not f.fatal, f.kind is FaultKind.GM_TAIL_OVERRUN)):
        site, tensor = fault.site, fault.buffer or ""
        place = f"{site.file.rpartition('/')[2]}:{site.line}" if site else tensor
        problem = Problem(fault.kind.value, fault.message, str(fault), place, tensor)
        found["problems" if fault.severity is Severity.ERROR else "warnings"].append(problem)
    return found


def _crash(report: str) -> Problem:
    message = report.partition("\n")[0]
    kind = HANG if _HOST_HANG in message else CRASH
    return Problem(kind, message, report, without_numbers(message))


def _hang(error: BaseException) -> Problem:
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([each for each in frames if not is_library(each.filename)] or frames)[-1]
    message = f"the tiling is still running after {hangs.SECONDS_LIMIT} s"
    return Problem(HANG, message, f"{message}\n  in {frame.name}, {frame.filename}", frame.name)
