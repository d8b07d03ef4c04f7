"""Two strategies, or two sweeps, case by case."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aicore_emu.errors import EmulatorError, FaultKind
from aicore_emu.sweeps.changes import same_clock
from aicore_emu.sweeps.messages import case_text, chip_text
from aicore_emu.sweeps.rows import Row, case_key, fault_messages, is_broken, read_sweep

Side = tuple[str, dict[str, Row]]
_SAME_WITHIN = 0.01


def _sides(files: Sequence[Path], chosen: Sequence[str]) -> list[Side]:
    found: dict[tuple[Path, str], dict[str, Row]] = defaultdict(dict)
    for file in files:
        for row in read_sweep(file):
            row.pop("fields", None)
            found[file, row.get("strategy", "default")][case_key(row)] = row
    keys = list(found)
    if chosen:
        keys = [k for name in chosen for k in keys if name in (k[1], k[1].rpartition(":")[2])]
    if len(keys) != 2 or keys[0] == keys[1]:
        names = ", ".join(dict.fromkeys(name for _, name in found))
        raise EmulatorError(
            f"a comparison needs two strategies, or two sweeps of one; there is {names}"
            + ". Pick with --strategy" * (len(found) > 2)
        )
    by_file = keys[0][1] == keys[1][1]
    return [(str(key[0]) if by_file else key[1], found[key]) for key in keys]


def _side_result(row: Row) -> dict[str, Any]:
    problem = None
    if not row["ok"]:
        problem = "crashed" if row.get("crashed") else "refused"
    elif is_broken(row):
        problem = ", ".join(fault_messages(row)) or "wrong values"
    elif FaultKind.DATA_NEEDED in fault_messages(row, "warning"):
        problem = FaultKind.DATA_NEEDED.value  # so its time may be that of another path
    kept = {key: row.get(key) for key in ("template", "block_dim", "ub_used")}
    return kept | {"us": None if problem else row.get("us"), "problem": problem}


def _figures(pairs: Sequence[Row]) -> dict[str, Any]:
    speedups = [pair["speedup"] for pair in pairs]
    return {
        "cases": len(pairs),
        "mean": statistics.geometric_mean(speedups),
        "least": min(speedups),
        "most": max(speedups),
        "faster": sum(each > 1 + _SAME_WITHIN for each in speedups),
        "slower": sum(each < 1 - _SAME_WITHIN for each in speedups),
    }


def side_by_side(files: Sequence[Path], chosen: Sequence[str] = ()) -> dict[str, Any]:
    """A speed-up is the first side's predicted time over the second's."""
    (first_name, firsts), (second_name, seconds) = _sides(files, chosen)
    pairs, by_templates = [], defaultdict(list)
    for key in filter(seconds.__contains__, firsts):
        one, other = firsts[key], seconds[key]
        first, second = _side_result(one), _side_result(other)
        timed = first["us"] and second["us"]
        if timed and not same_clock(one, other):
            raise EmulatorError(
                f"the times come from two calibrations, {one.get('calibration')} and "
                f"{other.get('calibration')}, so they cannot be compared"
            )
        pair = {
            "case": case_text(one),
            "chip": chip_text(one),
            "params": one["params"],
            "calls": one.get("calls"),
            "first": first,
            "second": second,
            "speedup": first["us"] / second["us"] if timed else None,
        }
        pairs.append(pair)
        if timed:
            by_templates[first["template"], second["template"]].append(pair)
    if not pairs:
        raise EmulatorError(f"{first_name} and {second_name} have no case in common")
    if not by_templates:
        raise EmulatorError(
            "no case has a time on both sides, which takes a sweep at the depth dry or values, "
            "and a tiling without faults"
        )
    both = [pair for pair in pairs if pair["speedup"]]
    totals = [sum(p[side]["us"] * (p["calls"] or 0) for p in both) for side in ("first", "second")]
    return {
        "predicted": True,
        "first": first_name,
        "second": second_name,
        "unpaired": len(firsts) + len(seconds) - 2 * len(pairs),
        "overall": _figures(both),
        "profiled_us": totals if all(totals) else None,
        "templates": [
            {"first": one, "second": other, **_figures(group)}
            for (one, other), group in by_templates.items()
        ],
        "pairs": pairs,
    }
