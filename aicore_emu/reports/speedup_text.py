"""The printed reports of `compare` and `tune`."""

import json
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from aicore_emu.reports.output import Line, columns, counted, dim, printable, sections
from aicore_emu.tiling.text import field_text

Document = Mapping[str, Any]
_MOST_PAIRS = 30


def _speedup(value: float | None) -> Text:
    if value is None:
        return Text("")
    digits = 3 if 0.0005 < abs(value - 1) < 0.005 else 2  # so that a gain never reads 1.00x
    return Text(
        f"{value:.{digits}f}x", "green" if value >= 1.01 else "red" if value <= 0.99 else ""
    )


def _side(side: Document) -> list[Line]:
    template = side["template"] or ""
    if side["problem"]:
        return [template, "", Text(side["problem"], "red")]
    return [template, str(side["block_dim"]), f"{side['us']:,.2f}" if side["us"] else ""]


def _heading(*titles: str) -> list[Line]:
    return [dim(title) for title in titles]


def render_side_by_side(report: Document) -> list[Text]:
    pairs, overall = report["pairs"], report["overall"]
    more = []
    if len(pairs) > _MOST_PAIRS:
        ranked, half = sorted(pairs, key=lambda pair: pair["speedup"] or 0), _MOST_PAIRS // 2
        more = [dim(f"the {half} worst and best of {len(pairs):,}; --json lists all")]
        pairs = ranked[:half] + ranked[-half:]
    cases = [_heading("case", "A", "cores", "us", "B", "cores", "us", "speed-up")] + [
        [printable(p["case"]), *_side(p["first"]), *_side(p["second"]), _speedup(p["speedup"])]
        for p in pairs
    ]
    templates = [_heading("A", "B", "cases", "least", "mean", "most")] + [
        [t["first"] or "", t["second"] or "", f"{t['cases']:,}"]
        + [_speedup(t[key]) for key in ("least", "mean", "most")]
        for t in report["templates"]
    ]
    verdict: list[Line] = [
        Text.assemble("B is predicted at ", _speedup(overall["mean"]), " the speed of A")
        + dim(" (geometric mean; unchecked on a chip)"),
        f"faster in {overall['faster']:,} and slower in {overall['slower']:,} of "
        + counted(overall["cases"], "case"),
    ]
    if report["profiled_us"]:
        verdict.append("all profiled calls: {:,.1f} -> {:,.1f} us".format(*report["profiled_us"]))
    if left_out := report["unpaired"] + len(report["pairs"]) - overall["cases"]:
        verdict.append(Text(f"{counted(left_out, 'case')} had no time on one side", "yellow"))
    return [
        Text(f"A  {printable(report['first'])}"),
        Text(f"B  {printable(report['second'])}"),
        *sections(
            [
                ("Cases", [*columns(cases, "  >> >>>"), *more]),
                ("Templates", columns(templates, "  >>>>")),
                ("Saved", report["saved"]),
                ("Verdict", verdict),
            ]
        ),
    ]


def _tuned(side: Document | None, problem: str, failed: bool = False) -> list[Line]:
    if side is None:
        return ["", "", Text(problem, "red")]
    return _side({**side, "problem": "unsound" if failed else None})


def _winner(result: Document) -> list[Line]:
    if not result["won"]:
        return []
    before, best = result["start"]["fields"], result["best"]
    rows: list[list[Line]] = []
    for name in before | best["fields"]:
        was, now = (field_text(fields.get(name, 0)) for fields in (before, best["fields"]))
        rows.append([name, now, dim(f"was {was}" if was != now else "")])
    heading = f"key {best['tiling_key']}, block dim {best['block_dim']}"
    flags = [dim(_as_flags(result["changes"]))] if result["changes"] else []
    return [heading, *columns(rows, " >"), *flags]


def _as_flags(changes: Document) -> str:
    settings = (f"{name}={json.dumps(v, separators=(',', ':'))}" for name, v in changes.items())
    return " ".join(f"--set {shlex.quote(setting)}" for setting in settings)


def _winners(results: Sequence[Document]) -> list[Line]:
    if len(results) == 1:
        return _winner(results[0])
    changed = [each for each in results if each["won"] and each["changes"]]
    return [*columns([[printable(each["case"]), _as_flags(each["changes"])] for each in changed])]


def _search_notes(searched: Sequence[Document]) -> list[Line]:
    notes: list[Line] = []
    if refused := [each for each in searched if each["unbuilt"] and each["tried"] == 1]:
        notes.append(Text(printable(f"no other tiling: {refused[0]['why_unbuilt']}"), "yellow"))
    if any(each["against"] == "start" for each in searched):
        notes.append("there is no reference, so values were compared with the starting tiling's")
    if problem := next(filter(None, (each["start_problem"] for each in searched)), None):
        notes.append(Text(printable(f"the starting tiling has {problem}"), "red"))
    return notes


def _stopped(result: Document) -> str:
    return "crashed" if result.get("crashed") else "refused"


def _reasons(results: Sequence[Document], how: str) -> list[Line]:
    own = (each for each in results if not each["start"] and _stopped(each) == how)
    return [printable(f"{each['case']}: {each['why']}") for each in own]


def _tuning_verdict(report: Document) -> list[Line]:
    searched = [each for each in report["results"] if each["start"]]
    timed = [each for each in searched if each["gain"]]
    lines: list[Line] = []
    if won := sum(each["won"] for each in timed):
        mean = f", as a geometric mean of {len(timed):,}" * (len(timed) > 1)
        lines.append(_speedup(report["gain"]) + f"{mean}: predicted, and unchecked on a chip")
    if kept := len(timed) - won:
        where = f" in {kept:,} of {len(searched):,} cases" * (len(searched) > 1)
        lines.append(Text(f"nothing beat the starting tiling{where}, so it stays", "yellow"))
    for found, ending in ((True, "; a sound one replaces it"), (False, ", as are all the others")):
        if count := sum(each["start_failed"] and each["won"] == found for each in searched):
            where = f" in {counted(count, 'case')}" * (len(searched) > 1)
            lines.append(Text(f"the starting tiling is unsound{where}{ending}", "red"))
    return lines


def render_tuning(report: Document) -> list[Text]:
    results = report["results"]
    rows = [_heading("case", "start", "cores", "us", "tuned", "cores", "us", "gain")] + [
        [
            printable(each["case"]),
            *_tuned(each["start"], _stopped(each), each.get("start_failed", False)),
            *_tuned(each["best"], "none sound" if each["start"] else ""),
            dim("none") if each["gain"] and not each["won"] else _speedup(each["gain"]),
        ]
        for each in results
    ]
    searched = [each for each in results if each["start"]]
    how = "exhaustively" if all(each["exhaustive"] for each in searched) else "as a sample"
    search = f"{counted(sum(each['tried'] for each in searched), 'tiling')} timed, {how}"
    if not any(each["has_spaces"] for each in searched):
        search = search.removesuffix(how) + "of strategies alone; --vary searches fields"
    if faulty := sum(each["faulty"] for each in searched):
        search += f"; {faulty:,} faulted"
    if rejected := sum(each["rejected"] for each in searched):
        search += f"; {rejected:,} of the fastest had faults or wrong values"
    return sections(
        [
            ("Cases", columns(rows, "  >> >>>")),
            ("Refused", _reasons(results, "refused")),
            ("Crashed", _reasons(results, "crashed")),
            ("Winner", _winners(results)),
            ("Search", [search, *_search_notes(searched)]),
            ("Saved", report["saved"]),
            ("Gain", _tuning_verdict(report)),
        ]
    )[1:]
