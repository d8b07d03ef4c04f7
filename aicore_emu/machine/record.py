"""All that a kernel sees of its core, whichever language it is written in."""

from typing import Annotated

from aicore_emu.jit.structs import Struct, address_of, struct

OPERAND_WORDS = 128
RESULT_WORDS = 16


@struct
class Record(Struct):
    """A kernel fills in one instruction, calls `issue` with the record, and reads the result."""

    issue: int
    """The address of the function. It returns null, or else the kernel must stop at once."""
    key: int
    """`Form.key` of the operands."""
    form: int
    """The `Form.id`."""
    site: int
    """The address of the text `file:line`, which may go on with those of its callers."""
    arguments: int
    """The address of the kernel's own arguments, as words."""
    operands: Annotated[list[int], OPERAND_WORDS]
    result: Annotated[list[int], RESULT_WORDS]

    @property
    def result_address(self) -> int:
        return address_of(self.result)
