"""Searching an operator's tilings for the least predicted time."""

import itertools
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from aicore_emu.cases.request import make_case
from aicore_emu.errors import EmulatorError, unless_refused
from aicore_emu.operators.definition import Case
from aicore_emu.operators.hooks import call_hook, call_user_code
from aicore_emu.operators.registry import strategy_names
from aicore_emu.operators.sweeping import Space
from aicore_emu.runtime.execute import has_error, needs_data
from aicore_emu.sweeps.evaluate import check_values, launch_dry, launch_with_data
from aicore_emu.sweeps.rows import DATA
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

    times: dict[Tiling, float] = field(default_factory=dict)
    """Infinite for one that faults."""
    exhaustive: bool = True
    rejected: set[Tiling] = field(default_factory=set)
    """Tilings that were faster than the winner, but failed the full checks or gave wrong values."""

    def time(self, tiling: Tiling) -> float:
        """With basic checks, which are quicker. Only those that might win get the rest."""
        if tiling not in self.times:
            self.times[tiling] = math.inf
            with unless_refused():
                result = launch_dry(self.start.with_tiling(tiling), checks="basic")
                if needs_data(result.faults):
                    result = launch_with_data(result.case, clock=True)
                if not has_error(result.faults):
                    self.times[tiling] = result.predict(l2=self.l2, calibration=self.calibration).us
        return self.times[tiling]

    def search(self) -> Case[Any] | None:
        """The fastest tiling that is sound, if any is."""
        op, soc, params = self.start.operator, self.start.soc, self.start.params
        if op.reference is None:
            raise EmulatorError(f"{op.name} has no reference, so no tiling can be shown right")
        self.time(self.start.tiling)
        for name in strategy_names(op):
            with unless_refused():
                self.time(make_case(op, soc, params, name).tiling)
        spaces = op.tuning_spaces and call_hook(op, "tuning_spaces", soc, params, gives=Iterable)
        for space in spaces or ():
            if math.prod(map(len, space.knobs.values())) <= self.budget:
                for values in itertools.product(*space.knobs.values()):
                    self._try(space, values)
            else:
                self.exhaustive = False
                self._evolve(space)
        return self._winner()

    def _try(self, space: Space, values: Sequence[Any]) -> float:
        build = partial(space.build, **dict(zip(space.knobs, values, strict=True)))
        with unless_refused():
            return self.time(call_user_code("a tuning space's build", build, gives=Tiling))
        return math.inf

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
            if _is_sound(case := self.start.with_tiling(tiling)):
                return case
            self.rejected.add(tiling)
        return None


def _is_sound(case: Case[Any]) -> bool:
    dry = launch_dry(case, clock=False).faults
    if has_error(dry) and not needs_data(dry):
        return False
    for data in DATA if case.inputs else DATA[:1]:
        faults, wrong = check_values(case, data)
        if wrong or has_error(faults):
            return False
    return True
