"""Shifts of every lane by one amount."""

from dataclasses import field

from aicore_emu.chips import Family
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Mask, UnaryRepeatParams
from aicore_emu.isa.common.rules import BYTES, LONGS, SIGNED, UNSIGNED
from aicore_emu.isa.vector.lanewise import (
    UNARY_STRIDES,
    lanewise_loop,
    plan_unary_count,
    plan_unary_repeats,
    scalar_of,
)
from aicore_emu.jit.lanes import Lanes, larger, smaller, where
from aicore_emu.machine.forms import Call, Cost, Variant, form_class, not_on_chip
from aicore_emu.machine.hardware import (
    U8,
    Count,
    Operand,
    Range,
    Template,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats

_DTYPES = {Family.A2: (*SIGNED, *UNSIGNED), Family.A950: (*SIGNED, *UNSIGNED, *BYTES, *LONGS)}


@form_class
class ShiftCount:
    dst: Operand
    src: Operand
    scalar: int
    count: Count
    is_set_mask: Template[bool] = field(default=True, kw_only=True)

    def plan(self, core: Core) -> None:
        core.scalar_int = self.scalar
        plan_unary_count(core, self.dst, self.src, self.count)


@form_class
class _ShiftRepeats:
    dst: Operand
    src: Operand
    scalar: int
    mask: Mask
    repeat_times: U8
    repeat_params: UnaryRepeatParams = UNARY_STRIDES


@form_class
class LeftRepeats(_ShiftRepeats):
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        _plan_repeats(core, self)


@form_class
class RightRepeats(_ShiftRepeats):
    round_en: bool = False
    is_set_mask: Template[bool] = True

    def plan(self, core: Core) -> None:
        _plan_repeats(core, self)


def _plan_repeats(core: Core, op: LeftRepeats | RightRepeats) -> None:
    core.scalar_int = op.scalar
    plan_unary_repeats(
        core, op.dst, op.src, op.mask, op.repeat_times, op.repeat_params, op.is_set_mask
    )


def shifted(raw: Lanes, amount: Lanes, left: bool) -> Lanes:
    """By at most the width."""
    half = amount >> 1  # in two steps, since the host cannot shift by the whole width
    return raw << half << (amount - half) if left else raw >> half >> (amount - half)


def _shift(side: str, summary: str, repeat_form: type) -> Instruction[None]:
    def decode(call: Call) -> Variant:
        dtype, rounds = rules.shared_dtype(call, _DTYPES), getattr(call.op, "round_en", False)
        on_950 = call.family == Family.A950
        if rounds and on_950:
            raise not_on_chip(call, "round a shift", "leave round_en False")
        rounds = rounds and dtype in SIGNED
        most = min(formats.limits(dtype)[1], 2**63 - 1) if on_950 else dtype.bits

        def compute(raw: Lanes, amount: Lanes) -> Lanes:
            amount = smaller(amount, dtype.bits)
            result = shifted(raw, amount, left=side == "left")
            if rounds:
                return result + where(amount > 0, raw >> (larger(amount, 1) - 1) & 1, 0)
            return result

        return Variant(
            loop=lanewise_loop(compute, dtype, [dtype], scalar_of(dtype)),
            cost=Cost.UNARY,
            ranges={"scalar": Range(0, most)},
            propagation=Propagation.LANES,
            overlap=Overlap.IN_PLACE,
        )

    return rules.vector_instruction(
        f"shift_{side}",
        f"Shift{side.title()}",
        summary,
        ShiftCount,
        repeat_form,
        decode=decode,
        dtypes=_DTYPES,
    )


shift_left = _shift("left", "`src << scalar`", LeftRepeats)
shift_right = _shift(
    "right",
    "`src >> scalar`; for signed types, `round_en` adds the last bit shifted out",
    RightRepeats,
)
