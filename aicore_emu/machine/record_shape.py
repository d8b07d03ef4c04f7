"""Which words of a record one variant uses, for comparing the records of two cores."""

from collections.abc import Sequence

from aicore_emu.jit import words
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.forms import Cost, Form, Variant
from aicore_emu.machine.hardware import Memory, Operand

NO_WORD = -1
_OPERAND_FIELDS = [word.path[-1] for word in words.words(Operand)]
BUFFER, START, STOP, _MEMORY = map(_OPERAND_FIELDS.index, ("buffer", "start", "stop", "memory"))
"""Among the words of an `Operand`."""


@struct
class RecordShape(Struct):
    operand_words: int
    result_words: int
    gm_operand: int
    """For a copy between GM and a local memory, the first word of its GM operand; or `NO_WORD`."""
    stateless: bool


def shape_of(form: Form, variant: Variant, operands: Sequence[int]) -> RecordShape:
    layout = words.words(form.cls)
    in_gm = [
        index - _MEMORY
        for index, word in enumerate(layout)
        if word.path[-1] == "memory" and operands[index] == Memory.GM
    ]
    gm_operand = in_gm[0] if variant.cost == Cost.TRANSFER and len(in_gm) == 1 else NO_WORD
    return RecordShape(len(layout), len(words.words(form.returns)), gm_operand, variant.stateless)
