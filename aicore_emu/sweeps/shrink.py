"""From a row that fails to a small one that fails in the same way."""

import math
from collections.abc import Callable, Iterator

from aicore_emu.sweeps import steps
from aicore_emu.sweeps.changes import Change, find_changes
from aicore_emu.sweeps.rows import Row, ran_with_data, request_of, size_of

SHRINKABLE = ("faults", "values", "refusals")
"""The causes that show in a case on its own. The others need a baseline at each shape."""
_NOTHING_WRONG: Row = {"ok": True}


def shrink_row(row: Row, change: Change, evaluate: Callable[[Row], Row]) -> tuple[Row, str]:
    """A case of which no simpler neighbour fails so, and its message. The chip stays."""
    request = {k: v for k, v in request_of(row).items() if k not in ("label", "calls")}
    if change.cause == "faults" and row["depth"] == "values" and not ran_with_data(row):
        request = {k: v for k, v in request.items() if k != "data"} | {"depth": "dry"}

    def alike(found: Row) -> list[Change]:
        return [each for each in find_changes(_NOTHING_WRONG, found, 0) if each[:2] == change[:2]]

    def replaces(found: Row, best: Row) -> bool:
        return bool(alike(found)) and size_of(found) <= size_of(best)

    small = steps.run_step(
        steps.shrink(row, _simpler, replaces),
        lambda cases: [evaluate(request | {"params": params}) for params in cases],
    )
    return small, change.detail if small is row else alike(small)[0].detail


def _simpler(row: Row) -> Iterator[Row]:
    """The parameters of simpler cases."""
    params = row["params"]
    for name in params:
        if name != "shape":
            yield {key: value for key, value in params.items() if key != name}
    shape = params["shape"] if isinstance(params.get("shape"), list) else []
    if len(shape) > 2:
        yield params | {"shape": [math.prod(shape[:-1]), shape[-1]]}
    sizes = {name: n for name, n in (*enumerate(shape), *params.items()) if type(n) is int}
    for name, size in steps.smaller_sizes(sizes, row["cores"]):
        if isinstance(name, int):
            yield params | {"shape": [*shape[:name], size, *shape[name + 1 :]]}
        else:
            yield params | {name: size}
