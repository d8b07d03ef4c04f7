"""The printed lines about predicted time."""

from collections.abc import Mapping
from typing import Any

from rich.text import Text

from aicore_emu.reports.output import Line, columns, dim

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
    """The times of head and tail cores, or else of the slowest and the quickest."""
    cores, groups = report["profile"]["cores"], (report["shares"] or {}).get("groups", ())
    by_role: dict[str, list[float]] = {}
    for group in groups if len(report["profile"]["pipes"]) == 1 else ():
        own = cores[group["first_core"] : group["last_core"] + 1]
        by_role.setdefault(group["role"], []).extend(core["us"] for core in own)
    if len(by_role) > 1 and all(by_role.values()):
        return ", ".join(f"{role} cores {max(times):,.2f} us" for role, times in by_role.items())
    kind = max(cores, key=lambda core: core["us"])["kind"]
    times = [core["us"] for core in cores if core["kind"] == kind]
    return f"slowest core {max(times):,.2f} us, quickest {min(times):,.2f} us"
