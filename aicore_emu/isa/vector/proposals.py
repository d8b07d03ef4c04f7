"""Moving one field into or out of the 310P's region proposals.

A proposal has eight elements: x1, y1, x2, y2, the score, a label, and two that are unused.
"""

from typing import Annotated, Any

from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import advance, iterate_unmasked
from aicore_emu.isa.vector.sorting import PROPOSAL_DTYPES, PROPOSAL_GROUP
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.library.sort_records import PROPOSAL_FIELDS
from aicore_emu.machine.forms import Call, Cost, Variant, form_class
from aicore_emu.machine.hardware import U8, Operand, Range
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Propagation
from aicore_emu.machine.state import Core

Field = Annotated[int, Range(0, 5)]


def _touch(core: Core, tensor: Operand, write: bool, size: int, step: int, field: int) -> None:
    """A row for each proposal. `step` and `field` count elements of the tensor."""
    rows, unit = core.iteration.repeats * PROPOSAL_GROUP, tensor.dtype.sizeof()
    advance(core.touch(tensor, write, size).in_rows(rows, step * unit), field * unit)


@form_class
class IntoProposals:
    dst: Operand
    src: Operand
    repeat_times: U8
    mode_number: Field

    def plan(self, core: Core) -> None:
        if iterate_unmasked(core, self.repeat_times, DType.float32):
            size = self.src.dtype.sizeof()
            _touch(core, self.dst, True, size, PROPOSAL_FIELDS, self.mode_number)
            _touch(core, self.src, False, size, 1, 0)


@form_class
class OutOfProposals:
    dst: Operand
    src: Operand
    repeat_times: U8
    mode_number: Field

    def plan(self, core: Core) -> None:
        if iterate_unmasked(core, self.repeat_times, DType.float32):
            size = self.dst.dtype.sizeof()
            _touch(core, self.dst, True, size, 1, 0)
            _touch(core, self.src, False, size, PROPOSAL_FIELDS, self.mode_number)


def _move(core: Core) -> None:
    dst, src = core.accesses[0], core.accesses[1]
    for row in range(dst.rows):
        move_bytes(dst.host + row * dst.row_stride, src.host + row * src.row_stride, dst.length)


_MOVE = Variant(loop=_move, cost=Cost.GATHER_MASK, propagation=Propagation.BYTES)


def _decode(call: Call) -> Variant:
    rules.shared_dtype(call, PROPOSAL_DTYPES)
    return _MOVE


def _public(name: str, ascend_c: str, summary: str, form: type) -> Instruction[Any]:
    return rules.vector_instruction(
        name, ascend_c, summary, form, decode=_decode, dtypes=PROPOSAL_DTYPES
    )


proposal_concat = _public(
    "proposal_concat",
    "ProposalConcat",
    "Put 16 elements a repeat into one field of as many region proposals",
    IntoProposals,
)
proposal_extract = _public(
    "proposal_extract",
    "ProposalExtract",
    "Take one field out of 16 region proposals a repeat",
    OutOfProposals,
)

# The library's Sort keeps a 32-bit index in each proposal, of either dtype.
concat_indices = rules.vector_instruction(
    "concat_indices", "", "Put indices into proposals", IntoProposals, decode=lambda _: _MOVE
)
extract_indices = rules.vector_instruction(
    "extract_indices", "", "Take indices out of proposals", OutOfProposals, decode=lambda _: _MOVE
)
