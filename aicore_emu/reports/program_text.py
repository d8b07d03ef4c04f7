"""What `exec` says between a program's own lines, and after them."""

from rich.text import Text

from aicore_emu.errors import Fault, Severity
from aicore_emu.files.suppressions import Suppressions, count_by_rule
from aicore_emu.reports.output import Line, counted, dim, render_silenced
from aicore_emu.runtime.programs.run import Launched, Outcome


def render_event(event: Launched | Fault) -> list[Line]:
    if isinstance(event, Fault):
        heading, _, rest = str(event).partition("\n")
        colour = "bold red" if event.severity is Severity.ERROR else "yellow"
        return [Text(heading, colour), *rest.splitlines()]
    line = dim(f"launch {event.number}: {event.name} on {counted(event.block_dim, 'block')}: ")
    if profile := event.profile:
        basis = "" if profile.checked else " (unchecked)"
        return [
            line + Text(f"{profile.us:,.2f} us predicted{basis}, {profile.bound}-bound", "cyan")
        ]
    return [line + dim("not timed")]


def render_outcome(outcome: Outcome, suppressions: Suppressions) -> list[Line]:
    errors = sum(fault.severity is Severity.ERROR for fault in outcome.faults)
    parts = [
        "the program was stopped"
        if outcome.status is None
        else f"the program ended with status {outcome.status}",
        counted(outcome.launches, "launch", "launches"),
        counted(errors, "error"),
        counted(len(outcome.faults) - errors, "warning"),
    ]
    if outcome.silenced:
        parts.append(f"{counted(len(outcome.silenced), 'finding')} silenced")
    unused = suppressions.unused(fault.silenced_by for fault in outcome.silenced)
    silenced = render_silenced(count_by_rule(outcome.silenced), unused)
    verdict = Text("ok", "bold green") if outcome.ok else Text("FAILED", "bold red")
    return [
        *(Text.assemble("silenced: ", line) for line in silenced),
        Text.assemble(verdict, f": {'; '.join(parts)}"),
    ]
