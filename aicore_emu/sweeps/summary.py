"""What a sweep holds, in a few figures and groups of cases."""

from collections import Counter
from collections.abc import Mapping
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


class Summary:
    """Takes the rows as they come, while the workers compute the next."""

    def __init__(self) -> None:
        self._purity = PurityCheck()
        self._groups: dict[str, dict[str, Group]] = {
            cause: {} for cause in ("crashes", "faults", "values", "refusals")
        }
        self._templates: Counter[str] = Counter()
        self._warnings: Counter[str] = Counter()
        self._silenced: Counter[str] = Counter()
        self._strategies: dict[str | None, None] = {}
        self._rule_files: set[str | None] = set()
        self._cases = self._broken = 0

    def add(self, row: Row) -> None:
        groups = self._groups
        self._cases += 1
        self._purity.add(row)
        self._rule_files.add(row.get("suppressions"))
        self._strategies[row.get("strategy")] = None
        if row["ok"]:
            self._templates[row["template"]] += 1
        else:
            cause = "crashes" if row.get("crashed") else "refusals"
            add_to(groups[cause], without_numbers(row["why"]), row, row["why"])
        if row["depth"] == "tiling" and row["ok"] and "faults" not in row:
            return
        self._silenced.update(row.get("silenced", {}))
        self._broken += is_broken(row)
        self._warnings.update(fault_messages(row, "warning").keys())
        for kind, message in fault_messages(row).items():
            add_to(groups["faults"], kind, row, message)
        if "mismatches" in row:
            add_to(groups["values"], ", ".join(row["mismatches"]), row, mismatch_text(row))

    def report(self, evaluator: Evaluator) -> dict[str, Any]:
        references, impure = evaluator.references, self._purity.findings(evaluator)
        rules = map(references.suppressions, self._rule_files)
        return {
            "ok": not (self._broken or impure),
            "cases": self._cases,
            "refused": sum(group.count for group in self._groups["refusals"].values()),
            "broken": self._broken,
            "impure": impure,
            "strategies": list(self._strategies),
            "templates": dict(self._templates.most_common()),
            "warnings": dict(self._warnings.most_common()),
            "silenced": dict(self._silenced.most_common()),
            "unused_rules": [rule for each in rules for rule in each.unused(self._silenced)],
            **{cause: describe_groups(found, references) for cause, found in self._groups.items()},
        }
