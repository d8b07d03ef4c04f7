"""What an exploration has found."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from aicore_emu import coverage
from aicore_emu.errors import EmulatorError
from aicore_emu.sweeps.explore.behaviour import place_digest
from aicore_emu.sweeps.explore.findings import Verdict
from aicore_emu.sweeps.explore.learning import Lessons
from aicore_emu.sweeps.explore.outcomes import HANG, Outcome
from aicore_emu.sweeps.explore.points import Pattern, Tie
from aicore_emu.sweeps.explore.record import Record
from aicore_emu.sweeps.explore.search import Search
from aicore_emu.sweeps.explore.space import Space
from aicore_emu.sweeps.messages import case_text, command_for
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import Row, request_of

_MOST_BYTES_IN_A_BASELINE = 16 << 20
"""For a row that compares values. A larger one is a dry run."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    """A `FaultKind`, or `crash`, `hang`, `wrong-values`, `reference-crash` or `input-unread`."""
    message: str
    report: str = field(repr=False)
    """The message with its lines and its repair."""
    params: Mapping[str, Any]
    """The smallest case that was found to fail so, as `ae.run` takes it."""
    soc: str
    case: str = field(repr=False)
    command: str = field(repr=False)
    cases: int = field(repr=False)
    """How many of the search's cases failed in this way."""
    doubt: str = field(default="", repr=False)
    caveat: str = field(default="", repr=False)
    """Why the case may be outside the operator's contract, though its host side accepts it."""

    def __str__(self) -> str:
        caveat = f"\nperhaps a case to refuse: {self.caveat}" if self.caveat else ""
        return f"{self.case}\n{self.report}{caveat}\n{self.command}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Exploration:
    op: str
    seed: int
    cases: int
    """With `seed`, this repeats the search, if it `is_repeatable`."""
    is_repeatable: bool
    """False if the time ran out while it was still learning."""
    unreached: Sequence[str]
    """What there was no time for."""
    findings: Sequence[Finding]
    doubts: Sequence[Finding]
    """Failures for which the case may be to blame, and not the operator."""
    warnings: Sequence[Finding]
    """Each kind, with the smallest case that drew it."""
    learnt: Sequence[str]
    tally: Mapping[str, int]
    keys: Sequence[Mapping[str, Any]]
    keys_never_run: Sequence[int]
    refusals: Mapping[str, int]
    coverage: coverage.Report
    cover: Sequence[Row]
    """The requests of a sweep that does all that was seen."""

    @property
    def ok(self) -> bool:
        return not self.findings

    def __repr__(self) -> str:
        return f"<{self.op}: {len(self.findings)} found in {self.cases} cases>"

    def document(self) -> dict[str, Any]:
        lists = ("findings", "doubts", "warnings")
        return {
            "ok": self.ok,
            **{name: value for name, value in vars(self).items() if name != "cover"},
            **{name: [asdict(each) for each in getattr(self, name)] for name in lists},
            "coverage": self.coverage.document() | {"text": self.coverage.text()},
            "cover": len(self.cover),
        }


