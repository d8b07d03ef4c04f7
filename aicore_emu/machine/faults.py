"""Checks, declared beside the code that makes them, and their findings put into words."""

import re
import string
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from aicore_emu.dtypes import DType
from aicore_emu.errors import Fault, FaultKind, Severity, Site
from aicore_emu.jit.fingerprint import stable_number
from aicore_emu.jit.origins import real_path
from aicore_emu.jit.words import text_at, words
from aicore_emu.machine.forms import FORMS
from aicore_emu.machine.hardware import HardEvent, Memory, PipeID, TPosition, flag_event, flag_id
from aicore_emu.machine.state import Core, Finding

_checks: dict[int, "Check"] = {}
CALLER_MARK = "\x1f"
"""In the text of a site, it comes before the `file:line` of each caller."""
_ASSIGNED = re.compile(r"(\w+)\s*(?::[^=]+)?=\s*[\w.]+\(")

_INITIALISED = re.compile(r"InitBuf\w+\s*\(\s*[*&]?(?:this->)?([^,]*[^,\s])\s*,")
_PLACED = re.compile(r"(\w+)(?:\[\w*\])?\s*=(?!=)|Tensor<.*?>\s*(\w+)\s*[({]")


class Check(int):
    """One way to go wrong. Compiled code knows it by its number.

    The texts are format strings over `{a}` to `{d}` and `{buffer}`. A format of `dtype`, `memory`,
    `pipe`, `event`, `flag`, `position`, `queue`, `field` or `text` spells a number as that.
    """

    kind: FaultKind
    severity: Severity
    message: str
    repair: str
    fatal: bool
    """Only for a kind of fault that the core usually survives."""
    details: Callable[[Core, Finding], Iterable[str]] | None

    def __new__(
        cls,
        kind: FaultKind,
        message: str,
        repair: str = "",
        *,
        severity: Severity = Severity.ERROR,
        fatal: bool = False,
        details: Callable[[Core, Finding], Iterable[str]] | None = None,
    ) -> Self:
        check = super().__new__(cls, stable_number(f"{kind} {severity} {message} {repair}"))
        check.kind, check.severity, check.message, check.repair = kind, severity, message, repair
        check.fatal, check.details = fatal, details
        _checks[check] = check
        return check

    def __fingerprint__(self) -> int:
        """Its class would lead to `_checks`, which differs with what a process has imported."""
        return int(self)


def site_of(text: str) -> Site | None:
    own, *callers = text.split(CALLER_MARK)
    file, _, line = own.rpartition(":")
    file = real_path(file)
    return Site.at(file, int(line), tuple(filter(None, map(site_of, callers)))) if file else None


def site_at(address: int) -> Site | None:
    return site_of(text_at(address))


@lru_cache(maxsize=4096)
def name_of(name: int, site: int) -> str:
    """The name given, or else the variable that its line assigns it to, or gives `InitBuffer`."""
    declared = site_at(site)
    if text_at(name) or declared is None:
        return text_at(name)
    text, named = declared.text, _ASSIGNED.match(declared.text)
    if not declared.file.endswith(".py"):
        named = _INITIALISED.search(text) or _PLACED.search(text)
    return named[named.lastindex or 1] if named else f"{Path(declared.file).name}:{declared.line}"


def describe_flag(flag: int) -> str:
    return f"{HardEvent(flag_event(flag))} id {flag_id(flag)}"


class _Wording(string.Formatter):
    def __init__(self, core: Core, finding: Finding) -> None:
        self.spellings: dict[str, Callable[[int], Any]] = {
            "dtype": DType,
            "memory": Memory,
            "pipe": PipeID,
            "position": TPosition,
            "event": HardEvent,
            "flag": describe_flag,
            "text": text_at,
            "queue": lambda queue: name_of(core.queues[queue].name, core.queues[queue].site),
            "field": lambda word: words(FORMS[finding.form].cls)[word].path[-1],
        }

    def format_field(self, value: Any, spec: str) -> str:
        return str(self.spellings[spec](value)) if spec in self.spellings else format(value, spec)


_SHAPED_BY_THE_MASK = (FaultKind.LOCAL_OVERRUN, FaultKind.FIELD_RANGE)


def _inherited_modes(finding: Finding, check: Check) -> Iterator[str]:
    if finding.pipe == PipeID.PIPE_V and check.kind in _SHAPED_BY_THE_MASK:
        yield from describe_mask(finding.counter_mode_site, finding.mask_site)
    if finding.loop_mode_site:
        yield f"the loop mode is on; it was set at {site_at(finding.loop_mode_site)}"


def describe_mask(counter_mode_site: int, mask_site: int) -> Iterator[str]:
    """What an instruction has inherited, from the lines that set it."""
    if counter_mode_site:
        yield (
            "counter mode is on, so the mask is a total count of elements and repeats are ignored; "
            f"set_mask_norm ends it. It was set at {site_at(counter_mode_site)}"
        )
    if mask_site and mask_site != counter_mode_site:
        yield f"the mask in force was set at {site_at(mask_site)}"


def describe(core: Core, finding: Finding) -> Fault:
    check, form = _checks[finding.check], FORMS.get(finding.form)
    buffer = name_of(finding.buffer_name, finding.buffer_site) if finding.buffer >= 0 else None
    values = dict(zip("abcd", finding.values, strict=True), buffer=buffer)
    wording = _Wording(core, finding)
    return Fault(
        kind=check.kind,
        severity=check.severity,
        message=wording.format(check.message, **values),
        core=core.index,
        cores=(core.index,),
        count=finding.count,
        fatal=check.fatal,
        instruction=form.name if form else None,
        pipe=str(PipeID(finding.pipe)) if form else None,
        site=site_at(finding.site),
        other_site=site_at(finding.other_site),
        buffer=buffer,
        byte_range=(finding.start, finding.stop) if finding.stop != finding.start else None,
        details=(
            *(check.details(core, finding) if check.details else ()),
            *_inherited_modes(finding, check),
        ),
        repair=wording.format(check.repair, **values) or None,
    )


def fold(faults: Iterable[Fault]) -> list[Fault]:
    """One report for each kind and pair of lines, as the first core met it; errors first."""
    groups: dict[Any, list[Fault]] = {}
    for fault in faults:
        subject = fault.buffer if fault.site else fault.message
        key = fault.kind, fault.severity, fault.site, fault.other_site, subject, fault.silenced_by
        groups.setdefault(key, []).append(fault)
    folded = [
        replace(
            group[0],
            count=sum(fault.count for fault in group),
            fatal=any(fault.fatal for fault in group),
            cores=tuple(sorted({core for fault in group for core in fault.cores})),
        )
        for group in groups.values()
    ]
    return sorted(folded, key=lambda fault: fault.severity is not Severity.ERROR)
