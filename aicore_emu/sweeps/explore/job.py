"""One exploration from start to end: learn, search, check values, and judge what failed."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from aicore_emu import chips
from aicore_emu.chips import SocLike
from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import check_writable
from aicore_emu.operators.definition import Operator, Strategy
from aicore_emu.operators.params import parameters
from aicore_emu.operators.registry import OperatorLike, find_operator, is_built_in
from aicore_emu.operators.stored import parse_params, store_chip
from aicore_emu.sweeps.evaluate import Evaluator
from aicore_emu.sweeps.explore.clock import Clock
from aicore_emu.sweeps.explore.findings import Judge
from aicore_emu.sweeps.explore.learning import learn
from aicore_emu.sweeps.explore.probe import Prober
from aicore_emu.sweeps.explore.results import Exploration, conclude
from aicore_emu.sweeps.explore.rounds import Runner
from aicore_emu.sweeps.explore.search import Search
from aicore_emu.sweeps.explore.space import Space
from aicore_emu.sweeps.references import References
from aicore_emu.sweeps.rows import Row
from aicore_emu.sweeps.runner import Workers, run_sweep, spooled

_log = logging.getLogger("aicore_emu")
DEFAULT_SECONDS = 30
_SECONDS_BETWEEN_LINES = 10
_LAST_BYTES_TO_COMPARE = 64 << 20
_ENDLESS = 1 << 30


def as_options(op: OperatorLike, params: Mapping[str, Any]) -> dict[str, Sequence[Any]]:
    """A list gives several values, unless the parameter's one value is a list."""
    known = parameters(find_operator(op))
    single = {name for name, each in known.items() if each.kind not in ("shape", "shapes", "list")}
    return {k: v if isinstance(v, list) and v and k in single else [v] for k, v in params.items()}


def _telling_of_learning(op: str) -> Callable[[], None]:
    due, tried = time.monotonic() + _SECONDS_BETWEEN_LINES, 0

    def note_case() -> None:
        nonlocal due, tried
        tried += 1
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            _log.info("learning which cases %s takes, before the search: %s tried", op, tried)

    return note_case


@dataclass(frozen=True, kw_only=True)
class Job:
    op: OperatorLike
    options: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values to which some parameters are held. Shapes are examples to start from."""
    where: Sequence[str] = ()
    soc: SocLike | None = None
    cores: int | None = None
    ub_size: int | None = None
    strategy: str | PathLike[str] | Strategy | None = None
    suppressions: str | PathLike[str] | None = None
    seconds: float | None = None
    cases: int | None = None
    seed: int = 0
    values: bool = True
    fail_fast: bool = False

    def __post_init__(self) -> None:
        seconds = self.seconds
        if seconds is not None and not (type(seconds) in (int, float) and 0 < seconds < math.inf):
            raise EmulatorError(f"seconds must be a number above 0, not {seconds!r}")
        if self.cases is not None and not (type(self.cases) is int and self.cases >= 1):
            raise EmulatorError(f"cases must be a whole number of 1 or more, not {self.cases!r}")
        if not (type(self.seed) is int and self.seed >= 0):
            raise EmulatorError(f"seed must be a whole number of 0 or more, not {self.seed!r}")
        if not all(isinstance(text, str) for text in self.where):
            raise EmulatorError(f"a constraint is text such as 'rank == 2', not {self.where!r}")

    def run(self, workers: Workers, out: Path | None = None) -> Exploration:
        """`workers.progress` is told the cases so far, or with no number of cases the seconds."""
        clock = Clock(self.seconds or (math.inf if self.cases else DEFAULT_SECONDS))
        is_object = isinstance(self.op, Operator) and not is_built_in(self.op)
        if workers.jobs != 1 and (is_object or callable(self.strategy)):
            raise EmulatorError("workers load code from files: give FILE.py:NAME, and no object")
        if out:
            check_writable(out)
        references = References(out.resolve().parent if out else Path.cwd())
        shared = self._shared(references)
        space = self._space(references, shared)
        prober = Prober(references, home=references.folder)
        with (
            spooled([shared | {"depth": "values"}], prober) as spool,
            workers.open(prober, replace(spool, count=_ENDLESS)) as pool,
        ):
            runner = Runner(space, pool, shared, clock)
            lessons = runner.run(learn(space, clock), _telling_of_learning(space.op.name))
            lessons.crashes += runner.stalled.values()
            search = Search(space, lessons, self.seed, self.cases, self.values)
            judge = Judge(space, lessons, search.record, clock)
            self._search(runner, search, judge, clock, workers.progress)
            clock.judge()
            verdicts = runner.run(judge.to_tell(runner.run(judge.verdicts())))
        found = conclude(space, lessons, search, verdicts, runner.known, references, self.seed)
        if out:
            quietly = replace(workers, progress=Workers.progress)
            run_sweep(found.cover, Evaluator(references), out, quietly, restart=True)
        return found

    def _search(
        self,
        runner: Runner,
        search: Search,
        judge: Judge,
        clock: Clock,
        progress: Callable[[int, int], None],
    ) -> None:
        def should_stop() -> bool:
            if self.cases:
                progress(search.cases, self.cases)
            else:
                progress(int(min(clock.spent, clock.seconds)), round(clock.seconds))
            return clock.is_late or (self.fail_fast and runner.run(judge.has_new_finding()))

        clock.search()
        runner.run(search.steps(should_stop))
        clock.compare()
        runner.run(search.last_comparisons(_LAST_BYTES_TO_COMPARE))

    def _shared(self, references: References) -> Row:
        shared: Row = {"op": (name := references.name_operator(self.op))}
        chip = chips.soc(self.soc, cores=self.cores, ub_size=self.ub_size)
        changed = {"cores": self.cores, "ub_size": self.ub_size}
        shared |= store_chip(chip) if self.soc else {k: v for k, v in changed.items() if v}
        if self.strategy is not None:
            shared["strategy"] = references.name_strategy(name, self.strategy)
        if self.suppressions is not None:
            shared["suppressions"] = references.name_suppressions(self.suppressions)
        return shared

    def _space(self, references: References, shared: Row) -> Space:
        op, given = references.operator(shared["op"]), dict[str, list[Any]]()
        for spelling, values in self.options.items():
            for value in values:
                for name, parsed in parse_params(op, {spelling: value}).items():
                    given.setdefault(name, []).append(parsed)
        return Space(op, chips.soc(self.soc) if self.soc else None, given, self.where)
