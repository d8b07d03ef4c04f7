"""The work behind `run`. All that can be refused is refused before the kernel starts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aicore_emu.cli.destinations import check_destinations
from aicore_emu.cli.progress import count_compilations
from aicore_emu.cli.request import Request
from aicore_emu.cli.tensor_flags import (
    input_names,
    load_inputs,
    parse_destinations,
    parse_sources,
    parse_tolerances,
    unused_tensors,
)
from aicore_emu.cli.time_flags import Timing
from aicore_emu.errors import EmulatorError, NoReference, suggest
from aicore_emu.files.tensors import write_tensors
from aicore_emu.host_memory import require_memory
from aicore_emu.operators.compare import check_expected, compare
from aicore_emu.operators.hooks import call_hook
from aicore_emu.operators.inputs import check_inputs, random_inputs
from aicore_emu.reports.documents import describe_comparison
from aicore_emu.runtime import warm_up
from aicore_emu.runtime.direct.engine import Engine, check_direct, find_engine
from aicore_emu.runtime.execute import Result, dry_run, has_error, needs_data, reference_outputs
from aicore_emu.runtime.results import LaunchOptions

Flags = Sequence[str] | None
Writes = Mapping[str, np.ndarray] | None


class RunJob:
    def __init__(
        self,
        request: Request,
        *,
        inputs: Flags,
        expect: Flags,
        atol: Flags,
        rtol: Flags,
        save: Flags,
        keep_going: bool = False,
    ) -> None:
        self.request, self.keep_going = request, keep_going
        self.sources = parse_sources(inputs, input_names(request.operator), "--input")
        self.case, self.loaded = load_inputs(request, self.sources)
        outputs = self.case.outputs

        self.golden = parse_sources(expect, list(outputs), "--expect")
        self.expected = {name: self.golden[name].read(name, outputs[name]) for name in self.golden}
        for name, want in self.expected.items():
            check_expected(name, outputs[name], want)
        used = {**self.sources, **self.golden}
        self.unused = unused_tensors(inputs, used), unused_tensors(expect, used)
        self.tolerances = parse_tolerances(self.case, atol, rtol)
        self.destinations = parse_destinations(save, self.case)

    def run(
        self, engine: str, options: LaunchOptions, timing: Timing, seed: int, use_reference: bool
    ) -> dict[str, Any]:
        execute = find_engine(engine)
        read = [source.path for source in (*self.sources.values(), *self.golden.values())]
        written = [*self.destinations, *timing.paths.values()]
        check_destinations(written, [*read, *self.request.files])
        if engine == "direct":
            for flag in (*timing.paths, *["--by-line"] * timing.by_line):
                raise EmulatorError(f"the direct engine has no clock, which {flag} needs")
            check_direct(self.case, options)
            _, report = self._run_and_compare(execute, options, seed, use_reference)
            untimed = "the direct engine has no clock"
            return report | {"profile": None, "untimed": untimed, "written": []}
        result, report = self._run_and_compare(
            execute, timing.options(options), seed, use_reference
        )
        timing.complete(report, result)
        return report

    def _run_and_compare(
        self, execute: Engine, options: LaunchOptions, seed: int, use_reference: bool
    ) -> tuple[Result, dict[str, Any]]:
        case = self.case
        referenced = use_reference and not self.golden and case.operator.reference is not None
        self._require_memory(referenced)
        inputs = self.loaded | random_inputs(case, seed, skip=self.loaded)
        check_inputs(case, inputs)
        if warm_up.is_due(options):
            with count_compilations(warm_up.STEPS) as on_step:
                warm_up.warm_up(case, inputs, options, on_step)

        # As Python, a second launch would print and stop at breakpoints all over again.
        result = execute(case, inputs, replace(options, log_writes=bool(options.python)))
        writes = self._writes(result, options)
        sources = {name: str(self.sources.get(name, f"generated, seed {seed}")) for name in inputs}
        report = self.request.report(result, options, writes, sources)
        report |= {"comparisons": [], "not_compared": [], "notes": {}, "saved": []}
        report["finished"] = not any(fault.fatal for fault in result.faults)
        if not (report["ok"] or (self.keep_going and report["finished"])):
            return result, report

        tensors = {**inputs, **result.outputs}
        for path, names in self.destinations.items():
            write_tensors(path, {name: tensors[name] for name in names})
            report["saved"].append({"path": str(path), "tensors": names})
        expected, why_not = self.expected, ""
        if referenced:
            try:
                expected = reference_outputs(case, inputs)
            except NoReference as error:
                why_not = f": {error}"
        for name, spec in case.outputs.items():
            if name in expected:
                verdict = compare(name, spec, tensors[name], expected[name], self.tolerances[name])
                against = str(self.golden.get(name, "the reference"))
                report["comparisons"].append(describe_comparison(verdict, against, writes))
                report["ok"] &= bool(verdict)
        report["not_compared"] = self._not_compared(expected, why_not)
        if use_reference and case.operator.notes:
            notes = call_hook(case.operator, "notes", case, tensors, gives=Mapping)
            report["notes"] = {str(label): str(text) for label, text in notes.items()}
        return result, report

    def _not_compared(self, expected: Collection[str], why_not: str) -> list[dict[str, str]]:
        """Each output without an expected tensor, and each unused tensor of an archive."""
        outputs, (not_read, not_expected) = self.case.outputs, self.unused
        lacking = (name for name in outputs if name not in expected)
        found = [(name, f"has nothing to compare with{why_not}") for name in lacking]
        found += [
            (
                name,
                f"in {path} was not compared, as no output has that name; {suggest(name, outputs)}",
            )
            for name, path in not_expected
        ]
        found += [
            (name, f"in {path} was not used, as no input has that name")
            for name, path in not_read
            if (name, path) not in not_expected
        ]
        return [{"name": name, "why": why} for name, why in found]

    def _require_memory(self, referenced: bool) -> None:
        made = [spec.nbytes for name, spec in self.case.inputs.items() if name not in self.loaded]
        needed = sum(made) + self.case.allocated_bytes
        require_memory(needed, "this shape", "`tile` needs no data")
        if referenced:
            with_reference = needed + self.case.allocated_bytes
            require_memory(with_reference, "this shape and its reference", "try --no-reference")

    def _writes(self, result: Result, options: LaunchOptions) -> Writes:
        """Who wrote what, unless the launch stopped early or its stores depend on the data."""
        if result.engine == "direct":
            return None
        if not options.python and not has_error(result.faults):
            plain = replace(options, checks="basic", clock=False, trace_nan=False)
            dry = replace(plain, dry=True, log_writes=True)
            result = dry_run(self.case, dry, result.inputs)
        return (
            None if has_error(result.faults) or needs_data(result.faults) else result.launch.writes
        )
