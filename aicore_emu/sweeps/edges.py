"""Edge shapes: both sides of each threshold of a strategy, and the sizes that often go wrong."""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from aicore_emu import chips
from aicore_emu.cases.request import request_case
from aicore_emu.chips import Chip
from aicore_emu.errors import Crash, EmulatorError, unless_refused
from aicore_emu.operators.definition import Case, Operator, Strategy
from aicore_emu.operators.hooks import call_hook, call_user_code
from aicore_emu.operators.params import make_params
from aicore_emu.operators.stored import parse_params
from aicore_emu.operators.sweeping import Axis
from aicore_emu.sweeps import steps
from aicore_emu.sweeps.messages import case_text
from aicore_emu.sweeps.rows import EXTREME_ROWS, Row
from aicore_emu.tiling import Tiling

NAME = "edges"
_REPEATS = 3
"""How often one change of key is followed along an axis, since some recur without end."""
_EXPLORED_CASES = 500


def find_edges(
    op: Operator[Any],
    soc: Chip,
    options: Mapping[str, Any],
    strategies: Sequence[Strategy | None],
    with_values: bool,
) -> Iterator[Row]:
    """With values, each key also gets a case whose rows are zero, constant, huge, NaN and inf."""
    seen, with_extremes = set(), set()
    for strategy in strategies:
        case_at = partial(_case_at, op, soc, options, strategy)
        own = _edge_params(op, soc, case_at) if op.edges else _explored(op, soc, options, strategy)
        for params in own:
            if repr(params) in seen:
                continue
            seen.add(repr(params))
            yield {"params": params}
            case = case_at(params) if with_values and op.edges else None
            if case and _holds_extremes(case) and case.tiling.tiling_key not in with_extremes:
                with_extremes.add(case.tiling.tiling_key)
                yield {"params": params, "data": "extremes"}


def _explored(
    op: Operator[Any], soc: Chip, options: Mapping[str, Any], strategy: Strategy | None
) -> Iterator[Row]:
    """For an operator that does not say where its edges are."""
    from aicore_emu.sweeps.explore.job import Job  # which loads the machine
    from aicore_emu.sweeps.runner import Workers

    held = {name: [value] for name, value in options.items()}
    job = Job(op=op, options=held, soc=soc, strategy=strategy, cases=_EXPLORED_CASES, values=False)
    found = job.run(Workers(jobs=1))
    return (request["params"] for request in found.cover if request["depth"] != "tiling")


def _case_at(
    op: Operator[Any],
    soc: Chip,
    options: Mapping[str, Any],
    strategy: Strategy | None,
    params: Mapping[str, Any],
) -> Case[Any] | None:
    try:
        return request_case(op, {**params, **options}, soc, strategy)
    except Crash as crash:
        case = case_text({"soc": soc.name, "params": parse_params(op, {**params, **options})})
        raise Crash(f"{crash}, for {case}") from crash
    except EmulatorError:
        return None


def _holds_extremes(case: Case[Any]) -> bool:
    first = next(iter(case.inputs.values()), None)
    return bool(first and first.size and math.prod(first.shape[:-1]) >= EXTREME_ROWS)


def _edge_params(
    op: Operator[Any], soc: Chip, case_at: Callable[[Mapping[str, Any]], Case[Any] | None]
) -> Iterator[Row]:
    def tile(params: Mapping[str, Any]) -> Tiling | None:
        return case.tiling if (case := case_at(params)) else None

    for axis in _axes(op, soc, tile):
        for position in _positions(axis, tile):
            yield parse_params(op, _params_at(axis, position))


def _axes(op: Operator[Any], soc: Chip, tile: Callable[[Any], Tiling | None]) -> list[Axis]:
    axes = call_hook(op, "edges", soc, tile, gives=Iterable)
    if not all(isinstance(axis, Axis) for axis in axes):
        raise Crash(f"edges of {op.name} must return a list of Axis, not {axes!r}")
    return axes


def _params_at(axis: Axis, position: int) -> Mapping[str, Any]:
    return call_user_code("an edge's axis", axis.at, position, gives=Mapping)


def default_soc_for(op: Operator[Any], options: Row) -> str | None:
    """The chip that the operator picks for these options, asked with one of its own edges."""
    if op.default_soc and op.edges:
        for axis in _axes(op, chips.soc(), lambda params: None):
            for mark in axis.marks:
                with unless_refused():
                    params = make_params(op, {**_params_at(axis, mark), **options}, {})
                    return call_hook(op, "default_soc", params)
    return None


def _positions(axis: Axis, tile: Callable[[Mapping[str, Any]], Tiling | None]) -> list[int]:
    def key(position: int) -> object:
        tiling = tile(_params_at(axis, position))
        return tiling and (tiling.tiling_key, tiling.template)

    marks = {*axis.marks, *itertools.chain(*thresholds(axis.search, key))}
    near = {mark + offset for mark in marks for offset in (-axis.step, 0, axis.step)}
    return sorted(position for position in near if position >= 0)


def thresholds(search: range, key: Callable[[int], object]) -> Iterator[tuple[int, int]]:
    """Neighbours in `search` whose keys differ: probed on a grid, and then bisected."""
    if not search:
        return
    changes: Counter[tuple[object, object]] = Counter()
    low, before = 0, key(search[0])
    for high in _grid(search):
        target = key(search[high])
        while before != target:
            low = _first_change(search, key, low, high)
            after = key(search[low])
            changes[before, after] += 1
            if changes[before, after] <= _REPEATS:
                yield search[low - 1], search[low]
            before = after
        low = high


def _first_change(search: range, key: Callable[[int], object], low: int, high: int) -> int:
    start = key(search[low])

    def has_changed(found: object) -> bool:
        return found != start

    step = steps.bisect(low, high, lambda at: search[at], has_changed)
    return steps.run_step(step, lambda positions: [*map(key, positions)])[1]


def _grid(search: range) -> list[int]:
    """Indices: the first 64, then 32 to an octave on round numbers, which tilings single out."""
    rounds = (n << shift for shift in range(search[-1].bit_length()) for n in range(32, 64))
    found = {*range(64), *(bisect.bisect_left(search, value) for value in rounds), len(search) - 1}
    return sorted(index for index in found if index < len(search))
