"""Hypothesis strategies for shapes. They favour the sizes at which tilings go wrong."""

from collections.abc import Iterable, Sequence
from typing import Any

from hypothesis import strategies as st

from aicore_emu import chips
from aicore_emu.cases.request import find_strategy, request_case
from aicore_emu.chips import SocLike
from aicore_emu.errors import Crash, EmulatorError
from aicore_emu.operators.definition import Strategy
from aicore_emu.operators.registry import OperatorLike, find_operator
from aicore_emu.sweeps.edges import find_edges
from aicore_emu.sweeps.rows import size_of

__all__ = ["dims", "edge_cases", "shapes"]


def _require_whole(**values: object) -> None:
    for name, value in values.items():
        if not isinstance(value, int):
            raise EmulatorError(f"{name} must be an int, not {value!r}")


def dims(least: int = 1, most: int = 65536, *, multiple_of: int = 1) -> st.SearchStrategy[int]:
    """Any size, or one at or beside a power of two or a multiple of some chip's core count."""
    _require_whole(least=least, most=most, multiple_of=multiple_of)
    if multiple_of < 1 or not (sizes := range(least + -least % multiple_of, most + 1, multiple_of)):
        raise EmulatorError(f"no multiple of {multiple_of} lies from {least} to {most}")
    rounds = {1 << bit for bit in range(most.bit_length())}
    rounds |= {times * part.cores for part in chips.PARTS.values() for times in (1, 2, 3)}
    near = {size + step * multiple_of for size in rounds for step in (-1, 0, 1)}
    awkward = sorted({sizes[0], sizes[-1], *filter(sizes.__contains__, near)})
    return st.integers(0, len(sizes) - 1).map(sizes.__getitem__) | st.sampled_from(awkward)


def shapes(
    rank: int | Sequence[int] = 2,
    *,
    max_rows: int = 4096,
    max_length: int = 65536,
    multiple_of: int = 1,
    empty: bool = False,
) -> st.SearchStrategy[tuple[int, ...]]:
    """Shapes of one of these ranks. `max_rows` bounds the product of all dims but the last."""
    ranks, least = list(rank) if isinstance(rank, Iterable) else [rank], 0 if empty else 1
    for each in ranks:
        _require_whole(rank=each, max_rows=max_rows)
    if min(ranks, default=0) < 1:
        raise EmulatorError(f"a rank must be 1 or more, not {rank}")
    lengths = dims(least, max_length, multiple_of=multiple_of)

    @st.composite
    def draw_shape(draw: st.DrawFn) -> tuple[int, ...]:
        leading, room = [], max_rows
        for _ in range(draw(st.sampled_from(ranks)) - 1):
            leading.append(draw(dims(least, room)))
            room //= max(1, leading[-1])
        return (*reversed(leading), draw(lengths))

    return draw_shape()


def edge_cases(
    op: OperatorLike,
    /,
    *,
    soc: SocLike | None = None,
    strategy: str | Strategy | None = None,
    **options: Any,
) -> st.SearchStrategy[dict[str, Any]]:
    """The parameters of those `edges` that the strategy accepts, shrinking to the smallest."""
    operator, chip = find_operator(op), chips.soc(soc)
    function = None if strategy is None else find_strategy(operator, strategy)[1]
    accepted, refusal = [], None
    edges = find_edges(operator, chip, options, [function], with_values=False)
    for entry in sorted(edges, key=size_of):
        params = entry["params"] | options
        try:
            request_case(operator, params, chip, function)
            accepted.append(params)
        except Crash:
            raise
        except EmulatorError as error:
            refusal = error
    if not accepted:
        raise EmulatorError(f"every edge is refused: {refusal}")
    return st.sampled_from(accepted).map(dict)
