"""Times a call beside its baseline, once their results have been compared, and words the row."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Call = Callable[[], Any]
Rows = Sequence[Sequence[str]]

SECONDS_FOR_A_PAIR = 0.6
HEADING = "Work", "Measured", "Comparison"
BEGIN, END = "<!-- figures: begin -->", "<!-- figures: end -->"


def _timed(call: Call) -> tuple[Any, float]:
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start


def _seconds(call: Call) -> float:
    """A call that runs in a worker times itself, so that the pipe's delay is left out."""
    return call.seconds() if hasattr(call, "seconds") else _timed(call)[1]


def time_pair(
    ours: Call,
    theirs: Call,
    check: Callable[[Any, Any], object],
    rounds: int | None = None,
    warm: bool = True,
) -> tuple[float, ...]:
    """The best seconds of each call, over rounds in which they take turns.

    `check(our result, their result)` raises, or returns a false verdict, if either is wrong.
    Without `warm`, the times are those of the first calls.
    """
    results, first = zip(_timed(ours), _timed(theirs), strict=True)
    verdict = check(*results)
    assert verdict is None or verdict, "the results differ"
    del results
    if not warm:
        return first
    times = [(_seconds(ours), _seconds(theirs))]
    rounds = rounds or max(2, min(200, int(SECONDS_FOR_A_PAIR / sum(times[0]))))
    times += [(_seconds(ours), _seconds(theirs)) for _ in range(rounds - 1)]
    return tuple(map(min, zip(*times, strict=True)))


def rounded(number: float, digits: int = 2) -> str:
    return f"{float(f'{number:.{digits}g}'):,.10g}"


def duration(seconds: float) -> str:
    return f"{rounded(seconds)} s" if seconds >= 0.995 else f"{rounded(1e3 * seconds)} ms"


def comparison(ours: float, theirs: float, baseline: str) -> str:
    ratio = max(ours / theirs, theirs / ours)
    if ratio < 1.1:
        return f"about as fast as {baseline}"
    times = rounded(ratio, 2 if ratio < 3 or 10 <= ratio < 30 else 1)
    return f"about {times} times as {'fast' if ours < theirs else 'slow'} as {baseline}"


def table(rows: Rows) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (HEADING, ["---"] * 3, *rows))


def write_table(page: Path, rows: Rows) -> None:
    before, rest = page.read_text(encoding="utf-8").split(BEGIN)
    _, after = rest.split(END)
    page.write_text(f"{before}{BEGIN}\n\n{table(rows)}\n\n{END}{after}", encoding="utf-8")
