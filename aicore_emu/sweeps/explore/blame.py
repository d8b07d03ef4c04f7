"""Whether a failure is the operator's, or that of the case which the search made up.

A value that the host side accepts and the kernel fails on is the operator's: a chip would run it.
The case is in doubt only where the search had to guess a shape, or where no kernel goes wrong.
"""

from typing import NamedTuple

from aicore_emu.errors import FaultKind
from aicore_emu.sweeps.explore.clock import Clock
from aicore_emu.sweeps.explore.learning import Lessons, alternatives, is_about, reach
from aicore_emu.sweeps.explore.outcomes import (
    CRASH,
    HANG,
    MISFITS,
    REFERENCE,
    ROUNDING,
    WRONG_VALUES,
    Outcome,
    Problem,
)
from aicore_emu.sweeps.explore.points import FREE, Pattern
from aicore_emu.sweeps.explore.record import Record, sort_of
from aicore_emu.sweeps.explore.rounds import Ask, Step, ask
from aicore_emu.sweeps.explore.space import Space

SLOW = (HANG, FaultKind.RUNAWAY)
_LIKE_A_REFUSAL = (CRASH, REFERENCE, FaultKind.NOT_ON_CHIP)
"""Nothing would run on a chip, so for a senseless value these are only a rude refusal."""
_OF_SIZES = (*MISFITS, FaultKind.NO_WORK, FaultKind.CAPACITY)
_NEVER_IN_DOUBT = (
    WRONG_VALUES,  # the tiling and the reference have both taken the case
    *(FaultKind.RACE, FaultKind.USE_AFTER_FREE, FaultKind.DOUBLE_FREE, FaultKind.READ_ONLY),
)
"""No senseless shape or value excuses these."""


class Blame(NamedTuple):
    doubt: str = ""
    """Why the case may be to blame, and not the operator."""
    caveat: str = ""
    """Why the case may be one that the host side should have refused."""


class Inquiry:
    def __init__(self, space: Space, lessons: Lessons, record: Record, clock: Clock) -> None:
        self._space, self._lessons, self._record, self._clock = space, lessons, record, clock

    def of_odd_rank(self, outcome: Outcome) -> Blame:
        why = f"it accepts every rank, and fails for a rank of {len(outcome.point.shape)}"
        problem, space = outcome.problems[0], self._space
        guessed = (
            tensor
            for name, tensor in space.tensors.items()
            if outcome.point.options[name] is not None and name not in space.stated
        )
        if problem.kind == CRASH or any(is_about(problem.tensor, each) for each in guessed):
            return Blame(doubt=why)
        return Blame(caveat=why)

    def of(self, outcome: Outcome) -> Step[Blame]:
        problem = outcome.problems[0]
        if problem.kind == FaultKind.NOT_EMULATED:
            return Blame("the emulator cannot run this case")
        if problem.kind == REFERENCE and self._record.tally["compared"]:
            return Blame("the reference fails, and the kernel may be right")
        if problem.kind == ROUNDING:
            return Blame("a few values are off by 1, as when the golden rounds in other places")
        if problem.kind == HANG and sort_of(outcome) == "huge":
            return Blame("the tiling may only be slow at this size")
        if (pattern := outcome.point.pattern) is None or problem.kind in (*_NEVER_IN_DOUBT, *SLOW):
            return Blame()
        blame = yield from self._at_a_plain_shape(outcome, pattern)
        if pattern.is_undecided and not (any(blame) or pattern.is_confirmed):
            return Blame(caveat="its shapes are a guess, which no plain case could test")
        if any(blame) or pattern.fits or problem.kind not in _OF_SIZES:
            return blame
        shape = "x".join(map(str, pattern.plain.shape))
        return Blame(
            caveat=f"even the plain shape {shape} is accepted, and does not fit the kernel"
        )

    def _at_a_plain_shape(self, outcome: Outcome, pattern: Pattern) -> Step[Blame]:
        """Asks whether the same options make sense there."""
        point, problem, usual = outcome.point, outcome.problems[0], pattern.plain.options
        changed = [n for n in sorted(self._lessons.unchecked) if point.options[n] != usual[n]]
        if not (changed or pattern.guessed):
            return Blame()
        plain = point.shaped(pattern.plain.shape).having({FREE: usual[FREE]})
        depth = outcome.request["depth"]
        controls = plain, pattern.start, plain.having({name: usual[name] for name in changed})
        asks = Ask(plain, "dry"), *(Ask(each, depth) for each in controls)
        dry, control, usually, unchanged = yield asks
        if not (dry and control and usually):
            if self._clock.is_late:
                return Blame(caveat="there was no time to test the shapes and values it was given")
            is_guess = problem.kind in MISFITS and pattern.guessed
            return Blame("its shapes were guessed" if is_guess else "")
        misfit = [t for t in sorted(pattern.guessed) if _misfits(t, dry, problem)]
        fails_anyway = unchanged and unchanged.problems  # for another option, then
        if changed and control.problems and usually.sound and not fails_anyway:
            names = " or ".join(changed)
            why = f"it refuses no value of {names}, and this one fails for a plain shape too"
            if problem.kind in _LIKE_A_REFUSAL:
                return Blame(doubt=why)
            if not (misfit and (yield from self._may_need_another_shape(dry, misfit[0]))):
                return Blame(caveat=why)
        if misfit and problem.kind != CRASH:
            return Blame(
                f"the host side takes {misfit[0]} in many sizes, and this one may be wrong"
            )
        if pattern.guessed and problem.kind in MISFITS and _is_partly_used(problem.tensor, dry):
            why = f"its shapes are a guess, and a plain case uses only part of {problem.tensor}"
            return Blame(caveat=why)
        return Blame()

    def _may_need_another_shape(self, plain: Outcome, tensor: str) -> Step[bool]:
        """An option may decide the shape of an output that is not inferred, or of an input."""
        name = next(name for name, each in self._space.tensors.items() if each == tensor)
        if name in self._space.outputs:
            return True
        others = yield from alternatives(self._space, plain.point, name)
        runs = filter(None, (yield from ask((each.point for each in others), "dry")))
        return any(each.sound and reach(each, tensor) == 1 for each in runs)


def _is_partly_used(tensor: str, plain: Outcome) -> bool:
    """The kernel then takes this tensor's size from others, which may have been guessed wrong."""
    return plain.sound and plain.whole and 0 < reach(plain, tensor) < 1


def _misfits(tensor: str, plain: Outcome, problem: Problem) -> bool:
    """Whether the kernel does not fit this tensor even in the plain case, and that could matter."""
    if any(is_about(each.tensor, tensor) for each in plain.misfits):
        return True
    is_its = problem.kind in MISFITS and is_about(problem.tensor, tensor)
    return is_its and (plain.undecided or reach(plain, tensor) < 1)
