"""Refusals, and the faults that a launch can report."""

import difflib
import linecache
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class EmulatorError(Exception):
    """A request that the emulator refuses. The message names the cause."""


class Crash(EmulatorError):
    """A bug in a user's strategy, reference or hook. It is a finding, and never a refusal."""


class NoReference(EmulatorError):
    """A reference that cannot be had here, as when it needs a package that is not installed."""


@contextmanager
def unless_refused() -> Iterator[None]:
    """Leaves the block at a refusal, but lets a crash through."""
    try:
        yield
    except Crash:
        raise
    except EmulatorError:
        pass


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a refusal of `name`: the nearest known name, or else all of them."""
    by_lower = {each.lower(): each for each in known}
    if close := difflib.get_close_matches(name.lower(), by_lower, 1, 0.75):
        return f"did you mean {by_lower[close[0]]}?"
    return f"known: {', '.join(by_lower.values()) or 'none'}"


def extra(name: str) -> str:
    """How to install an optional part, for the end of a refusal."""
    return f'the extra `{name}`: pip install ".[{name}]" in a clone'


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class FaultKind(StrEnum):
    """Stable names for what can go wrong. `docs/faults.md` explains each."""

    CAPACITY = "capacity"
    LOCAL_OVERRUN = "local-overrun"
    GM_OVERRUN = "gm-overrun"
    GM_TAIL_OVERRUN = "gm-tail-overrun"
    READ_ONLY = "read-only"
    MISALIGNED = "misaligned"
    COPY_ROUNDED_DOWN = "copy-rounded-down"
    OPERAND_OVERLAP = "operand-overlap"
    UNDEFINED_DATA = "undefined-data"
    OUTPUT_UNWRITTEN = "output-unwritten"
    RACE = "race"
    CORE_RACE = "core-race"
    SHARED_CACHE_LINE = "shared-cache-line"
    STALE_CACHE = "stale-cache"
    UNSET_REGISTER = "unset-register"
    USE_AFTER_FREE = "use-after-free"
    DOUBLE_FREE = "double-free"
    LEAK = "leak"
    QUEUE_MISUSE = "queue-misuse"
    MODE_LEFT_SET = "mode-left-set"
    DEADLOCK = "deadlock"
    FLAG_SET_TWICE = "flag-set-twice"
    FLAG_LEFT_SET = "flag-left-set"
    FLAG_OVERFLOW = "flag-overflow"
    FIELD_RANGE = "field-range"
    INTEGER_WRAP = "integer-wrap"
    NOT_ON_CHIP = "not-on-chip"
    NOT_EMULATED = "not-emulated"
    KERNEL_ERROR = "kernel-error"
    HOST_ERROR = "host-error"
    RUNAWAY = "runaway"
    DATA_NEEDED = "data-needed"
    TILING_MISMATCH = "tiling-mismatch"
    NO_WORK = "no-work"
    SCHEDULE_MODE = "schedule-mode"
    RESERVED_ID = "reserved-id"
    FIRST_NAN = "first-nan"
    VENDOR_DIFFERS = "vendor-differs"
    UNREAD_FIELD = "unread-field"


_SEVERITIES = tuple(Severity)
_KINDS = {kind: kind for kind in FaultKind}


@dataclass(frozen=True)
class Site:
    """A line of a kernel."""

    file: str
    line: int
    text: str = ""
    callers: tuple["Site", ...] = field(default=(), compare=False, repr=False)
    """In C++, the calls that led here, the innermost first."""

    @classmethod
    def at(cls, file: str, line: int, callers: tuple["Site", ...] = ()) -> "Site":
        linecache.checkcache(file)
        lines = linecache.getlines(file)
        if not lines:  # C++ need not be in UTF-8
            with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as stream:
                lines = list(stream)
        return cls(file, line, lines[line - 1].strip() if 0 < line <= len(lines) else "", callers)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f": {self.text}" if self.text else "")


class SourceError(EmulatorError):
    """A kernel says something that the kernel language does not allow."""

    def __init__(self, message: str, site: Site) -> None:
        super().__init__(message, site)
        self.message, self.site = message, site

    def __str__(self) -> str:
        return f"{self.message}\n  at {self.site}"


@dataclass(frozen=True, kw_only=True)
class Fault:
    """One finding, with its repeats folded in. `str(fault)` is the full report."""

    kind: FaultKind
    severity: Severity
    message: str
    core: int | None = None
    """The first core that met it, or None when it concerns the whole launch."""
    cores: tuple[int, ...] = ()
    count: int = 1
    instruction: str | None = None
    pipe: str | None = None
    site: Site | None = None
    other_site: Site | None = None
    """The second line involved: the free before a use, the other side of a race."""
    buffer: str | None = None
    byte_range: tuple[int, int] | None = None
    details: tuple[str, ...] = ()
    repair: str | None = None
    fatal: bool = field(default=False, compare=False)
    """Whether it stopped a core, or kept the launch from starting."""
    silenced_by: str | None = None
    """The rule of a suppressions file."""

    def __post_init__(self) -> None:
        # An operator's own warnings may spell these as text, and they are compared by identity.
        if self.severity not in _SEVERITIES:
            raise EmulatorError(f"a fault's severity is error or warning, not {self.severity!r}")
        vars(self).update(severity=Severity(self.severity), kind=_KINDS.get(self.kind, self.kind))

    def __str__(self) -> str:
        where = []
        if self.core is not None:
            others = f" and {len(self.cores) - 1} more" if len(self.cores) > 1 else ""
            where.append(f"core {self.core}{others}")
        if self.instruction:
            where.append(self.instruction + (f" on {self.pipe}" if self.pipe else ""))
        if self.count > 1:
            where.append(f"{self.count} times")
        lines = [
            ", ".join(where),
            *_with_callers("at", self.site),
            *_with_callers("see", self.other_site),
            *self.details,
            f"repair: {self.repair}" if self.repair else "",
        ]
        heading = f"{self.severity}[{self.kind}]: {self.message}"
        return "\n  ".join([heading, *filter(None, lines)])


def _with_callers(label: str, site: Site | None) -> list[str]:
    return (
        [f"{label} {site}", *(f"  called from {caller}" for caller in site.callers)] if site else []
    )


class KernelFault(EmulatorError):
    """A launch met at least one fault of error severity. `faults` holds the warnings too."""

    def __init__(self, faults: Sequence[Fault], result: Any = None) -> None:
        super().__init__(faults)
        self.faults = tuple(faults)
        self.result = None if any(fault.fatal for fault in faults) else result
        """What the call would have returned, if every core ran to its end."""

    def __reduce__(self) -> tuple[Any, ...]:
        return KernelFault, (self.faults,)  # a result belongs to its process

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))
