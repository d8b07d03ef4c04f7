"""Planning only once for an instruction that is issued row after row.

When a variant comes twice running, barriers apart, the core keeps its record. If the next differs
only in where its operands start and stop, then ranges, leases, masks and geometry still hold, and
only alignment and bounds are checked. Anything else takes the whole of `issue`.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np

from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import inlined, move_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.hardware import Memory, Operand
from aicore_emu.machine.state import KEPT_OPERANDS, KEPT_WORDS, Core

F = TypeVar("F", bound=Callable[..., None])
_OPERAND_SIZE = words.WORD * len(words.words(Operand))
_AT_ONCE = 4


class PlanKind(IntEnum):
    ANY = 0
    MOVABLE = 1
    """Its k-th access is the form's k-th field, from its start. It has no syncs, looks at no
    address, and reads no state but the mask. Running it again changes nothing."""
    ORDERING = 2
    """It only declares syncs, and its variant is the same in every mode."""


def plan_kind(kind: PlanKind) -> Callable[[F], F]:
    def mark(plan: F) -> F:
        vars(plan)["kind"] = kind
        return plan

    return mark


def kind_of(form_class: Any) -> PlanKind:
    fits = len(words.words(form_class)) <= KEPT_WORDS
    return getattr(form_class.plan, "kind", PlanKind.ANY) if fits else PlanKind.ANY


def fixed_words(form_class: Any) -> list[int]:
    """For each word of the record, all ones if a kept plan depends on it."""
    return [0 if word.path[-1] in ("start", "stop") else -1 for word in words.words(form_class)]


@inlined
def keep(core: Core) -> None:
    """After the accesses have been admitted."""
    kept, fits = core.kept, 0 < core.access_count <= KEPT_OPERANDS
    kept.access_count, kept.work = core.access_count, 0
    for index in range(core.access_count):
        access = core.accesses[index]
        fits &= access.memory == Memory.UB
        kept.work += access.length * access.rows * access.planes >> 8
    move_bytes(address_of(kept.operands), address_of(core.operands), words.WORD * KEPT_WORDS)
    core.has_kept_plan = fits


@traced
def _differs(record: Lanes, kept: Lanes, fixed: Lanes) -> Lanes:
    total = lanes.constant([0] * _AT_ONCE, np.int64)
    for at in range(0, words.WORD * KEPT_WORDS, words.WORD * _AT_ONCE):
        now, then, mask = (
            lanes.load(each + at, np.int64, _AT_ONCE) for each in (record, kept, fixed)
        )
        total |= (now ^ then) & mask
    return lanes.call(f"llvm.vector.reduce.or.v{_AT_ONCE}i64", total.dtype, 0, total)


@inlined
def move(core: Core, fixed: int) -> bool:
    """Move the kept accesses to the record's operands. If that fails, they must be planned anew."""
    kept, record = core.kept, address_of(core.operands)
    fails = core.work + kept.work > core.work_limit
    for index in range(kept.access_count):
        access, operand = core.accesses[index], words.read(Operand, record + index * _OPERAND_SIZE)
        buffer, start = core.buffers[access.buffer], operand.start >> 3
        fails |= (operand.start & (8 * access.alignment - 1) != 0) | (start < buffer.start)
        fails |= access.extent > min(operand.stop >> 3, buffer.stop) - start
        kept.moved_by[index] = buffer.host + start - access.host
        access.start, access.stop, access.host = operand.start, operand.stop, buffer.host + start
    if fails or _differs(record, address_of(kept.operands), fixed):
        return False
    core.access_count, core.sync_count = kept.access_count, 0
    core.total_accesses += kept.access_count
    core.work += kept.work
    return True


@inlined
def moved_as_one(core: Core) -> bool:
    """Whether the present instruction is the one before, with all operands moved equally far."""
    moved_by, unlike = core.kept.moved_by, 0
    if not core.plan_was_moved:
        return False
    for index in range(1, core.access_count):
        unlike |= moved_by[index] ^ moved_by[0]
    return not unlike
