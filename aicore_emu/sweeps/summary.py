"""What a sweep holds, in a few figures, and the words for one of its cases."""

import math
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from aicore_emu import chips
from aicore_emu.errors import EmulatorError
from aicore_emu.operators.params import parameters
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import Row, faults_of, is_broken

MOST_GROUPS = 100
"""Of one cause. Further ones are counted together, so that memory stays flat."""
_OTHERS = "others"


def size_of(row: Mapping[str, Any]) -> tuple[float, ...]:
    """For picking the smallest of some cases."""
    params = row["params"]
    shape = params.get("shape")
    numbers = shape if isinstance(shape, list) else params.values()
    sizes = [max(1, abs(each)) for each in numbers if type(each) in (int, float)]
    return math.prod(sizes), len(params), len(sizes), sum(sizes)


def without_figures(message: str) -> str:
    """So that one refusal is recognised at any shape."""
    return re.sub(r"\[N(, N)*\]", "[...]", re.sub(r"(?<![\w.])\d[\d,]*(?<!,)", "N", message))


def _word(value: Any, joiner: str) -> str:
    if isinstance(value, list):
        return joiner.join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def shape_text(row: Mapping[str, Any]) -> str:
    params = row["params"]
    return " ".join(
        _word(v, "x") if k == "shape" else f"{k}={_word(v, 'x')}" for k, v in params.items()
    )


def _chip_changes(row: Mapping[str, Any]) -> dict[str, int]:
    try:
        usual = chips.soc(row.get("soc"))
    except EmulatorError:
        usual = None
    return {
        k: row[k] for k in ("cores", "ub_size") if row.get(k) not in (None, getattr(usual, k, 0))
    }


def chip_text(row: Mapping[str, Any]) -> str:
    changes = ", ".join(f"{key}={value}" for key, value in _chip_changes(row).items())
    return row.get("soc", chips.DEFAULT_SOC) + (f" ({changes})" if changes else "")


def case_text(row: Mapping[str, Any]) -> str:
    words = [shape_text(row), *(f"{key}={row[key]}" for key in ("data", "l2") if key in row)]
    label = f" [{row['label']}]" if row.get("label") else ""
    return f"{' '.join(words)} on {chip_text(row)}{label}"


def command_for(row: Mapping[str, Any], references: References) -> str:
    """The command line that shows this case in full. What a chip's name lacks needs its .ini."""
    known = parameters(references.operator(row["op"]))
    words = [references.as_typed(row["op"])]
    for name, value in row["params"].items():
        if name in known and known[name].kind == "flag":
            words.append(known[name].flags[not value])
        else:
            words += [f"--{name.replace('_', '-')}", _word(value, ",")]
    words += ["--soc", "PLATFORM.ini" if "chip" in row else row.get("soc", chips.DEFAULT_SOC)]
    for key, value in _chip_changes(row).items():
        words += [f"--{key.replace('_', '-')}", str(value)]
    if "strategy" in row:
        words += ["--strategy", references.as_typed(row["strategy"])]
    for name, value in row.get("set", {}).items():
        words += ["--set", f"{name}={value}"]
    if row["depth"] != "values" or "us" not in row:
        words = ["tile", *words, *["--check"] * (row["depth"] != "tiling")]
    elif "data" in row:
        words = ["sweep", *words, "--depth", "values", "--data", row["data"], "--out", "one.jsonl"]
    else:
        words = ["run", *words, "--checks", "full"]
    return shlex.join(["aicore-emu", *words])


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
    if what not in groups and len(groups) >= MOST_GROUPS:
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


def mismatch_text(row: Mapping[str, Any]) -> str:
    return "wrong elements: " + ", ".join(f"{n} in {name}" for name, n in row["mismatches"].items())


def summarise(rows: Iterable[Row], references: References) -> dict[str, Any]:
    groups: dict[str, dict[str, Group]] = {"faults": {}, "values": {}, "refusals": {}}
    templates: Counter[str] = Counter()
    warnings: Counter[str] = Counter()
    strategies: dict[str | None, None] = {}
    cases = broken = 0
    for row in rows:
        cases += 1
        strategies[row.get("strategy")] = None
        if row["ok"]:
            templates[row["template"]] += 1
        else:
            add_to(groups["refusals"], without_figures(row["why"]), row, row["why"])
        if row["depth"] == "tiling" and row["ok"]:
            continue
        broken += is_broken(row)
        warnings.update(faults_of(row, "warning").keys())
        for kind, message in faults_of(row).items():
            add_to(groups["faults"], kind, row, message)
        if "mismatches" in row:
            add_to(groups["values"], ", ".join(row["mismatches"]), row, mismatch_text(row))
    return {
        "ok": not broken,
        "cases": cases,
        "refused": cases - templates.total(),
        "broken": broken,
        "strategies": list(strategies),
        "templates": dict(templates.most_common()),
        "warnings": dict(warnings.most_common()),
        **{cause: describe_groups(found, references) for cause, found in groups.items()},
    }
