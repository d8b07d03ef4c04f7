"""Searching an operator's tilings for the least predicted time."""

import itertools
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aicore_emu.cases.request import make_case
from aicore_emu.errors import Crash, EmulatorError, Fault, NoReference, Severity, unless_refused
from aicore_emu.operators.definition import Arrays, Case
from aicore_emu.operators.hooks import call_hook, call_user_code
from aicore_emu.operators.registry import strategy_names
from aicore_emu.operators.sweeping import Space
from aicore_emu.runtime.execute import Result, has_error, needs_data, reference_outputs
from aicore_emu.sweeps.evaluate import launch_dry, launch_with_data, wrong_outputs
from aicore_emu.sweeps.rows import DATA, Row
from aicore_emu.tiling import Tiling
from aicore_emu.timing.calibration import Calibration

_WORTHWHILE = 0.001
"""A smaller gain is no reason to leave the strategy's tiling."""
_POPULATION = 16


class _BudgetExhausted(Exception):
    pass


@dataclass(kw_only=True)
class Tuning:
    start: Case[Any]
    """Its tiling is the one to beat."""
    calibration: Calibration
    l2: str = "cold"
    budget: int
    """Tilings of one space. A larger space is sampled."""
    seed: int = 0
    space: Space | None = None
    """The user's own, in place of the operator's strategies and spaces."""
    data: Sequence[str] = DATA
    """The kinds of data on which a winner must be right."""
    request: Row = field(default_factory=dict)
    """Its tolerances judge the values."""

    times: dict[Tiling, float] = field(default_factory=dict)
    """Infinite for one that faults."""
    exhaustive: bool = True
    rejected: set[Tiling] = field(default_factory=set)
    """Tilings that were faster than the winner, but failed the full checks or gave wrong values."""
    problems: dict[Tiling, str] = field(default_factory=dict)
    """Why a tiling cannot win."""
    unbuilt: list[str] = field(default_factory=list)
    """For each point of a space that gave no tiling, why."""
    against_start: bool = False
    """There is no reference, so the starting tiling's outputs stand for it."""
    _expected: dict[str, Arrays] = field(default_factory=dict)

    def time(self, tiling: Tiling) -> float:
        """With basic checks, which are quicker. Only those that might win get the rest.

        Most values of a named field leave work undone, which is quick and would draw the search.
        """
        if tiling not in self.times:
            self.times[tiling] = math.inf
            checks = "full" if self.space else "basic"
            with unless_refused():
                result = launch_dry(self.start.with_tiling(tiling), checks=checks)
                if needs_data(result.faults):
                    result = launch_with_data(result.case, clock=True)
                if problem := _first_error(result.faults):
                    self.problems[tiling] = problem
                else:
                    self.times[tiling] = result.predict(l2=self.l2, calibration=self.calibration).us
        return self.times[tiling]

    def search(self) -> Case[Any] | None:
        """The fastest tiling that is sound, if any is."""
        self.time(self.start.tiling)
        for space in [self.space] if self.space else self._own_spaces():
            if math.prod(map(len, space.knobs.values())) <= self.budget:
                for values in itertools.product(*space.knobs.values()):
                    self._try(space, values)
            else:
                self.exhaustive = False
                self._evolve(space)
        return self._winner()

    def _own_spaces(self) -> Iterable[Space]:
        """Times the operator's strategies on the way."""
        op, soc, params = self.start.operator, self.start.soc, self.start.params
        for name in strategy_names(op):
            with unless_refused():
                self.time(make_case(op, soc, params, name).tiling)
        spaces = op.tuning_spaces and call_hook(op, "tuning_spaces", soc, params, gives=Iterable)
        return spaces or ()

    def _try(self, space: Space, values: Sequence[Any]) -> float:
        build = partial(space.build, **dict(zip(space.knobs, values, strict=True)))
        try:
            tiling = call_user_code("a tuning space's build", build, gives=Tiling)
        except Crash:
            raise
        except EmulatorError as error:
            self.unbuilt.append(str(error))
            return math.inf
        return self.time(tiling)

    def _evolve(self, space: Space) -> None:
        from scipy.optimize import differential_evolution

        knobs, limit = list(space.knobs.values()), len(self.times) + self.budget

        def cost(point: Sequence[float]) -> float:
            if len(self.times) >= limit:
                raise _BudgetExhausted
            values = [knob[round(at)] for knob, at in zip(knobs, point, strict=True)]
            return -1 / self._try(space, values)  # finite even for a fault

        with suppress(_BudgetExhausted):
            differential_evolution(
                cost,
                [(0, len(knob) - 1) for knob in knobs],
                integrality=[True] * len(knobs),
                popsize=math.ceil(_POPULATION / len(knobs)),
                maxiter=4 * self.budget // _POPULATION + 1,
                tol=-1,  # a population that all faults has not converged
                polish=False,
                seed=self.seed,
            )

    def _winner(self) -> Case[Any] | None:
        def rank(tiling: Tiling) -> tuple[float, int]:
            head_start = _WORTHWHILE * (tiling == self.start.tiling)
            return self.times[tiling] * (1 - head_start), tiling.block_dim

        for tiling in sorted((t for t, us in self.times.items() if us < math.inf), key=rank):
            case = self.start.with_tiling(tiling)
            if not (problem := self._problem(case)):
                return case
            self.rejected.add(tiling)
            self.problems[tiling] = problem
        return None

    def _problem(self, case: Case[Any]) -> str | None:
        dry = launch_dry(case, clock=False).faults
        if has_error(dry) and not needs_data(dry):
            return _first_error(dry)
        for data in self.data if case.inputs else DATA[:1]:
            result = launch_with_data(case, data)
            if has_error(result.faults):
                return _first_error(result.faults)
            for wrong in wrong_outputs(result, self.request, self._expected_of(result, data)):
                return f"wrong values in {wrong.name}, on {data} data ({wrong.tolerance})"
        return None

    def _expected_of(self, result: Result, data: str) -> Arrays:
        """The reference is asked for each tiling, since templates round differently."""
        if result.case.operator.reference and not self.against_start:
            with suppress(NoReference):
                return reference_outputs(result.case, result.inputs)
        self.against_start = True
        if data not in self._expected:
            start = launch_with_data(self.start, data)
            if problem := _first_error(start.faults):
                raise EmulatorError(
                    f"{self.start.operator.name} has no reference, and its starting tiling cannot "
                    f"stand for one: {problem}"
                )
            self._expected[data] = start.outputs
        return self._expected[data]


def _first_error(faults: Iterable[Fault]) -> str | None:
    errors = (fault for fault in faults if fault.severity is Severity.ERROR)
    return next((f"{fault.kind}: {fault.message}" for fault in errors), None)
