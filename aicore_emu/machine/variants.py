"""The table of decoded instructions, which all cores share, and how a miss fills it."""

import os
import threading
from collections.abc import Callable, Collection
from typing import Annotated, Any

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError
from aicore_emu.jit import words
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.forms import FORMS, KEY_FACTOR, Call, Form, Variant
from aicore_emu.machine.hardware import Atomic, CoreKind, Operand, PipeID, Range
from aicore_emu.machine.kept_plans import PlanKind, fixed_words, kind_of
from aicore_emu.machine.propagation import Propagation
from aicore_emu.machine.queueing import LaneFunction, queueing_of
from aicore_emu.machine.record import OPERAND_WORDS
from aicore_emu.machine.record_shape import RecordShape, shape_of
from aicore_emu.machine.state import KEPT_WORDS, Core

FAMILIES = tuple(Family)
_SLOT_BITS = 14
SLOTS = 1 << _SLOT_BITS


@struct
class Limit(Struct):
    word: int
    low: int
    high: int


@struct
class Decoded(Struct):
    """A `Variant`, compiled."""

    key: int
    mode_key: int
    step: int
    plan: int
    plan_kind: int
    loop: int
    queueing: int
    pipe: int
    cost: int
    when: int
    returns: bool
    shape: RecordShape
    overlap: int
    past_cache: bool
    scalar_atomic: int
    cuts_tail: bool
    propagation: int
    custom_propagation: int
    operand_count: int
    operand_words: Annotated[list[int], OPERAND_WORDS // len(words.words(Operand))]
    """For the vector pipe, the words of the record at which an `Operand` starts."""
    limit_count: int
    limits: Annotated[list[Limit], 24]
    constants: Annotated[list[int], 8]
    fixed_words: Annotated[list[int], KEPT_WORDS]


@struct
class Table(Struct):
    """Open addressing. A slot holds the address of a `Decoded` that is never changed or freed."""

    slots: Annotated[list[int], SLOTS]


table = Table()
LANE_FUNCTIONS: dict[int, LaneFunction] = {}
"""By the address of the compiled loop."""
_entries: list[Decoded] = []
_plans: dict[type, int] = {}
_lock = threading.Lock()


def _unlock_in_child() -> None:
    """The thread that held the lock is gone, and what it was decoding is not yet in the table."""
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)


def first_slot(key: int, mode_key: int) -> int:
    return ((key + mode_key) * KEY_FACTOR >> (64 - _SLOT_BITS)) & (SLOTS - 1)


def constant(core: Core, index: int) -> int:
    """One of `Variant.constants`, for the present instruction."""
    return Decoded.at(core.variant).constants[index]


def decode(core: Core) -> None:
    """Enter the core's present instruction in the table. Raises `Refusal`."""
    form = FORMS.get(core.form)
    if form is None or core.key != form.key(core.operands):
        what = (
            f"the key of {form.name} is not that of its arguments" if form else "no form has its id"
        )
        raise EmulatorError(f"a compiled call does not fit the instruction table: {what}")
    call = Call(
        name=form.name,
        op=words.read(form.cls, address_of(core.operands)),
        family=FAMILIES[core.family],
        kind=CoreKind(core.kind),
        mixed=core.mixed,
        saturate=core.saturate and not core.casts_choose,
        wrap_casts=core.wrap_casts,
        casts_choose=core.casts_choose,
        keep_float8_nan=core.keep_float8_nan,
        unit_deq_scale=core.unit_deq_scale,
        atomic=Atomic(core.atomic),
        atomic_dtype=DType(core.atomic_dtype),
    )
    with _lock:
        if table.slots[_find(core)]:
            return
        decoded = _compile(form, variant := form.decode(call))
        decoded.shape = shape_of(form, variant, core.operands)
        decoded.key, decoded.mode_key = core.key, core.mode_key
        _entries.append(decoded)
        if len(_entries) % (SLOTS // 2) == 0:
            table.slots[:] = [0] * SLOTS  # probes stay short, and what is in use comes back
        table.slots[_find(core)] = address_of(decoded)


def _find(core: Core) -> int:
    slot = first_slot(core.key, core.mode_key)
    while address := table.slots[slot]:
        if (Decoded.at(address).key, Decoded.at(address).mode_key) == (core.key, core.mode_key):
            break
        slot = (slot + 1) % SLOTS
    return slot


def _compile(form: Form, variant: Variant) -> Decoded:
    decoded = Decoded(pipe=variant.pipe, cost=variant.cost, when=variant.when)
    decoded.returns = form.returns is not None
    if variant.ignored:
        return decoded
    name = form.name
    if variant.step:
        decoded.plan, decoded.step = variant.step(name)
        return decoded
    if form.cls not in _plans:
        _plans[form.cls] = Native(_planner(form.cls), Core, name).address
    decoded.plan, decoded.plan_kind = _plans[form.cls], kind_of(form.cls)
    if decoded.plan_kind == PlanKind.MOVABLE:
        fixed = fixed_words(form.cls)
        decoded.fixed_words[: len(fixed)] = fixed
    if variant.loop:
        decoded.loop = Native(variant.loop, Core, name).address
        decoded.queueing, function = queueing_of(variant.loop)
        if function:
            LANE_FUNCTIONS[decoded.loop] = function
    decoded.overlap, decoded.past_cache = variant.overlap, variant.past_cache
    decoded.scalar_atomic = variant.scalar_atomic
    decoded.cuts_tail = variant.cuts_tail
    if isinstance(variant.propagation, Propagation):
        decoded.propagation = variant.propagation
    else:
        decoded.propagation = Propagation.CUSTOM
        decoded.custom_propagation = Native(variant.propagation, Core, name).address
    if variant.ranges:
        _check_field_names(form, variant.ranges)
    decoded.constants[: len(variant.constants)] = variant.constants
    for index, word in enumerate(words.words(form.cls)):
        if variant.pipe == PipeID.PIPE_V and word.path[-1] == "buffer":
            decoded.operand_words[decoded.operand_count] = index
            decoded.operand_count += 1
        annotated = next((note for note in word.metadata if isinstance(note, Range)), None)
        if allowed := variant.ranges.get(str(word.path[-1]), annotated):
            decoded.limits[decoded.limit_count] = Limit(index, allowed.low, allowed.high)
            decoded.limit_count += 1
    return decoded


def _check_field_names(form: Form, names: Collection[str]) -> None:
    siblings = (other for other in list(FORMS.values()) if other.decode == form.decode)
    fields = {word.path[-1] for other in siblings for word in words.words(other.cls)}
    for unknown in set(names) - fields:
        raise KeyError(f"{form.name} has a range for {unknown}, which none of its forms has")


def _planner(cls: Any) -> Callable[[Core], None]:
    def plan(core: Core) -> None:
        core.access_count = core.sync_count = 0  # here, so that each access has a fixed place
        words.read(cls, address_of(core.operands)).plan(core)

    return plan
