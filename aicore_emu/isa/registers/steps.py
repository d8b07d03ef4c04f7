"""How a register instruction is defined, and the step of one that touches only registers."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.registers.operands import (
    Field,
    MaskMergeMode,
    VectorRegister,
    enabled,
    mask_codes,
    stretch,
    unsigned,
    worst,
)
from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced, where
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.forms import Call, Cost, Refusal, Variant, not_on_chip
from aicore_emu.machine.hardware import PipeID
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.registers import WIDTH, Step, Work
from aicore_emu.machine.state import Core

PLAIN, FREE = Work(plain=1), Work()
Compute = Callable[..., Any]


def passes_over(call: Call) -> bool:
    """Whether the core ignores register instructions. Raises where it cannot have them."""
    if call.family != Family.A950:
        raise not_on_chip(call, f"run {call.name}; only the 950 has vector registers")
    return rules.lacks_vector_unit(call)


def register_instruction(
    name: str,
    ascend_c: str,
    summary: str,
    *forms: type,
    decode: Callable[[Call], Step],
    dtypes: Sequence[DType] = (),
    returns: Any = None,
    cost: Cost = Cost.NONE,
) -> Instruction[Any]:
    """Its forms need no plan. `dtypes` is for the manual."""

    def as_variant(call: Call) -> Variant:
        if passes_over(call):
            return Variant(ignored=True)
        return Variant(PipeID.PIPE_V, cost=cost, step=decode(call).compile)

    return Instruction(
        f"reg.{name}",
        ascend_c and f"Reg::{ascend_c}",
        summary,
        *forms,
        decode=as_variant,
        dtypes={Family.A950: dtypes} if dtypes else None,
        returns=returns,
    )


def shared_dtype(call: Call, allowed: Sequence[DType], *names: str) -> DType:
    """The one dtype of the vector registers named, or else of all, which the chip must take."""
    given = {
        name: value
        for name, value in vars(call.op).items()
        if isinstance(value, VectorRegister) and (name in names or not names)
    }
    if len({(each.dtype, each.pair) for each in given.values()}) > 1:
        kinds = (
            f"{name} is {'a pair of ' * each.pair}{each.dtype}" for name, each in given.items()
        )
        message = f"the chip cannot mix kinds of register in {call.name}: {', '.join(kinds)}"
        raise Refusal(FaultKind.NOT_ON_CHIP, message, "use reg.cast, or reinterpret_cast")
    return rules.require_dtype(call, next(iter(given.values())).dtype, {Family.A950: allowed})


class Follow(Enum):
    """How codes pass from sources to results. A function may take the place of these: it is given
    the sources' codes and their values, as two lists, and returns the results' codes."""

    LANES = 0
    """Element i depends on the bytes in the same place of each source, and on bit i of a mask."""
    MOVES = 1
    """Bytes only move or become 0, so the computation is run on the codes of the vector registers,
    with the values of the other sources. A mask with any code spoils the whole result."""
    ALL = 2


def operation(
    call: Call,
    compute: Compute,
    reads: Sequence[str],
    writes: Sequence[str] = ("dst",),
    *,
    masked: MaskMergeMode | None = None,
    lane_count: int = 0,
    follow: Follow | Compute = Follow.LANES,
    scalar: DType | None = None,
    work: Work = PLAIN,
) -> Step:
    """`compute` takes the `Field.values` of `reads`, and returns lanes that fill each of `writes`.
    For a mask it may return bools, one for each element. It must not refer to `call`.

    With `masked`, the field `mask` chooses among the results' `lane_count` elements: by default,
    as many as the first vector register has, results first. A `Number` is converted to `scalar`,
    by default that register's dtype.
    """
    vectors = [
        Field.of(call, name)
        for name in (*writes, *reads)
        if isinstance(getattr(call.op, name), VectorRegister)
    ]
    first = vectors[0] if vectors else Field("", 0)
    sources = tuple(Field.of(call, name, scalar or first.dtype) for name in reads)
    results = tuple(Field.of(call, name) for name in writes)
    mask = None if masked is None else Field.of(call, "mask")
    merges, count = masked == MaskMergeMode.MERGING, lane_count or first.lane_count

    @traced
    def compute_on(record: Lanes) -> None:
        computed = _several(compute(*(source.values(record) for source in sources)))
        outcomes = [_as_bytes(values) for values in computed]
        if mask:
            on = enabled(mask.values(record), count)
            kept = [result.values(record) if merges else None for result in results]
            outcomes = [_choose(on, *both) for both in zip(outcomes, kept, strict=True)]
        for result, values in zip(results, outcomes, strict=True):
            result.write(record, values)

    def run(core: Core) -> None:
        compute_on(address_of(core.operands))

    rule = follow if callable(follow) else _RULES[follow](sources, count, compute)
    read = (*sources, *([mask] if mask else ()), *(results if merges else ()))
    return Step(
        run,
        work,
        tuple(place for field in read for place in field.places),
        tuple(place for field in results for place in field.places),
        _follower(rule, sources, results, mask, merges, count),
    )


def _several(returned: Any) -> tuple[Lanes, ...]:
    return tuple(returned) if isinstance(returned, tuple | list) else (returned,)


def _as_bytes(values: Lanes) -> Lanes:
    if values.dtype == np.bool_:
        values = values.astype(unsigned(WIDTH // values.count))
    return values.view(np.uint8)


def _choose(on: Lanes, chosen: Lanes, otherwise: Lanes | None) -> Lanes:
    """Bytes, element by element."""
    element = unsigned(chosen.count // on.count)
    other = 0 if otherwise is None else otherwise.view(element)
    return where(on, chosen.view(element), other).view(np.uint8)


def _follower(
    rule: Compute,
    sources: tuple[Field, ...],
    results: tuple[Field, ...],
    mask: Field | None,
    merges: bool,
    count: int,
) -> Callable[[Core], None]:
    @traced
    def follow_on(record: Lanes) -> None:
        codes = [source.codes(record) if source.places else None for source in sources]
        found = _several(rule(codes, [source.values(record) for source in sources]))
        outcomes = []
        for result, own in zip(results, found * (len(results) // len(found)), strict=True):
            own = stretch(own.view(np.uint8), result.size)
            if mask:
                kept = result.codes(record) if merges else None
                own = _choose(enabled(mask.values(record), count), own, kept)
                own = lanes.larger(own, stretch(mask_codes(mask.codes(record), count), own.count))
            outcomes.append(own)
        for result, own in zip(results, outcomes, strict=True):
            result.write_codes(record, own)

    def follow(core: Core) -> None:
        follow_on(address_of(core.operands))

    return follow


def _highest(codes: Sequence[Lanes], count: int) -> Lanes:
    total = lanes.constant([0] * count, np.uint8)
    for each in codes:
        total = lanes.larger(total, each)
    return total


def _by_lanes(sources: tuple[Field, ...], count: int, _: Compute) -> Compute:
    masks = [source.is_mask for source in sources]

    def rule(codes: list[Lanes | None], _: list[Lanes]) -> Lanes:
        pairs = zip(codes, masks, strict=True)
        given = [(mask_codes if m else worst)(c, count) for c, m in pairs if c is not None]
        return _highest(given, count)

    return rule


def _by_all(*_: Any) -> Compute:
    return lambda codes, _: _highest([worst(each, 1) for each in codes if each is not None], 1)


def _by_moving(sources: tuple[Field, ...], count: int, compute: Compute) -> Compute:
    has_vectors = any(source.places and not source.is_mask for source in sources)
    moved = [bool(source.places) and source.is_mask != has_vectors for source in sources]

    def rule(codes: list[Any], values: list[Lanes]) -> list[Lanes]:
        rows = list(zip(codes, values, moved, strict=True))
        given = [code.view(value.dtype) if moves else value for code, value, moves in rows]
        steering = [worst(code, 1) for code, _, moves in rows if code is not None and not moves]
        spoilt = _highest(steering, 1)[0]
        return [lanes.larger(each.view(np.uint8), spoilt) for each in _several(compute(*given))]

    return rule


_RULES = {Follow.LANES: _by_lanes, Follow.MOVES: _by_moving, Follow.ALL: _by_all}
