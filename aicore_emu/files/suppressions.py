"""A suppressions file: the findings that a kernel's owner accepts, one rule a line."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from aicore_emu.errors import EmulatorError, Fault, FaultKind, Site, suggest
from aicore_emu.files.lines import at_line, read_lines
from aicore_emu.files.paths import user_path

MAX_RULES = 10_000
_COMMENT = re.compile(r"(?:^|\s)(?:#|//\s).*")
_BUFFER = re.compile(r"(?:^|(?<![\s,])[\s,]++)buffer\s*=\s*(\S*)$", re.IGNORECASE)
_LINES = re.compile(r"(?<!\s)\s*+:\s*(\d{1,9})(?:\s*-\s*(\d{1,9}))?:?$")
_FORMS = "write KIND:FILE, KIND:FILE:LINE, KIND:FILE:FIRST-LAST or KIND:buffer=NAME"


@dataclass(frozen=True, kw_only=True)
class Rule:
    text: str
    kind: FaultKind
    file: str | None
    """A pattern for the end of a path."""
    lines: range | None
    buffer: str | None

    def matches(self, fault: Fault) -> bool:
        return (
            fault.kind is self.kind
            and (self.buffer is None or _fits(fault.buffer, self.buffer))
            and (self.file is None or any(map(self._covers, _frames(fault))))
        )

    def _covers(self, site: Site) -> bool:
        named = _fits(f"/{os.path.abspath(site.file)}", f"*/{self.file}")
        return named and (self.lines is None or site.line in self.lines)


def _fits(name: str | None, pattern: str) -> bool:
    """Only * and ? are wild, since names such as `queues[0]` have brackets."""
    return name is not None and fnmatchcase(name, pattern.replace("[", "[[]"))


def _frames(fault: Fault) -> Iterator[Site]:
    for site in filter(None, (fault.site, fault.other_site)):
        yield from (site, *site.callers)


@dataclass(frozen=True)
class Suppressions:
    rules: tuple[Rule, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.rules)

    def mark(self, fault: Fault) -> Fault:
        """The fault, with `silenced_by` set to the first rule that matches it."""
        rule = next((rule for rule in self.rules if rule.matches(fault)), None)
        if rule is None:
            return fault
        if fault.fatal:
            why = f"the rule {rule.text} matches, but a fault that stops a core cannot be silenced"
            return replace(fault, details=(*fault.details, why))
        return replace(fault, silenced_by=rule.text)

    def unused(self, used: Iterable[str | None]) -> list[str]:
        """The texts of the rules that are not among these."""
        texts = set(used)
        return list(dict.fromkeys(rule.text for rule in self.rules if rule.text not in texts))


NO_SUPPRESSIONS = Suppressions()


def set_apart(faults: Sequence[Fault]) -> tuple[list[Fault], list[Fault]]:
    """Those that stand, and those that are silenced."""
    return [f for f in faults if not f.silenced_by], [f for f in faults if f.silenced_by]


def count_by_rule(silenced: Iterable[Fault]) -> dict[str, int]:
    return dict(sorted(Counter(str(fault.silenced_by) for fault in silenced).items()))


def read_suppressions(file: Any) -> Suppressions:
    """No rules for None."""
    if file is None:
        return NO_SUPPRESSIONS
    if not isinstance(file, str | os.PathLike):
        raise EmulatorError(f"suppressions must be the path of a file, not {file!r}")
    path = user_path(file)
    rules: list[Rule] = []
    for number, line in read_lines(path):
        if text := _COMMENT.sub("", line.lstrip("\ufeff")).strip():
            with at_line(path, number):
                if len(rules) == MAX_RULES or len(text) > 4096:
                    raise EmulatorError(f"the limit is {MAX_RULES:,} rules of 4,096 characters")
                rules.append(_parse_rule(text))
    return Suppressions(tuple(rules))


def _parse_rule(text: str) -> Rule:
    word, _, place = map(str.strip, text.replace("\uff1a", ":").partition(":"))
    if not place:
        raise EmulatorError(f"{text!r} names no place; {_FORMS}, or KIND:* for everywhere")
    kind = word.lower().replace("_", "-")
    if kind not in list(FaultKind):
        raise EmulatorError(f"{word!r} is no kind of fault; {suggest(kind, FaultKind)}")
    if buffer := _BUFFER.search(place):
        place = place[: buffer.start()]
    lines = None
    if found := _LINES.search(place):
        place, lines = place[: found.start()], range(int(found[1]), int(found[2] or found[1]) + 1)
    file = place.strip("\"'").replace("\\", "/").removeprefix("./")
    bad_lines = lines is not None and not (lines and file)
    if ":" in file or "=" in file or bad_lines or not (buffer[1] if buffer else file):
        raise EmulatorError(f"cannot read the place in {text!r}; {_FORMS}")
    return Rule(
        text=text,
        kind=FaultKind(kind),
        file=None if file in ("", "*") and lines is None else file,
        lines=lines,
        buffer=buffer[1] if buffer else None,
    )
