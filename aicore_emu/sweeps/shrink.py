"""From a case that fails to a small one that fails in the same way."""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any

from aicore_emu.sweeps.changes import Change, find_changes
from aicore_emu.sweeps.rows import Row, ran_with_data, request_of, size_of

SHRINKABLE = ("faults", "values", "refusals")
"""The causes that show in a case on its own. The others need a baseline at each shape."""
_MOST_TRIES = 400
_NOTHING_WRONG: Row = {"ok": True}


def shrink(row: Row, change: Change, evaluate: Callable[[Row], Row]) -> tuple[Row, str]:
    """A case of which no simpler neighbour fails so, and its message. The chip stays."""
    request = {k: v for k, v in request_of(row).items() if k not in ("label", "calls")}
    if change.cause == "faults" and row["depth"] == "values" and not ran_with_data(row):
        request = {k: v for k, v in request.items() if k != "data"} | {"depth": "dry"}
    detail, tried = change.detail, set[str]()
    while True:
        for params in _simpler(row["params"], row["cores"]):
            if (key := json.dumps(params)) in tried:
                continue
            if len(tried) >= _MOST_TRIES:
                return row, detail
            tried.add(key)
            found = evaluate(request | {"params": params})
            alike = [c for c in find_changes(_NOTHING_WRONG, found, 0) if c[:2] == change[:2]]
            if alike and size_of(found) <= size_of(row):
                row, detail = found, alike[0].detail
                break
        else:
            return row, detail


def _simpler(params: dict[str, Any], cores: int) -> Iterator[dict[str, Any]]:
    """Simpler variants of the case, the largest reductions first."""
    for name in params:
        if name != "shape":
            yield {key: value for key, value in params.items() if key != name}
    shape = params.get("shape")
    if isinstance(shape, list):
        if len(shape) > 2:
            yield params | {"shape": [math.prod(shape[:-1]), shape[-1]]}
        for at, dim in reversed(list(enumerate(shape))):
            for less in smaller_sizes(dim, cores):
                yield params | {"shape": [*shape[:at], less, *shape[at + 1 :]]}
    for name, value in params.items():
        if type(value) is int:
            yield from (params | {name: less} for less in smaller_sizes(value, cores))


def smaller_sizes(size: int, cores: int) -> list[int]:
    """Bugs often depend on the size modulo a power of two, the core count or a factor."""
    powers = [1 << bit for bit in range(max(size, 0).bit_length())]
    rounds = {*powers, *(times * cores for times in (1, 2, 3))}
    found = {*rounds, *(each + 1 for each in rounds), *(size - power for power in powers)}
    found |= {size % each + each for each in rounds}
    found |= {size // factor for factor in (2, 3, 5, 7) if size % factor == 0}
    return sorted(each for each in found if 1 <= each < size)
