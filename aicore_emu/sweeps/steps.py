"""Searches that leave the running of cases to their caller, who may run many of them side by side.

A step is a generator. It yields some questions, and is sent their answers in the same order.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

Q = TypeVar("Q")
A = TypeVar("A")
T = TypeVar("T")
MOST_TRIES = 400


def run_step(
    step: Generator[Sequence[Q], Sequence[A], T], answer: Callable[[Sequence[Q]], Sequence[A]]
) -> T:
    answers: Any = None
    try:
        while True:
            answers = answer(step.send(answers))
    except StopIteration as end:
        return end.value


def bisect(
    low: int, high: int, question: Callable[[int], Q], is_past: Callable[[A], bool], grain: int = 1
) -> Generator[Sequence[Q], Sequence[A], tuple[int, int]]:
    """Both sides of a change that lies between `low` and `high`. It asks only on the grain."""
    while low < (middle := (low + high) // 2 // grain * grain):
        (answer,) = yield [question(middle)]
        low, high = (low, middle) if is_past(answer) else (middle, high)
    return low, high


def shrink(
    failure: A,
    simpler: Callable[[A], Iterable[Q]],
    replaces: Callable[[A, A], bool],
    *,
    key: Callable[[Q], str] = repr,
    tries: int = MOST_TRIES,
    weight: Callable[[A], int] = lambda answer: 1,
    at_once: int = 1,
) -> Generator[Sequence[Q], Sequence[A | None], A]:
    """A failure that none of its simpler neighbours `replaces`. A slow answer may weigh more."""
    tried: set[str] = set()

    def untried() -> Iterator[Q]:
        for question in simpler(failure):
            if (name := key(question)) not in tried:
                tried.add(name)
                yield question

    questions = untried()
    while tries > 0 and (some := list(islice(questions, at_once))):
        answers = yield some
        tries -= sum(1 if each is None else weight(each) for each in answers)
        for answer in answers:
            if answer is not None and replaces(answer, failure):
                failure, questions = answer, untried()
                break
    return failure


def smaller_sizes(sizes: dict[T, int], cores: int) -> Iterator[tuple[T, int]]:
    """Which of these sizes to lower, and to what: the largest reductions first."""
    lower = {name: _smaller(sizes[name], cores) for name in sorted(sizes, key=lambda n: -sizes[n])}
    for part in (slice(2), slice(2, None)):
        yield from ((name, size) for name, each in lower.items() for size in each[part])


def _smaller(size: int, cores: int) -> list[int]:
    """Bugs often depend on the size modulo a power of two, the core count or a factor."""
    powers = [1 << bit for bit in range(max(size, 0).bit_length())]
    rounds = {*powers, *(times * cores for times in (1, 2, 3))}
    found = {*rounds, *(each + 1 for each in rounds), *(size - power for power in powers)}
    found |= {size % each + each for each in rounds}
    found |= {size // factor for factor in (2, 3, 5, 7) if size % factor == 0}
    return sorted(each for each in found if 1 <= each < size)
