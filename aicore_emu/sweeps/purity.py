"""Detecting an impure strategy, whose tiling depends on its earlier calls."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from aicore_emu.errors import Crash
from aicore_emu.files.checkouts import fresh_copies
from aicore_emu.sweeps.evaluate import Evaluator
from aicore_emu.sweeps.messages import case_text
from aicore_emu.sweeps.rows import Row, request_of

_SAMPLE = 32
"""Cases of each strategy."""
_OF_THE_TILING = ("template", "fields", "block-dim", "refusals", "crashes")


class PurityCheck:
    """Asks a fresh copy of each user's strategy for a sample of the rows again, the last first."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self._samples: dict[tuple[str, str | None], list[tuple[int, Row]]] = defaultdict(list)
        self._counts: Counter[tuple[str, str | None]] = Counter()
        self._random = random.Random(0)
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        if not row["ok"]:
            return
        sample, count = self._samples[key := (row["op"], row.get("strategy"))], self._counts[key]
        self._counts[key] += 1
        if count < _SAMPLE:
            sample.append((count, row))
        elif (place := self._random.randrange(count + 1)) < _SAMPLE:
            sample[place] = count, row

    def findings(self, evaluator: Evaluator) -> list[str]:
        references = evaluator.references
        samples = [rows for key, rows in self._samples.items() if references.is_users_code(*key)]
        if not samples or references.edited_since_loading():
            return []
        with fresh_copies():
            again = replace(evaluator, references=references.unloaded())
            return [found for sample in samples if (found := _first_difference(sample, again))]

    def require(self, evaluator: Evaluator) -> None:
        if found := self.findings(evaluator):
            raise Crash("\n".join(found))


def _first_difference(sample: list[tuple[int, Row]], evaluator: Evaluator) -> str | None:
    from aicore_emu.sweeps.changes import find_changes  # which built-in strategies do not need

    for _, row in sorted(sample, key=lambda each: -each[0]):
        again = evaluator.evaluate(request_of(row) | {"depth": "tiling"})
        for change in find_changes(row, again, 0):
            if change.cause in _OF_THE_TILING:
                return (
                    f"strategy {row.get('strategy', 'default')} depends on earlier calls, or on "
                    f"chance: asked again for {case_text(row)}, in another order, it gave another "
                    f"answer ({change.cause}: {change.detail})"
                )
    return None
