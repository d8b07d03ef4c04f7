"""The compare mask: a register of 128 bits, which `compare` can fill and `select` can read."""

from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import iterate_unmasked
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import Operand
from aicore_emu.machine.propagation import (
    clears_compare_mask,
    fills_compare_mask,
    takes_compare_mask,
)
from aicore_emu.machine.state import COMPARE_MASK_BITS, Core

_SIZE = COMPARE_MASK_BITS // 8


def require_compare_mask(core: Core) -> None:
    if not core.compare_mask_set:
        core.fail(NO_COMPARE_MASK)


def _plan_move(core: Core, tensor: Operand, write: bool) -> None:
    iterate_unmasked(core, 1, DType.uint16)  # so that it is timed as one repeat
    core.touch(tensor, write, _SIZE, _SIZE)


@form_class
class GetCompareMask:
    dst: Operand

    def plan(self, core: Core) -> None:
        require_compare_mask(core)
        _plan_move(core, self.dst, True)


@form_class
class SetCompareMask:
    src: Operand

    def plan(self, core: Core) -> None:
        core.compare_mask_set = True
        _plan_move(core, self.src, False)


def _store(core: Core) -> None:
    move_bytes(core.accesses[0].host, address_of(core.compare_mask), _SIZE)


def _load(core: Core) -> None:
    move_bytes(address_of(core.compare_mask), core.accesses[0].host, _SIZE)


def _store_propagation(core: Core) -> None:
    for bit in range(COMPARE_MASK_BITS):
        takes_compare_mask(core, core.accesses[0], bit >> 3, 1, bit, 1, 1 << (bit & 7))


def _load_propagation(core: Core) -> None:
    clears_compare_mask(core)
    for bit in range(COMPARE_MASK_BITS):
        fills_compare_mask(core, bit, core.accesses[0], bit >> 3, 1, 1 << (bit & 7))


def _decode_get(_: Call) -> Variant:
    return Variant(loop=_store, cost=Cost.UNARY, propagation=_store_propagation)


def _decode_set(_: Call) -> Variant:
    return Variant(loop=_load, cost=Cost.UNARY, propagation=_load_propagation)


get_cmp_mask = rules.vector_instruction(
    "get_cmp_mask",
    "GetCmpMask",
    "The 16 bytes of the compare mask, which `compare` fills when it has no dst",
    GetCompareMask,
    decode=_decode_get,
)
set_cmp_mask = rules.vector_instruction(
    "set_cmp_mask",
    "SetCmpMask",
    "Load the compare mask with 16 bytes: the bits, or the scalar, of a `select` with no mask",
    SetCompareMask,
    decode=_decode_set,
)

NO_COMPARE_MASK = Check(
    FaultKind.UNSET_REGISTER,
    "nothing has filled the compare mask",
    "call set_cmp_mask first, or compare with no dst",
)