def conclude(
    space: Space,
    lessons: Lessons,
    search: Search,
    verdicts: Sequence[Verdict],
    known: Collection[coverage.Branch],
    references: References,
    seed: int,
) -> Exploration:
    record = search.record
    findings = [_finding(each, references) for each in verdicts]
    real = [each for each in verdicts if not each.blame.doubt]
    if not (real or record.tally["sound"]):
        why = "every one was refused" if record.tally["refused"] else "the time ran out"
        why = f"{findings[0].doubt}\n{findings[0]}" if findings else why
        raise EmulatorError(f"no case of {space.op.name} could be checked: {why}")
    counts = {branch: n for branch in known if (n := record.counts[place_digest(branch)])}
    report = coverage.Report.of(counts, known)
    ran = {key for _, key, _ in record.templates}
    return Exploration(
        op=space.op.name,
        seed=seed,
        cases=search.cases,
        is_repeatable=not lessons.unlearnt,
        unreached=[*_unreached(lessons, search, real)],
        findings=[each for each in findings if not each.doubt],
        doubts=[each for each in findings if each.doubt],
        warnings=[
            _finding(Verdict(outcome, warning), references)
            for _, (warning, outcome) in sorted(record.warnings.items())
        ],
        learnt=[*_lessons_in_words(space, lessons)],
        tally={**record.tally, "behaviours": record.behaviours},
        keys=[
            {"soc": soc, "key": key, "template": template, "cases": count}
            for (soc, key, template), count in sorted(record.templates.items())
        ],
        keys_never_run=sorted({*record.declared, *report.unchosen_keys} - ran),
        refusals=dict(record.refusals.most_common()),
        coverage=report,
        cover=_cover(space, record, real, search.compares),
    )


def _unreached(lessons: Lessons, search: Search, found: Sequence[Verdict]) -> Iterator[str]:
    yield from (f"learning {what}" for what in lessons.unlearnt)
    for tiled in search.unlaunched:
        yield f"launching key {tiled.key}, as for {case_text(tiled.row)}"
    yield from (f"shrinking {case_text(e.outcome.row)}" for e in found if not e.is_shrunk)


def _finding(verdict: Verdict, references: References) -> Finding:
    row, problem = verdict.outcome.row, verdict.problem
    return Finding(
        kind=problem.kind,
        message=problem.message,
        report=problem.report,
        params=row["params"],
        soc=row.get("soc", ""),
        case=case_text(row),
        command=command_for(row | {"ok": True, "needs_data": True}, references),
        cases=verdict.cases,
        doubt=verdict.blame.doubt,
        caveat=verdict.blame.caveat,
    )


def _cover(space: Space, record: Record, found: Sequence[Verdict], compares: bool) -> list[Row]:
    """Each as deep as a sweep can afford, which never cuts a run short."""

    def request(outcome: Outcome) -> Row:
        depth = outcome.row["depth"] if space.op.reference else "dry"
        if outcome.cut_short:
            depth = "tiling"
        elif compares and outcome.sound and 0 < outcome.nbytes <= _MOST_BYTES_IN_A_BASELINE:
            depth = "values" if outcome.point.size and record.tally["compared"] else depth
        return request_of(outcome.row | {"depth": depth})

    failing = (each.outcome for each in found if each.problem.kind != HANG)
    return [*map(request, (*record.cover(), *failing))]


def _lessons_in_words(space: Space, lessons: Lessons) -> Iterator[str]:
    ranks: dict[str, list[int]] = {}
    for pattern in lessons.patterns:
        rules = ", ".join(_rules(space, pattern))
        if pattern.guessed and not (pattern.fits and pattern.is_confirmed):
            rules += " (a guess, since no case fitted)"
        ranks.setdefault(rules, []).append(len(pattern.plain.shape))
    for rules, own in ranks.items():
        yield f"rank {', '.join(map(str, sorted(set(own))))}" + f": {rules}" * bool(rules)


def _rules(space: Space, pattern: Pattern) -> Iterator[str]:
    """As `--where` takes them."""
    shape = pattern.plain.shape
    followers = {dim: int(axis) for axis, dims in pattern.equal_dims.items() for dim in dims}
    for axis, size in enumerate(shape):
        dim = f"shape[{axis - len(shape)}]"
        if axis in followers:
            yield f"{dim} == shape[{followers[axis] - len(shape)}]"
        elif axis not in pattern.grains:
            yield f"{dim} == {size}"
        elif pattern.grains[axis] > 1:
            yield f"{dim} % {pattern.grains[axis]} == 0"
    for name, value in pattern.plain.options.items():
        if isinstance(value, Tie):
            named = space.parameters[name].named or ("", name)
            yield f"{named[1] if named[0] == 'shape' else name} == {value.text}"
