"""The printed lines about predicted time."""

from collections.abc import Mapping
from typing import Any

from rich.text import Text

from aicore_emu.reports.output import Line, columns, dim
from aicore_emu.reports.shares import in_order

_BAR = 24


def render_time(report: Mapping[str, Any]) -> list[Line]:
    profile = report.get("profile")
    if not profile:
        return [dim(report["untimed"])] if report.get("untimed") else []
    heading = Text.assemble(
        (f"{profile['us']:,.2f} us predicted", "bold cyan"),
        f", {profile['bound']}-bound",
        dim(f"  ({profile['launch_us']:.2f} us of launch, {profile['l2']} L2)"),
    )
    checked = profile["checked"]
    basis = f"{'checked' if checked else 'unchecked'}: {profile['basis']}"
    several = len(profile["pipes"]) > 1
    rows: list[list[Line]] = [
        [
            dim(f"{kind} cores" if several and not index else ""),
            pipe,
            f"{share:.0%}",
            Text("#" * round(_BAR * share), "cyan"),
        ]
        for kind, shares in profile["pipes"].items()
        for index, (pipe, share) in enumerate(shares.items())
    ]
    return [
        heading,
        Text(basis, "dim" if checked else "yellow"),
        *columns(rows, "<<><"),
        f"imbalance {profile['imbalance']:.0%}: {describe_spread(report)}",
    ]


def describe_spread(report: Mapping[str, Any]) -> str:
    """The two times behind the imbalance, with the roles of their cores where those differ."""
    profile, groups = report["profile"], (report["shares"] or {}).get("groups", ())
    ends = [core["start_us"] + core["us"] for core in profile["cores"]]
    last = max(ends)
    first = last * (1 - profile["imbalance"])
    digits = 2 if last >= 2 else 3
    slowest, quickest = (f"{us:,.{digits}f} us" for us in (last, first))
    if any(core["start_us"] for core in profile["cores"]):
        return f"the last block ends at {slowest}, and a core is free from {quickest}"

    def role(us: float) -> str:
        core = min(range(len(ends)), key=lambda index: abs(ends[index] - us))
        return next((g["role"] for g in groups if g["first_core"] <= core <= g["last_core"]), "")

    slow, quick = role(last), role(first)
    if len(profile["pipes"]) == 1 and in_order(groups) and slow and quick and slow != quick:
        return f"{slow} cores take up to {slowest}, {quick} cores as little as {quickest}"
    return f"slowest core {slowest}, quickest {quickest}"
