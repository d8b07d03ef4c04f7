"""From the shared options to a case, and from a launch to the shared part of its report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from aicore_emu.cases.dump import Dump
from aicore_emu.cases.request import choose_soc, find_strategy, make_case
from aicore_emu.cli.dump_flags import read_dump
from aicore_emu.cli.operator_flags import given_params
from aicore_emu.cli.options import parse_changes
from aicore_emu.files.suppressions import Suppressions, read_suppressions, set_apart
from aicore_emu.operators.definition import Case, NamedStrategy, Operator
from aicore_emu.operators.params import make_params, parameters
from aicore_emu.operators.registry import find_operator
from aicore_emu.reports.documents import describe_case, describe_fault
from aicore_emu.reports.ownership import shares
from aicore_emu.runtime.budget import budgets
from aicore_emu.runtime.execute import Result, dry_run, has_error, unread_fields
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.tensors import TensorSpec
from aicore_emu.tiling.tiling import BESIDE_STRUCT

_FILE_FLAGS = ("op", "soc", "strategy", "tiling", "calibration", "suppressions")
_LARGEST_LOGGED = 1 << 34
"""Bytes of output past which the log of stores, and so the shares, would take gigabytes."""


@dataclass(frozen=True, kw_only=True)
class Request:
    operator: Operator[Any]
    given: Mapping[str, Any]
    soc: str | None
    cores: int | None
    ub_size: int | None
    strategy: str | None
    changes: Mapping[str, Any]
    dump: Dump | None
    suppressions: Suppressions
    files: Sequence[str | Path | None]
    """The arguments that may name a file to read."""

    @classmethod
    def from_flags(cls, ctx: click.Context) -> "Request":
        """From the options that `run`, `tile` and `estimate` declare under the same names."""
        flags = ctx.params
        operator, given = find_operator(flags["op"]), given_params(ctx)
        if flags.get("saturate") is not None and "saturate" in parameters(operator):
            given["saturate"] = flags["saturate"]
        chip = {name: flags[name] for name in ("soc", "cores", "ub_size")}
        dump = read_dump(
            operator,
            flags["tiling"],
            key=flags["tiling_key"],
            block_dim=flags["block_dim"],
            form=flags["tiling_form"],
            struct=flags["tiling_struct"],
            **chip,
        )
        return cls(
            operator=operator,
            given=given,
            strategy=flags["strategy"],
            changes=parse_changes(flags["settings"]),
            dump=dump,
            suppressions=read_suppressions(flags["suppressions"]),
            files=[flags.get(name) for name in _FILE_FLAGS],
            **chip,
        )

    def case(self, inputs: Mapping[str, TensorSpec] | None = None) -> Case[Any]:
        op = self.operator
        if self.dump:
            case = self.dump.case(self.given, inputs or {}, self._found_strategy(), self.changes)
        else:
            params = make_params(op, self.given, inputs or {})
            chip = choose_soc(op, params, self.soc, cores=self.cores, ub_size=self.ub_size)
            case = make_case(op, chip, params, self.strategy)
        case = case.with_suppressions(self.suppressions)
        return case.with_tiling(case.tiling.replace(**self.changes)) if self.changes else case

    def _found_strategy(self) -> NamedStrategy | None:
        return None if self.strategy is None else find_strategy(self.operator, self.strategy)

    def _describe(self, dump: Dump, result: Result) -> dict[str, Any]:
        from aicore_emu.reports.dump import describe_dump

        return describe_dump(dump, result, self._found_strategy())

    def dry_run(self, case: Case[Any], options: LaunchOptions) -> tuple[Result, dict[str, Any]]:
        logged = case.allocated_bytes <= _LARGEST_LOGGED
        result = dry_run(case, replace(options, log_writes=logged))
        writes = result.launch.writes if logged and not has_error(result.faults) else None
        return result, self.report(result, options, writes, sources={})

    def report(
        self,
        result: Result,
        options: LaunchOptions,
        writes: Mapping[str, np.ndarray] | None,
        sources: Mapping[str, str],
    ) -> dict[str, Any]:
        """The tiling, shares, budgets and faults. `writes` is the log of a launch that ended."""
        emulated = result.engine == "emulated"
        if self.dump:  # data may lead a kernel to a field that a dry run passes by
            self.dump.require_fields_read(result, self.changes)
        fields = [name for name in self.changes if emulated and name not in BESIDE_STRUCT]
        unread = map(self.suppressions.mark, unread_fields(result, fields))
        faults, silenced = set_apart([*result.faults, *result.silenced, *unread])
        return {
            "ok": not has_error(faults),
            **describe_case(result.case, sources),
            "changed": list(self.changes),
            "dump": self.dump and self._describe(self.dump, result),
            "engine": result.engine,
            "checks": options.checks if emulated else None,
            "dry": options.dry,
            "shares": shares(result.case, writes),
            "budgets": budgets(result.soc, result.launch.allocations),
            "faults": [describe_fault(fault) for fault in faults],
            "silenced": [describe_fault(fault) for fault in silenced],
            "unused_rules": self.suppressions.unused(fault.silenced_by for fault in silenced),
        }


def render(report: Mapping[str, Any]) -> Iterable[Any]:
    from aicore_emu.reports.case_text import render_case  # which --json does not need

    return render_case(report)
