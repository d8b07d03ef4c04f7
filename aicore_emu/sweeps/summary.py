"""What a sweep holds, in a few figures and groups of cases."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from aicore_emu.sweeps.evaluate import Evaluator
from aicore_emu.sweeps.messages import case_text, command_for, mismatch_text, without_numbers
from aicore_emu.sweeps.purity import PurityCheck
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import Row, fault_messages, is_broken, size_of

_MOST_GROUPS = 100
"""Of one cause. Further ones are counted together, so that memory stays flat."""
_OTHERS = "others"


@dataclass
class Group:
    """Cases that have something in common, with the smallest as their example."""

    count: int = 0
    row: Row = field(default_factory=dict)
    detail: str = ""

    def add(self, row: Row, detail: str) -> None:
        self.count += 1
        if self.count == 1 or size_of(row) < size_of(self.row):
            self.row, self.detail = row, detail


def add_to(groups: dict[str, Group], what: str, row: Row, detail: str) -> None:
    if what not in groups and len(groups) >= _MOST_GROUPS:
        what = _OTHERS
    groups.setdefault(what, Group()).add(row, detail)


def describe_groups(groups: Mapping[str, Group], references: References) -> list[dict[str, Any]]:
    return [
        {
            "what": what,
            "count": group.count,
            "case": case_text(group.row),
            "detail": group.detail,
            "command": command_for(group.row, references),
            "row": group.row,
        }
        for what, group in sorted(groups.items(), key=lambda item: -item[1].count)
    ]


def summarise(rows: Iterable[Row], evaluator: Evaluator) -> dict[str, Any]:
    references, purity = evaluator.references, PurityCheck()
    groups: dict[str, dict[str, Group]] = {
        cause: {} for cause in ("crashes", "faults", "values", "refusals")
    }
    templates: Counter[str] = Counter()
    warnings: Counter[str] = Counter()
    strategies: dict[str | None, None] = {}
    silenced: Counter[str] = Counter()
    rule_files = set()
    cases = broken = 0
    for row in rows:
        cases += 1
        purity.add(row)
        rule_files.add(row.get("suppressions"))
        strategies[row.get("strategy")] = None
        if row["ok"]:
            templates[row["template"]] += 1
        else:
            cause = "crashes" if row.get("crashed") else "refusals"
            add_to(groups[cause], without_numbers(row["why"]), row, row["why"])
        if row["depth"] == "tiling" and row["ok"] and "faults" not in row:
            continue
        silenced.update(row.get("silenced", {}))
        broken += is_broken(row)
        warnings.update(fault_messages(row, "warning").keys())
        for kind, message in fault_messages(row).items():
            add_to(groups["faults"], kind, row, message)
        if "mismatches" in row:
            add_to(groups["values"], ", ".join(row["mismatches"]), row, mismatch_text(row))
    impure = purity.findings(evaluator)
    return {
        "ok": not (broken or impure),
        "cases": cases,
        "refused": sum(group.count for group in groups["refusals"].values()),
        "broken": broken,
        "impure": impure,
        "strategies": list(strategies),
        "templates": dict(templates.most_common()),
        "warnings": dict(warnings.most_common()),
        "silenced": dict(silenced.most_common()),
        "unused_rules": [
            r for f in rule_files for r in references.suppressions(f).unused(silenced)
        ],
        **{cause: describe_groups(found, references) for cause, found in groups.items()},
    }
